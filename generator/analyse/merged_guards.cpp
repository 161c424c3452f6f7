#include "analyse/merged_guards.hpp"

#include "analyse/linear.hpp"
#include "support/passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

namespace kiln::gen {
namespace {

namespace pattern = llvm::PatternMatch;

/// Whenever `test` gives `result`, `value` is at most `most`, as an unsigned number.
struct HiddenBound {
  llvm::ICmpInst* test;
  bool result;
  llvm::Value* value;
  llvm::APInt most;
};

class BoundFinder {
 public:
  explicit BoundFinder(const Item& item) : analysis_(item) {}

  std::vector<HiddenBound> find() {
    for (llvm::ICmpInst* test : instructions_of<llvm::ICmpInst>(*analysis_.item().function)) {
      const llvm::APInt* constant = nullptr;
      if (!match(test->getOperand(1), pattern::m_APInt(constant)) || analysis_.of(test->getOperand(0)))
        continue;
      if (test->getPredicate() == llvm::CmpInst::ICMP_ULT)
        add({test, true, test->getOperand(0), *constant - 1});
      if (test->getPredicate() == llvm::CmpInst::ICMP_UGT) add({test, false, test->getOperand(0), *constant});
      if (test->isEquality()) add_from_mask(*test, *constant);
    }
    return std::move(found_);
  }

 private:
  void add(const HiddenBound& bound) {
    llvm::Value* left = nullptr;
    llvm::Value* right = nullptr;
    if (const auto linear = analysis_.of(bound.value)) {
      if (!linear->terms.empty()) found_.push_back(bound);
    } else if (match(bound.value,
                     pattern::m_OneUse(pattern::m_Or(pattern::m_Value(left), pattern::m_Value(right))))) {
      for (llvm::Value* part : {left, right}) add({bound.test, bound.result, part, bound.most});
    }
  }

  /// A mask that keeps all the high bits leaves only the low ones free.
  void add_from_mask(llvm::ICmpInst& test, const llvm::APInt& wanted) {
    llvm::Value* value = nullptr;
    const llvm::APInt* mask = nullptr;
    if (!match(test.getOperand(0), pattern::m_And(pattern::m_Value(value), pattern::m_APInt(mask)))) return;
    const llvm::KnownBits known = llvm::computeKnownBits(value, test.getDataLayout());
    const llvm::APInt most = wanted | ~(*mask | known.Zero);
    if (most.getActiveBits() < known.countMaxActiveBits())
      add({&test, test.getPredicate() == llvm::CmpInst::ICMP_EQ, value, most});
  }

  LinearAnalysis analysis_;
  std::vector<HiddenBound> found_;
};

/// GVN copies a load's index into the arms of an earlier branch, even without PRE. The phi of those copies
/// would hide that the index is the position.
void rejoin_copies(llvm::Function& function) {
  for (llvm::PHINode* phi : instructions_of<llvm::PHINode>(function)) {
    auto* first = llvm::dyn_cast<llvm::Instruction>(phi->getIncomingValue(0));
    const auto is_copy = [&](llvm::Value* value) {
      return llvm::isa<llvm::CastInst, llvm::BinaryOperator>(value) &&
             llvm::cast<llvm::Instruction>(value)->isIdenticalToWhenDefined(first);
    };
    if (first == nullptr || !phi->getType()->isIntegerTy() ||
        !llvm::all_of(phi->incoming_values(), is_copy) || llvm::all_equal(phi->incoming_values()))
      continue;
    llvm::Instruction* joined = first->clone();
    for (const llvm::Value* copy : phi->incoming_values()) joined->andIRFlags(copy);
    joined->insertInto(phi->getParent(), phi->getParent()->getFirstInsertionPt());
    replace_and_erase(*phi, joined);
  }
}

}  // namespace

void unmerge_guards(const Item& item) {
  rejoin_copies(*item.function);
  const std::vector<HiddenBound> bounds = BoundFinder(item).find();
  for (const auto& [test, result, value, most] : bounds) {
    llvm::IRBuilder<> builder(test->getNextNode());
    llvm::Value* limit = builder.getInt(most);
    llvm::Value* joined = result ? builder.CreateAnd(test, builder.CreateICmpULE(value, limit))
                                 : builder.CreateOr(test, builder.CreateICmpUGT(value, limit));
    test->replaceUsesWithIf(joined, [&](const llvm::Use& use) { return use.getUser() != joined; });
  }
}

}  // namespace kiln::gen
