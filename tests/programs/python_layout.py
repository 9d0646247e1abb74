"""Checks the library from python_layout.c on every instruction of some real and some odd code."""

import ctypes
import json.decoder
import sys
import textwrap
import types

ours = ctypes.PyDLL(sys.argv[1])
assert ours.first_wrong_field() == -1, ours.first_wrong_field()
ours.our_name.restype = ctypes.py_object
their_line = ctypes.pythonapi.PyCode_Addr2Line
ours.our_name.argtypes = their_line.argtypes = [ctypes.py_object, ctypes.c_int]

ODD = ("def größe(x):\n" + "\n" * 700 + "    while x:\n        x = (" + "x + " * 300 + "1)\n"
       + "\n" * 5000 + "        x -= 1\n    return x\nclass 网格:\n    def 𠀀(self): yield 1\n")


def check(code):
    name = getattr(code, "co_qualname", code.co_name)
    count = 0
    for offset in range(0, len(code.co_code), 2):
        *function, line = ours.our_name(code, offset)
        assert function == [code.co_filename.encode(errors="surrogateescape"), name.encode(),
                            code.co_firstlineno], function
        wanted = their_line(code, offset)
        assert line == wanted or (wanted <= 0 < line), (name, offset, line, wanted)
        count += 1
    return count + sum(check(c) for c in code.co_consts if isinstance(c, types.CodeType))


sources = {module.__file__: open(module.__file__).read() for module in (json.decoder, textwrap)}
sources["/café/\udcff.py"] = ODD
print(sum(check(compile(text, file, "exec")) for file, text in sources.items()))
