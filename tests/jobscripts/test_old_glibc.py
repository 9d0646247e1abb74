"""The archive is built against glibc 2.28. These checks need no such build."""

import re

from support.harness import call

OLDEST = (2, 28)
# Inline functions in the headers of 2.28, and in runtime/base/old_glibc.h.
ONCE_INLINE = {"stat", "fstat", "lstat", "fstatat", "gettid"}


def versions_in(file, undefined):
    """(name, version) of each symbol that has a version of glibc's."""
    lines = call(["objdump", "-T", file]).stdout.splitlines()
    found = (re.search(r"GLIBC_([\d.]+)\)? +(\S+)$", line) for line in lines
             if ("*UND*" in line) == undefined and "*ABS*" not in line)
    return {(match[2], tuple(map(int, match[1].split(".")))) for match in found if match}


def c_library(name):
    return call(["gcc", f"-print-file-name={name}"]).stdout.strip()


def test_nothing_calls_a_function_that_came_after_the_oldest_glibc(prefix):
    """glibc keeps every old version of a function, so today's tells what 2.28 had."""
    old = {name for library in ["libc.so.6", "libm.so.6", "ld-linux-x86-64.so.2"]
           for name, version in versions_in(c_library(library), False) if version <= OLDEST}
    binaries = [file for file in [*prefix.glob("bin/*"), *prefix.glob("lib/**/*")]
                if file.is_file() and file.read_bytes().startswith(b"\x7fELF")]
    assert len(binaries) > 5 and "dlopen" in old and "close_range" not in old
    assert [(file.name, name) for file in binaries for name, version in versions_in(file, True)
            if version > OLDEST and name not in old | ONCE_INLINE] == []


def test_later_functions_are_wrapped_only_for_callers_that_were_linked_to_them(headroom):
    """A program on an old glibc that asked dlsym for one would get a wrapper round nothing."""
    names = ["pthread_cond_clockwait", "sem_clockwait"]
    exported = call(["nm", "-D", "--defined-only", headroom.library]).stdout.split()
    assert {symbol for symbol in exported if "_clockwait" in symbol} == {
        f"{name}@GLIBC_{version}" for name in names for version in ["2.30", "2.34"]}
