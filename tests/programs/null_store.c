/* Dies of a real fault, at address 42. */
int main(void) {
    volatile char *volatile nowhere = (char *)42;
    *nowhere = 1;
    return 0;
}
