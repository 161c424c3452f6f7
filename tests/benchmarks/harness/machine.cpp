#include "harness/machine.hpp"

#include <sched.h>
#include <sys/times.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <thread>

namespace bench {
namespace {

Seconds time_taken_by_others() {
  std::string label;
  double user = 0, nice = 0, system = 0, idle = 0, waiting = 0, interrupts = 0, soft_interrupts = 0,
         stolen = 0;
  std::ifstream("/proc/stat") >> label >> user >> nice >> system >> idle >> waiting >> interrupts >>
      soft_interrupts >> stolen;
  tms own{};
  times(&own);
  const double ticks =
      user + nice + system + stolen - (own.tms_utime + own.tms_stime + own.tms_cutime + own.tms_cstime);
  return Seconds(ticks / sysconf(_SC_CLK_TCK));
}

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);)
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  return "An unnamed processor";
}

}  // namespace

std::string describe_machine() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  return processor_name() + ", " + std::to_string(CPU_COUNT(&cores)) + " cores";
}

OtherWork::OtherWork() : start_(std::chrono::steady_clock::now()), taken_at_start_(time_taken_by_others()) {}

double OtherWork::share_since_construction() const {
  const Seconds capacity = (std::chrono::steady_clock::now() - start_) * std::thread::hardware_concurrency();
  return std::clamp((time_taken_by_others() - taken_at_start_) / capacity, 0.0, 1.0);
}

}  // namespace bench
