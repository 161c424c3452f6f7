#include "lower/legalise.hpp"

#include "lower/math.hpp"
#include "support/passes.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

namespace kiln::gen {
namespace {

namespace intrinsic = llvm::Intrinsic;

void drop_hints(llvm::Function& function) {
  for (llvm::IntrinsicInst* call : instructions_of<llvm::IntrinsicInst>(function)) {
    switch (call->getIntrinsicID()) {
      case intrinsic::assume:
      case intrinsic::experimental_noalias_scope_decl:
      case intrinsic::invariant_end:
      case intrinsic::invariant_start:
      case intrinsic::lifetime_end:
      case intrinsic::lifetime_start:
      case intrinsic::prefetch:
      case intrinsic::stackrestore:
      case intrinsic::stacksave:
      case intrinsic::var_annotation:
        if (!call->use_empty()) call->replaceAllUsesWith(llvm::PoisonValue::get(call->getType()));
        call->eraseFromParent();
        break;
      case intrinsic::launder_invariant_group:
      case intrinsic::ptr_annotation: replace_and_erase(*call, call->getArgOperand(0)); break;
      default: break;
    }
  }
}

/// What is left of a library's path for sizes that are known only at run time.
void drop_idle_frees(llvm::Function& function) {
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(function))
    if (calls(*call, "free") && llvm::isa<llvm::ConstantPointerNull>(call->getArgOperand(0)))
      call->eraseFromParent();
}

void expand_three_way_comparisons(llvm::Function& function) {
  for (llvm::CmpIntrinsic* call : instructions_of<llvm::CmpIntrinsic>(function)) {
    llvm::IRBuilder<> builder(call);
    const auto holds = [&](llvm::CmpInst::Predicate predicate) {
      return builder.CreateZExt(builder.CreateICmp(predicate, call->getLHS(), call->getRHS()),
                                call->getType());
    };
    llvm::Value* greater = holds(call->getGTPredicate());
    replace_and_erase(*call, builder.CreateSub(greater, holds(call->getLTPredicate())));
  }
}

/// Everything but assuming away NaN and infinity, which would make a test for them undefined.
void allow_fast_math(llvm::Function& function) {
  llvm::FastMathFlags flags = llvm::FastMathFlags::getFast();
  flags.setNoNaNs(false);
  flags.setNoInfs(false);
  for (llvm::Instruction& instruction : llvm::instructions(function))
    if (llvm::isa<llvm::FPMathOperator>(instruction)) instruction.setFastMathFlags(flags);
}

}  // namespace

void legalise(const Item& item) {
  llvm::Function& function = *item.function;
  llvm::removeUnreachableBlocks(function);
  drop_hints(function);
  drop_idle_frees(function);
  legalise_types(function);
  legalise_memory(item);
  expand_three_way_comparisons(function);
  canonicalise_math(function);
  if (item.declaration->options.fast_math) allow_fast_math(function);
  legalise_control_flow(function);
}

void legalise_control_flow(llvm::Function& function) {
  run_passes(function, "lower-switch,mergereturn,dce,fix-irreducible,loop-simplify,lcssa");
}

}  // namespace kiln::gen
