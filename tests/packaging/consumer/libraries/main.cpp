#include <kiln/kiln.hpp>

#include <dlfcn.h>

#include <array>
#include <cstdio>

void launch_first_twin(const kiln::Device& device, std::span<int> out);
void launch_second_twin(const kiln::Device& device, std::span<int> out);

int main() {
  const bool was_known = kiln::registry().find("in_plugin") != nullptr;
  void* plugin = dlopen(PLUGIN, RTLD_NOW);
  for (const char* name : {"in_archive", "in_shared", "in_objects", "in_plugin"}) {
    std::array<int, 1> out{};
    kiln::launch(name, out);
    std::printf("%d ", out[0]);
  }
  for (const auto launch : {launch_first_twin, launch_second_twin}) {
    std::array<int, 1> out{};
    launch(kiln::Device::cpu(), out);
    launch(kiln::Device::reference(), out);
    std::printf("%g ", out[0] / 2.0);
  }
  dlclose(plugin);
  std::puts(was_known || kiln::registry().find("in_plugin") != nullptr ? "stale" : "7");
}
