#pragma once

#include <kiln/detail/kernel_code.hpp>

#include <llvm/ADT/ArrayRef.h>
#include <llvm/IR/Module.h>

#include <memory>
#include <string>

namespace llvm {
class TargetMachine;
}

namespace kiln::gen {

/// All that the vectoriser knows of an instruction set.
struct Target {
  detail::InstructionSet instruction_set;
  const char* name;
  const char* processor;  ///< LLVM's name for it.
  const char* sleef_suffix;
  int vector_bits;
  int vector_registers;
  bool has_mask_registers;

  /// Has a function compiled for this target.
  void apply_to(llvm::Function& function) const;
};

/// The code generator for a module's architecture.
class Machine {
 public:
  /// Throws a UserError if Kiln has no back end for it.
  explicit Machine(const llvm::Module& module);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  /// Narrowest first.
  [[nodiscard]] llvm::ArrayRef<Target> targets() const { return targets_; }
  [[nodiscard]] llvm::TargetMachine* llvm() const { return machine_.get(); }

  /// An object file of these, as hidden symbols, and of what they use. Deletes all else.
  std::string compile(llvm::Module& module, llvm::ArrayRef<llvm::GlobalObject*> exported) const;

 private:
  llvm::ArrayRef<Target> targets_;
  std::unique_ptr<llvm::TargetMachine> machine_;
};

}  // namespace kiln::gen
