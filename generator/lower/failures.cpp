#include "lower/steps.hpp"
#include "support/diagnostic.hpp"
#include "support/passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Transforms/Utils/Local.h>

namespace kiln::gen {
namespace {

constexpr llvm::StringLiteral mark_name = "kiln.failure";

/// What to tell the user, if this call never returns normally.
std::optional<std::string> failure_message(const llvm::CallInst& call) {
  const std::string demangled = llvm::demangle(call.getCalledOperand()->getName());
  llvm::StringRef name = demangled;
  if (name == "__assert_fail") {
    llvm::StringRef condition;
    llvm::getConstantStringInfo(call.getArgOperand(0), condition);
    return ("assertion '" + condition + "' failed").str();
  }
  if (name == "__cxa_allocate_exception" || name == "__cxa_rethrow") return "an exception was thrown";
  if (name == "abort" || name == "llvm.trap" || name == "std::terminate()") return "the kernel aborted";
  if (name.starts_with("std::__glibcxx_assert_fail")) return "an assertion of the standard library failed";
  if (name.consume_front("std::__throw_"))
    return ("std::" + name.split('(').first.split("_fmt").first + " was thrown").str();
  return std::nullopt;
}

}  // namespace

void mark_failures(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& instruction : block) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      const auto message = call != nullptr ? failure_message(*call) : std::nullopt;
      if (!message) continue;
      llvm::IRBuilder<> builder(call);
      llvm::CallInst* mark =
          builder.CreateCall(function.getParent()->getOrInsertFunction(mark_name, builder.getVoidTy()));
      mark->addFnAttr(llvm::Attribute::get(builder.getContext(), mark_name, *message));
      mark->setCannotMerge();
      mark->setDoesNotReturn();
      llvm::changeToUnreachable(call);
      break;
    }
  }
  llvm::removeUnreachableBlocks(function);
}

void number_failures(Item& item) {
  for (llvm::CallInst* mark : instructions_of<llvm::CallInst>(*item.function)) {
    if (!calls(*mark, mark_name)) continue;
    const Location place = own_line(*mark).value_or(item.declaration->location);
    const std::string message =
        llvm::formatv("{0}:{1}: {2}", place.file, place.line, mark->getFnAttr(mark_name).getValueAsString());
    if (!llvm::is_contained(item.failures, message)) item.failures.push_back(message);
    const auto site = llvm::find(item.failures, message) - item.failures.begin() + 1;

    llvm::IRBuilder<> builder(mark);
    llvm::FunctionCallee fail =
        mark->getModule()->getOrInsertFunction(hook::fail, builder.getVoidTy(), builder.getInt32Ty());
    auto& declaration = *llvm::cast<llvm::Function>(fail.getCallee());
    declaration.setOnlyAccessesInaccessibleMemory();
    declaration.setDoesNotThrow();
    declaration.addFnAttr(llvm::Attribute::Cold);
    builder.CreateCall(fail, builder.getInt32(site));
    mark->eraseFromParent();
  }
  // Any other path to `unreachable` is undefined, and a return is the mildest thing to do there.
  for (llvm::UnreachableInst* end : instructions_of<llvm::UnreachableInst>(*item.function)) {
    llvm::IRBuilder<>(end).CreateRetVoid();
    end->eraseFromParent();
  }
}

}  // namespace kiln::gen
