#include "lower/inliner.hpp"

#include "lower/steps.hpp"
#include "support/diagnostic.hpp"
#include "support/passes.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

namespace kiln::gen {
namespace {

constexpr unsigned most_instructions = 100'000;
constexpr unsigned most_instructions_from_recursion = 10'000;

bool is_library_function(const llvm::Function& function) {
  return function.getSubprogram() == nullptr || is_library_file(function.getSubprogram()->getFilename());
}

/// A throw ends the launch, so nothing unwinds. A handler of the user's would then silently never run:
/// it leaves a call that `check_can_run` refuses.
void remove_unwinding(llvm::Function& function) {
  if (!is_library_function(function)) {
    for (llvm::CallBase* call : instructions_of<llvm::CallBase>(function)) {
      if (call->getCalledOperand()->getName() != "__cxa_begin_catch") continue;
      llvm::IRBuilder<> builder(&*function.front().getFirstNonPHIOrDbgOrAlloca());
      builder.SetCurrentDebugLocation(call->getDebugLoc());
      builder.CreateCall(call->getCalledFunction(), llvm::ConstantPointerNull::get(builder.getPtrTy()));
      break;
    }
  }
  for (llvm::InvokeInst* invoke : instructions_of<llvm::InvokeInst>(function)) llvm::changeToCall(invoke);
  llvm::removeUnreachableBlocks(function);
  function.setPersonalityFn(nullptr);
}

/// The function that does the work of this call, if the module has its body.
llvm::Function* body_for(llvm::CallInst& call) {
  llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr) return nullptr;
  const llvm::StringRef name =
      llvm::StringSwitch<llvm::StringRef>(callee->getName())
          .Case("bcmp", "memcmp")
          .StartsWith("_ZN5Eigen8internal20manage_caching_sizesE", "manage_caching_sizes")
          .Default(callee->getName());
  if (!callee->isDeclaration() && name == callee->getName()) return callee;
  llvm::Function* lowered = call.getModule()->getFunction(("kiln_library_" + name).str());
  if (lowered == nullptr || lowered->getFunctionType() != call.getFunctionType()) return nullptr;
  call.setCalledFunction(lowered);
  return lowered;
}

/// Clang makes an intrinsic of `__builtin_frexp`, which the library has as an ordinary function.
void expand_frexp(llvm::Function& function) {
  for (llvm::IntrinsicInst* call : instructions_of<llvm::IntrinsicInst>(function)) {
    if (call->getIntrinsicID() != llvm::Intrinsic::frexp) continue;
    llvm::Value* value = call->getArgOperand(0);
    if (!value->getType()->isFloatTy() && !value->getType()->isDoubleTy()) continue;
    llvm::IRBuilder<> builder(&function.front().front());
    llvm::Value* exponent = builder.CreateAlloca(builder.getInt32Ty());
    builder.SetInsertPoint(call);
    llvm::Value* fraction =
        builder.CreateCall(function.getParent()->getFunction(
                               value->getType()->isFloatTy() ? "kiln_library_frexpf" : "kiln_library_frexp"),
                           {value, exponent});
    llvm::Value* pair = builder.CreateInsertValue(llvm::PoisonValue::get(call->getType()), fraction, 0);
    replace_and_erase(*call,
                      builder.CreateInsertValue(pair, builder.CreateLoad(builder.getInt32Ty(), exponent), 1));
  }
}

bool inline_call(llvm::CallInst& call) {
  const auto reads_varargs = llvm::IsaPred<llvm::VAStartInst>;
  llvm::InlineFunctionInfo information;
  return !(call.getFunctionType()->isVarArg() &&
           llvm::any_of(llvm::instructions(call.getCalledFunction()), reads_varargs)) &&
         llvm::InlineFunction(call, information).isSuccess();
}

/// With no depth left, std::sort goes straight to its heap sort, which does not recurse.
void flatten_sort(llvm::Function& function) {
  if (!function.getName().starts_with("_ZSt16__introsort_loop")) return;
  for (llvm::Argument& argument : function.args())
    if (argument.getName() == "__depth_limit")
      argument.replaceAllUsesWith(llvm::Constant::getNullValue(argument.getType()));
  run_passes(function, "sroa,sccp,simplifycfg");
}

bool calls_itself(llvm::Function& function) {
  return llvm::any_of(instructions_of<llvm::CallInst>(function),
                      [&](const llvm::CallInst* call) { return call->getCalledFunction() == &function; });
}

}  // namespace

void Inliner::flatten(llvm::Function& function, const Declaration& kernel) {
  if (!started_.insert(&function).second) return;
  for (const auto attribute : {llvm::Attribute::OptimizeNone, llvm::Attribute::NoInline})
    function.removeFnAttr(attribute);
  if (is_library_function(function))
    for (llvm::Instruction& instruction : llvm::instructions(function)) instruction.dropDbgRecords();
  remove_unwinding(function);
  mark_failures(function);
  expand_frexp(function);
  flatten_sort(function);

  unsigned size = function.getInstructionCount();
  // Last call first: inlining splits the block, and moves all that follows the call.
  const auto all_calls = instructions_of<llvm::CallInst>(function);
  for (llvm::CallInst* call : llvm::reverse(all_calls)) {
    llvm::Function* callee = body_for(*call);
    if (callee == nullptr) continue;
    flatten(*callee, kernel);
    if (!inlinable_.contains(callee)) continue;
    size += callee->getInstructionCount();
    if (size > most_instructions)
      refuse(kernel, *call,
             "grows past the limit of " + llvm::Twine(most_instructions) + " instructions when inlined",
             "call large helpers from a loop rather than from many places, or split the kernel");
    inline_call(*call);
  }
  mark_overruns(function);
  run_passes(function, "lower-expect,sroa,early-cse,simplifycfg");
  if (calls_itself(function))
    run_passes(function, "instcombine<no-verify-fixpoint>,tailcallelim,simplifycfg");
  if (!calls_itself(function)) inlinable_.insert(&function);
}

void Inliner::inline_calls(const Item& item) { flatten(*item.function, *item.declaration); }

bool Inliner::inline_remaining_calls(const Item& item) {
  unsigned size = item.function->getInstructionCount();
  bool has_inlined = false;
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(*item.function)) {
    llvm::Function* callee = body_for(*call);
    if (callee == nullptr) continue;
    flatten(*callee, *item.declaration);
    size += callee->getInstructionCount();
    if (size <= (inlinable_.contains(callee) ? most_instructions : most_instructions_from_recursion))
      has_inlined |= inline_call(*call);
  }
  return has_inlined;
}

}  // namespace kiln::gen
