"""The man page, bash completion and the environment module, as installed."""

import re
import shlex

import pytest

from support.harness import ROOT, call


@pytest.fixture
def helps(headroom):
    """Each command's --help."""
    listed = headroom("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return {name: headroom(name, "--help").stdout for name in re.findall(r"^  (\w+)", listed, re.M)}


def options_in(text):
    return set(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text, re.M))


def test_the_man_page_has_every_command_option_and_setting(prefix, helps):
    shown = call(["man", "--warnings", "-M", prefix / "share/man", "headroom"],
                 env={"MANWIDTH": 300, "LC_ALL": "C.UTF-8"})
    assert shown.stderr == ""
    commands = shown.stdout.split("\nCOMMANDS\n")[1].split("\nENVIRONMENT\n")[0]
    parts = dict(re.findall(r"^   headroom (\w+)\n(.*?)(?=^   headroom|\Z)", commands, re.M | re.S))
    assert {"run", "report", "scaling", "compare"} <= set(parts) == set(helps)
    for name, text in helps.items():
        assert options_in(parts[name]) == options_in(text) - {"--help"}
    declared = (ROOT / "runtime/format/options.def").read_text()
    for name, default in re.findall(r'^HR_OPTION\((\w+), "(.*?)"', declared, re.M):
        assert f"HEADROOM_{name}={default}" in shown.stdout


@pytest.fixture
def complete(prefix):
    def replies(*words):
        words = [str(prefix / "bin/headroom"), *words]
        script = f"""source {shlex.quote(str(prefix))}/share/bash-completion/completions/headroom
            COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
            _headroom {shlex.join([words[0], words[-1], words[-2]])}
            echo "${{COMPREPLY[@]}}" """
        return set(call(["bash", "-c", script]).stdout.split())
    return replies


def test_completion_knows_every_command_and_option(complete, helps):
    assert complete("") == {*helps, "--help", "--version"}
    for name, text in helps.items():
        assert complete(name, "--") == options_in(text)


@pytest.mark.parametrize("words, replies", [
    (["re"], {"report", "recover"}),
    (["report", "--view", "lo"], {"loops"}),
    (["report", "--view", "=", "th"], {"threads"}),
    (["scaling", "--view", "f"], {"fits"}),
    (["compare", "--format", "h"], {"html"}),
    (["report", "pro"], set()),
    (["run", "--", "mpirun.openm"], {"mpirun.openmpi"}),
    (["run", "--", "mpirun", "--n"], set()),
])
def test_completion_of_values(complete, words, replies):
    assert complete(*words) == replies


def test_the_module_finds_the_command_and_its_manual(prefix):
    script = f"""source /usr/share/modules/init/bash
        module use {shlex.quote(str(prefix))}/share/headroom/modulefiles && module load headroom
        command -v headroom && man -w headroom"""
    assert call(["bash", "-c", script]).stdout.splitlines() == [
        str(prefix / "bin/headroom"), str(prefix / "share/man/man1/headroom.1")]
