#!/usr/bin/env python3
"""Write the list of entry points, or, given a preprocessed mpi.h, the wrappers for that MPI.

    generate.py FUNCTIONS MEANINGS OUTPUT_FOLDER [MPI_H_PREPROCESSED]
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

HOOKS = ("before", "after", "unmeasured", "ahead", "through", "failed")


@dataclass
class Meaning:
    kind: str
    names: list[str]
    statement: str
    peer: str  # The argument that holds the other rank, if there is just one.

    def covers(self, name: str) -> bool:
        return any(re.fullmatch(pattern, name) for pattern in self.names)


@dataclass
class Function:
    name: str  # Without "MPI_".
    types: list[str]
    meaning: Meaning
    hooks: list[Meaning]
    family: str  # MPI, or MPIX for an extension.

    @property
    def full_name(self) -> str:
        return f"{self.family}_{self.name}"

    def first(self, wanted: str) -> str | None:
        """The name of its first argument of a type."""
        found = [n for n, t in enumerate(self.types, 1) if t.replace(" ", "") == wanted]
        return f"a{found[0]}" if found else None


def read_meanings(path: Path) -> list[Meaning]:
    meanings = []
    for line in path.read_text().splitlines():
        if line.strip() and not line.startswith("#"):
            kind, names, statement, peer = (re.split(r"\s+\|\s+", line) + ["", ""])[:4]
            meanings.append(Meaning(kind, names.split(), statement, peer))
    return meanings


def blocking_form(name: str, declared: set[str]) -> str:
    """Isend_c is a form of Send, and Allreduce_init one of Allreduce."""
    name = name.removesuffix("_c")
    if name != "Session_init":
        name = name.removesuffix("_init")
    for form in (name[1:].capitalize() if name[0] == "I" else "", name.replace("File_i", "File_")):
        if form in declared:
            return form
    return name


def meaning_of(name: str, declared: set[str], meanings: list[Meaning]) -> Meaning:
    form = blocking_form(name, declared)
    return next(m for m in meanings if m.kind not in HOOKS and m.covers(form))


def parameter_type(parameter: str) -> str:
    """`const int counts[]` has the type `const int *`. A parameter need not have a name."""
    brackets = parameter.count("[")
    words = re.findall(r"\w+|\*|\.\.\.", re.sub(r"\[.*", "", parameter))
    if len([word for word in words if word != "const"]) > 1 and words[-1] != "*":
        words.pop()
    return " ".join(words + ["*"] * brackets)


def read_functions(header: Path, meanings: list[Meaning]) -> list[Function]:
    text = header.read_text()
    standard = dict(re.findall(r"\bint\s+PMPI_(\w+)\s*\(([^()]*)\)", text))
    persistent = re.findall(r"\bint\s+PMPIX_(\w+)_init\s*\(([^()]*)\)", text)
    declared = {f"{name}_init": types for name, types in persistent if name in standard} | standard
    functions = []
    for name, parameters in sorted(declared.items()):
        meaning = meaning_of(name, set(declared), meanings)
        hooks = [m for m in meanings if m.kind in HOOKS and m.covers(name)]
        types = [parameter_type(p) for p in parameters.split(",") if p.strip() not in ("", "void")]
        function = Function(name, types, meaning, hooks, "MPI" if name in standard else "MPIX")
        if role := request_role(function):
            hooks.append(Meaning("after", [], f"hr_note_request(*$request, {role});", ""))
        if meaning.kind != "local" or hooks:
            functions.append(function)
    return functions


def request_role(function: Function) -> str | None:
    """What request_table.h calls the request that it makes, if it makes one."""
    takes_one = function.meaning.kind == "completion" or re.fullmatch(
        r"Start(all)?|Cancel|Request_.*", function.name)
    if takes_one or not function.first("MPI_Request*"):
        return None
    if mode(function) == "HR_PERSISTENT":
        return "HR_INACTIVE"
    if function.name.startswith("Isendrecv"):
        return "HR_UNSIZED_RECEIVE"
    return "HR_RECEIVE" if re.match("Im?recv", function.name) else "HR_PLAIN_REQUEST"


def mode(function: Function) -> str:
    if function.name.removesuffix("_c").endswith("_init"):
        return "HR_PERSISTENT"
    polls = function.name in ("Iprobe", "Improbe", "Parrived")
    return "HR_POSTED" if function.first("MPI_Request*") or polls else "HR_BLOCKING"


def is_poll(function: Function) -> bool:
    statement = function.meaning.statement
    return "hr_poll(" in statement or ("hr_look_for" in statement and mode(function) == "HR_POSTED")


def is_frequent(function: Function) -> bool:
    """Inlining everywhere would save these calls nothing more, and make the build much slower."""
    usual_form = not function.name.endswith(("_c", "_init"))
    return usual_form and (function.meaning.kind in ("point-to-point", "completion") or
                           function.name in ("Allreduce", "Barrier", "Bcast", "Put", "Get"))


def is_collective(function: Function) -> bool:
    """Whether all the members of its first communicator call it."""
    by_some = re.fullmatch(r"Comm_(create_group|.*_buffer)", function.name)
    return bool(function.first("MPI_Comm") and not by_some and
                function.meaning.kind not in ("point-to-point", "local"))


def expand(function: Function, statement: str) -> str:
    values = {"comm": function.first("MPI_Comm"), "made": f"*{function.first('MPI_Comm*')}",
              "request": function.first("MPI_Request*"), "status": function.first("MPI_Status*"),
              "statuses": function.first("MPI_Status*"),
              "flag": function.first("int*"), "mode": mode(function)}
    return re.sub(r"\$(\w+)", lambda m: f"a{m[1]}" if m[1].isdigit() else values[m[1]] or "NULL",
                  statement)


def hooks(function: Function, kind: str) -> list[str]:
    return [expand(function, hook.statement) for hook in function.hooks if hook.kind == kind]


def block(condition: str, statements: list[str]) -> list[str]:
    return [f"if ({condition}) {{", *(f"    {s}" for s in statements), "}"] if statements else []


def passing_body(function: Function, real: str, *on_return: str) -> list[str]:
    """The statements for a call that is not measured."""
    return [f"int result = {real};", *on_return,
            *block("result == MPI_SUCCESS", hooks(function, "after")),
            *hooks(function, "unmeasured"), "return result;"]


def measuring_body(function: Function, real: str) -> list[str]:
    outlined = "" if is_frequent(function) else "_outlined"
    begin = (f"hr_call_begin{outlined}(&call, HR_{function.name}, "
             f"{str(is_poll(function)).lower()}, __builtin_frame_address(0))")
    lines = ["HR_WHEN_UNWOUND(hr_mpi_call_unwound);", "struct hr_call call;",
             *block(f"!{begin}", passing_body(function, real, "hr_nested_call_end();"))]
    on_success = hooks(function, "after")
    comm, status = function.first("MPI_Comm"), function.first("MPI_Status*")
    statement = function.meaning.statement or "hr_manage(&call);"
    if comm and function.meaning.kind in ("point-to-point", "collective") and (
            "hr_look_for_message" not in statement):
        peer = expand(function, function.meaning.peer)
        shortcut = f"{peer} == MPI_PROC_NULL ? &hr_unknown_comm : " if peer else ""
        lines.append(f"call.comm = {shortcut}hr_comm_of(call.mpi, {comm});")
        on_success += block("HR_UNLIKELY(!call.comm)",
                            [f"call.comm = hr_register_comm(call.mpi, {comm});"])
    lines += hooks(function, "ahead")
    if "$statuses" in statement:
        lines.append(f"{status} = hr_lend_statuses(&call, {status});")
    elif status and "$status" in statement:
        lines += ["MPI_Status own_status;",
                  *block(f"{status} == MPI_STATUS_IGNORE", [f"{status} = &own_status;"])]
    for caller in hooks(function, "through"):
        real = f"{caller}(&call, {real.replace(')(', '), ', 1)}"
    return [*lines, f"int result = {real};", "hr_call_returned(&call);",
            *block("result == MPI_SUCCESS", [*on_success, expand(function, statement)]),
            *block("result != MPI_SUCCESS",
                   [*hooks(function, "failed"), *hooks(function, "unmeasured")]),
            f"hr_call_end{outlined}(&call);", "return result;"]


def wrapper(function: Function, prefix: str) -> str:
    """The wrapper of the MPI_ or the PMPI_ name. They differ in what they call next."""
    parameters = ", ".join(f"{t} a{n}" for n, t in enumerate(function.types, 1)) or "void"
    arguments = ", ".join(f"a{n}" for n in range(1, len(function.types) + 1))
    real = f"HR_REAL({prefix}, {function.name})({arguments})"
    lines = hooks(function, "before")
    if is_collective(function):
        lines.append(expand(function, "hr_begin_collective($comm);"))
    is_local = function.meaning.kind == "local"
    lines += passing_body(function, real) if is_local else measuring_body(function, real)
    body = "".join(f"    {line}\n" for line in lines)
    return f"static int wrap_{prefix}_{function.name}({parameters}) {{\n{body}}}\n"


def wrappers(functions: list[Function]) -> str:
    generated = [f for f in functions if f.meaning.kind != "own"]
    text = ['#include "pmpi/calls/wrappers.h"\n', "HR_PERSONALITY(hr_mpi_call_unwound);\n"]
    text += [f"#define PMPI_{f.name} PMPIX_{f.name}\n#define HR_{f.name} HR_{key(f.full_name)}"
             for f in generated if f.family == "MPIX"]
    text += [wrapper(f, prefix) for f in generated for prefix in ("MPI", "PMPI")]
    text.append("void hr_list_wrappers(void **wrappers) {")
    text += [f"    wrappers[HR_ENTRY({prefix}, {f.name})] = (void *)wrap_{prefix}_{f.name};"
             for f in generated for prefix in ("MPI", "PMPI")]
    return "\n".join(text) + "\n}\n"


def key(full_name: str) -> str:
    """What follows HR_ in the name of a function's number."""
    return full_name.removeprefix("MPI_")


def function_list(listed: list[str], meanings: list[Meaning]) -> str:
    names = [full_name.partition("_")[2] for full_name in listed]
    kinds = [meaning_of(name, set(names), meanings).kind for name in names]
    return "".join(f'HR_MPI_FUNCTION({n}, {key(name)}, {name}, "{kind}")\n'
                   for n, (name, kind) in enumerate(zip(listed, kinds)))


def description(header: Path, functions: list[Function]) -> str:
    """The header that every file of a plugin starts with. Its weak references leave MPI's symbols
    to the library that the program has."""
    text = header.read_text()
    symbols = re.findall(r"\b(PMPI_\w+)\s*\(", text)
    symbols += re.findall(r"\bextern\b[^;(){}]*\b((?:ompi|MPI)_\w+)\s*;", text)
    lines = ['#include "pmpi/calls/declarations.h"']
    lines += [f"#pragma weak {symbol}" for symbol in sorted(set(symbols))]
    lines.append("#define HR_WRAPPED_FUNCTIONS(EACH) " +
                 " ".join(f"EACH({key(f.full_name)})" for f in functions))
    if any(f.name == "Session_init" for f in functions):
        lines.append("#define HR_HAS_SESSIONS 1")
    return "\n".join(lines) + "\n"


def write(folder: str, name: str, text: str) -> None:
    Path(folder, name).write_text(f"/* Written by pmpi/calls/generate.py. */\n{text}")


def main(function_file: str, meaning_file: str, folder: str, header: str = "") -> None:
    listed = re.sub("#.*", "", Path(function_file).read_text()).split()
    meanings = read_meanings(Path(meaning_file))
    if not header:
        write(folder, "mpi_functions.def", function_list(listed, meanings))
        return
    functions = read_functions(Path(header), meanings)
    warnings = "".join(f'#warning "{f.full_name} is not measured: add it to pmpi/functions.txt"\n'
                       for f in functions if f.full_name not in listed)
    functions = [f for f in functions if f.full_name in listed]
    write(folder, "this_mpi.h", description(Path(header), functions))
    write(folder, "wrappers.c", warnings + wrappers(functions))


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    main(*sys.argv[1:])
