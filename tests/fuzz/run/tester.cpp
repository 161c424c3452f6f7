// Kernels run in child processes, which may crash or hang, and each of which picks its own instruction set.
#include "run/tester.hpp"

#include "device_driver.hpp"
#include "on_shim.hpp"
#include "run/launch.hpp"
#include "run/process.hpp"

#include <iostream>

namespace fuzz {
namespace {

using kiln::detail::Call;

constexpr std::chrono::seconds time_limit{5};

struct CpuSetting {
  const char *name, *instruction_set, *threads, *check, *cache = "32";
};

constexpr auto cpu_settings = std::to_array<CpuSetting>({{"baseline", "baseline", "1", "0"},
                                                         {"avx2", "avx2", "3", "0"},
                                                         {"avx512", "avx512", "1", "0"},
                                                         {"avx2, past the cache", "avx2", "1", "0", "0"},
                                                         {"avx512, past the cache", "avx512", "2", "0", "0"},
                                                         {"KILN_CHECK", "baseline", "1", "1"}});

/// The runtime reads these variables once, so the fuzzer's own process must never ask for the CPU.
kiln::Device cpu_with(const CpuSetting& setting) {
  setenv("KILN_CPU_ISA", setting.instruction_set, 1);
  setenv("KILN_THREADS", setting.threads, 1);
  setenv("KILN_CPU_CACHE_MIB", setting.cache, 1);
  setenv("KILN_CHECK", setting.check, 1);
  const kiln::Device cpu = kiln::Device::cpu();
  if (cpu.name().find(setting.instruction_set) == std::string::npos)
    throw std::logic_error("this is " + cpu.name());
  return cpu;
}

std::optional<Failure> run_all(const std::string& device, std::span<const Launch> launches,
                               const std::function<void(const Launch&)>& run) {
  const auto trouble = trouble_in(time_limit, [&] {
    for (const Launch& launch : launches) {
      std::cerr << "With " + launch.describe() + ":\n";
      run(launch);
    }
  });
  if (!trouble) return std::nullopt;
  return Failure{device, trouble->substr(std::min(trouble->rfind("With "), trouble->size()))};
}

auto find_variant(const kiln::KernelRegistrationInfo& info, std::string_view name) {
  return std::ranges::find(info.code->cuda_variants, name, &kiln::detail::CudaVariant::name);
}

using Printed = std::span<const kiln_shim::ShimKernel>;

/// Runs the plain source where no variant was right for the call, as the runtime does.
void fall_back(const std::optional<kiln::detail::Failure>& outcome, const Call& call, Printed kernels) {
  if ((outcome ? *outcome : printed::run_on_shim(kernels.front(), call)).site != 0)
    throw std::runtime_error("an item failed");
}

void run_printed(const std::string& name, const Call& call, Printed kernels) {
  const auto variants = call.code().cuda_variants;
  const auto variant = find_variant(call.info(), name);
  fall_back(variant != variants.end()
                ? printed::run_on_shim(kernels[1 + (variant - variants.begin())], *variant, call)
                : std::nullopt,
            call, kernels);
}

void run_with_constants(const Call& call, Printed kernels) {
  const auto variants = call.code().cuda_variants;
  fall_back(call.constants() != 0 && !variants.empty()
                ? printed::run_on_shim(kernels.back(), variants.front(), call)
                : std::nullopt,
            call, kernels);
}

}  // namespace

Tester::Tester(const std::filesystem::path& generator) : workshop_(generator) {
  for (const CpuSetting& setting : cpu_settings) {
    if (const auto trouble = trouble_in(time_limit, [&] { cpu_with(setting); })) {
      if (trouble->find("the best that this processor has") != std::string::npos) continue;
      throw std::runtime_error("the CPU device is not usable: " + *trouble);
    }
    devices_.push_back(
        {setting.name, [&setting](const Call& call, const auto&) { cpu_with(setting).driver().run(call); }});
  }
  for (const std::string source : {"plain", "wide", "tiled", "collecting", "single"}) {
    devices_.push_back({source + " CUDA-C on the shim", std::bind_front(run_printed, source),
                        source != "plain" ? source : ""});
  }
  devices_.push_back({"CUDA-C with constants on the shim", run_with_constants});
}

std::optional<Failure> Tester::compare(const Workshop::Kernel& kernel) const {
  std::vector<Launch> launches;
  launches.reserve(Launch::per_kernel);
  for (int number = 0; number < Launch::per_kernel; ++number) launches.emplace_back(kernel.info, number);

  const auto on_reference = [](const Launch& launch) {
    kiln::Device::reference().driver().run(launch.reference_call());
  };
  if (auto failure = run_all("reference", launches, on_reference)) return failure;
  for (Launch& launch : launches) launch.keep_result_as_expected();

  for (const Device& device : devices_) {
    if (!device.variant.empty() &&
        find_variant(kernel.info, device.variant) == kernel.info.code->cuda_variants.end())
      continue;
    const auto on_device = [&](const Launch& launch) { device.run(launch.tested_call(), kernel.printed); };
    if (auto failure = run_all(device.name, launches, on_device)) return failure;
    for (Launch& launch : launches)
      if (const auto difference = launch.check_result())
        return Failure{device.name, "With " + launch.describe() + ":\n" + *difference + "\n"};
  }
  return std::nullopt;
}

Verdicts Tester::test(std::span<const std::string> sources) {
  Verdicts verdicts;
  try {
    for (const Workshop::Kernel& kernel : workshop_.build(sources)) verdicts.push_back(compare(kernel));
    return verdicts;
  } catch (const Failure& failure) {
    if (sources.size() == 1) return {failure};
    const std::size_t middle = workshop_.suspect(failure).value_or(sources.size() / 2);
    for (const auto part : {sources.first(middle), sources.subspan(middle, 1), sources.subspan(middle + 1)})
      if (!part.empty()) std::ranges::move(test(part), std::back_inserter(verdicts));
    // Kernels that build apart must build together.
    if (std::ranges::none_of(verdicts, &std::optional<Failure>::has_value)) verdicts.front() = failure;
    return verdicts;
  }
}

}  // namespace fuzz
