#include "cpu/cpu.hpp"

#include "cpu/atomics.hpp"
#include "cpu/library.hpp"
#include "cpu/line_tables.hpp"
#include "cpu/walk.hpp"
#include "support/passes.hpp"

namespace kiln::gen {
namespace {

void choose_math(const Item& item) {
  if (item.declaration->options.is_scalar()) return;
  std::vector<Steps> steps = Lane{item}.steps(1, 1);
  steps.resize(item.inputs.size());
  use_vector_math(*item.function, Shapes(*item.function, shapes_of(steps)));
}

/// For buffers that turn out too large to be tables. Null unless the kernel has loops, which the general
/// version would run slowly.
std::unique_ptr<Walk> walk_without_tables(const Item& item, Specialisation known) {
  if (known.tables.empty() || !known.has_loops || item.uses_groups) return nullptr;
  known.tables.clear();
  return walk_rows(item, std::move(known));
}

/// No InstCombine: it takes most of the time, and undoes the forms of masks and addresses chosen above.
void clean_up(llvm::Function& entry, const Item& item, const Gang& gang, const Machine& machine) {
  const auto run = [&](llvm::StringRef passes) { run_passes(entry, passes, machine.llvm()); };
  inline_all(entry);
  relax_private_atomics(entry);
  run("sroa,instsimplify,simplifycfg");
  if (item.uses_groups) {
    run("loop(loop-unroll-full),instsimplify,simplifycfg,instsimplify,simplifycfg");
    forward_stores(entry);
  }
  run("early-cse<memssa>,loop-mssa(licm),instsimplify,early-cse,adce,simplifycfg");
  if (gang.items() > 1) return;
  run("loop(indvars)");
  if (llvm::LoopInfo(llvm::DominatorTree(*item.function)).empty()) {
    run("loop-unroll<O2;partial;runtime>");
  } else {
    unroll_keeping_exits(entry);
  }
  run("instsimplify,simplifycfg");
}

}  // namespace

CpuCode generate_cpu(Item& item, const Machine& machine, llvm::StringRef symbol) {
  for (llvm::Instruction& instruction : llvm::instructions(*item.function)) instruction.dropDbgRecords();
  // Before the versions part, so that an item gets the same bits from whichever runs it.
  run_step("choose-math", item.function, [&] { choose_math(item); });
  LinearAnalysis analysis(item);
  Specialisation known = specialise(analysis);
  if (!item.uses_groups && item.declaration->options.is_scalar()) known.tables.clear();
  CpuCode code;
  for (const Table& table : known.tables) code.table_slots.push_back(item.inputs[table.argument].index);
  const auto without_tables = walk_without_tables(item, known);
  const auto walk =
      item.uses_groups ? walk_groups(item, std::move(known)) : walk_rows(item, std::move(known));

  code.instructions_per_item = walk->instructions_per_item();
  for (const Target& target : machine.targets()) {
    std::optional<Entry> other;
    if (without_tables) {
      without_tables->write(other.emplace(analysis, target, ""));
      other->finish();
    }
    Entry entry(analysis, target, symbol + "_" + target.name, other ? &other.value() : nullptr);
    llvm::Function* function = &entry.function();
    mark_as_code_of(*function, *item.declaration);
    const Plan plan = walk->write(entry);
    entry.finish();
    run_step(std::string("clean-up for ") + target.name, function, [&] {
      clean_up(*function, item, plan.gang, machine);
      widen_masks(*function, target);
    });
    code.variants.push_back({&target, function, plan, entry.scratch_bytes()});
  }
  code.accesses = walk->describe_accesses(code.variants.back().plan.gang);
  return code;
}

}  // namespace kiln::gen
