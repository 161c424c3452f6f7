#include <kiln/kiln.hpp>

#include "kernels.hpp"
#include "unscanned.hpp"

#include <cstdio>
#include <vector>

namespace {
KILN_KERNEL void step(std::span<Cell> cells) { cells[kiln::thread_id<std::size_t>().x].value += STEP + MORE; }
}  // namespace

void halve(std::span<Cell> cells);

class Divisor {
  static constexpr int value = 2;
  friend KILN_KERNEL void halve(std::span<Cell> cells) {
    cells[kiln::thread_id<std::size_t>().x].value /= value;
  }
};

int last_on(const kiln::Device& device) {
  std::vector<Cell> cells(1000);
  device.launch("start", cells);
  device.launch<step>(cells);
  device.launch<add<Cell>>(cells, -1);
  device.launch<twice>(cells);
  device.launch("halve", cells);
  return cells.back().value;
}

int main() { std::printf("%d %d\n", last_on(kiln::Device::cpu()), last_on(kiln::Device::reference())); }
