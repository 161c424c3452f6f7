#include "analyse/specialise.hpp"

#include "analyse/updates.hpp"
#include "support/passes.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

namespace kiln::gen {
namespace {

using Uses = std::map<unsigned, std::vector<llvm::Instruction*>>;

/// The accesses that each buffer may get, by argument. Empty if some access could be to any.
Uses uses_of_buffers(const Item& item) {
  Uses uses;
  for (llvm::Instruction& instruction : llvm::instructions(*item.function)) {
    const llvm::Value* pointer = accessed_pointer(instruction);
    if (pointer == nullptr) continue;
    const auto objects = objects_behind(pointer);
    for (const llvm::Value* object : objects) {
      if (!llvm::isa<llvm::Argument, llvm::AllocaInst, llvm::Constant>(object)) return {};
      const Slot* slot = item.slot_at(object);
      if (slot != nullptr && slot->kind == SlotKind::buffer)
        uses[llvm::cast<llvm::Argument>(object)->getArgNo()].push_back(&instruction);
    }
  }
  return uses;
}

/// Another item may then count on seeing this one's updates before the launch ends.
bool orders_memory(const llvm::Instruction& instruction) {
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction))
    return llvm::isStrongerThanMonotonic(update->getOrdering());
  return instruction.isAtomic();
}

std::vector<Table> find_tables(const Item& item, const Uses& uses) {
  std::vector<Table> tables;
  if (llvm::any_of(llvm::instructions(*item.function), orders_memory)) return tables;
  for (const auto& [argument, accesses] : uses) {
    const auto* first = llvm::dyn_cast<llvm::AtomicRMWInst>(accesses.front());
    const auto is_alike = [&, buffer = item.function->getArg(argument)](const llvm::Instruction* access) {
      const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(access);
      return update != nullptr && can_combine(*update) && update->getOperation() == first->getOperation() &&
             update->getType() == first->getType() &&
             llvm::getUnderlyingObject(update->getPointerOperand(), 0) == buffer;
    };
    const Slot& slot = *item.slot_at(item.function->getArg(argument));
    if (first != nullptr && llvm::all_of(accesses, is_alike) &&
        slot.element.size * 8 % first->getType()->getScalarSizeInBits() == 0)
      tables.push_back({argument, first->getOperation(), first->getType()});
  }
  return tables;
}

/// A store in a loop pins every load of the loop in place, and itself, unless the buffers are apart.
bool gains_from_no_aliasing(const LinearAnalysis& analysis, const Uses& uses) {
  const auto stores_in_loop = [&](const llvm::Instruction* access) {
    return llvm::isa<llvm::StoreInst>(access) && analysis.loops().getLoopFor(access->getParent()) != nullptr;
  };
  return !analysis.item().uses_groups && uses.size() > 1 &&
         llvm::any_of(llvm::make_second_range(uses),
                      [&](const auto& accesses) { return llvm::any_of(accesses, stores_in_loop); });
}

bool is_repeatable(const Item& item, llvm::ArrayRef<unsigned> write_only) {
  return llvm::all_of(llvm::instructions(*item.function), [&](const llvm::Instruction& instruction) {
    if (!instruction.mayHaveSideEffects()) return true;
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    const auto* buffer =
        store != nullptr && store->isSimple()
            ? llvm::dyn_cast<llvm::Argument>(llvm::getUnderlyingObject(store->getPointerOperand()))
            : nullptr;
    return buffer != nullptr && llvm::is_contained(write_only, buffer->getArgNo());
  });
}

std::vector<Polynomial> find_row_offsets(LinearAnalysis& analysis, const Interior& interior,
                                         llvm::ArrayRef<Access> accesses) {
  const Item& item = analysis.item();
  if (item.dimensions < 2 || item.uses_groups || !item.failures.empty() || item.largest_id[0] < INT32_MAX)
    return {};
  llvm::SetVector<llvm::Value*> from_ids;
  for (const auto [input, argument] : llvm::zip_equal(item.inputs, item.function->args()))
    if (input.is(Position::thread_id) && input.index < 2) from_ids.insert(&argument);
  std::vector<Polynomial> offsets;
  for (std::size_t next = 0; next < from_ids.size(); ++next) {
    for (const llvm::Use& use : from_ids[next]->uses()) {
      llvm::User* user = use.getUser();
      const auto* access =
          llvm::find_if(accesses, [&](const Access& one) { return one.instruction == user; });
      if (llvm::isa<llvm::ICmpInst>(user) && llvm::is_contained(llvm::make_first_range(interior.known), user))
        continue;
      if (llvm::isa<llvm::GetElementPtrInst>(user) ||
          (!llvm::isa<llvm::CallInst>(user) && analysis.of(user))) {
        from_ids.insert(user);
      } else if (access != accesses.end() && use == accessed_pointer(*access->instruction) &&
                 access->offset && access->offset->provided.empty()) {
        offsets.push_back(*access->offset);
      } else {
        return {};
      }
    }
  }
  return offsets;
}

}  // namespace

Specialisation specialise(LinearAnalysis& analysis) {
  const Item& item = analysis.item();
  const Uses uses = uses_of_buffers(item);
  // Before the interior, which has the analysis assume that clamps do nothing.
  const std::vector<Access> accesses = analysis.accesses();
  Specialisation result;
  result.interior = away_from_borders(analysis, find_id_tests(analysis));
  result.tables = find_tables(item, uses);
  result.buffers_are_apart = !result.tables.empty() || gains_from_no_aliasing(analysis, uses);
  result.row_offsets = find_row_offsets(analysis, result.interior, accesses);
  for (const auto& [argument, all] : uses)
    if (llvm::all_of(all, llvm::IsaPred<llvm::StoreInst>)) result.write_only.push_back(argument);
  result.is_repeatable = is_repeatable(item, result.write_only);
  result.has_loops = !analysis.loops().empty();
  for (const Access& access : accesses) {
    if (!llvm::isa<llvm::StoreInst>(access.instruction) || !access.offset ||
        !has_only_thread_ids(*access.offset) ||
        as_constant(access.offset->coefficient({})) != static_cast<std::int64_t>(access.size))
      continue;
    result.main_store = *access.offset;
    result.main_argument =
        llvm::cast<llvm::Argument>(llvm::getUnderlyingObject(accessed_pointer(*access.instruction), 0))
            ->getArgNo();
    break;
  }
  return result;
}

}  // namespace kiln::gen
