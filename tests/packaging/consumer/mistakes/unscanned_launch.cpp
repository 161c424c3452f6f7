#include <kiln/kiln.hpp>

#include "../unscanned.hpp"

int main() {
  std::array<Cell, 1> cells{};
  kiln::launch<twice>(cells);
}
