#include "support/passes.hpp"
#include "tune/steps.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>

#include <numeric>

namespace kiln::gen {
namespace {

std::int64_t literal_part(const llvm::SCEV* expression) {
  const auto* sum = llvm::dyn_cast<llvm::SCEVAddExpr>(expression);
  return as_constant(sum != nullptr ? sum->getOperand(0) : expression).value_or(0);
}

/// Whether anything between the run's members and a further access keeps them from meeting.
bool is_cut_off(const Item& item, const Run& run, llvm::Instruction& access) {
  const llvm::Value* buffer = llvm::getUnderlyingObject(accessed_pointer(access), 0);
  for (llvm::Instruction* between = run.members.back().second->getNextNode(); between != &access;
       between = between->getNextNode()) {
    if (!between->mayReadOrWriteMemory()) continue;
    if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(between) || runs_per_item(*between)) return true;
    const llvm::Value* other = llvm::getUnderlyingObject(accessed_pointer(*between), 0);
    const bool may_be_same = other == buffer || (item.input_of(other) == nullptr &&
                                                 !llvm::isa<llvm::AllocaInst, llvm::Constant>(other));
    if (may_be_same && (access.mayWriteToMemory() || between->mayWriteToMemory())) return true;
  }
  return false;
}

using Stretch = std::multimap<std::int64_t, llvm::Instruction*>;

void load_as_one(const Stretch& loads, std::int64_t start, llvm::Type* type) {
  const auto& [place, first] = *std::ranges::min_element(
      loads, [](const auto& a, const auto& b) { return a.second->comesBefore(b.second); });
  llvm::IRBuilder<> builder(first);
  llvm::Value* all = builder.CreateLoad(
      type, builder.CreatePtrAdd(accessed_pointer(*first), builder.getInt64(start - place)), "wide");
  for (const auto& [offset, load] : loads) {
    builder.SetInsertPoint(load);
    llvm::Value* bits =
        builder.CreateTrunc(offset == start ? all : builder.CreateLShr(all, 8 * (offset - start)),
                            builder.getIntNTy(load->getType()->getPrimitiveSizeInBits()));
    replace_and_erase(*load, builder.CreateBitCast(bits, load->getType()));
  }
}

void store_as_one(const Stretch& stores, std::int64_t start, llvm::Type* type) {
  const auto& [place, last] = *std::ranges::max_element(
      stores, [](const auto& a, const auto& b) { return a.second->comesBefore(b.second); });
  llvm::IRBuilder<> builder(last);
  llvm::Value* all = nullptr;
  for (const auto& [offset, store] : stores) {
    llvm::Value* value = store->getOperand(0);
    value = builder.CreateZExt(
        builder.CreateBitCast(value, builder.getIntNTy(value->getType()->getPrimitiveSizeInBits())), type);
    all = all == nullptr ? value : builder.CreateOr(all, builder.CreateShl(value, 8 * (offset - start)));
  }
  builder.CreateStore(all, builder.CreatePtrAdd(accessed_pointer(*last), builder.getInt64(start - place)));
  for (const auto& [offset, store] : stores) store->eraseFromParent();
}

/// Returns the bytes of the widest access that it makes. `step` lies between neighbouring threads.
std::int64_t widen_stretch(Stretch rest, std::int64_t size, std::int64_t step) {
  const bool is_load = llvm::isa<llvm::LoadInst>(rest.begin()->second);
  // Two stores to one place have an order.
  if (!is_load && std::ranges::adjacent_find(rest, [&](const auto& a, const auto& b) {
                    return b.first - a.first < size;
                  }) != rest.end())
    return 0;
  std::int64_t widest = 0;
  for (std::int64_t bytes = widest_access; bytes > size; bytes /= 2) {
    for (auto next = rest.begin(); step % bytes == 0 && next != rest.end();) {
      const std::int64_t start = next->first;
      bool is_filled = start % bytes == 0;
      for (std::int64_t offset = start; offset < start + bytes; offset += size)
        is_filled &= rest.contains(offset);
      const auto end = rest.upper_bound(is_filled ? start + bytes - size : start);
      if (is_filled) {
        llvm::Type* type = llvm::Type::getIntNTy(next->second->getContext(), 8 * bytes);
        (is_load ? load_as_one : store_as_one)({next, end}, start, type);
        rest.erase(next, end);
        widest = std::max(widest, bytes);
      }
      next = end;
    }
  }
  return widest;
}

}  // namespace

std::vector<Run> find_runs(LinearAnalysis& analysis) {
  const Item& item = analysis.item();
  std::vector<Run> runs;
  for (const Access& access : analysis.accesses()) {
    llvm::Instruction& instruction = *access.instruction;
    if (!access.offset || runs_per_item(instruction) ||
        accessed_type(instruction)->getPrimitiveSizeInBits() < 8 ||
        !llvm::all_of(access.offset->provided, has_only_thread_ids))
      continue;
    const llvm::SCEV* along_x = access.offset->coefficient({});
    const auto stride = along_x != nullptr ? as_constant(along_x) : 0;
    if (!stride || *stride != static_cast<std::int16_t>(*stride)) continue;
    Linear symbolic = *access.offset;
    const std::int64_t literal = literal_part(symbolic.constant);
    if (literal != static_cast<std::int32_t>(literal)) continue;
    symbolic.constant = analysis.algebra().getMinusSCEV(
        symbolic.constant, analysis.algebra().getConstant(symbolic.constant->getType(), literal, true));
    const auto size = static_cast<std::int64_t>(access.size);
    const auto is_alike = [&](const Run& run) {
      const llvm::Instruction& other = *run.members.back().second;
      return run.slot == access.slot && run.size == size && other.getOpcode() == instruction.getOpcode() &&
             other.getParent() == instruction.getParent() && run.symbolic.constant == symbolic.constant &&
             std::ranges::is_permutation(run.symbolic.terms, symbolic.terms) &&
             !is_cut_off(item, run, instruction);
    };
    auto run = llvm::find_if(runs, is_alike);
    if (run == runs.end()) {
      run = runs.insert(run, {access.slot, symbolic, *stride, size, {}});
    } else {
      llvm::append_range(run->symbolic.provided, symbolic.provided);
    }
    run->members.emplace_back(literal, &instruction);
  }
  return runs;
}

void widen_runs(llvm::ArrayRef<Run> runs, const Tile& tile,
                llvm::function_ref<llvm::ArrayRef<llvm::Value*>(llvm::Instruction*)> copies_of,
                Demands& demands) {
  const int together = tile.spacing == 1 ? tile.columns : 1;
  for (const Run& run : runs) {
    std::vector<Stretch> stretches(tile.items() / together);
    for (const auto& [offset, member] : run.members) {
      llvm::SmallPtrSet<llvm::Value*, 16> seen;
      for (const auto [index, copy] : llvm::enumerate(copies_of(member))) {
        if (seen.insert(copy).second)
          stretches[index / together].emplace(offset + run.stride * static_cast<int>(index % together),
                                              llvm::cast<llvm::Instruction>(copy));
      }
    }
    // No launch could align an access that is wider than what a row or a repeat steps by.
    std::int64_t step = run.stride * together;
    for (const auto& [variable, coefficient] : run.symbolic.terms)
      if (variable != Variable{}) step = std::gcd(step, as_constant(coefficient).value_or(0) % widest_access);
    std::int64_t widest = 0;
    for (Stretch& stretch : stretches)
      if (!stretch.empty()) widest = std::max(widest, widen_stretch(std::move(stretch), run.size, step));
    if (widest != 0) demands.alignments.emplace_back(&run, widest);
  }
}

}  // namespace kiln::gen
