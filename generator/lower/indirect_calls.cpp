#include "lower/steps.hpp"
#include "support/passes.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Operator.h>

namespace kiln::gen {
namespace {

/// The functions that the pointer of one call may hold.
class Targets {
 public:
  explicit Targets(const llvm::CallInst& call) : call_(call) {}

  /// False unless it is chosen among named functions and the entries of constant tables.
  bool find(llvm::Value* pointer) {
    if (!seen_.insert(pointer).second || llvm::isa<llvm::ConstantData>(pointer)) return true;
    if (auto* function = llvm::dyn_cast<llvm::Function>(pointer)) return add(function);
    if (auto* select = llvm::dyn_cast<llvm::SelectInst>(pointer))
      return find(select->getTrueValue()) && find(select->getFalseValue());
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(pointer))
      return llvm::all_of(phi->incoming_values(), [&](llvm::Value* incoming) { return find(incoming); });
    auto* load = llvm::dyn_cast<llvm::LoadInst>(pointer);
    return load != nullptr && find_in_table(*load);
  }

  [[nodiscard]] llvm::ArrayRef<llvm::Function*> functions() const { return functions_.getArrayRef(); }

  /// Works out, beside the pointer, which of `functions` it holds.
  llvm::Value* index(llvm::Value* pointer) {
    if (auto* constant = llvm::dyn_cast<llvm::Constant>(pointer))
      return llvm::ConstantInt::get(llvm::Type::getInt32Ty(pointer->getContext()),
                                    llvm::find(functions_, constant) - functions_.begin());
    if (llvm::Value* known = indices_.lookup(pointer)) return known;
    llvm::IRBuilder<> builder(llvm::cast<llvm::Instruction>(pointer));
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(pointer)) {
      llvm::PHINode* merged = builder.CreatePHI(builder.getInt32Ty(), phi->getNumIncomingValues());
      indices_[pointer] = merged;
      for (const auto [value, block] : llvm::zip(phi->incoming_values(), phi->blocks()))
        merged->addIncoming(index(value), block);
      return merged;
    }
    llvm::Value* result = builder.getInt32(0);
    if (auto* select = llvm::dyn_cast<llvm::SelectInst>(pointer)) {
      llvm::Value* if_true = index(select->getTrueValue());
      result = builder.CreateSelect(select->getCondition(), if_true, index(select->getFalseValue()));
    } else {
      llvm::Value* offset = builder.getInt64(0);
      for (llvm::Value* place = llvm::getLoadStorePointerOperand(pointer);
           llvm::isa<llvm::GEPOperator>(place); place = llvm::cast<llvm::User>(place)->getOperand(0))
        offset = builder.CreateAdd(
            offset, llvm::emitGEPOffset(&builder, call_.getDataLayout(), llvm::cast<llvm::User>(place)));
      for (const auto& [place, function] : entries_[pointer])
        result = builder.CreateSelect(builder.CreateICmpEQ(offset, builder.getInt64(place)), index(function),
                                      result);
    }
    return indices_[pointer] = result;
  }

 private:
  bool add(llvm::Function* function) {
    if (function == nullptr || function->getFunctionType() != call_.getFunctionType()) return false;
    functions_.insert(function);
    return true;
  }

  bool find_in_table(llvm::LoadInst& load) {
    llvm::Value* start = load.getPointerOperand();
    while (auto* step = llvm::dyn_cast<llvm::GEPOperator>(start)) start = step->getPointerOperand();
    auto* table = llvm::dyn_cast<llvm::GlobalVariable>(start);
    if (table == nullptr || !table->isConstant() || !table->hasDefinitiveInitializer()) return false;
    const llvm::DataLayout& layout = load.getDataLayout();
    const std::uint64_t step = std::min<std::uint64_t>(load.getAlign().value(), layout.getPointerSize());
    for (std::uint64_t place = 0; place < layout.getTypeAllocSize(table->getValueType()); place += step) {
      auto* function = llvm::dyn_cast_or_null<llvm::Function>(llvm::ConstantFoldLoadFromConst(
          table->getInitializer(), load.getType(), llvm::APInt(64, place), layout));
      if (add(function)) entries_[&load].emplace_back(place, function);
    }
    return entries_.contains(&load);
  }

  const llvm::CallInst& call_;
  llvm::DenseSet<const llvm::Value*> seen_;
  llvm::SetVector<llvm::Function*> functions_;
  /// For each load from a table, its functions by their offset in bytes.
  llvm::DenseMap<const llvm::Value*, std::vector<std::pair<std::uint64_t, llvm::Function*>>> entries_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> indices_;
};

void switch_between(llvm::CallInst& call, Targets& targets) {
  llvm::Value* index = targets.index(call.getCalledOperand());
  llvm::BasicBlock* before = call.getParent();
  llvm::BasicBlock* after = before->splitBasicBlock(&call);
  before->getTerminator()->eraseFromParent();
  llvm::IRBuilder<> builder(&call);
  llvm::PHINode* result = call.use_empty() ? nullptr : builder.CreatePHI(call.getType(), 0);
  llvm::SwitchInst* choice = nullptr;
  for (llvm::Function* function : targets.functions()) {
    auto* arm = llvm::BasicBlock::Create(call.getContext(), "", call.getFunction(), after);
    builder.SetInsertPoint(arm);
    llvm::CallInst* direct = builder.Insert(llvm::cast<llvm::CallInst>(call.clone()));
    direct->setCalledFunction(function);
    builder.CreateBr(after);
    if (result != nullptr) result->addIncoming(direct, arm);
    if (choice == nullptr) {
      choice = llvm::IRBuilder<>(before).CreateSwitch(index, arm);
    } else {
      choice->addCase(llvm::cast<llvm::ConstantInt>(targets.index(function)), arm);
    }
  }
  if (result != nullptr) call.replaceAllUsesWith(result);
  call.eraseFromParent();
}

}  // namespace

bool resolve_indirect_calls(llvm::Function& function) {
  bool has_resolved = false;
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(function)) {
    Targets targets(*call);
    if (!call->isIndirectCall() || !targets.find(call->getCalledOperand()) || targets.functions().empty())
      continue;
    switch_between(*call, targets);
    has_resolved = true;
  }
  return has_resolved;
}

}  // namespace kiln::gen
