/* Spends its time in a method, a template, and the OpenMP body of a function that is inlined. */
#include <cstdio>
#include <vector>

enum { STEPS = 30000000 };

namespace grid {

struct Mesh {
    double value = 1;
    __attribute__((noinline)) void relax(int steps);
};

void Mesh::relax(int steps) { /* method */
    for (int i = 0; i < steps; i++)
        value = value * 0.999999 + 1e-9; /* method's loop */
}

template <typename T> __attribute__((noinline)) T total(const std::vector<T> &values, int steps) {
    T sum = 0;
    for (int i = 0; i < steps; i++)
        sum = sum * 0.5 + values.at(i & 1); /* template's loop */
    return sum;
}

static inline __attribute__((always_inline)) double sweep(double x) {
#pragma omp parallel reduction(+ : x) /* region */
    for (int i = 0; i < STEPS; i++)
        x = x * 0.999999 + 1e-9;
    return x;
}

} // namespace grid

int main(int argc, char **) {
    grid::Mesh mesh;
    mesh.relax(STEPS + argc);
    std::vector<double> values(2 * argc, mesh.value);
    std::printf("%g\n", grid::sweep(grid::total(values, STEPS + argc)));
}
