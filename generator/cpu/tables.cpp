#include "cpu/tables.hpp"

#include "cpu/atomics.hpp"
#include "support/passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace kiln::gen {
namespace {

constexpr std::uint64_t table_copies = 4;
constexpr std::uint64_t copy_bytes = table_bytes / table_copies;

llvm::Value* bytes_of(llvm::IRBuilder<>& builder, const Item& item, const Table& table, llvm::Value* length) {
  return builder.CreateMul(
      length, builder.getInt64(item.declaration->slots[item.inputs[table.argument].index].element.size));
}

/// From one copy to the next: zero if there is room for only one.
llvm::Value* copy_distance(llvm::IRBuilder<>& builder, llvm::Value* bytes) {
  return builder.CreateSelect(builder.CreateICmpULE(bytes, builder.getInt64(copy_bytes)),
                              builder.getInt64(copy_bytes), builder.getInt64(0));
}

/// Calls `visit` with the byte offset of each element, and with its place in each copy.
void for_each_cell(Entry& entry, const Table& table, llvm::Value* memory, llvm::Value* is_open,
                   llvm::function_ref<void(llvm::Value*, llvm::ArrayRef<llvm::Value*>, llvm::Value*)> visit) {
  llvm::IRBuilder<>& builder = entry.builder;
  llvm::Value* bytes = bytes_of(builder, entry.item, table, entry.input(table.argument + 1));
  llvm::Value* distance = copy_distance(builder, bytes);
  entry.loop(builder.getInt64(0), builder.CreateSelect(is_open, bytes, builder.getInt64(0)),
             table.type->getScalarSizeInBits() / 8, [&](llvm::Value* offset) {
               llvm::SmallVector<llvm::Value*> places = {builder.CreatePtrAdd(memory, offset)};
               while (places.size() < table_copies)
                 places.push_back(builder.CreatePtrAdd(places.back(), distance));
               visit(offset, places, builder.CreateIsNotNull(distance));
             });
}

}  // namespace

void privatise_atomics(const Lane& lane, llvm::ArrayRef<Table> tables) {
  llvm::Function& function = *lane.item.function;
  std::optional<Shapes> shapes;
  for (llvm::Instruction* atomic : instructions_of(function)) {
    if (!llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(atomic)) continue;
    llvm::Value* pointer = atomic->getOperand(0);
    const llvm::Value* object = llvm::getUnderlyingObject(pointer, 0);
    const auto* table =
        llvm::find_if(tables, [&](const Table& one) { return function.getArg(one.argument) == object; });
    if (table == tables.end() && !lane.item.is_within_group(object)) continue;
    if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(atomic))
      exchange->setSyncScopeID(llvm::SyncScope::SingleThread);
    if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(atomic))
      update->setSyncScopeID(llvm::SyncScope::SingleThread);
    if (table == tables.end()) continue;
    if (!shapes) shapes.emplace(function, shapes_of(lane.steps(1, 1)));
    if (!(*shapes)[pointer].is_varying()) continue;
    llvm::IRBuilder<> builder(atomic);
    llvm::Value* distance =
        copy_distance(builder, bytes_of(builder, lane.item, *table, function.getArg(table->argument + 1)));
    llvm::Value* copy = builder.CreateAnd(lane.argument(function, Extra::x), table_copies - 1);
    atomic->setOperand(0, builder.CreatePtrAdd(pointer, builder.CreateMul(copy, distance)));
  }
}

llvm::Value* open_tables(Entry& entry, llvm::ArrayRef<Table> tables, llvm::Value* memory) {
  llvm::IRBuilder<>& builder = entry.builder;
  llvm::Value* items = builder.getInt64(1);
  for (const Span& span : entry.threads())
    items = builder.CreateMul(items, builder.CreateSub(span.end, span.begin));
  llvm::Value* are_open = builder.getTrue();
  for (const Table& table : tables) {
    llvm::Value* length = entry.input(table.argument + 1);
    are_open = builder.CreateAnd(
        builder.CreateICmpULE(bytes_of(builder, entry.item, table, length), builder.getInt64(table_bytes)),
        are_open);
    are_open = builder.CreateAnd(builder.CreateICmpULE(length, items), are_open);
  }
  for (const Table& table : tables) {
    entry.redirect(table.argument, memory);
    for_each_cell(entry, table, memory, are_open, [&](llvm::Value*, auto places, llvm::Value*) {
      for (llvm::Value* place : places)
        builder.CreateStore(neutral_operand(table.operation, table.type), place);
    });
    memory = builder.CreatePtrAdd(memory, builder.getInt64(table_bytes));
  }
  return are_open;
}

void close_tables(Entry& entry, llvm::ArrayRef<Table> tables, llvm::Value* memory, llvm::Value* are_open) {
  llvm::IRBuilder<>& builder = entry.builder;
  for (const Table& table : tables) {
    for_each_cell(
        entry, table, memory, are_open, [&](llvm::Value* offset, auto places, llvm::Value* has_copies) {
          llvm::Value* first = builder.CreateLoad(table.type, places.front());
          llvm::Value* total = first;
          for (llvm::Value* place : places.drop_front())
            total = llvm::buildAtomicRMWValue(table.operation, builder, total,
                                              builder.CreateLoad(table.type, place));
          total = builder.CreateSelect(has_copies, total, first);
          // An element that no item updated is not ours to touch.
          llvm::Type* bits = builder.getIntNTy(table.type->getScalarSizeInBits());
          llvm::Value* is_updated =
              builder.CreateICmpNE(builder.CreateBitCast(total, bits),
                                   builder.CreateBitCast(neutral_operand(table.operation, table.type), bits));
          const auto fold = [&] {
            builder.CreateAtomicRMW(table.operation,
                                    builder.CreatePtrAdd(entry.input(table.argument), offset), total, {},
                                    llvm::AtomicOrdering::Monotonic);
          };
          entry.branch(is_updated, fold, [] {});
        });
    memory = builder.CreatePtrAdd(memory, builder.getInt64(table_bytes));
  }
}

}  // namespace kiln::gen
