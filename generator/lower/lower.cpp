#include "lower/lower.hpp"

#include "lower/legalise.hpp"
#include "lower/steps.hpp"
#include "support/passes.hpp"

namespace kiln::gen {
namespace {

/// Loops stay unrotated, and nothing duplicates control flow: people read the printed result, and each
/// barrier must stay one place.
void optimise(llvm::Function& function) {
  mark_overruns(function);
  run_passes(
      function,
      "sroa,early-cse<memssa>,sccp,instcombine<no-verify-fixpoint>,simplifycfg,loop(loop-unroll-full)");
  mark_overruns(function);
  run_passes(function, "sroa,gvn<no-pre;no-load-pre>,instcombine<no-verify-fixpoint>,dse,adce,simplifycfg");
}

/// Optimising resolves indirect calls and ends recursions of constant depth, which lets more be inlined.
void inline_and_optimise(Item& item, Inliner& inliner) {
  constexpr int most_rounds = 64;
  for (int round = 0; round < most_rounds; ++round) {
    const unsigned size = item.function->getInstructionCount();
    optimise(*item.function);
    const bool has_shrunk = item.function->getInstructionCount() < size;
    const bool has_folded = fold_long_double(*item.function);
    const bool has_realigned = align_copies_as_parameters(item);
    const bool has_settled =
        !inliner.inline_remaining_calls(item) && !has_folded && !has_realigned && !has_shrunk;
    // Last, since the optimiser may yet find a call's one target.
    if (has_settled && !resolve_indirect_calls(*item.function)) break;
  }
  run_passes(*item.function, "lower-constant-intrinsics");
}

}  // namespace

Item lower(const Declaration& kernel, llvm::Module& module, Inliner& inliner) {
  Item item;
  item.declaration = &kernel;
  const auto step = [&](llvm::StringRef name, auto&& action) { run_step(name, item.function, action); };
  const auto simplify = [&] {
    legalise(item);
    optimise(*item.function);
  };

  step("bind-slots", [&] { bind_slots(item, module); });
  step("inline", [&] { inliner.inline_calls(item); });
  step("optimise", [&] { inline_and_optimise(item, inliner); });
  step("number-failures", [&] { number_failures(item); });
  // Splitting vectors, aggregates and memcpy shows more to the optimiser, and drops unused ids.
  step("scalarise", simplify);
  step("bind-positions", [&] { bind_positions(item); });
  step("bind-shared-variables", [&] { bind_shared_variables(item); });
  step("number-barriers", [&] { number_barriers(*item.function); });
  if (!item.uses_groups) set_accumulators_apart(item);
  // Again, since the group size is now a constant.
  step("simplify", simplify);
  step("legalise", [&] { legalise(item); });
  // Last, since the passes give their own names to what they add.
  step("name-values", [&] { name_values(*item.function); });
  step("check", [&] { check_can_run(item); });
  return item;
}

void rotate_loops(const Item& item) {
  run_passes(
      *item.function,
      "loop-mssa(licm<no-allowspeculation>,loop-rotate,licm),instcombine<no-verify-fixpoint>,simplifycfg");
  legalise(item);
}

}  // namespace kiln::gen
