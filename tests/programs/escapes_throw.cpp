/* The exceptions of escapes.c. */
extern "C" void throw_from_handler(int number) { throw number; }

extern "C" void call_and_catch(void (*function)()) {
    try {
        function();
    } catch (int) {
    }
}
