#include "cuda/usage.hpp"

#include <kiln/cuda/launch_config.hpp>

#include "cuda/cubin.hpp"
#include "environment.hpp"
#include "fail.hpp"
#include "rounding.hpp"

#include <algorithm>
#include <sstream>

namespace kiln::cuda {
namespace {

using detail::concatenate;

/// What follows the first `marker`, up to the next `end`; empty without the marker.
std::string_view between(std::string_view text, std::string_view marker, std::string_view end) {
  const std::size_t start = text.find(marker);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + marker.size());
  return text.substr(0, text.find(end));
}

/// The number in "... 32 registers", or zero: ptxas leaves out what a kernel does not use.
int number_before(std::string_view report, std::string_view unit) {
  const std::size_t end = report.find(unit);
  if (end == std::string_view::npos) return 0;
  report = report.substr(0, end);
  return detail::parse_integer(report.substr(report.rfind(' ') + 1)).value_or(0);
}

KernelAttributes read_attributes(const CompiledKernel& kernel) {
  const std::string_view report =
      between(kernel.compilation_log, concatenate("Function properties for ", kernel.entry_point, '\n'),
              "Function properties");
  const int stack = std::max(number_before(report, " bytes stack frame"),
                             number_before(report, " bytes cumulative stack size"));
  return {.registers = number_before(report, " registers"),
          .shared_bytes = static_cast<std::size_t>(number_before(report, " bytes smem")),
          .local_bytes = static_cast<std::size_t>(stack),
          .constant_bytes = section_sizes(kernel.cubin)[".nv.constant3"]};
}

/// The smallest of what the hardware, the kernel's launch bounds and its registers allow.
int largest_block(std::string_view declaration, int registers) {
  const DeviceLimits limits;
  int largest = limits.max_threads_per_block;
  std::istringstream bounds{std::string(between(declaration, ".maxntid", "\n"))};
  for (int size = 0, threads = 1; bounds >> size; bounds.ignore()) largest = threads *= size;
  if (registers == 0) return largest;
  // Each quarter of the register file holds whole warps, which take registers in units of 256.
  constexpr int quarters = 4, unit = 256;
  const auto per_warp = detail::round_up(std::int64_t{registers} * limits.warp_size, unit);
  const auto warps = static_cast<int>(limits.registers_per_block / quarters / per_warp * quarters);
  return std::min(largest, warps * limits.warp_size);
}

}  // namespace

void read_usage(CompiledKernel& kernel, std::string_view full_name) {
  const std::string_view declaration =
      between(kernel.ptx, concatenate(".entry ", kernel.entry_point, '('), "{");
  if (declaration.empty())
    detail::fail("compiling '", full_name, "' gave no entry point named '", kernel.entry_point, "'");
  if (!kernel.cubin.empty()) kernel.attributes = read_attributes(kernel);
  kernel.required_shared_memory = kernel.attributes.shared_bytes;
  kernel.max_threads_per_block = largest_block(declaration, kernel.attributes.registers);
}

bool spills(const CompiledKernel& kernel) {
  const std::string& log = kernel.compilation_log;
  constexpr std::string_view unit = " bytes spill stores";
  // The report has a line for each function that the kernel calls, too.
  for (std::size_t at = log.find(unit); at != std::string::npos; at = log.find(unit, at + 1))
    if (!std::string_view(log).substr(0, at).ends_with(" 0")) return true;
  return log.find(unit) == std::string::npos && kernel.attributes.local_bytes != 0;
}

}  // namespace kiln::cuda
