// Keeps reductions and atomics within a thread or a block for as long as their results allow.
#include "support/passes.hpp"
#include "tune/steps.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace kiln::gen {
namespace {

using Update = llvm::AtomicRMWInst;

template <class Visit>
void for_each_reduction(const Item& item, const Visit& visit) {
  for (llvm::Argument& argument : item.function->args())
    if (const Slot* slot = item.slot_at(&argument); slot != nullptr && is_reduction(slot->kind))
      visit(argument, *slot);
}

/// As the plain source does it, which for two zeros keeps the left one.
llvm::Value* combine(llvm::IRBuilder<>& builder, Operation operation, llvm::Value* left, llvm::Value* right) {
  if (operation != Update::FMin && operation != Update::FMax)
    return llvm::buildAtomicRMWValue(operation, builder, left, right);
  return builder.CreateSelect(
      operation == Update::FMin ? builder.CreateFCmpOLT(right, left) : builder.CreateFCmpOGT(right, left),
      right, left);
}

std::vector<Update*> updates_of(llvm::Function& function, unsigned buffer) {
  std::vector<Update*> updates = instructions_of<Update>(function);
  std::erase_if(updates, [&](Update* update) {
    return llvm::getUnderlyingObject(update->getPointerOperand(), 0) != function.getArg(buffer);
  });
  return updates;
}

/// Empty unless the place is the same for every item.
std::optional<std::int64_t> fixed_element(const Update& update) {
  llvm::APInt offset(64, 0);
  const llvm::Value* base =
      update.getPointerOperand()->stripAndAccumulateConstantOffsets(update.getDataLayout(), offset, true);
  if (!llvm::isa<llvm::Argument>(base)) return std::nullopt;
  return offset.getSExtValue() / static_cast<std::int64_t>(update.getType()->getPrimitiveSizeInBits() / 8);
}

llvm::Argument* add_variable(Item& item, const char* name, llvm::Type* type, std::uint64_t alignment) {
  item.function = append_arguments(*item.function, llvm::PointerType::get(type->getContext(), 0));
  item.inputs.push_back({Input::Kind::variable, static_cast<int>(item.shared_variables.size())});
  item.shared_variables.push_back(
      {name, type, item.function->getDataLayout().getTypeAllocSize(type), alignment});
  llvm::Argument* argument = std::prev(item.function->arg_end());
  argument->setName(name);
  return argument;
}

}  // namespace

// An item hands in its result by an exchange, which nothing moves or merges.
void separate_accumulators(const Item& item) {
  llvm::Function& function = *item.function;
  for_each_reduction(item, [&](llvm::Argument& accumulator, const Slot& slot) {
    llvm::IRBuilder<> builder(&function.front().front());
    llvm::Type* type = type_of(slot.element, function.getContext());
    llvm::AllocaInst* own = builder.CreateAlloca(type);
    accumulator.replaceAllUsesWith(own);
    builder.CreateStore(builder.CreateLoad(type, &accumulator), own);
    builder.SetInsertPoint(instructions_of<llvm::ReturnInst>(function).front());
    builder.CreateAtomicRMW(Update::Xchg, &accumulator, builder.CreateLoad(type, own), {},
                            llvm::AtomicOrdering::Monotonic);
  });
  run_passes(function, "mem2reg,lcssa");
}

void join_accumulators(const Item& item) {
  for_each_reduction(item, [&](llvm::Argument& accumulator, const Slot& slot) {
    const auto results = updates_of(*item.function, accumulator.getArgNo());
    llvm::IRBuilder<> builder(results.back());
    auto values = llvm::map_to_vector(results, [](Update* result) { return result->getValOperand(); });
    for (std::size_t step = 1; step < values.size(); step *= 2)
      for (std::size_t index = 0; index < values.size(); index += 2 * step)
        values[index] = combine(builder, operation_of(slot), values[index], values[index + step]);
    builder.CreateStore(values.front(), &accumulator);
    for (Update* result : results) result->eraseFromParent();
  });
}

std::vector<Table> collectable(const Item& item, llvm::ArrayRef<Table> tables) {
  constexpr std::size_t most_tables = 4;
  if (item.uses_groups || item.declaration->has_reduction()) return {};
  std::vector<Table> found;
  for (const Table& table : tables) {
    const DataType& element = item.slot_at(item.function->getArg(table.argument))->element;
    if (element.number != Number::none && element.size >= 4 &&
        type_of(element, table.type->getContext()) == table.type && table.operation != Update::FMin &&
        table.operation != Update::FMax && found.size() < most_tables)
      found.push_back(table);
  }
  return found;
}

void add_collectors(Variant& variant, llvm::ArrayRef<Table> tables) {
  constexpr std::size_t most_in_registers = 8;
  Item& item = variant.item;
  for (const Table& table : tables) {
    const auto updates = updates_of(*item.function, table.argument);
    const std::uint64_t size = table.type->getPrimitiveSizeInBits() / 8;
    std::map<std::optional<std::int64_t>, std::vector<Update*>> by_element;
    for (Update* update : updates) by_element[fixed_element(*update)].push_back(update);
    if (by_element.contains(std::nullopt) || by_element.size() > most_in_registers) {
      llvm::Argument* own =
          add_variable(item, "table", llvm::ArrayType::get(table.type, shared_table_bytes / size), size);
      item.function->getArg(table.argument)->replaceAllUsesWith(own);
      variant.collectors.push_back({table.argument, own->getArgNo(), table.operation, std::nullopt});
      continue;
    }
    for (const auto& [element, same] : by_element) {
      llvm::Argument* own = add_variable(item, "total", table.type, size);
      for (Update* update : same) {
        update->setOperand(0, own);
        llvm::lowerAtomicRMWInst(update);
      }
      variant.collectors.push_back({table.argument, own->getArgNo(), table.operation, element});
    }
  }
}

}  // namespace kiln::gen
