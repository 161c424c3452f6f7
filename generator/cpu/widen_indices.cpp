// `sext(y * width + x)` may jump anywhere between two lanes, for all that its shape says. But where the
// arithmetic cannot overflow it equals `sext(y) * sext(width) + sext(x)` for every item that computes it,
// and that has a stride in all lanes, idle ones too.
#include "cpu/lane.hpp"
#include "support/passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

namespace kiln::gen {
namespace {

class IndexWidener {
 public:
  explicit IndexWidener(const Shapes& shapes) : shapes_(shapes) {}

  llvm::Value* extend(llvm::Value* narrow, bool is_signed) {
    llvm::Type* wide = llvm::Type::getInt64Ty(narrow->getContext());
    if (llvm::isa<llvm::Constant>(narrow))
      return llvm::IRBuilder<>(narrow->getContext()).CreateIntCast(narrow, wide, is_signed);
    const Key key = {narrow, is_signed};
    if (llvm::Value* known = extended_.lookup(key)) return known;
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(narrow);
    llvm::IRBuilder<> builder(narrow->getContext());
    builder.SetInsertPoint(just_after(*narrow));
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(narrow);
        phi != nullptr && is_worth_widening(*phi, is_signed)) {
      llvm::PHINode* merged = llvm::IRBuilder<>(phi).CreatePHI(wide, phi->getNumIncomingValues());
      extended_[key] = merged;
      for (const auto [value, block] : llvm::zip(phi->incoming_values(), phi->blocks()))
        merged->addIncoming(extend(value, is_signed), block);
      return merged;
    }
    llvm::Value* result = nullptr;
    if (cannot_wrap(narrow, is_signed)) {
      llvm::Value* left = extend(instruction->getOperand(0), is_signed);
      result = builder.CreateBinOp(llvm::cast<llvm::BinaryOperator>(narrow)->getOpcode(), left,
                                   extend(instruction->getOperand(1), is_signed));
    } else if (llvm::isa<llvm::SelectInst>(narrow) && !shapes_[narrow].is_same_in_row()) {
      llvm::Value* when_true = extend(instruction->getOperand(1), is_signed);
      result = builder.CreateSelect(instruction->getOperand(0), when_true,
                                    extend(instruction->getOperand(2), is_signed));
    } else if (is_signed && is_complement(narrow)) {
      result = builder.CreateNot(extend(instruction->getOperand(0), is_signed));
    } else {
      result = builder.CreateIntCast(narrow, wide, is_signed);
    }
    return extended_[key] = result;
  }

  static bool cannot_wrap(const llvm::Value* value, bool is_signed) {
    const auto* operation = llvm::dyn_cast<llvm::OverflowingBinaryOperator>(value);
    return operation != nullptr &&
           (is_signed ? operation->hasNoSignedWrap() : operation->hasNoUnsignedWrap());
  }

 private:
  using Key = llvm::PointerIntPair<llvm::Value*, 1, bool>;

  static bool is_complement(const llvm::Value* value) {
    const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(value);
    const auto* constant =
        operation != nullptr ? llvm::dyn_cast<llvm::Constant>(operation->getOperand(1)) : nullptr;
    return constant != nullptr && operation->getOpcode() == llvm::Instruction::Xor &&
           constant->isAllOnesValue();
  }

  /// A wide counter lets the code generator step pointers in its place.
  [[nodiscard]] bool is_worth_widening(const llvm::PHINode& phi, bool is_signed) const {
    return !shapes_[&phi].is_same_in_row() ||
           llvm::any_of(phi.incoming_values(),
                        [&](const llvm::Value* value) { return cannot_wrap(value, is_signed); });
  }

  const Shapes& shapes_;
  llvm::DenseMap<Key, llvm::Value*> extended_;
};

/// An `or` of disjoint bits is an addition, which stays one in idle lanes.
void restore_additions(llvm::Function& function) {
  for (llvm::PossiblyDisjointInst* operation : instructions_of<llvm::PossiblyDisjointInst>(function)) {
    if (!operation->isDisjoint()) continue;
    replace_and_erase(*operation, llvm::IRBuilder<>(operation).CreateAdd(operation->getOperand(0),
                                                                         operation->getOperand(1), "",
                                                                         /*HasNUW=*/true, /*HasNSW=*/true));
  }
}

/// `base[varying + common]` becomes `(base + common)[varying]`, so that gathers a row apart share their
/// indices.
void move_common_terms_to_bases(llvm::Function& function, const Shapes& shapes) {
  namespace pattern = llvm::PatternMatch;
  for (llvm::GetElementPtrInst* step : instructions_of<llvm::GetElementPtrInst>(function)) {
    llvm::Value* index = nullptr;
    if (step->getNumIndices() != 1 || !shapes[step->getPointerOperand()].is_same_in_row() ||
        !match(step->getOperand(1), pattern::m_SExtLike(pattern::m_Value(index))) ||
        !shapes[index].is_varying())
      continue;
    llvm::IRBuilder<> builder(step);
    const auto extend = [&](llvm::Value* term) { return builder.CreateSExt(term, builder.getInt64Ty()); };
    llvm::Value* common = nullptr;
    llvm::Value* own = nullptr;
    while (match(index, pattern::m_NSWAdd(pattern::m_Value(own), pattern::m_Value(common)))) {
      if (shapes[own].is_same_in_row()) std::swap(own, common);
      if (!shapes[common].is_same_in_row()) break;
      step->setOperand(
          0, builder.CreateGEP(step->getSourceElementType(), step->getPointerOperand(), extend(common)));
      step->setOperand(1, extend(index = own));
      step->dropPoisonGeneratingFlags();
    }
  }
}

void widen_where(llvm::Function& function, const Shapes& shapes,
                 llvm::function_ref<bool(const Shape&)> is_wanted) {
  IndexWidener widener(shapes);
  std::vector<std::pair<llvm::CastInst*, llvm::Value*>> replacements;
  for (llvm::CastInst* cast : instructions_of<llvm::CastInst>(function)) {
    llvm::Value* narrow = cast->getOperand(0);
    if (!llvm::isa<llvm::SExtInst, llvm::ZExtInst>(cast) || !cast->getDestTy()->isIntegerTy(64) ||
        !llvm::isa<llvm::Instruction>(narrow) || !is_wanted(shapes[narrow]))
      continue;
    const bool is_signed =
        llvm::isa<llvm::SExtInst>(cast) || (cast->hasNonNeg() && (IndexWidener::cannot_wrap(narrow, true) ||
                                                                  !IndexWidener::cannot_wrap(narrow, false)));
    replacements.emplace_back(cast, widener.extend(narrow, is_signed));
  }
  for (const auto& [cast, wide] : replacements) replace_and_erase(*cast, wide);
  run_passes(function, "adce,early-cse,lcssa");
}

/// The loops over a box count in 64 bits, and the code generator does not see through a cast and back.
void use_wide_ids(const Lane& lane, llvm::Function& function) {
  for (llvm::CastInst* cast : instructions_of<llvm::CastInst>(function)) {
    const Input* input = lane.item.input_of(cast->getOperand(0));
    if (input == nullptr || !input->is(Position::thread_id) || !cast->getDestTy()->isIntegerTy(64)) continue;
    if (llvm::isa<llvm::ZExtInst>(cast) ||
        llvm::isKnownNonNegative(cast->getOperand(0), function.getDataLayout()))
      replace_and_erase(*cast, lane.argument(function, static_cast<Extra>(input->index)));
  }
}

}  // namespace

void widen_indices(const Lane& lane, llvm::Function& function) {
  restore_additions(function);
  move_common_terms_to_bases(function, lane.shapes(function));
  // Any other index stays narrow, which is what gathers want.
  widen_where(function, lane.shapes(function), [](const Shape& shape) { return !shape.is_varying(); });
  widen_where(function, lane.column_shapes(function), [](const Shape& shape) { return shape.stride == 1; });
  use_wide_ids(lane, function);
  // Below AVX-512, only signed integers convert in one instruction.
  for (llvm::UIToFPInst* cast : instructions_of<llvm::UIToFPInst>(function))
    if (cast->hasNonNeg())
      replace_and_erase(*cast, llvm::IRBuilder<>(cast).CreateSIToFP(cast->getOperand(0), cast->getType()));
  // Gathers take 32-bit indices only as signed ones.
  for (llvm::ZExtInst* cast : instructions_of<llvm::ZExtInst>(function))
    if (cast->hasNonNeg() && cast->getSrcTy()->isIntegerTy(32) &&
        !llvm::isa<llvm::Argument>(cast->getOperand(0)))
      replace_and_erase(*cast, llvm::IRBuilder<>(cast).CreateSExt(cast->getOperand(0), cast->getType()));
}

}  // namespace kiln::gen
