// A vector that is made anew at each of argv[1] steps, and that all threads then work on.
// With a second argument, it is one that grows element by element.
#include <cmath>
#include <cstdio>
#include <omp.h>
#include <string>
#include <vector>

__attribute__((noinline)) static double step(const std::vector<double> &field) {
    std::vector<double> flux(field.size()); // vector allocates, vector touches
    double sum = 0;
#pragma omp parallel for
    for (size_t i = 1; i < field.size(); i++)
        flux[i] = std::sqrt(field[i] + field[i - 1]);
#pragma omp parallel for reduction(+ : sum)
    for (size_t i = 1; i < field.size(); i++)
        sum += flux[i] / field[i];
    return sum;
}

__attribute__((noinline)) static double gather(int count) {
    std::vector<double> values;
    for (int i = 0; i < count; i++)
        values.push_back(i * 0.5); // grown allocates, grown touches
    return values[count / 2];
}

int main(int argc, char **argv) {
    double start = omp_get_wtime(), sum = 0;
    std::vector<double> field(5 << 20, 2.0);
    for (int left = argc > 1 ? std::stoi(argv[1]) : 1; left > 0; left--, field[1]++)
        sum += argc > 2 ? gather(6000000) : step(field);
    std::printf("%g\nLoop time of %f\n", sum, omp_get_wtime() - start);
}
