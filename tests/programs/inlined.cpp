/* Spends 0.06 s in each of six functions, which are inlined into `main` and whose names take some
 * work: gcc gives no mangled name to a function that other files cannot call. */
#include "inlined.h"

#include <algorithm>
#include <vector>

#define ALWAYS __attribute__((always_inline))

namespace grid {

struct Mesh {
    ALWAYS void relax(long) const { SPIN(0.06); }
};

template <typename T> ALWAYS inline void total(T *) { SPIN(0.06); }

INLINED void fill(const Mesh &, unsigned long) { SPIN(0.06); }
INLINED void fill(double (*)[3]) { SPIN(0.06); }

} // namespace grid

namespace {
ALWAYS inline void hidden(const char *) { SPIN(0.06); }
} // namespace

int main(int argc, char **argv) {
    grid::Mesh mesh;
    double corners[2][3];
    mesh.relax(argc);
    grid::total(corners[0]);
    grid::fill(mesh, 1);
    grid::fill(corners);
    hidden(argv[0]);
    std::vector<int> once(1);
    std::generate(once.begin(), once.end(), [argc] { return argc; });
    std::for_each(once.begin(), once.end(), [](int) ALWAYS { SPIN(0.06); });
}
