// Chooses NVRTC's flags, and reads what a kernel uses from NVRTC's output.
#include "cuda/compile.hpp"

#include <kiln/cuda.hpp>

#include "cuda/architecture.hpp"
#include "cuda/cubin.hpp"
#include "cuda/find_nvrtc.hpp"
#include "cuda/record.hpp"
#include "environment.hpp"
#include "fail.hpp"
#include "rounding.hpp"
#include "trace/trace.hpp"

#include <algorithm>

namespace kiln::cuda {
namespace {

using detail::concatenate;
using detail::fail;

constexpr int most_registers = 255;

std::vector<std::string> flags_for(const CompileRequest& request, ComputeCapability capability) {
  const ComputeCapability target = request.nvrtc.target_for(capability);
  const CudaVersion version = request.nvrtc.version();
  std::vector<std::string> flags = {target == capability
                                        ? concatenate("--gpu-architecture=", request.architecture)
                                        : concatenate("--gpu-architecture=compute_", as_number(target)),
                                    "--std=c++17",
                                    "--fmad=false",  // The source spells out each fused operation.
                                    "--device-int128", "--ptxas-options=-v"};
  const auto add_if = [&](bool wanted, std::string flag) {
    if (wanted) flags.push_back(std::move(flag));
  };
  add_if(version >= CudaVersion{12, 4}, "--minimal");
  // NVRTC's own cache starts the driver, which a later fork would suffer from, and loses ptxas's report.
  add_if(version >= CudaVersion{12, 9}, "--no-cache");

  const auto& [optimize, debug_info, line_info, fast_math, max_registers, extra_flags] = request.options;
  add_if(!optimize, "--ptxas-options=-O0");
  add_if(debug_info, "--device-debug");
  add_if(debug_info && optimize, "--dopt=on");
  add_if(line_info, "--generate-line-info");
  add_if(fast_math, "--use_fast_math");
  add_if(max_registers != 0, concatenate("--maxrregcount=", max_registers));
  flags.insert(flags.end(), extra_flags.begin(), extra_flags.end());
  return flags;
}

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

void check_options(const CompilationOptions& options) {
  if (options.max_registers < 0 || options.max_registers > most_registers)
    fail("max_registers is ", options.max_registers, ", but must be from 0 to ", most_registers);
}

CompiledKernel compile_afresh(const CompileRequest& request) {
  const KernelRegistrationInfo& info = request.info;
  if (info.cuda_source.empty())
    fail("cannot compile '", info.full_name,
         "' for a GPU: it was generated without that back end; add cuda to its BACKENDS or .backends");
  check_options(request.options);

  CompiledKernel kernel;
  kernel.name = info.name;
  kernel.entry_point = info.cuda_entry_point;
  kernel.architecture = request.architecture;
  kernel.compute_capability = parse_architecture(request.architecture);
  kernel.source_hash = hash_bytes(info.cuda_source);

  const std::vector<std::string> flags = flags_for(request, kernel.compute_capability);
  const auto start = std::chrono::steady_clock::now();
  Nvrtc::Output output;
  trace::record([&] { return trace::compilation(info, request.architecture); },
                [&] { output = request.nvrtc.compile(info, flags); });
  kernel.compilation_time = std::chrono::steady_clock::now() - start;
  kernel.compiled_at = std::chrono::system_clock::now();
  kernel.ptx = std::move(output.ptx);
  kernel.cubin = std::move(output.cubin);
  kernel.compilation_log = std::move(output.log);

  const std::string_view declaration =
      between(kernel.ptx, concatenate(".entry ", kernel.entry_point, '('), "{");
  if (declaration.empty())
    fail("compiling '", info.full_name, "' gave no entry point named '", kernel.entry_point, "'");
  if (!kernel.cubin.empty()) kernel.attributes = read_attributes(kernel);
  kernel.required_shared_memory = kernel.attributes.shared_bytes;
  kernel.max_threads_per_block = largest_block(declaration, kernel.attributes.registers);
  return kernel;
}

std::string why_no_nvrtc() {
  return problem_with([] { return default_nvrtc().version(); });
}

}  // namespace kiln::cuda
