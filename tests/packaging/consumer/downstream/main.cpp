#include <kiln/kiln.hpp>

#include <array>
#include <cstdio>

int main() {
  std::array<int, 1> out{};
  kiln::launch("in_archive", out);
  kiln::launch("in_shared", out);
  std::printf("%d\n", out[0]);
}
