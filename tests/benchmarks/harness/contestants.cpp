#include "harness/contestants.hpp"

#include "harness/module.hpp"
#include "harness/opencl.hpp"
#include "peers/limits.hpp"

#include <cstdlib>

namespace bench {
namespace {

using Names = std::vector<std::string>;
using Environment = std::vector<std::pair<const char*, const char*>>;

bool may_use_avx512([[maybe_unused]] InstructionSet instruction_set) {
#ifdef __x86_64__
  return instruction_set == InstructionSet::native && __builtin_cpu_supports("x86-64-v4");
#else
  return false;
#endif
}

Module load_threaded(const std::string& name) {
  // A thread that stays on its core finds its data there, and never spins in the way of another.
  setenv("OMP_PROC_BIND", "true", /*overwrite=*/0);
  return Module(name);
}

Contestant kiln_contestant() {
  return {std::string(kiln_name), [](const Problem& problem, Operands operands) {
            return std::vector<Setting>{{"untuned", problem.bind_kernel(operands, nullptr)}};
          }};
}

/// Its settings are each spelling of the function, in the module for each target.
Contestant compiled_peer(const std::string& name, const Names& targets) {
  return {name, [=](const Problem& problem, Operands operands) {
            std::vector<Setting> settings;
            for (const std::string& target : targets) {
              const Module module = load_threaded(std::string(name).append("-").append(target));
              for (const std::string& spelling : spellings(problem.function)) {
                void* function = spelling == problem.function ? module.at(spelling) : module.find(spelling);
                if (function == nullptr) continue;
                settings.push_back({std::string(spelling).append(", ").append(target),
                                    problem.bind_function(function, operands)});
              }
            }
            return settings;
          }};
}

Contestant opencl_peer(const std::string& name, const std::string& prefix, const std::string& driver_file,
                       const Environment& environment) {
  return {name, [=](const Problem& problem, Operands operands) {
            for (const auto& [variable, value] : environment) setenv(variable, value, /*overwrite=*/0);
            return opencl_settings(prefix + "/etc/OpenCL/vendors/" + driver_file, problem, operands);
          }};
}

Contestant intel_opencl(InstructionSet instruction_set) {
  // The target is always named, so that it does not depend on who made the processor.
  const char* target = may_use_avx512(instruction_set) ? "skx" : "core-avx2";
  const std::string prefix = BENCH_PEERS "/intel-opencl-rt";
  Contestant peer =
      opencl_peer("opencl-intel", prefix, "intel-ocl-cpu.icd", {{"CL_CONFIG_CPU_TARGET_ARCH", target}});
  // It needs a newer oneTBB than the system's, on which Kiln runs.
  peer.own_libraries = prefix + "/lib";
  return peer;
}

Contestant pocl(InstructionSet instruction_set) {
  Environment environment = {{"POCL_CACHE_DIR", BENCH_PEERS "/pocl-cache"}};
  if (instruction_set == InstructionSet::avx2)
    environment.insert(environment.end(),
                       {{"POCL_KERNELLIB_NAME", "avx2"}, {"POCL_LLVM_CPU_NAME", "haswell"}});
  return opencl_peer("opencl-pocl", BENCH_PEERS "/pocl-cpu", "pocl.icd", environment);
}

std::vector<Setting> memory_limit(const Module& module, const Problem& problem, Operands operands) {
  std::vector<Traffic> arrays;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Role role = problem.arguments[index].role;
    if (role != Role::scalar) arrays.push_back({operands[index], role != Role::output, role != Role::input});
  }
  auto* move = reinterpret_cast<decltype(&move_bytes)>(module.at("move_bytes"));
  std::vector<Setting> settings;
  for (const std::size_t stretch : {256, 1024, 16384})
    for (const bool bypass_cache : {false, true})
      settings.push_back({"memory", [=] { move(arrays, stretch, bypass_cache); }});
  return settings;
}

Contestant limit(const std::string& target) {
  const auto settings = [=](const Problem& problem, Operands operands) -> std::vector<Setting> {
    const Module module = load_threaded("limit-" + target);
    if (problem.is_memory_bound) return memory_limit(module, problem, operands);
    auto* compute = reinterpret_cast<decltype(&multiply_and_add)>(module.at("multiply_and_add"));
    return {{"arithmetic", std::bind_front(compute, static_cast<std::int64_t>(problem.multiply_adds))}};
  };
  return {std::string(limit_name), settings, /*is_limit=*/true};
}

}  // namespace

std::vector<Contestant> contestants(InstructionSet instruction_set) {
  const Names cpp_targets =
      instruction_set == InstructionSet::avx2 ? Names{"avx2"} : Names{"native", "native256"};
  Names ispc_targets = {"avx2-i32x8", "avx2-i32x16"};
  if (may_use_avx512(instruction_set))
    ispc_targets.insert(ispc_targets.end(), {"avx512skx-i32x8", "avx512skx-i32x16", "avx512skx-i16x32"});
  return {kiln_contestant(),
          compiled_peer("ispc", ispc_targets),
          compiled_peer("openmp-gcc", cpp_targets),
          compiled_peer("openmp-clang", cpp_targets),
          intel_opencl(instruction_set),
          pocl(instruction_set),
          limit(cpp_targets.front())};
}

}  // namespace bench
