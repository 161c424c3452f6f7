#include "analyse/guards.hpp"

#include "analyse/evaluator.hpp"
#include "support/passes.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

namespace kiln::gen {
namespace {

namespace pattern = llvm::PatternMatch;

std::optional<bool> decide(const llvm::Value* condition, const llvm::BasicBlock& block,
                           const llvm::BasicBlock* previous, const KnownResults& known, int depth = 0) {
  constexpr int deepest = 12;
  if (const auto found = known.find(condition); found != known.end()) return found->second;
  if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(condition)) return constant->isOne();
  if (depth == deepest) return std::nullopt;
  const auto inner = [&](const llvm::Value* part) { return decide(part, block, previous, known, depth + 1); };
  if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(condition);
      phi != nullptr && phi->getParent() == &block)
    return previous != nullptr
               ? decide(phi->getIncomingValueForBlock(previous), block, nullptr, known, depth + 1)
               : std::nullopt;
  const llvm::Value* left = nullptr;
  const llvm::Value* right = nullptr;
  if (match(condition, pattern::m_Not(pattern::m_Value(left)))) {
    const auto result = inner(left);
    return result ? std::optional(!*result) : std::nullopt;
  }
  const bool is_or = match(condition, pattern::m_LogicalOr(pattern::m_Value(left), pattern::m_Value(right)));
  if (!is_or && !match(condition, pattern::m_LogicalAnd(pattern::m_Value(left), pattern::m_Value(right))))
    return std::nullopt;
  const auto first = inner(left);
  const auto second = inner(right);
  if (first == is_or || second == is_or) return is_or;
  return first && second ? first : std::nullopt;
}

/// Whether anything outside the item, or outside its group, could tell that this ran.
bool is_visible(const llvm::Instruction& instruction, const Item& item) {
  if (!instruction.mayWriteToMemory() || is_barrier(instruction) || llvm::isa<llvm::FenceInst>(instruction))
    return false;
  const llvm::Value* pointer = accessed_pointer(const_cast<llvm::Instruction&>(instruction));
  if (pointer == nullptr) return true;
  const auto objects = objects_behind(pointer);
  return !llvm::all_of(objects, [&](const llvm::Value* object) { return item.is_within_group(object); });
}

/// As in `assert(a.size() == b.size())` ahead of the guard: any one item reports it for all.
bool fails_on_arguments_alone(const llvm::Instruction& instruction, LinearAnalysis& analysis) {
  if (!calls(instruction, hook::fail)) return false;
  return llvm::all_of(llvm::drop_begin(llvm::inverse_depth_first(instruction.getParent())),
                      [&](const llvm::BasicBlock* block) {
                        const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
                        return branch != nullptr &&
                               (branch->isUnconditional() || analysis.is_fixed(branch->getCondition()));
                      });
}

/// The arms of a branch may each have their own copy of a guard.
KnownResults consequences(const llvm::ICmpInst& comparison, bool result, llvm::ArrayRef<IdTest> tests) {
  KnownResults known = {{&comparison, result}};
  for (const IdTest& test : tests)
    if (const auto implied =
            llvm::isImpliedCondition(&comparison, test.comparison, comparison.getDataLayout(), result))
      known.try_emplace(test.comparison, *implied);
  return known;
}

bool is_idle(const Item& item, const llvm::DenseSet<const llvm::BasicBlock*>& visible,
             const KnownResults& known) {
  using Edge = std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>;
  llvm::DenseSet<Edge> seen;
  llvm::SmallVector<Edge> pending = {{nullptr, &item.function->getEntryBlock()}};
  while (!pending.empty()) {
    const auto [previous, block] = pending.pop_back_val();
    if (visible.contains(block)) return false;
    const llvm::BasicBlock* decided = decided_successor(*block, previous, known);
    for (const llvm::BasicBlock* next : llvm::successors(block))
      if ((decided == nullptr || next == decided) && seen.insert({block, next}).second)
        pending.emplace_back(block, next);
  }
  return true;
}

std::optional<IdTest> as_id_test(llvm::ICmpInst& comparison, LinearAnalysis& analysis) {
  llvm::Value* left = comparison.getOperand(0);
  llvm::Value* right = comparison.getOperand(1);
  const bool is_equality = comparison.isEquality();
  const auto when_true =
      analysis.where(is_equality ? llvm::CmpInst::ICMP_SGT : comparison.getPredicate(), left, right);
  const auto otherwise =
      analysis.where(is_equality ? llvm::CmpInst::ICMP_SLT : comparison.getInversePredicate(), left, right);
  if (!when_true || !otherwise) return std::nullopt;
  const auto id =
      llvm::find_if(when_true->edge.terms, [](const auto& term) { return term.first.is_thread_id(); });
  if (id == when_true->edge.terms.end()) return std::nullopt;
  const bool is_inequality = comparison.getPredicate() == llvm::CmpInst::ICMP_NE;
  IdTest test{
      &comparison, {*otherwise, is_inequality}, {*when_true, !is_equality || is_inequality}, std::nullopt};
  if (as_constant(id->second).value_or(1) < 0) std::swap(test.low, test.high);
  return test;
}

}  // namespace

std::optional<int> IdTest::guarded_axis() const {
  const auto axis = only_axis(high.region.edge);
  if (!axis || high.region.edge.terms.size() != 1 || idle_if != high.result) return std::nullopt;
  return axis->first;
}

const llvm::BasicBlock* decided_successor(const llvm::BasicBlock& block, const llvm::BasicBlock* previous,
                                          const KnownResults& known) {
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
  if (branch == nullptr || branch->isUnconditional()) return block.getSingleSuccessor();
  const auto result = decide(branch->getCondition(), block, previous, known);
  return result ? branch->getSuccessor(*result ? 0 : 1) : nullptr;
}

llvm::SmallVector<llvm::Value*> symbols_of(const llvm::SCEV* expression) {
  llvm::SmallVector<llvm::Value*> symbols;
  llvm::SCEVExprContains(expression, [&](const llvm::SCEV* part) {
    if (const auto* unknown = llvm::dyn_cast<llvm::SCEVUnknown>(part)) symbols.push_back(unknown->getValue());
    return false;
  });
  return symbols;
}

std::vector<IdTest> find_id_tests(LinearAnalysis& analysis) {
  const Item& item = analysis.item();
  llvm::DenseSet<const llvm::BasicBlock*> visible;
  for (const llvm::Instruction& instruction : llvm::instructions(*item.function))
    if (is_visible(instruction, item) && !fails_on_arguments_alone(instruction, analysis))
      visible.insert(instruction.getParent());

  std::vector<IdTest> tests;
  for (llvm::ICmpInst* comparison : instructions_of<llvm::ICmpInst>(*item.function))
    if (auto test = as_id_test(*comparison, analysis)) tests.push_back(std::move(*test));
  for (IdTest& test : tests) {
    const bool is_same_each_time = llvm::none_of(test.high.region.edge.terms,
                                                 [](const auto& term) { return term.first.loop != nullptr; });
    for (const bool result : {test.high.result, !test.high.result})
      if (is_same_each_time && !test.idle_if &&
          is_idle(item, visible, consequences(*test.comparison, result, tests)))
        test.idle_if = result;
  }
  return tests;
}

}  // namespace kiln::gen
