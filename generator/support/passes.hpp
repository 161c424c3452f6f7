#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

#include <vector>

namespace llvm {
class TargetMachine;
}

namespace kiln::gen {

/// Runs LLVM's function passes, named as for `opt -passes`. Without a machine they are target-neutral.
void run_passes(llvm::Function& function, llvm::StringRef pipeline, llvm::TargetMachine* machine = nullptr);

/// Makes `run_step` print the IR after each step, with the time that the step took.
void enable_ir_dump();

/// Runs one named step of the pipeline. `function` is read afterwards, so the step may replace it.
void run_step(llvm::StringRef name, llvm::Function* const& function, llvm::function_ref<void()> step);

/// A snapshot, so that the caller may add and erase instructions as it goes.
template <class Kind = llvm::Instruction>
std::vector<Kind*> instructions_of(llvm::Function& function) {
  std::vector<Kind*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function))
    if (auto* match = llvm::dyn_cast<Kind>(&instruction)) found.push_back(match);
  return found;
}

inline std::int64_t constant_argument(const llvm::CallBase& call, unsigned index) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(index))->getSExtValue();
}

/// The first place where an instruction's or an argument's value can be used.
inline llvm::BasicBlock::iterator just_after(llvm::Value& value) {
  auto* instruction = llvm::dyn_cast<llvm::Instruction>(&value);
  return instruction != nullptr ? instruction->getInsertionPointAfterDef().value()
                                : llvm::cast<llvm::Argument>(value).getParent()->front().begin();
}

inline void replace_and_erase(llvm::Instruction& old, llvm::Value* replacement) {
  old.replaceAllUsesWith(replacement);
  old.eraseFromParent();
}

/// All that a pointer may point into, through any phis and selects.
inline llvm::SmallVector<const llvm::Value*> objects_behind(const llvm::Value* pointer) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  return objects;
}

/// Looks through arrays, and through wrappers such as std::array.
inline llvm::Type* innermost_element(llvm::Type* type) {
  while (type->getNumContainedTypes() == 1) type = type->getContainedType(0);
  return type;
}

/// Declares that calls of a function can be moved, merged and dropped freely.
inline void make_pure(llvm::Function& function) {
  function.setDoesNotAccessMemory();
  function.setDoesNotThrow();
  function.setWillReturn();
  function.setSpeculatable();
}

/// Moves the body to a function with more arguments at the end, and erases the old one.
llvm::Function* append_arguments(llvm::Function& function, llvm::ArrayRef<llvm::Type*> types);

}  // namespace kiln::gen
