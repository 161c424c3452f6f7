#include "lower/steps.hpp"
#include "support/passes.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

namespace kiln::gen {

std::vector<llvm::GlobalVariable*> find_shared_variables(llvm::Function& function) {
  llvm::SetVector<llvm::GlobalVariable*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    for (llvm::Value* operand : instruction.operands()) {
      if (!llvm::isa<llvm::Constant>(operand)) continue;
      auto* global = llvm::dyn_cast<llvm::GlobalVariable>(llvm::getUnderlyingObject(operand));
      if (global != nullptr && global->getSection() == shared_section) found.insert(global);
    }
  }
  return {found.begin(), found.end()};
}

void bind_shared_variables(Item& item) {
  const llvm::DataLayout& layout = item.function->getDataLayout();
  for (llvm::GlobalVariable* global : find_shared_variables(*item.function)) {
    llvm::convertUsersOfConstantsToInstructions({global}, item.function, /*RemoveDeadConstants=*/false);
    item.function = append_arguments(*item.function, global->getType());
    item.inputs.push_back({Input::Kind::variable, static_cast<int>(item.shared_variables.size())});
    item.shared_variables.push_back({"shared", global->getValueType(),
                                     layout.getTypeAllocSize(global->getValueType()),
                                     global->getAlign().valueOrOne().value()});
    llvm::Argument& argument = *std::prev(item.function->arg_end());
    // The variable that the user binds it to will give it its name.
    for (llvm::Instruction& instruction : llvm::instructions(*item.function))
      for (llvm::DbgVariableRecord& record : llvm::filterDbgVars(instruction.getDbgRecordRange()))
        if (llvm::is_contained(record.location_ops(), global))
          record.replaceVariableLocationOp(global, &argument);
    global->replaceUsesWithIf(&argument, [&](const llvm::Use& use) {
      const auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
      return user != nullptr && user->getFunction() == item.function;
    });
  }
}

void number_barriers(llvm::Function& function) {
  unsigned barriers = 0;
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(function))
    if (is_barrier(*call))
      call->setArgOperand(0, llvm::ConstantInt::get(call->getArgOperand(0)->getType(), ++barriers));
}

}  // namespace kiln::gen
