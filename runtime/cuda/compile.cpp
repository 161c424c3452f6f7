#include "cuda/compile.hpp"

#include "cuda/architecture.hpp"
#include "cuda/record.hpp"
#include "cuda/usage.hpp"
#include "fail.hpp"
#include "trace/trace.hpp"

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

  read_usage(kernel, info.full_name);
  return kernel;
}

}  // namespace kiln::cuda
