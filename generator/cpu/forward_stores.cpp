// A small group's phases unroll into straight-line code, in which an item reads at a constant place what
// another wrote. A shuffle of the stored vectors then does what the trip through shared memory did, and
// avoids the stall of a load that straddles two stores.
#include "cpu/cpu.hpp"
#include "support/passes.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>

namespace kiln::gen {
namespace {

/// A load or a store, masked or not.
struct Transfer {
  llvm::Value* pointer = nullptr;
  llvm::Type* type = nullptr;
  llvm::Value* stored = nullptr;
  llvm::Value* mask = nullptr;
};

Transfer as_transfer(llvm::Instruction& instruction) {
  const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
  if (llvm::isa<llvm::LoadInst>(instruction)) return {operand(0), instruction.getType()};
  if (llvm::isa<llvm::StoreInst>(instruction)) return {operand(1), operand(0)->getType(), operand(0)};
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  const llvm::Intrinsic::ID id = call != nullptr ? call->getIntrinsicID() : llvm::Intrinsic::not_intrinsic;
  if (id == llvm::Intrinsic::masked_load) return {operand(0), instruction.getType(), nullptr, operand(2)};
  if (id == llvm::Intrinsic::masked_store) return {operand(1), operand(0)->getType(), operand(0), operand(3)};
  return {};
}

/// The accesses to a stack block at constant offsets. Empty if it has any other use.
using Offsets = llvm::DenseMap<llvm::Instruction*, std::int64_t>;

Offsets constant_accesses(llvm::AllocaInst& block) {
  Offsets accesses;
  llvm::SmallVector<std::pair<llvm::Value*, std::int64_t>> pending = {{&block, 0}};
  while (!pending.empty()) {
    const auto [pointer, offset] = pending.pop_back_val();
    for (llvm::User* user : pointer->users()) {
      auto& instruction = *llvm::cast<llvm::Instruction>(user);
      const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(user);
      const Transfer transfer = as_transfer(instruction);
      if (llvm::APInt more(64, 0); step != nullptr && step->getType()->isPointerTy() &&
                                   step->accumulateConstantOffset(block.getDataLayout(), more)) {
        pending.emplace_back(user, offset + more.getSExtValue());
      } else if (transfer.pointer == pointer && transfer.stored != pointer) {
        accesses[&instruction] = offset;
      } else {
        return Offsets();
      }
    }
  }
  return accesses;
}

class Forwarder {
 public:
  explicit Forwarder(llvm::AllocaInst& block)
      : layout_(block.getDataLayout()), offsets_(constant_accesses(block)) {}

  void run(llvm::Function& function) {
    if (offsets_.empty()) return;
    for (llvm::BasicBlock& block : function) {
      cells_.clear();
      for (llvm::Instruction& instruction : llvm::make_early_inc_range(block)) {
        if (!offsets_.contains(&instruction)) continue;
        const Transfer transfer = as_transfer(instruction);
        transfer.stored != nullptr ? record(instruction, transfer) : forward(instruction, transfer);
      }
    }
    drop_unread_stores();
  }

 private:
  /// Where the latest value of an element is.
  struct Cell {
    llvm::Value* vector;
    int lane;
  };

  [[nodiscard]] std::int64_t size_of(llvm::Type* type) const {
    return static_cast<std::int64_t>(layout_.getTypeStoreSize(type));
  }

  static bool is_known_idle(const Transfer& transfer, int lane) {
    auto* mask = llvm::dyn_cast_or_null<llvm::Constant>(transfer.mask);
    return mask != nullptr && mask->getAggregateElement(lane)->isNullValue();
  }

  void record(llvm::Instruction& store, const Transfer& transfer) {
    constexpr std::int64_t widest_element = 8;
    const std::int64_t size = size_of(transfer.type->getScalarType());
    const bool is_trackable =
        transfer.type->isVectorTy() && (transfer.mask == nullptr || llvm::isa<llvm::Constant>(transfer.mask));
    for (int lane = 0; lane < size_of(transfer.type) / size; ++lane) {
      if (is_known_idle(transfer, lane)) continue;
      const std::int64_t begin = offsets_[&store] + lane * size;
      for (auto cell = cells_.upper_bound(begin - widest_element);
           cell != cells_.end() && cell->first < begin + size;)
        cell = cell->first + size_of(cell->second.vector->getType()->getScalarType()) > begin
                   ? cells_.erase(cell)
                   : std::next(cell);
      if (is_trackable && size <= widest_element) cells_[begin] = {transfer.stored, lane};
    }
  }

  void forward(llvm::Instruction& load, const Transfer& transfer) {
    const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(transfer.type);
    if (type == nullptr) return;
    const int lanes = static_cast<int>(type->getNumElements());
    llvm::SmallSetVector<llvm::Value*, 2> sources;
    llvm::SmallVector<int> picks(lanes, llvm::PoisonMaskElem);
    for (int lane = 0; lane < lanes; ++lane) {
      if (is_known_idle(transfer, lane)) continue;
      const auto cell = cells_.find(offsets_[&load] + lane * size_of(type->getElementType()));
      if (cell == cells_.end() || cell->second.vector->getType() != type) return;
      sources.insert(cell->second.vector);
      picks[lane] = cell->second.lane + (cell->second.vector == sources.front() ? 0 : lanes);
    }
    if (sources.empty() || sources.size() > 2) return;
    llvm::IRBuilder<> builder(&load);
    llvm::Value* value = builder.CreateShuffleVector(sources.front(), sources.back(), picks);
    offsets_.erase(&load);
    replace_and_erase(load, transfer.mask != nullptr
                                ? builder.CreateSelect(transfer.mask, value, load.getOperand(3))
                                : value);
  }

  void drop_unread_stores() {
    std::vector<std::pair<std::int64_t, std::int64_t>> read;
    for (const auto& [access, offset] : offsets_)
      if (const Transfer load = as_transfer(*access); load.stored == nullptr)
        read.emplace_back(offset, offset + size_of(load.type));
    for (const auto& [access, offset] : offsets_) {
      const Transfer store = as_transfer(*access);
      const auto overlaps = [&, begin = offset](const auto& range) {
        return range.first < begin + size_of(store.type) && begin < range.second;
      };
      if (store.stored != nullptr && llvm::none_of(read, overlaps)) access->eraseFromParent();
    }
  }

  const llvm::DataLayout& layout_;
  Offsets offsets_;
  std::map<std::int64_t, Cell> cells_;
};

}  // namespace

void forward_stores(llvm::Function& function) {
  for (llvm::AllocaInst* block : instructions_of<llvm::AllocaInst>(function)) Forwarder(*block).run(function);
  run_passes(function, "instsimplify,adce");
}

}  // namespace kiln::gen
