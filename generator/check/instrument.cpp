#include "check/variant.hpp"
#include "support/passes.hpp"

#include <llvm/IR/Operator.h>

#include <bit>
#include <map>

namespace kiln::gen {
namespace {

using detail::Action;

std::uint16_t flags_of(llvm::AtomicOrdering ordering) {
  return (llvm::isAcquireOrStronger(ordering) ? CheckedAccess::acquires : 0) |
         (llvm::isReleaseOrStronger(ordering) ? CheckedAccess::releases : 0);
}

/// Whether a load is `array[i]`, as opposed to a word of a struct that is being copied.
bool picks_element(const llvm::LoadInst& load) {
  const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(load.getPointerOperand());
  if (step == nullptr || step->getResultElementType() != load.getType() ||
      llvm::isa<llvm::Constant>(*std::prev(step->idx_end())))
    return false;
  const bool may_be_copy_loop =
      step->getNumIndices() == 1 && llvm::all_of(load.users(), llvm::IsaPred<llvm::StoreInst>);
  return !may_be_copy_loop;
}

class Instrumenter {
 public:
  explicit Instrumenter(CheckedVariant& variant) : variant_(variant) {}

  void instrument() {
    for (llvm::Instruction* instruction : instructions_of(*variant_.entry)) {
      if (instruction->getParent()->isEntryBlock()) continue;
      if (auto* load = llvm::dyn_cast<llvm::LoadInst>(instruction)) visit(*load);
      if (auto* store = llvm::dyn_cast<llvm::StoreInst>(instruction)) visit(*store);
      if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(instruction)) visit(*update);
      if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(instruction)) visit(*exchange);
      if (auto* fence = llvm::dyn_cast<llvm::FenceInst>(instruction)) visit(*fence);
    }
  }

 private:
  llvm::Value* origin_of(llvm::Value* pointer) {
    if (const auto found = variant_.object_at.find(pointer); found != variant_.object_at.end())
      return llvm::ConstantInt::get(origin_type_, ~std::uint64_t{found->second});
    if (auto* step = llvm::dyn_cast<llvm::GEPOperator>(pointer)) return origin_of(step->getPointerOperand());
    if (auto* constant = llvm::dyn_cast<llvm::Constant>(pointer))
      return llvm::ConstantExpr::getPtrToInt(constant, origin_type_);
    if (llvm::Value* known = origins_.lookup(pointer)) return known;
    llvm::Value* origin = trace(*llvm::cast<llvm::Instruction>(pointer));
    return origins_[pointer] = origin;
  }

  llvm::Value* trace(llvm::Instruction& pointer) {
    llvm::IRBuilder<> builder(pointer.getNextNode());
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&pointer)) {
      llvm::PHINode* origin = builder.CreatePHI(origin_type_, phi->getNumIncomingValues());
      origins_[phi] = origin;
      for (const auto [value, block] : llvm::zip(phi->incoming_values(), phi->blocks()))
        origin->addIncoming(origin_of(value), block);
      return origin;
    }
    if (auto* select = llvm::dyn_cast<llvm::SelectInst>(&pointer)) {
      llvm::Value* when_true = origin_of(select->getTrueValue());
      return builder.CreateSelect(select->getCondition(), when_true, origin_of(select->getFalseValue()));
    }
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&pointer))
      return variant_.call(builder, "recall_origin", origin_type_, load->getPointerOperand());
    if (llvm::isa<llvm::FreezeInst>(pointer)) return origin_of(pointer.getOperand(0));
    return builder.CreatePtrToInt(&pointer, origin_type_);
  }

  /// True for a fixed place within memory that no other item can write. A store to a private array may
  /// still replace a pointer, whose origin the runtime must then forget.
  bool needs_no_check(const llvm::Value& address, const CheckedAccess& access) const {
    llvm::APInt offset(64, 0);
    const llvm::Value* base = &address;
    while (!variant_.object_at.contains(base)) {
      const auto* step = llvm::dyn_cast<llvm::GEPOperator>(base);
      if (step == nullptr || !step->accumulateConstantOffset(layout_, offset)) return false;
      base = step->getPointerOperand();
    }
    const CheckedObject& object = variant_.objects[variant_.object_at.lookup(base)];
    if (offset.isNegative() || offset.getZExtValue() + access.bytes > object.bytes) return false;
    if (object.kind == CheckedObject::Kind::shared_variable) return false;
    if (object.kind != CheckedObject::Kind::slot) return access.action == Action::read;
    return !has_length(variant_.item.declaration->slots[object.place].kind);
  }

  CheckedAccess describe(const llvm::Instruction& access, Action action, llvm::Type* type,
                         std::uint16_t flags) {
    return {variant_.source_of(access), action, static_cast<std::uint8_t>(layout_.getTypeStoreSize(type)),
            flags};
  }

  llvm::Value* number_of(const CheckedAccess& access) {
    const auto [place, is_new] = numbers_.try_emplace(
        std::bit_cast<std::array<std::byte, sizeof access>>(access), variant_.accesses.size());
    if (is_new) variant_.accesses.push_back(access);
    return llvm::ConstantInt::get(llvm::Type::getInt32Ty(origin_type_->getContext()), place->second);
  }

  void report(llvm::IRBuilder<>& builder, llvm::Value* address, llvm::Value* number) {
    variant_.call(builder, "access", builder.getVoidTy(), {address, origin_of(address), number});
  }

  void check_before(llvm::Instruction& instruction, llvm::Value* address, const CheckedAccess& access) {
    llvm::IRBuilder<> builder(&instruction);
    if (!needs_no_check(*address, access)) report(builder, address, number_of(access));
  }

  void visit(llvm::LoadInst& load) {
    check_before(load, load.getPointerOperand(),
                 describe(load, load.isAtomic() ? Action::atomic_read : Action::read, load.getType(),
                          (flags_of(load.getOrdering()) & CheckedAccess::acquires) |
                              (picks_element(load) ? CheckedAccess::picks_element : 0)));
  }

  void visit(llvm::StoreInst& store) {
    llvm::Value* value = store.getValueOperand();
    check_before(store, store.getPointerOperand(),
                 describe(store, store.isAtomic() ? Action::atomic_write : Action::write, value->getType(),
                          flags_of(store.getOrdering()) & CheckedAccess::releases));
    if (!value->getType()->isPointerTy()) return;
    llvm::IRBuilder<> builder(&store);
    variant_.call(builder, "keep_origin", builder.getVoidTy(), {store.getPointerOperand(), origin_of(value)});
  }

  void visit(llvm::AtomicRMWInst& update) {
    const std::uint16_t flags = flags_of(update.getOrdering());
    const bool only_writes = update.getOperation() == llvm::AtomicRMWInst::Xchg && update.use_empty() &&
                             (flags & CheckedAccess::acquires) == 0;
    check_before(update, update.getPointerOperand(),
                 describe(update, only_writes ? Action::atomic_write : Action::atomic_update,
                          update.getType(), flags));
  }

  /// Only one that succeeds has written.
  void visit(llvm::AtomicCmpXchgInst& exchange) {
    llvm::Type* type = exchange.getCompareOperand()->getType();
    const std::uint16_t flags = flags_of(exchange.getMergedOrdering());
    const CheckedAccess attempt =
        describe(exchange, Action::atomic_read, type, flags & CheckedAccess::acquires);
    check_before(exchange, exchange.getPointerOperand(), attempt);
    llvm::IRBuilder<> builder(exchange.getNextNode());
    llvm::Value* success = number_of(describe(exchange, Action::atomic_update, type, flags));
    report(builder, exchange.getPointerOperand(),
           builder.CreateSelect(builder.CreateExtractValue(&exchange, 1), success, number_of(attempt)));
  }

  void visit(llvm::FenceInst& fence) {
    llvm::IRBuilder<> builder(&fence);
    variant_.call(builder, "fence", builder.getVoidTy(), builder.getInt32(flags_of(fence.getOrdering())));
  }

  CheckedVariant& variant_;
  const llvm::DataLayout& layout_ = variant_.entry->getDataLayout();
  llvm::Type* origin_type_ = llvm::Type::getInt64Ty(variant_.entry->getContext());
  llvm::DenseMap<const llvm::Value*, llvm::Value*> origins_;
  std::map<std::array<std::byte, sizeof(CheckedAccess)>, std::size_t> numbers_;
};

}  // namespace

void instrument_accesses(CheckedVariant& variant) { Instrumenter(variant).instrument(); }

}  // namespace kiln::gen
