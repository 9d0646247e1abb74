/* Exports what tells a Python's version and kind, and has none of its structures. */
#include "burn.h"

const unsigned long Py_Version = VERSION;

const char *Py_GetVersion(void) { return ""; }

#ifdef MARK
void MARK(void) {}
#endif

BURNER(interpret)

int main(void) { interpret(0.1); }
