/* Embeds Python, which it starts twice. The second time it also runs a subinterpreter. */
#include <Python.h>

#include "burn.h"

BURNER(host_work)

__attribute__((noinline)) int run_script(const char *function) {
    char script[512];
    snprintf(script, sizeof script,
             "import time\n"
             "def %s():\n"
             "    end = time.thread_time() + 0.2\n"
             "    while time.thread_time() < end:\n"
             "        for i in range(20000): i * i\n"
             "%s()\n",
             function, function);
    return PyRun_SimpleString(script) != 0;
}

int main(void) {
    host_work(0.2);
    Py_Initialize();
    int failures = run_script("first_life") + (Py_FinalizeEx() != 0);
    Py_Initialize();
    failures += run_script("second_life");
    PyThreadState *first = PyThreadState_Get(), *inner = Py_NewInterpreter();
    failures += run_script("in_subinterpreter");
    Py_EndInterpreter(inner);
    PyThreadState_Swap(first);
    return failures + (Py_FinalizeEx() != 0);
}
