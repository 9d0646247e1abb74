#!/usr/bin/env python3
"""Write the list of entry points, or, given a preprocessed mpi.h, the wrappers for that MPI.

    generate.py FUNCTIONS MEANINGS OUTPUT_FOLDER [MPI_H_PREPROCESSED]
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

HOOKS = ("before", "after", "unmeasured", "ahead", "through", "failed")
FRAME = "__builtin_frame_address(0)"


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


def finding(function: Function) -> str | None:
    """For a poll, the expression that says whether it has found anything."""
    statement = function.meaning.statement
    if "hr_look_for" in statement and mode(function) == "HR_POSTED":
        return expand(function, "*$flag")
    poll = re.search(r"hr_poll\(&call, (.*?)\);", statement)
    return expand(function, poll[1]) if poll else None


def is_frequent(function: Function) -> bool:
    """Inlining everywhere would save these calls nothing more, and make the build much slower."""
    usual_form = not function.name.endswith(("_c", "_init"))
    return usual_form and (function.meaning.kind in ("point-to-point", "completion") or
                           function.name in ("Allreduce", "Barrier", "Bcast", "Put", "Get",
                                             "Win_test"))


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


def comm_of(function: Function, look_up: str) -> list[str]:
    """The statement that finds its communicator, if its meaning needs that."""
    comm = function.first("MPI_Comm")
    if not comm or function.meaning.kind not in ("point-to-point", "collective") or (
            "hr_look_for_message" in function.meaning.statement):
        return []
    peer = expand(function, function.meaning.peer)
    shortcut = f"{peer} == MPI_PROC_NULL ? &hr_unknown_comm : " if peer else ""
    return [f"call.comm = {shortcut}{look_up}(call.mpi, {comm});"]


def making(function: Function, real: str) -> list[str]:
    """The statements that make a measured call, once it has begun."""
    lines = hooks(function, "ahead")
    status = function.first("MPI_Status*")
    if "$statuses" in function.meaning.statement:
        lines.append(f"{status} = hr_lend_statuses(&call, {status});")
    elif status and "$status" in function.meaning.statement:
        lines += ["MPI_Status own_status;",
                  *block(f"{status} == MPI_STATUS_IGNORE", [f"{status} = &own_status;"])]
    for caller in hooks(function, "through"):
        real = f"{caller}(&call, {real.replace(')(', '), ', 1)}"
    return [*lines, f"int result = {real};"]


def booking(function: Function, end: str, *first: str) -> list[str]:
    """The statements after it has returned. `first` are for when it has succeeded."""
    statement = expand(function, function.meaning.statement or "hr_manage(&call);")
    return ["hr_call_returned(&call);",
            *block("HR_UNLIKELY(result != MPI_SUCCESS)",
                   [*hooks(function, "failed"), *hooks(function, "unmeasured")]),
            *block("!HR_UNLIKELY(result != MPI_SUCCESS)",
                   [*hooks(function, "after"), *first, statement]),
            f"{end}(&call);", "return result;"]


def general_body(function: Function, real: str, frame: str) -> list[str]:
    """Serves for any call, from any state."""
    outlined = "" if is_frequent(function) else "_outlined"
    begin = (f"hr_call_begin{outlined}(&call, HR_{function.name}, "
             f"{str(bool(finding(function))).lower()}, {frame})")
    end = "hr_poll_end" if finding(function) else f"hr_call_end{outlined}"
    finds_comm = comm_of(function, "hr_comm_of")
    registers = [f"call.comm = hr_register_comm(call.mpi, {function.first('MPI_Comm')});"]
    return ["struct hr_call call;",
            *block(f"!{begin}", passing_body(function, real, "hr_nested_call_end();")),
            *finds_comm, *making(function, real),
            *booking(function, end,
                     *block("HR_UNLIKELY(!call.comm)", registers if finds_comm else []))]


def handing_over(name: str, function: Function, *more_arguments: str) -> list[str]:
    """The statements that leave the rest of the call to a function that both wrappers share."""
    passed = ", ".join([arguments(function), *more_arguments])
    return [f"int final = {name}_{function.name}({passed});", "HR_KEEP_FRAME();", "return final;"]


def quick_body(function: Function, prefix: str, real: str) -> list[str]:
    """Serves for the usual call of a frequent function, and leaves others to the general body."""
    general = handing_over("general", function, f"HR_REAL({prefix}, {function.name})", FRAME)
    site = f"&call, HR_{function.name}, {FRAME}"
    if found := finding(function):
        return ["struct hr_call call;", *block(f"!hr_untimed_poll_begin({site})", general),
                *making(function, real),
                *block(f"hr_untimed_poll_end(&call, result == MPI_SUCCESS && !({found}))",
                       ["return result;"]),
                *handing_over("time_afterwards", function, "call.site", FRAME, "call.watched",
                              "call.has_roles", "result")]
    finds_comm = comm_of(function, "hr_cached_comm")
    return ["struct hr_call call;", *block(f"!hr_call_is_usual({site})", general), *finds_comm,
            *block("HR_UNLIKELY(!call.comm)", general if finds_comm else []),
            "hr_usual_call_begin(&call);", *making(function, real),
            *booking(function, "hr_call_end")]


def arguments(function: Function) -> str:
    return ", ".join(f"a{n}" for n in range(1, len(function.types) + 1))


def definition(head: str, function: Function, lines: list[str], *more_parameters: str) -> str:
    parameters = [*(f"{t} a{n}" for n, t in enumerate(function.types, 1)), *more_parameters]
    body = "".join(f"    {line}\n" for line in lines)
    return f"static {head}_{function.name}({', '.join(parameters) or 'void'}) {{\n{body}}}\n"


def shared_functions(function: Function) -> str:
    """Those to which a frequent function's wrappers hand over."""
    head = "__attribute__((noinline)) int"
    text = definition(f"{head} general", function,
                      general_body(function, f"(real)({arguments(function)})", "frame"),
                      f"__typeof__(&PMPI_{function.name}) real", "const void *frame")
    if finding(function):
        text += definition(f"{head} time_afterwards", function,
                           ["struct hr_call call;",
                            "hr_time_afterwards(&call, site, frame, watched, has_roles);",
                            *(f"(void)a{n + 1};" for n in range(len(function.types))),
                            *booking(function, "hr_call_end_outlined")],
                           "struct hr_site *site", "const void *frame", "int watched",
                           "bool has_roles", "int result")
    return text


def wrapper(function: Function, prefix: str) -> str:
    """The wrapper of the MPI_ or the PMPI_ name. They differ in what they call next."""
    real = f"HR_REAL({prefix}, {function.name})({arguments(function)})"
    lines = hooks(function, "before")
    if is_collective(function):
        lines.append(expand(function, "hr_begin_collective($comm);"))
    if function.meaning.kind == "local":
        lines += passing_body(function, real)
    else:
        lines.append("HR_WHEN_UNWOUND(hr_mpi_call_unwound);")
        lines += (quick_body(function, prefix, real) if is_frequent(function) else
                  general_body(function, real, FRAME))
    return definition(f"int wrap_{prefix}", function, lines)


def wrappers(functions: list[Function]) -> str:
    generated = [f for f in functions if f.meaning.kind != "own"]
    text = ['#include "pmpi/calls/wrappers.h"\n', "HR_PERSONALITY(hr_mpi_call_unwound);\n"]
    text += [f"#define PMPI_{f.name} PMPIX_{f.name}\n#define HR_{f.name} HR_{key(f.full_name)}"
             for f in generated if f.family == "MPIX"]
    text += [shared_functions(f) for f in generated if is_frequent(f)]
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
