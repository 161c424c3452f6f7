// One work item as one scalar LLVM function: what lowering makes and every back end takes.
//
// The function returns void from one block, and has a reducible CFG of `br` alone, in loop-simplify and
// LCSSA form. Values are integers of up to 128 bits, half, float, double and pointers. The one exception
// is `cmpxchg`, whose only use is `extractvalue 0`. Every access is naturally aligned, and 1, 2, 4 or 8
// bytes wide. Allocas are static; globals are constant. Calls go to the intrinsics of `is_native`, the
// functions of `find_math_function`, and the hooks below.
#pragma once

#include "declaration.hpp"

#include <kiln/group.hpp>
#include <kiln/position.hpp>

#include <llvm/ADT/StringRef.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace kiln::gen {

using detail::Collective;
using detail::Position;

namespace hook {
/// `void(i32 site)`: reports Failure::site. The item returns right after.
inline constexpr llvm::StringLiteral fail = "kiln.fail";
/// `void(i32 id)`: waits for the group's items that have not returned. Ids are constants from 1.
/// With a suffix for the type, `T(i32 id, i32 Collective, i32 is_signed, T value)` combines their values too.
inline constexpr llvm::StringLiteral barrier = "kiln_barrier";
/// `void()`: stands for an access at a fixed place outside a private array. Its attribute of the same name is
/// the report. Only the variant for KILN_CHECK sees it.
inline constexpr llvm::StringLiteral overrun = "kiln.overrun";
/// The C function, with a constant format and constant strings.
inline constexpr llvm::StringLiteral print = "printf";
}  // namespace hook

inline bool calls(const llvm::Value& value, llvm::StringRef name) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call != nullptr && call->getCalledOperand()->getName() == name;
}

inline bool is_barrier(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call != nullptr && call->getCalledOperand()->getName().starts_with(hook::barrier);
}

inline llvm::Type* type_of(const DataType& number, llvm::LLVMContext& context) {
  if (number.number != Number::floating) return llvm::Type::getIntNTy(context, number.size * 8);
  if (number.size == 2) return llvm::Type::getHalfTy(context);
  return number.size == 4 ? llvm::Type::getFloatTy(context) : llvm::Type::getDoubleTy(context);
}

/// What one argument of the item's function is.
struct Input {
  enum class Kind {
    value,     ///< A scalar slot that is a number.
    address,   ///< A buffer's or Shared's first element; another scalar's read-only bytes; or a reduction's
               ///< accumulator, which the item updates with plain loads and stores, so a back end gives
               ///< each thread or lane one of its own.
    length,    ///< i64: a buffer's or Shared's size.
    position,  ///< i32 or i64; the launch has checked that the value fits. Never the group size.
    variable   ///< The address of a `shared<T>()`.
  };
  Kind kind;
  int index;  ///< The slot, the axis, or the place in Item::shared_variables.
  Position position = Position::thread_id;

  [[nodiscard]] bool is(Position which) const { return kind == Kind::position && position == which; }
};

struct SharedVariable {
  std::string name;
  llvm::Type* type;
  std::uint64_t size, alignment;
};

struct Item {
  const Declaration* declaration = nullptr;
  llvm::Function* function = nullptr;
  std::vector<Input> inputs;  ///< One for each argument: the slots' in order, used or not, then the rest.

  int dimensions = 1;
  bool uses_groups = false;
  std::array<int, 3> group = {1, 1, 1};
  std::vector<SharedVariable> shared_variables;
  std::array<std::int64_t, 3> largest_id{}, largest_extent{}, largest_group_id{};
  std::vector<std::string> failures;

  /// Null unless `value` is an argument of the function, or of a copy of it.
  [[nodiscard]] const Input* input_of(const llvm::Value* value) const {
    const auto* argument = llvm::dyn_cast<llvm::Argument>(value);
    return argument != nullptr && argument->getArgNo() < inputs.size() ? &inputs[argument->getArgNo()]
                                                                       : nullptr;
  }
  /// The argument for a slot's value, address or length.
  [[nodiscard]] llvm::Argument* argument(Input::Kind kind, int slot) const {
    const auto found =
        llvm::find_if(inputs, [&](const Input& input) { return input.kind == kind && input.index == slot; });
    return function->getArg(found - inputs.begin());
  }
  /// Whether an object is a private array or shared memory, which no other group can reach.
  [[nodiscard]] bool is_within_group(const llvm::Value* object) const {
    const Input* input = input_of(object);
    const Slot* slot = slot_at(object);
    return llvm::isa<llvm::AllocaInst>(object) ||
           (input != nullptr && input->kind == Input::Kind::variable) ||
           (slot != nullptr && slot->kind == SlotKind::shared);
  }
  /// The slot that `value` is the address of, if it is that.
  [[nodiscard]] const Slot* slot_at(const llvm::Value* value) const {
    const Input* input = input_of(value);
    return input != nullptr && input->kind == Input::Kind::address ? &declaration->slots[input->index]
                                                                   : nullptr;
  }
};

}  // namespace kiln::gen
