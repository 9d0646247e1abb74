"""The build holds each layer to those that it names."""

import graphlib
import re
import shutil
from collections import defaultdict

import pytest

from support.harness import ROOT, call

LAYERED_FOLDERS = ["postproc", "runtime", "pmpi", "omp"]

# `plugin` reaches `middle` through the gate api.h. Nothing uses `side` or `middle/inner`.
LAYERS = """
hr_layer(base SOURCES base/base.c)
hr_layer(side SOURCES side/side.c)
hr_layer(middle USES base SOURCES middle/middle.c)
hr_layer(middle/inner USES middle side SOURCES middle/inner/inner.c)
hr_layer(top USES middle SOURCES top/top.c)
hr_layer(api.h USES middle)
hr_layer(plugin USES api.h SOURCES plugin/plugin.c)
"""
FILES = {
    "base/base.c": "int base(void) { return 1; }",
    "base/base.h": "int base(void);",
    "side/side.c": "int side(void) { return 1; }",
    "side/side.h": "int side(void);",
    "middle/middle.c": '#include "base/base.h"\nint middle(void) { return base(); }',
    "middle/middle.h": "int middle(void);",
    "middle/inner/inner.c": '#include "side/side.h"\nint inner(void) { return side(); }',
    "middle/inner/inner.h": "int inner(void);",
    "top/top.c": '#include "base/base.h"\nint top(void) { return base(); }',
    "top/top.h": "int top(void);",
    "api.h": '#include "middle/middle.h"',
    "plugin/plugin.c": '#include "api.h"\nint plugin(void) { return middle(); }',
    "stray.h": "",
}


def configure(source, *options, **expectations):
    return call(["cmake", "-G", "Ninja", "-S", source, "-B", source / "build", *options],
                **expectations)


def write_project(folder, layers):
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(Layers C)\n"
        "set(CMAKE_POSITION_INDEPENDENT_CODE ON)\ninclude_directories(.)\n"
        f'include("{ROOT}/jobscripts/layers.cmake")\n{layers}')
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    return folder


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = write_project(tmp_path_factory.mktemp("layers"), LAYERS)
    configure(folder)
    call(["cmake", "--build", folder / "build"])
    return folder


def failure_with(project, name, text, *options):
    """What the build prints once that text is put into a file, from its second line on."""
    file = project / name
    before = file.read_text() if file.exists() else None
    file.write_text(f"/* a; [ */\n{text}\n{before or ''}")
    try:
        return call(["cmake", "--build", project / "build", *options], status=1).stdout
    finally:
        file.unlink() if before is None else file.write_text(before)


@pytest.mark.parametrize("file, include, layer", [
    ("base/base.c", '"top/top.h"', "top"),
    ("base/base.h", "<side/side.h>", "side"),
    ("base/table.def", '"../middle/middle.h"', "middle"),
    ("base/deeper.S", '"top/top.h"', "top"),
    ("middle/middle.c", '"middle/inner/inner.h"', "middle/inner"),
    ("plugin/plugin.c", '"middle/middle.h"', "middle"),
    ("api.h", '"side/side.h"', "side"),
    ("top/part.inc", '"stray.h"', "no layer"),
])
def test_a_wrong_include_fails_with_its_file_and_line(project, file, include, layer):
    output = failure_with(project, file, f"#include {include}")
    assert re.search(f"/{file}:2: error: .* which is in {layer}\n", output), output


def test_a_call_into_a_layer_that_is_not_named_fails(project):
    output = failure_with(project, "top/top.c", "int side(void); int f(void) { return side(); }")
    assert re.search("undefined (reference|symbol).*side", output), output


def test_a_layer_cannot_use_a_later_one(tmp_path):
    write_project(tmp_path, "hr_layer(base USES top)\nhr_layer(top)")
    assert "base uses top, which is not declared" in configure(tmp_path, status=1).stderr


def test_a_layer_cannot_take_a_source_from_another_folder(tmp_path):
    write_project(tmp_path, "hr_layer(base SOURCES base/../side/side.c)")
    assert "is outside base" in " ".join(configure(tmp_path, status=1).stderr.split())


def test_headroom_itself_is_held_to_its_layers(tmp_path):
    for folder in ["jobscripts", "postproc", "runtime"]:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "CMakeLists.txt", tmp_path)
    configure(tmp_path, "-DHEADROOM_RUNTIME=OFF", "-DCMAKE_BUILD_TYPE=Debug")
    output = failure_with(tmp_path, "postproc/util/words.c", '#include "postproc/store/load.h"',
                          "--target", "postproc_util")
    assert "postproc/util/words.c:2: error: postproc/util may not include" in output


def test_no_folders_include_each_other_in_a_circle():
    """Also the subfolders of one layer, which the build does not tell apart."""
    uses = defaultdict(set)
    for top in LAYERED_FOLDERS:
        for file in (ROOT / top).rglob("*"):
            if file.suffix in {".c", ".h", ".S", ".def", ".inc"}:
                folder = str(file.parent.relative_to(ROOT))
                uses[folder] |= set(re.findall(r'#include "(.*)/', file.read_text())) - {folder}
    assert "postproc/store" in uses["postproc/analysis/run"]
    graphlib.TopologicalSorter(uses).prepare()
