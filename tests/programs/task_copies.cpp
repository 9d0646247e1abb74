// Making the task copies its data, which takes 0.2 s of the program's own code.
#include "nap.h"

struct data {
    int value;
    data(int first) : value(first) {}
    data(const data &original) : value(original.value + 1) { nap(200); }
};

int main() {
    data original(1);
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task firstprivate(original)
    expect(original.value == 2, "one copy");
}
