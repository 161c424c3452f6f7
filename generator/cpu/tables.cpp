#include "cpu/tables.hpp"

#include "cpu/atomics.hpp"
#include "support/passes.hpp"

#include <llvm/Analysis/ValueTracking.h>

namespace kiln::gen {
namespace {

llvm::Value* bytes_of(Entry& entry, const Table& table) {
  const Slot& slot = entry.item.declaration->slots[entry.item.inputs[table.argument].index];
  return entry.builder.CreateMul(entry.input(table.argument + 1), entry.builder.getInt64(slot.element.size));
}

llvm::Value* past(Entry& entry, const Table& table, llvm::Value* copy) {
  return entry.builder.CreatePtrAdd(copy, entry.whole_lines(bytes_of(entry, table)));
}

/// Calls `visit` with the byte offset of each element.
void for_each_cell(Entry& entry, const Table& table, llvm::Value* is_open,
                   llvm::function_ref<void(llvm::Value*)> visit) {
  llvm::IRBuilder<>& builder = entry.builder;
  entry.loop(builder.getInt64(0), builder.CreateSelect(is_open, bytes_of(entry, table), builder.getInt64(0)),
             table.type->getScalarSizeInBits() / 8, visit);
}

}  // namespace

void privatise_atomics(const Lane& lane, llvm::ArrayRef<Table> tables) {
  llvm::Function& function = *lane.item.function;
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
  }
}

llvm::Value* open_tables(Entry& entry, llvm::ArrayRef<Table> tables, llvm::Value* memory) {
  llvm::IRBuilder<>& builder = entry.builder;
  llvm::Value* items = builder.getInt64(1);
  for (const Span& span : entry.threads())
    items = builder.CreateMul(items, builder.CreateSub(span.end, span.begin));
  llvm::Value* longest = builder.CreateUDiv(items, builder.getInt64(detail::items_for_each_table_element));
  llvm::Value* are_open = builder.getTrue();
  for (const Table& table : tables) {
    llvm::Value* length = entry.input(table.argument + 1);
    are_open = builder.CreateAnd(
        builder.CreateICmpULE(bytes_of(entry, table), builder.getInt64(detail::largest_table_bytes)),
        are_open);
    are_open = builder.CreateAnd(builder.CreateICmpULE(length, longest), are_open);
  }
  for (const Table& table : tables) {
    entry.redirect(table.argument, memory);
    for_each_cell(entry, table, are_open, [&](llvm::Value* offset) {
      builder.CreateStore(neutral_operand(table.operation, table.type), builder.CreatePtrAdd(memory, offset));
    });
    memory = past(entry, table, memory);
  }
  return are_open;
}

void close_tables(Entry& entry, llvm::ArrayRef<Table> tables, llvm::Value* memory, llvm::Value* are_open) {
  llvm::IRBuilder<>& builder = entry.builder;
  for (const Table& table : tables) {
    for_each_cell(entry, table, are_open, [&](llvm::Value* offset) {
      llvm::Value* total = builder.CreateLoad(table.type, builder.CreatePtrAdd(memory, offset));
      // An element that no item updated is not ours to touch.
      llvm::Type* bits = builder.getIntNTy(table.type->getScalarSizeInBits());
      llvm::Value* is_updated =
          builder.CreateICmpNE(builder.CreateBitCast(total, bits),
                               builder.CreateBitCast(neutral_operand(table.operation, table.type), bits));
      const auto fold = [&] {
        builder.CreateAtomicRMW(table.operation, builder.CreatePtrAdd(entry.input(table.argument), offset),
                                total, {}, llvm::AtomicOrdering::Monotonic);
      };
      entry.branch(is_updated, fold, [] {});
    });
    memory = past(entry, table, memory);
  }
}

}  // namespace kiln::gen
