#include "cpu/settings.hpp"

#include "cpu/rank_share.hpp"
#include "environment.hpp"
#include "fail.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

namespace kiln::detail {
namespace {

constexpr std::array<std::string_view, 3> instruction_set_names = {"baseline", "avx2", "avx512"};
constexpr int most_threads = 4096;

InstructionSet best_instruction_set() {
#ifdef __x86_64__
  __builtin_cpu_init();  // A launch from a static constructor may come before the automatic call.
  if (__builtin_cpu_supports("x86-64-v4")) return InstructionSet::avx512;
  if (__builtin_cpu_supports("x86-64-v3")) return InstructionSet::avx2;
#endif
  return InstructionSet::baseline;
}

InstructionSet choose_instruction_set() {
  const InstructionSet best = best_instruction_set();
  const auto wanted = environment("KILN_CPU_ISA");
  if (!wanted) return best;
  const auto* found = std::ranges::find(instruction_set_names, *wanted);
  if (found == instruction_set_names.end())
    fail("KILN_CPU_ISA is '", *wanted, "'; it must be baseline, avx2 or avx512");
  const auto chosen = static_cast<InstructionSet>(found - instruction_set_names.begin());
  if (chosen > best)
    fail("KILN_CPU_ISA is '", *wanted, "', but the best that this processor has is ", name_of(best));
  return chosen;
}

std::optional<int> choose_threads() {
  const auto threads = environment_number("KILN_THREADS", 1, most_threads);
  return threads ? threads : threads_of_rank();
}

/// The C library gives the sum over a package, of which a core may see an eighth, and on some machines
/// nothing.
std::size_t last_cache_bytes() {
  if (const auto mebibytes = environment_number("KILN_CPU_CACHE_MIB", 0))
    return static_cast<std::size_t>(*mebibytes) << 20;
  return std::clamp(sysconf(_SC_LEVEL3_CACHE_SIZE), 8L << 20, 32L << 20);
}

}  // namespace

const CpuSettings& cpu_settings() {
  static const CpuSettings settings{choose_instruction_set(), choose_threads(), last_cache_bytes()};
  return settings;
}

std::string_view name_of(InstructionSet instruction_set) {
  return instruction_set_names[static_cast<std::size_t>(instruction_set)];
}

}  // namespace kiln::detail
