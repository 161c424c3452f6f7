// Writes the values of an item's function as C expressions that mean exactly the same.
//
// values.cpp has the variables and operators, conversions.cpp the casts, accesses.cpp all that touches
// memory, and calls.cpp the calls.
#pragma once

#include "gpu/folding.hpp"
#include "gpu/memory.hpp"

#include <llvm/IR/IntrinsicInst.h>

namespace kiln::gen::gpu {

/// The names by which the item's function knows what is no argument of the IR's.
struct Context {
  std::string group, failure;
};

class Values {
 public:
  Values(const Item& item, const llvm::Function& function, llvm::ArrayRef<std::string> argument_names,
         Context context, const Dialect& dialect, Types& types, Names& names, const Memory& memory);

  /// Null if the value is folded into its users, or is no more than an effect.
  [[nodiscard]] const Variable* variable(const llvm::Value& value) const;
  [[nodiscard]] const llvm::MapVector<const llvm::Value*, Variable>& variables() const { return variables_; }

  /// What an instruction that is not folded does, less the semicolon; empty for all others.
  [[nodiscard]] std::string effect(const llvm::Instruction& instruction) const;
  /// What an instruction other than a phi gives its variable.
  [[nodiscard]] Expression compute(const llvm::Instruction& instruction) const;
  [[nodiscard]] Expression incoming(const llvm::PHINode& phi, const llvm::BasicBlock& from) const;

  [[nodiscard]] Expression of(const llvm::Value& value) const;
  [[nodiscard]] Expression negation(const llvm::Value& condition) const;

  /// A group sum or its kin. Threads for which `takes_part` is given and false add nothing.
  [[nodiscard]] Expression collective(const llvm::CallInst& call, const Expression* takes_part) const;
  /// Whether `condition` holds for any thread of the group. It is a barrier.
  [[nodiscard]] Expression any_in_group(const Expression& condition) const;
  [[nodiscard]] Expression identity(Collective which, llvm::Type* type, Sign sign) const;

  [[nodiscard]] std::string table_initialiser(const llvm::GlobalVariable& table) const;

 private:
  void add_variable(const llvm::Value& value, std::string name, Sign sign);

  /// The number that an integer stands for under this sign; any other value as it is.
  [[nodiscard]] Expression as(const llvm::Value& value, Sign sign) const;
  /// The same for the type that holds it, which for some widths has no sign.
  [[nodiscard]] Expression held_as(const llvm::Value& value, Sign sign) const;
  /// The same, and sure to have the type of its container.
  [[nodiscard]] Expression widened(const llvm::Value& value, Sign sign) const;
  [[nodiscard]] Expression to_integer(const Expression& number, unsigned bits, Sign sign) const;
  /// Cuts a result that was computed in its container down to `bits`.
  [[nodiscard]] Expression wrapped(const Expression& result, unsigned bits) const;
  [[nodiscard]] Sign common_sign(const llvm::Value& first, const llvm::Value& second) const;
  [[nodiscard]] Sign sign_for(const llvm::Instruction& operation, bool is_signed) const;
  [[nodiscard]] bool is_safely_signed(const llvm::Instruction& arithmetic) const;

  [[nodiscard]] Expression arithmetic(const llvm::BinaryOperator& operation) const;
  [[nodiscard]] Expression shift(const llvm::BinaryOperator& operation) const;
  [[nodiscard]] Expression comparison(const llvm::CmpInst& compare, llvm::CmpInst::Predicate predicate) const;
  [[nodiscard]] Expression choice(const llvm::SelectInst& select) const;
  [[nodiscard]] Expression number_converted(const llvm::CastInst& convert) const;
  [[nodiscard]] Expression conversion(const llvm::CastInst& convert) const;

  [[nodiscard]] Expression sum(const Offset& offset) const;
  [[nodiscard]] Expression place(const Path& path) const;
  [[nodiscard]] Expression address(Path path) const;
  [[nodiscard]] std::string qualifiers(const Path& path, bool is_read_only) const;
  [[nodiscard]] Expression pointer_to(const Path& path, const DataType& type, bool is_read_only) const;
  [[nodiscard]] Expression pointer_for(const Object& variable, const llvm::Value& value) const;
  [[nodiscard]] Expression any_pointer(const llvm::Value& value) const;
  [[nodiscard]] Expression pointer_comparison(const llvm::CmpInst& compare, llvm::StringRef operation) const;
  [[nodiscard]] Path path_to_number(const llvm::Value& pointer) const;
  [[nodiscard]] const DataType* number_accessed(const llvm::Instruction& access) const;
  [[nodiscard]] Expression converted(const llvm::Value& value, const DataType& number) const;
  [[nodiscard]] Expression load(const llvm::LoadInst& load) const;
  [[nodiscard]] std::string store(const llvm::StoreInst& store) const;
  [[nodiscard]] Expression atomic(const llvm::Instruction& access) const;
  [[nodiscard]] Sign sign_for_atomic(const llvm::Instruction& access) const;
  [[nodiscard]] std::string initialiser(llvm::Constant& data, const DataType& type, std::uint64_t offset,
                                        int depth) const;

  [[nodiscard]] Expression called(const llvm::CallInst& call) const;
  [[nodiscard]] Expression math(llvm::StringRef name, const llvm::CallInst& call) const;
  [[nodiscard]] Expression intrinsic(const llvm::IntrinsicInst& call) const;
  [[nodiscard]] Expression print(const llvm::CallInst& call) const;

  const Item& item_;
  Context context_;
  const Dialect& dialect_;
  const Types& types_;
  const Names& names_;
  const Memory& memory_;
  Folding folding_;
  llvm::MapVector<const llvm::Value*, Variable> variables_;
};

/// The library's name for the operation.
std::string combiner_of(Collective which);

/// Combines `value` over a group.
Expression combined(Collective which, const std::string& group, const Expression& value,
                    const Expression& identity);

}  // namespace kiln::gen::gpu
