#include "analyse/bounds.hpp"

#include "analyse/evaluator.hpp"
#include "analyse/interior.hpp"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Module.h>

namespace kiln::gen {
namespace {

llvm::DenseSet<const llvm::BasicBlock*> certain_blocks(llvm::Function& function, const Interior& passing) {
  KnownResults known;
  for (const auto& [comparison, result] : passing.known)
    known[comparison] = llvm::cast<llvm::ConstantInt>(result)->isOne();
  const llvm::PostDominatorTree post_dominators(function);
  llvm::DenseSet<const llvm::BasicBlock*> certain;
  const llvm::BasicBlock* previous = nullptr;
  for (const llvm::BasicBlock* block = &function.getEntryBlock();
       block != nullptr && certain.insert(block).second;) {
    const llvm::BasicBlock* decided = decided_successor(*block, previous, known);
    previous = decided != nullptr ? block : nullptr;
    block = decided != nullptr ? decided : post_dominators[block]->getIDom()->getBlock();
  }
  return certain;
}

}  // namespace

llvm::Function* derive_bounds(LinearAnalysis& analysis, llvm::ArrayRef<IdTest> tests,
                              const llvm::Twine& symbol) {
  const Item& item = analysis.item();
  const Interior passing = past_guards(analysis, tests);
  const auto certain = certain_blocks(*item.function, passing);
  // With no other variable, an extreme over the box is one that some item really reaches.
  std::vector<Access> accesses = analysis.accesses();
  llvm::erase_if(accesses, [&](const Access& access) {
    return !certain.contains(access.instruction->getParent()) || !access.offset ||
           !has_only_thread_ids(*access.offset) ||
           !llvm::all_of(access.offset->provided, has_only_thread_ids);
  });
  if (accesses.empty() || !llvm::all_of(passing.conditions, has_only_thread_ids)) return nullptr;

  llvm::IRBuilder<> builder(item.function->getContext());
  llvm::Type* pointer = builder.getPtrTy();
  auto* function =
      llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), {pointer, pointer, pointer}, false),
                             llvm::Function::ExternalLinkage, symbol, item.function->getParent());
  builder.SetInsertPoint(llvm::BasicBlock::Create(builder.getContext(), "", function));
  llvm::Value* extent = function->getArg(1);
  Evaluator evaluator(analysis, builder, load_inputs(builder, item, function->getArg(0), extent));
  const auto size = load_triple(builder, extent, offsetof(Extent, size));
  const auto origin = load_triple(builder, extent, offsetof(Extent, origin));
  IdBox launch{};
  for (int axis = 0; axis < 3; ++axis)
    launch[axis] = {origin[axis], builder.CreateAdd(origin[axis], size[axis])};
  const IdBox past = evaluator.narrow(launch, passing.conditions);

  const auto limit = [&](llvm::Intrinsic::ID pick, llvm::Value* a, llvm::Value* b) {
    return builder.CreateBinaryIntrinsic(pick, a, b);
  };
  const auto saturate = [&](llvm::Value* wide) {
    wide = limit(llvm::Intrinsic::smin, wide, llvm::ConstantInt::getSigned(wide->getType(), INT64_MAX / 2));
    return builder.CreateTrunc(
        limit(llvm::Intrinsic::smax, wide, llvm::ConstantInt::getSigned(wide->getType(), INT64_MIN / 2)),
        builder.getInt64Ty());
  };
  std::map<int, Span> touched;
  for (const Access& access : accesses) {
    // An index that wraps is checked for the items at which it does not.
    const IdBox box = evaluator.narrow(past, access.offset->provided);
    llvm::Value* happens = builder.CreateICmpSLT(box[0].begin, box[0].end);
    llvm::Value* first = saturate(evaluator.extreme(*access.offset, box, /*is_greatest=*/false));
    llvm::Value* last = saturate(evaluator.extreme(*access.offset, box, /*is_greatest=*/true));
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
