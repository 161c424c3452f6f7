#include "lower/legalise.hpp"
#include "support/passes.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>

#include <map>

namespace kiln::gen {
namespace {

/// Finds each member of a struct or array value as a value of its own.
class AggregateSplitter {
 public:
  llvm::Value* member(llvm::Value* aggregate, unsigned index) {
    if (auto* constant = llvm::dyn_cast<llvm::Constant>(aggregate))
      return constant->getAggregateElement(index);
    const auto key = std::pair(aggregate, index);
    if (!members_.contains(key))
      members_[key] = make_member(*llvm::cast<llvm::Instruction>(aggregate), index);
    return members_[key];
  }

  llvm::Value* member(llvm::Value* aggregate, llvm::ArrayRef<unsigned> path) {
    for (const unsigned index : path) aggregate = member(aggregate, index);
    return aggregate;
  }

  void store(llvm::IRBuilder<>& builder, llvm::Value* value, llvm::Value* address, llvm::Align alignment) {
    llvm::Type* type = value->getType();
    if (!type->isAggregateType()) {
      builder.CreateAlignedStore(value, address, alignment);
      return;
    }
    for (unsigned index = 0;
         index < (type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements()); ++index) {
      const auto [place, aligned] = locate(builder, type, address, alignment, index);
      store(builder, member(value, index), place, aligned);
    }
  }

 private:
  static std::pair<llvm::Value*, llvm::Align> locate(llvm::IRBuilder<>& builder, llvm::Type* type,
                                                     llvm::Value* address, llvm::Align alignment,
                                                     unsigned index) {
    const std::int64_t offset = builder.GetInsertBlock()->getDataLayout().getIndexedOffsetInType(
        type, {builder.getInt32(0), builder.getInt32(index)});
    return {builder.CreatePtrAdd(address, builder.getInt64(offset)),
            llvm::commonAlignment(alignment, offset)};
  }

  static llvm::Value* overflow_member(llvm::IRBuilder<>& builder, const llvm::WithOverflowInst& call,
                                      unsigned index) {
    llvm::Value* result = builder.CreateBinOp(call.getBinaryOp(), call.getLHS(), call.getRHS());
    if (index == 0) return result;
    const unsigned bits = result->getType()->getIntegerBitWidth();
    llvm::Type* wide = builder.getIntNTy(call.getBinaryOp() == llvm::Instruction::Mul ? 2 * bits : bits + 1);
    llvm::Value* left = builder.CreateIntCast(call.getLHS(), wide, call.isSigned());
    llvm::Value* right = builder.CreateIntCast(call.getRHS(), wide, call.isSigned());
    llvm::Value* exact = builder.CreateBinOp(call.getBinaryOp(), left, right);
    return builder.CreateICmpNE(exact, builder.CreateIntCast(result, wide, call.isSigned()));
  }

  llvm::Value* make_member(llvm::Instruction& source, unsigned index) {
    llvm::IRBuilder<> builder(&source);
    llvm::Type* type = llvm::ExtractValueInst::getIndexedType(source.getType(), index);
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&source)) {
      llvm::PHINode* part = builder.CreatePHI(type, phi->getNumIncomingValues());
      members_[{phi, index}] = part;
      for (const auto [value, block] : llvm::zip(phi->incoming_values(), phi->blocks()))
        part->addIncoming(member(value, index), block);
      return part;
    }
    if (auto* insert = llvm::dyn_cast<llvm::InsertValueInst>(&source)) {
      const auto path = insert->getIndices();
      if (path.front() != index) return member(insert->getAggregateOperand(), index);
      if (path.size() == 1) return insert->getInsertedValueOperand();
      return builder.CreateInsertValue(member(insert->getAggregateOperand(), index),
                                       insert->getInsertedValueOperand(), path.drop_front());
    }
    if (auto* extract = llvm::dyn_cast<llvm::ExtractValueInst>(&source);
        extract != nullptr && !kept_.contains(extract))
      return member(member(extract->getAggregateOperand(), extract->getIndices()), index);
    if (auto* select = llvm::dyn_cast<llvm::SelectInst>(&source)) {
      llvm::Value* when_true = member(select->getTrueValue(), index);
      return builder.CreateSelect(select->getCondition(), when_true, member(select->getFalseValue(), index));
    }
    if (llvm::isa<llvm::FreezeInst>(source)) return builder.CreateFreeze(member(source.getOperand(0), index));
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&source)) {
      const auto [place, alignment] =
          locate(builder, load->getType(), load->getPointerOperand(), load->getAlign(), index);
      return builder.CreateAlignedLoad(type, place, alignment);
    }
    if (auto* call = llvm::dyn_cast<llvm::WithOverflowInst>(&source))
      return overflow_member(builder, *call, index);

    auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&source);
    if (exchange != nullptr && index == 1) {
      exchange->setWeak(false);
      auto* old = llvm::cast<llvm::Instruction>(member(exchange, 0U));
      builder.SetInsertPoint(old->getNextNode());
      return builder.CreateICmpEQ(old, exchange->getCompareOperand());
    }
    builder.SetInsertPoint(source.getNextNode());
    llvm::Value* extract = builder.CreateExtractValue(&source, index);
    kept_.insert(extract);
    return extract;
  }

  std::map<std::pair<llvm::Value*, unsigned>, llvm::Value*> members_;
  llvm::DenseSet<const llvm::Value*> kept_;
};

void split_aggregates(llvm::Function& function) {
  AggregateSplitter splitter;
  std::vector<std::pair<llvm::Instruction*, llvm::WeakTrackingVH>> replacements;
  for (llvm::Instruction* instruction : instructions_of(function)) {
    auto* extract = llvm::dyn_cast<llvm::ExtractValueInst>(instruction);
    auto* store = llvm::dyn_cast<llvm::StoreInst>(instruction);
    if (extract != nullptr && !extract->getType()->isAggregateType()) {
      replacements.emplace_back(extract,
                                splitter.member(extract->getAggregateOperand(), extract->getIndices()));
    } else if (store != nullptr && store->getValueOperand()->getType()->isAggregateType()) {
      llvm::IRBuilder<> builder(store);
      splitter.store(builder, store->getValueOperand(), store->getPointerOperand(), store->getAlign());
      store->eraseFromParent();
    }
  }
  for (const auto& [extract, member] : replacements) replace_and_erase(*extract, member);
}

/// LLVM's scalariser leaves casts between a vector and a scalar, which calling conventions are full of.
void expand_vector_cast(llvm::BitCastInst& cast) {
  llvm::IRBuilder<> builder(&cast);
  llvm::Value* source = cast.getOperand(0);
  llvm::Type* whole = builder.getIntNTy(cast.getType()->getPrimitiveSizeInBits());
  llvm::Value* bits = llvm::Constant::getNullValue(whole);
  if (auto* from = llvm::dyn_cast<llvm::FixedVectorType>(source->getType())) {
    const std::uint64_t width = from->getScalarSizeInBits();
    for (std::uint64_t index = 0; index < from->getNumElements(); ++index) {
      llvm::Value* element =
          builder.CreateBitCast(builder.CreateExtractElement(source, index), builder.getIntNTy(width));
      bits = builder.CreateOr(
          builder.CreateShl(builder.CreateZExt(builder.CreateFreeze(element), whole), index * width), bits);
    }
  } else {
    bits = builder.CreateBitCast(source, whole);
  }
  auto* to = llvm::dyn_cast<llvm::FixedVectorType>(cast.getType());
  llvm::Value* result =
      to != nullptr ? llvm::PoisonValue::get(to) : builder.CreateBitCast(bits, cast.getType());
  for (std::uint64_t index = 0; to != nullptr && index < to->getNumElements(); ++index) {
    const std::uint64_t width = to->getScalarSizeInBits();
    llvm::Value* element =
        builder.CreateTrunc(builder.CreateLShr(bits, index * width), builder.getIntNTy(width));
    result = builder.CreateInsertElement(result, builder.CreateBitCast(element, to->getElementType()), index);
  }
  replace_and_erase(cast, result);
}

template <class Predicate>
bool has_value(llvm::Function& function, Predicate is_type) {
  return llvm::any_of(llvm::instructions(function), [&](const llvm::Instruction& instruction) {
    return llvm::any_of(instruction.operands(),
                        [&](const llvm::Use& use) { return (use->getType()->*is_type)(); });
  });
}

}  // namespace

void legalise_types(llvm::Function& function) {
  if (has_value(function, &llvm::Type::isAggregateType)) {
    split_aggregates(function);
    run_passes(function, "adce");
  }
  if (has_value(function, &llvm::Type::isVectorTy)) {
    for (llvm::BitCastInst* cast : instructions_of<llvm::BitCastInst>(function))
      if (cast->getSrcTy()->isVectorTy() || cast->getDestTy()->isVectorTy()) expand_vector_cast(*cast);
    llvm::ScalarizerPass scalariser;
    scalariser.setScalarizeLoadStore(true);
    scalariser.setScalarizeVariableInsertExtract(true);
    llvm::FunctionAnalysisManager analyses;
    analyses.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
    analyses.registerPass([] { return llvm::DominatorTreeAnalysis(); });
    scalariser.run(function, analyses);
    run_passes(function, "instsimplify,adce");
  }
}

}  // namespace kiln::gen
