// The small steps of lowering, which lower.cpp and the inliner run.
#pragma once

#include "item.hpp"

namespace kiln::gen {

/// Marks the variable behind each `shared<T>()`.
inline constexpr llvm::StringLiteral shared_section = "kiln.shared";

/// Makes the item's function from the kernel's `run_item`, with an argument for each slot.
void bind_slots(Item& item, llvm::Module& module);

/// The calling convention aligns a copy of a struct parameter more than the parameter itself, which keeps the
/// optimiser from dropping it, so that each item would copy all of it. True if it undid that for any.
bool align_copies_as_parameters(const Item& item);

/// Evaluates the `long double` math that <random> applies to constants. True if it found any.
bool fold_long_double(llvm::Function& function);

/// Turns accesses that are certain to miss their private array into `hook::overrun`, before SROA drops them.
void mark_overruns(llvm::Function& function);

/// Turns a call through a pointer that can hold only known functions, as std::visit makes, into a switch
/// between direct calls. True if it found any.
bool resolve_indirect_calls(llvm::Function& function);

/// Cuts a function off at each `assert` failure, `throw` and `abort`, before any of it is inlined.
void mark_failures(llvm::Function& function);

/// Turns those marks into `hook::fail` and a return, and lists their messages. Needs calls inlined.
void number_failures(Item& item);

/// Turns the ids that are still used into arguments, and so finds the dimensions and the group size.
void bind_positions(Item& item);

/// The variable behind each `shared<T>()` that is not yet an argument.
std::vector<llvm::GlobalVariable*> find_shared_variables(llvm::Function& function);

/// Turns each `shared<T>()` into an argument.
void bind_shared_variables(Item& item);

/// Gives each barrier an id of its own. Needs calls inlined.
void number_barriers(llvm::Function& function);

/// Gives values the names of the user's variables, and drops the debug records that held them.
void name_values(llvm::Function& function);

/// Throws a UserError for the first thing left that no back end can run.
void check_can_run(const Item& item);

}  // namespace kiln::gen
