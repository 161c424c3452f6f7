// Prints the threads that a rank gets on a node that is larger than this one.
// usage: rank_probe <processors of the rank> <those of its launcher> <the launcher's process id>
#include <kiln/error.hpp>

#include "cpu/rank_share.hpp"

#include <sched.h>

#include <cstdio>
#include <cstdlib>

namespace {

int own_processors, launcher_processors, launcher;

}  // namespace

int sched_getaffinity(pid_t pid, std::size_t cpusetsize, cpu_set_t* cpuset) noexcept {
  for (int processor = 0; processor < (pid == launcher ? launcher_processors : own_processors); ++processor)
    CPU_SET_S(processor, cpusetsize, cpuset);
  return 0;
}

int main(int /*argc*/, char** argv) try {
  own_processors = std::atoi(argv[1]);
  launcher_processors = std::atoi(argv[2]);
  launcher = std::atoi(argv[3]);
  std::printf("%d\n", kiln::detail::threads_of_rank().value_or(own_processors));
} catch (const kiln::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
