#include "cpu/access_patterns.hpp"

#include "cpu/atomics.hpp"
#include "cpu/interleave.hpp"
#include "cpu/nearby.hpp"
#include "cpu/transpose.hpp"
#include "support/diagnostic.hpp"
#include "support/passes.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

namespace kiln::gen {
namespace {

struct Pattern {
  std::string_view name, advice = {};
};

Pattern pattern_of(llvm::Instruction& access, const Shapes& shapes, const Shapes& columns, const Gang& gang) {
  const auto stride = shapes[accessed_pointer(access)].stride;
  if (runs_per_item(access)) {
    if (stride == 0 && can_be_made_once(access)) return {"combined"};
    if (is_private(access)) return {"per-lane"};
    return {"per-lane",
            "Each item locks memory. If the result goes unused and the buffer gets no other kind of access, "
            "each thread can update a copy of its own."};
  }
  const std::int64_t size = accessed_bytes(access);
  if (stride == 0) return {"uniform"};
  if (stride == size || stride == -size) return {"contiguous"};
  if (runs_down_columns(access, shapes, columns))
    return can_transpose(gang)
               ? Pattern{"transposed"}
               : Pattern{"gather",
                         "It is contiguous along Y. Swapping the roles of X and Y would make it one access."};
  if (stride > 0 && *stride % size == 0 && *stride / size <= largest_factor) return {"interleaved"};
  if (is_usually_nearby(shapes, access, gang.lanes)) return {"usually contiguous"};
  return {llvm::isa<llvm::LoadInst>(access) ? "gather" : "scatter",
          stride ? "Neighbouring items lie far apart. Give each member or column an array of its own."
                 : "Each lane makes an access of its own. If the data allows, have neighbouring items in X "
                   "use neighbouring elements."};
}

/// Empty for what is Kiln's own.
std::string name_of(const Item& item, const llvm::Value* object) {
  if (const Slot* slot = item.slot_at(object)) return has_length(slot->kind) ? slot->name : "";
  if (llvm::isa<llvm::GlobalVariable>(object)) return name_of_table(object->getName());
  return item.input_of(object) != nullptr ? object->getName().split('.').first.str() : "";
}

}  // namespace

void note_accesses(const Lane& lane, llvm::Function& function, const Gang& gang, AccessNotes& notes) {
  const Shapes shapes = lane.shapes(function);
  const Shapes columns = lane.column_shapes(function);
  for (llvm::Instruction& access : llvm::instructions(function)) {
    const llvm::Value* pointer = accessed_pointer(access);
    if (pointer == nullptr) continue;
    const auto objects = objects_behind(pointer);
    const Location where = nearest_line(access, *lane.item.declaration);
    const auto [pattern, advice] = pattern_of(access, shapes, columns, gang);
    for (const llvm::Value* object : objects) {
      std::string name = name_of(lane.item, object);
      if (object == lane.argument(function, Extra::scratch) && !lane.item.uses_groups)
        name = "a private array";
      if (!name.empty())
        notes.insert({where.file, where.line, name,
                      access.isAtomic()           ? "atomic"
                      : access.mayWriteToMemory() ? "store"
                                                  : "load",
                      pattern, lane.item.declaration->options.parallel ? advice : ""});
    }
  }
}

}  // namespace kiln::gen
