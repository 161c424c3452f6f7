#include "gpu/memory.hpp"

#include "gpu/spaces.hpp"
#include "support/diagnostic.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Operator.h>

namespace kiln::gen::gpu {
namespace {

void add_indices(const llvm::GEPOperator& step, const llvm::DataLayout& layout, Offset& offset) {
  const llvm::Type* outer = nullptr;
  for (auto at = llvm::gep_type_begin(step); at != llvm::gep_type_end(step);
       outer = at.getIndexedType(), ++at) {
    const auto* known = llvm::dyn_cast<llvm::ConstantInt>(at.getOperand());
    if (llvm::StructType* record = at.getStructTypeOrNull()) {
      offset.constant +=
          static_cast<std::int64_t>(layout.getStructLayout(record)->getElementOffset(known->getZExtValue()));
      continue;
    }
    const std::uint64_t stride = at.getSequentialElementStride(layout);
    if (known != nullptr) {
      offset.constant = static_cast<std::int64_t>(offset.constant + stride * known->getSExtValue());
    } else if (stride != 0) {
      offset.terms.push_back({at.getOperand(), static_cast<std::int64_t>(stride),
                              outer != nullptr && outer->isArrayTy() ? outer->getArrayNumElements() : 0});
    }
  }
}

/// Returns the pointer that `address` is an offset from.
const llvm::Value* split_address(const llvm::Value* address, const llvm::DataLayout& layout, Offset& offset) {
  const auto* step = llvm::dyn_cast<llvm::GEPOperator>(address);
  if (step == nullptr) return address;
  const llvm::Value* root = split_address(step->getPointerOperand(), layout, offset);
  add_indices(*step, layout, offset);
  return root;
}

/// Whether a subscript of an array within an object is sure to be within that array too. C needs it to be.
bool stays_within(const Offset& index, const DataType& array) {
  if (index.terms.empty()) return true;
  const Offset::Term& term = index.terms.front();
  return index.terms.size() == 1 && index.constant == 0 && term.stride == 1 &&
         term.bound == array.array_length;
}

/// False if there is no way further down.
bool descend(Path& path) {
  const DataType& type = *path.type;
  if (type.array_length != 0) {
    Offset rest = path.rest;
    Offset index = rest.take_elements(type.fields.front().type.size);
    if (!path.steps.empty() && !stays_within(index, type)) return false;
    path.steps.push_back({"", std::move(index)});
    path.type = &type.fields.front().type;
    path.rest = std::move(rest);
    return true;
  }
  const auto field = llvm::find_if(type.fields, [&](const DataType::Field& each) {
    return path.rest.constant - each.offset < each.type.size;
  });
  if (field == type.fields.end()) return false;
  path.steps.push_back({field->name, {}});
  path.type = &field->type;
  path.rest.constant -= static_cast<std::int64_t>(field->offset);
  return true;
}

/// A float that is not finite, like any half, has no literal that a constant's initialiser can hold.
bool has_literals(const llvm::Constant& constant) {
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant))
    return real->getValue().isFinite() && !real->getType()->isHalfTy();
  if (!constant.getType()->isAggregateType() && !constant.getType()->isVectorTy()) return true;
  for (unsigned index = 0; const llvm::Constant* element = constant.getAggregateElement(index); ++index)
    if (!has_literals(*element)) return false;
  return true;
}

/// Gives each float in a type an integer of its size.
llvm::Type* without_floats(llvm::Type* type) {
  if (type->isArrayTy())
    return llvm::ArrayType::get(without_floats(type->getArrayElementType()), type->getArrayNumElements());
  if (const auto* record = llvm::dyn_cast<llvm::StructType>(type))
    return llvm::StructType::get(type->getContext(), llvm::map_to_vector(record->elements(), without_floats),
                                 record->isPacked());
  if (!type->isFPOrFPVectorTy()) return type;
  return type->getWithNewType(llvm::Type::getIntNTy(type->getContext(), type->getScalarSizeInBits()));
}

std::string table_name(const llvm::GlobalVariable& table) {
  const std::string name = llvm::demangle(table.getName());
  return table.getName().starts_with(".str") ? "text" : name.substr(name.find_last_of(":.") + 1);
}

}  // namespace

bool Offset::is_multiple_of(std::uint64_t size) const {
  Offset rest = *this;
  rest.take_elements(size);
  return rest.is_zero();
}

Offset Offset::take_elements(std::uint64_t size) {
  const auto stride = static_cast<std::int64_t>(size);
  Offset elements;
  elements.constant = llvm::divideFloorSigned(constant, stride);
  constant -= elements.constant * stride;
  llvm::erase_if(terms, [&](const Term& term) {
    if (term.stride % stride != 0) return false;
    elements.terms.push_back({term.index, term.stride / stride, term.bound});
    return true;
  });
  return elements;
}

Memory::Memory(const Item& item, const llvm::Function& function, llvm::ArrayRef<std::string> argument_names,
               const Dialect& dialect, Types& types, Names& names)
    : item_(item), dialect_(dialect), layout_(function.getDataLayout()), types_(types), names_(names) {
  for (const auto [argument, name] : llvm::zip_equal(function.args(), argument_names))
    if (argument.getType()->isPointerTy()) add_argument(argument, name);
  std::vector<const llvm::Instruction*> pointers;
  llvm::SmallVector<const llvm::Constant*> unfinished_tables;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    for (const llvm::Value* operand : instruction.operands()) {
      llvm::StringRef text;
      if (calls(instruction, hook::print) && operand->getType()->isPointerTy() &&
          llvm::getConstantStringInfo(operand, text))
        continue;
      if (llvm::isa<llvm::GlobalVariable>(operand))
        add_tables(*llvm::cast<llvm::Constant>(operand), unfinished_tables);
    }
    if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      DataType type = types.adopt(variable->getAllocatedType());
      if (variable->isArrayAllocation())
        type =
            Types::array(type, std::max<std::uint64_t>(1, *variable->getAllocationSize(layout_) / type.size));
      add(*variable, names.local(user_name(*variable), "own"), std::move(type));
    } else if (instruction.getType()->isPointerTy() && !llvm::isa<llvm::GetElementPtrInst>(instruction)) {
      pointers.push_back(&instruction);
    }
  }
  for (const llvm::Instruction* pointer : pointers) add_pointer(*pointer);
  settle_pointer_types(pointers);
}

void Memory::add_argument(const llvm::Argument& argument, const std::string& name) {
  const Slot* slot = item_.slot_at(&argument);
  if (slot == nullptr) {
    add(argument, name, types_.adopt(item_.shared_variables[item_.input_of(&argument)->index].type));
    return;
  }
  Object& object = add(
      argument, name,
      slot->kind == SlotKind::scalar ? types_.adopt_as_value(slot->element) : types_.adopt(slot->element));
  object.is_pointer = has_length(slot->kind);
  object.is_read_only = slot->is_read_only;
}

/// A table comes after the others that it points to.
void Memory::add_tables(const llvm::Constant& user,
                        llvm::SmallVectorImpl<const llvm::Constant*>& unfinished) {
  const auto* table = llvm::dyn_cast<llvm::GlobalVariable>(&user);
  if (table == nullptr) {
    for (const llvm::Value* operand : user.operands())
      add_tables(*llvm::cast<llvm::Constant>(operand), unfinished);
    return;
  }
  if (objects_.contains(table) || (!unfinished.empty() && unfinished.back() == table)) return;
  if (llvm::is_contained(unfinished, table))
    refuse(*item_.declaration,
           "uses constants that point to each other, which " + dialect_.name + " cannot initialise",
           "put them in one array, or link them by indices");
  unfinished.push_back(table);
  add_tables(*table->getInitializer(), unfinished);
  unfinished.pop_back();
  llvm::Type* type = table->getValueType();
  add(*table, names_.global(table_name(*table), "table"),
      types_.adopt(has_literals(*table->getInitializer()) ? type : without_floats(type)))
      .is_read_only = true;
}

void Memory::add_pointer(const llvm::Instruction& pointer) {
  const auto targets = targets_of(pointer);
  const auto space = targets.empty() ? Space::thread : space_of(*targets.front(), item_);
  const auto is_in_space = [&](const llvm::Value* target) {
    return space && space_of(*target, item_) == space;
  };
  if (dialect_.is_metal && !llvm::all_of(targets, is_in_space))
    refuse(*item_.declaration, pointer,
           "has a pointer whose address space is known only at run time, which Metal lacks",
           "keep an index in its place");
  const auto is_read_only = [&](const llvm::Value* target) {
    return space_of(*target, item_) && object(*target).is_read_only;
  };
  Object variable{names_.local(user_name(pointer), "p"),
                  !targets.empty() && space ? unit_of(object(*targets.front()).type) : types_.byte(), true,
                  space.value_or(Space::thread), llvm::all_of(targets, is_read_only)};
  objects_[&pointer] = std::move(variable);
}

Object& Memory::add(const llvm::Value& target, std::string name, DataType type) {
  return objects_[&target] = {std::move(name), std::move(type), false,
                              space_of(target, item_).value_or(Space{})};
}

/// A pointer keeps its type only if all that it is given are whole elements of that type.
void Memory::settle_pointer_types(llvm::ArrayRef<const llvm::Instruction*> pointers) {
  const DataType byte = types_.byte();
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const llvm::Instruction* pointer : pointers) {
      DataType& type = objects_[pointer].type;
      const auto fits = [&](const llvm::Value* source) {
        Offset offset;
        const auto* root = objects_.find(split_address(source, layout_, offset));
        return root == objects_.end() ||
               (unit_of(root->second.type).name == type.name && offset.is_multiple_of(type.size));
      };
      if (type.name == byte.name || llvm::all_of(pointer->operand_values(), fits)) continue;
      type = byte;
      has_changed = true;
    }
  }
}

Path Memory::path(const llvm::Value& address, llvm::function_ref<bool(const DataType&)> is_wanted) const {
  Path path{};
  const auto* root = objects_.find(split_address(&address, layout_, path.rest));
  if (root == objects_.end()) return path;
  path.object = &root->second;
  path.type = &path.object->type;
  if (path.object->is_pointer) path.steps.push_back({"", path.rest.take_elements(path.type->size)});
  while (!is_wanted(*path.type) && descend(path)) {
  }
  return path;
}

}  // namespace kiln::gen::gpu
