// Prints the processor time and the memory that one launch of a few typical kernels takes. Run it with and
// without KILN_CHECK=1 for the table in docs/debugging.md.
#include <kiln/kiln.hpp>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <limits>
#include <vector>

using Plane = kiln::View<float, 2>;
using ConstPlane = kiln::View<const float, 2>;

KILN_KERNEL void saxpy(ConstPlane in, Plane out) {
  const auto [x, y, z] = kiln::thread_id();
  out(y, x) += 2 * in(y, x);
}

KILN_KERNEL void blur(ConstPlane in, Plane out) {
  const auto [x, y, z] = kiln::thread_id();
  float sum = 0;
  for (int row = y - 1; row <= y + 1; ++row)
    for (int column = x - 1; column <= x + 1; ++column)
      sum += in(std::clamp(row, 0, in.height() - 1), std::clamp(column, 0, in.width() - 1));
  out(y, x) = sum / 9;
}

KILN_KERNEL void transpose_tiles(ConstPlane in, Plane out) {
  auto& tile = kiln::shared<float[16][17]>();
  const auto [x, y, z] = kiln::thread_id();
  const auto local = kiln::local_id();
  tile[local.y][local.x] = in(y, x);
  kiln::barrier();
  out(y, x) = tile[local.x][local.y];
}

namespace {

long peak_kilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

void measure(const char* kernel, int side) {
  const std::vector<float> in(static_cast<std::size_t>(side) * side, 1);
  std::vector<float> out = in;
  const long before = peak_kilobytes();
  std::clock_t best = std::numeric_limits<std::clock_t>::max();
  for (int run = 0; run < 5; ++run) {
    const std::clock_t start = std::clock();
    kiln::Device::cpu().launch(kernel, kiln::Extent{side, side}, ConstPlane(in, side, side),
                               Plane(out, side, side));
    best = std::min(best, std::clock() - start);
  }
  const auto items = static_cast<double>(in.size());
  std::printf("%-16s %5d x %-5d %7.2f ns and %5.1f bytes for each item\n", kernel, side, side,
              1e9 * best / CLOCKS_PER_SEC / items,
              static_cast<double>(peak_kilobytes() - before) * 1024 / items);
}

}  // namespace

int main() {
  for (const char* kernel : {"saxpy", "blur", "transpose_tiles"}) {
    for (const int side : {1024, 4096}) {
      // A process for each, since the peak of its memory never falls.
      if (fork() == 0) {
        measure(kernel, side);
        return EXIT_SUCCESS;
      }
      int status = 0;
      if (wait(&status) < 0 || status != 0) return EXIT_FAILURE;
    }
  }
}
