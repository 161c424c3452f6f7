#include "analyse/bounds.hpp"

#include "analyse/evaluator.hpp"
#include "analyse/interior.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/PostDominators.h>

namespace kiln::gen {
namespace {

/// Blocks that every item past the guards runs, each with the condition on the arguments under which it does.
using CertainBlocks = llvm::DenseMap<const llvm::BasicBlock*, llvm::Value*>;

CertainBlocks certain_blocks(LinearAnalysis& analysis, const Interior& passing, llvm::IRBuilder<>& builder,
                             Evaluator& evaluator) {
  llvm::Function& function = *analysis.item().function;
  KnownResults known;
  for (const auto& [comparison, result] : passing.known)
    known[comparison] = llvm::cast<llvm::ConstantInt>(result)->isOne();
  const llvm::PostDominatorTree post_dominators(function);
  CertainBlocks certain = {{&function.getEntryBlock(), builder.getTrue()}};
  /// Null for a block that may be entered from several.
  llvm::DenseMap<const llvm::BasicBlock*, const llvm::BasicBlock*> entered_from;
  const auto reach = [&](const llvm::BasicBlock* next, const llvm::BasicBlock* from, llvm::Value* condition) {
    const auto [entry, is_new] = certain.try_emplace(next, condition);
    if (!is_new) entry->second = builder.CreateOr(entry->second, condition);
    entered_from[next] = is_new ? from : nullptr;
  };
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
    llvm::Value* condition = certain.lookup(block);
    if (condition == nullptr) continue;
    if (const llvm::BasicBlock* decided = decided_successor(*block, entered_from.lookup(block), known)) {
      reach(decided, block, condition);
      continue;
    }
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    if (branch != nullptr && analysis.is_fixed(branch->getCondition())) {
      llvm::Value* is_taken = evaluator.copy(branch->getCondition());
      reach(branch->getSuccessor(0), block, builder.CreateAnd(condition, is_taken));
      reach(branch->getSuccessor(1), block, builder.CreateAnd(condition, builder.CreateNot(is_taken)));
    }
    reach(post_dominators[block]->getIDom()->getBlock(), nullptr, condition);
  }
  return certain;
}

/// Keeps an access in a loop to its first repeat, in which it is certain too if no repeat can skip it.
void keep_first_repeat(Polynomial& polynomial, const llvm::BasicBlock& block,
                       const llvm::DominatorTree& dominators) {
  llvm::erase_if(polynomial.terms, [&](const auto& term) {
    const llvm::Loop* loop = term.first.loop;
    return loop != nullptr && loop->contains(&block) && loop->getLoopLatch() != nullptr &&
           dominators.dominates(&block, loop->getLoopLatch());
  });
}

/// With no other variable, an extreme over the box is one that some item really reaches.
std::vector<Access> accesses_by_thread_id(LinearAnalysis& analysis) {
  std::vector<Access> found;
  for (Access& access : analysis.accesses()) {
    if (!access.offset) continue;
    const llvm::BasicBlock& block = *access.instruction->getParent();
    keep_first_repeat(*access.offset, block, analysis.dominators());
    for (Inequality& condition : access.offset->provided)
      keep_first_repeat(condition, block, analysis.dominators());
    if (has_only_thread_ids(*access.offset) && llvm::all_of(access.offset->provided, has_only_thread_ids))
      found.push_back(std::move(access));
  }
  return found;
}

}  // namespace

llvm::Function* derive_bounds(LinearAnalysis& analysis, llvm::ArrayRef<IdTest> tests,
                              const llvm::Twine& symbol) {
  const Item& item = analysis.item();
  const Interior passing = past_guards(analysis, tests);
  const std::vector<Access> accesses = accesses_by_thread_id(analysis);
  if (accesses.empty() || !llvm::all_of(passing.conditions, has_only_thread_ids)) return nullptr;

  llvm::IRBuilder<> builder(item.function->getContext());
  llvm::Function* function = add_host_function(item, builder.getVoidTy(), 3, symbol);
  builder.SetInsertPoint(llvm::BasicBlock::Create(builder.getContext(), "", function));
  llvm::Value* extent = function->getArg(1);
  Evaluator evaluator(analysis, builder, load_inputs(builder, item, function->getArg(0), extent));
  const auto size = load_triple(builder, extent, offsetof(Extent, size));
  const auto origin = load_triple(builder, extent, offsetof(Extent, origin));
  IdBox launch{};
  for (int axis = 0; axis < 3; ++axis)
    launch[axis] = {origin[axis], builder.CreateAdd(origin[axis], size[axis])};
  if (analysis.needs_zero_origin())
    launch[0].end =
        builder.CreateSelect(builder.CreateIsNull(builder.CreateOr(origin)), launch[0].end, launch[0].begin);
  const IdBox past = evaluator.narrow(launch, passing.conditions);
  const CertainBlocks certain = certain_blocks(analysis, passing, builder, evaluator);

  const auto limit = [&](llvm::Intrinsic::ID pick, llvm::Value* a, llvm::Value* b) {
    return builder.CreateBinaryIntrinsic(pick, a, b);
  };
  std::map<int, Span> touched;
  for (const Access& access : accesses) {
    llvm::Value* is_reached = certain.lookup(access.instruction->getParent());
    if (is_reached == nullptr) continue;
    // An index that wraps is checked for the items at which it does not.
    const IdBox box = evaluator.narrow(past, access.offset->provided);
    llvm::Value* happens = builder.CreateAnd(is_reached, builder.CreateICmpSLT(box[0].begin, box[0].end));
    llvm::Value* first =
        saturate(builder, evaluator.extreme(*access.offset, box, /*is_greatest=*/false), INT64_MAX / 2);
    llvm::Value* last =
        saturate(builder, evaluator.extreme(*access.offset, box, /*is_greatest=*/true), INT64_MAX / 2);
    Span& all =
        touched.try_emplace(access.slot, Span{builder.getInt64(INT64_MAX), builder.getInt64(INT64_MIN)})
            .first->second;
    all.begin = builder.CreateSelect(happens, limit(llvm::Intrinsic::smin, all.begin, first), all.begin);
    all.end = builder.CreateSelect(
        happens,
        limit(llvm::Intrinsic::smax, all.end, builder.CreateAdd(last, builder.getInt64(access.size))),
        all.end);
  }
  for (const auto& [slot, bytes] : touched) {
    const auto place = [&, index = slot](std::size_t field) {
      return builder.CreatePtrAdd(function->getArg(2),
                                  builder.getInt64(index * sizeof(detail::ByteRange) + field));
    };
    builder.CreateStore(bytes.begin, place(offsetof(detail::ByteRange, begin)));
    builder.CreateStore(bytes.end, place(offsetof(detail::ByteRange, end)));
  }
  builder.CreateRetVoid();
  return function;
}

}  // namespace kiln::gen
