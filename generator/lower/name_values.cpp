#include "lower/steps.hpp"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InstIterator.h>

namespace kiln::gen {

void name_values(llvm::Function& function) {
  // Clang's own names, such as `add` and `arrayidx`, would pass for the user's.
  for (llvm::Instruction& instruction : llvm::instructions(function)) instruction.setName("");
  for (llvm::BasicBlock& block : function) block.setName("");

  llvm::DenseSet<const llvm::Value*> named;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    for (llvm::Instruction& instruction : *block) {
      for (const llvm::DbgVariableRecord& record : llvm::filterDbgVars(instruction.getDbgRecordRange())) {
        if (record.hasArgList() || record.getExpression()->isComplex()) continue;
        llvm::Value* value = record.getVariableLocationOp(0);
        const llvm::StringRef name = record.getVariable()->getName();
        if (value == nullptr || llvm::isa<llvm::Constant>(value) || name.empty() || name == "this") continue;
        // A slot keeps its parameter's name; an id takes the first variable's.
        const bool is_slot =
            llvm::isa<llvm::Argument>(value) && value->hasName() && !value->getName().contains("_id.");
        if (!is_slot && named.insert(value).second) value->setName(name);
      }
    }
  }
  for (llvm::Instruction& instruction : llvm::instructions(function)) instruction.dropDbgRecords();
}

}  // namespace kiln::gen
