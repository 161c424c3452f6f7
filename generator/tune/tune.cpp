#include "analyse/merged_guards.hpp"
#include "lower/legalise.hpp"
#include "lower/lower.hpp"
#include "lower/math.hpp"
#include "support/passes.hpp"
#include "tune/steps.hpp"

#include <llvm/Transforms/Utils/Cloning.h>

namespace kiln::gen {
namespace {

/// A longer kernel gains little, and would take twice as long to compile.
constexpr unsigned longest_tuned = 2000;

Item copy_of(const Item& item, llvm::ValueToValueMapTy& copies) {
  Item copy = item;
  copy.function = llvm::CloneFunction(item.function, copies);
  return copy;
}

bool can_tune(const Item& item) {
  const auto is_small_reduction = [](const Slot& slot) {
    return is_reduction(slot.kind) && slot.element.size < 4;
  };
  return item.declaration->options.parallel && item.function->getInstructionCount() <= longest_tuned &&
         llvm::none_of(item.declaration->slots, is_small_reduction);
}

/// The compiler would round them otherwise than the GPU's library, which the plain source calls.
void keep_math_calls(llvm::Function& function) {
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(function))
    if (find_math_function(*call)) call->addFnAttr(llvm::Attribute::NoBuiltin);
}

Item interior_of(const Item& whole, Interior interior) {
  interior.unwrapped.clear();
  Item inner = whole;
  inner.function = copy_assuming(*whole.function, interior);
  run_passes(*inner.function,
             "instcombine<no-verify-fixpoint>,simplifycfg,early-cse<memssa>,adce,simplifycfg");
  legalise(inner);
  return inner;
}

}  // namespace

std::vector<Variant> tune(const Item& item, llvm::StringRef symbol) {
  if (!can_tune(item)) return {};
  llvm::ValueToValueMapTy unused;
  Item whole = copy_of(item, unused);
  keep_math_calls(*whole.function);
  rotate_loops(whole);
  unmerge_guards(whole);
  LinearAnalysis whole_analysis(whole);
  const Specialisation known = specialise(whole_analysis);
  const Item inner = interior_of(whole, known.interior);
  const std::vector<Table> tables = collectable(inner, known.tables);
  // Before the analysis, since finding shapes tidies the function.
  std::ignore = tile_shapes(inner);
  LinearAnalysis inner_analysis(inner);
  const std::vector<Run> runs = find_runs(inner_analysis);

  std::vector<Variant> variants;
  for (const auto& [name, tile] : choose_tiles(inner_analysis, runs, !tables.empty())) {
    llvm::ValueToValueMapTy cloned;
    Variant variant{name, tile, copy_of(inner, cloned)};
    Demands demands;
    run_step("tune for CUDA: " + name, variant.item.function, [&, &shape = tile] {
      if (shape.items() > 1) separate_accumulators(variant.item);
      const Copies copies = jam(variant.item, shape);
      widen_runs(
          runs, shape, [&](llvm::Instruction* access) { return llvm::ArrayRef(copies.at(cloned[access])); },
          demands);
      if (shape.items() > 1) join_accumulators(variant.item);
      if (shape.repeats > 1) add_collectors(variant, tables);
      narrow_subscripts(variant.item, demands);
      run_passes(*variant.item.function, "early-cse,adce,lcssa");
      hint_unrolling(variant.item);
    });
    variant.may_shift = known.is_repeatable && known.has_loops;
    variant.plan = write_plan(variant, whole_analysis, known.interior, inner_analysis, demands,
                              symbol + "_plan_" + llvm::Twine(variants.size()));
    variants.push_back(std::move(variant));
  }
  return variants;
}

}  // namespace kiln::gen
