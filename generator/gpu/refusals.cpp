#include "gpu/refusals.hpp"

#include "lower/math.hpp"
#include "support/diagnostic.hpp"

#include <llvm/IR/InstIterator.h>

namespace kiln::gen::gpu {
namespace {

constexpr unsigned most_printf_values = 32;
constexpr llvm::StringLiteral drop_metal = ", or take Metal out of the kernel's back ends";

constexpr auto metal_math = std::to_array<llvm::StringLiteral>(
    {"acos", "acosh", "asin",  "asinh", "atan",  "atan2", "atanh", "cos", "cosh", "exp", "exp10", "exp2",
     "fmod", "ilogb", "ldexp", "log",   "log10", "log2",  "pow",   "sin", "sinh", "tan", "tanh"});

struct Lack {
  std::string what;
  llvm::StringRef remedy;
};

llvm::AtomicOrdering order_of(const llvm::Instruction& access) {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&access)) return load->getOrdering();
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&access)) return store->getOrdering();
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&access)) return update->getOrdering();
  if (const auto* fence = llvm::dyn_cast<llvm::FenceInst>(&access)) return fence->getOrdering();
  return llvm::cast<llvm::AtomicCmpXchgInst>(access).getMergedOrdering();
}

std::optional<Lack> lack_in_metal(const llvm::Instruction& instruction) {
  if (calls(instruction, hook::print)) return Lack{"printf", "write the values to a buffer"};
  const auto has_type = [&](auto is_wanted) {
    return is_wanted(instruction.getType()) ||
           llvm::any_of(instruction.operands(),
                        [&](const llvm::Use& use) { return is_wanted(use->getType()); });
  };
  if (has_type([](const llvm::Type* type) { return type->isDoubleTy(); }))
    return Lack{"double", "use float, and literals such as 0.5f"};
  if (has_type([](const llvm::Type* type) { return type->getPrimitiveSizeInBits() > 64; }))
    return Lack{"an integer of more than 64 bits", "compute in halves"};
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    const auto name = find_math_function(*call);
    if (name && !llvm::is_contained(metal_math, *name))
      return Lack{"the function '" + name->str() + "'", "write it in terms of others"};
  }
  if (!instruction.isAtomic()) return std::nullopt;
  if (llvm::isStrongerThanMonotonic(order_of(instruction)))
    return Lack{"a memory order that is not relaxed", "use std::memory_order_relaxed"};
  if (!has_type([](const llvm::Type* type) { return type->getPrimitiveSizeInBits() == 32; }))
    return Lack{"an atomic that is not 32 bits wide", "use int, unsigned or float"};
  return std::nullopt;
}

void refuse_for_metal(const Item& item) {
  const Declaration& kernel = *item.declaration;
  const auto check = [&](const llvm::Instruction& instruction) {
    if (const auto lack = lack_in_metal(instruction))
      refuse(kernel, instruction, "uses " + lack->what + ", which Metal lacks", lack->remedy + drop_metal);
  };
  const auto instructions = llvm::instructions(*item.function);
  // Calls of printf come first, since the doubles that they take would explain the problem less well.
  llvm::for_each(
      llvm::make_filter_range(instructions, [](const auto& each) { return calls(each, hook::print); }),
      check);
  llvm::for_each(instructions, check);
  for (const Slot& slot : kernel.slots)
    if (slot.element.number == Number::floating && slot.element.size == sizeof(double))
      refuse(kernel, "takes '" + slot.name + "' in double, which Metal lacks", "use float" + drop_metal);
}

}  // namespace

void refuse_what_is_lacking(const Item& item, const Dialect& dialect) {
  if (dialect.is_metal) return refuse_for_metal(item);
  for (const llvm::Instruction& instruction : llvm::instructions(*item.function))
    if (calls(instruction, hook::print) &&
        llvm::cast<llvm::CallInst>(instruction).arg_size() > most_printf_values + 1)
      refuse(*item.declaration, instruction, "gives printf more than CUDA's limit of 32 values",
             "split the call");
}

}  // namespace kiln::gen::gpu
