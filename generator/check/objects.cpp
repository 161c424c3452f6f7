#include "check/variant.hpp"
#include "support/diagnostic.hpp"
#include "support/passes.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Operator.h>

namespace kiln::gen {
namespace {

/// The least distance by which the kernel indexes memory at run time.
std::uint64_t least_stride(const llvm::Value& address, std::uint64_t bytes, const llvm::DataLayout& layout) {
  for (const llvm::User* user : address.users()) {
    const auto* step = llvm::dyn_cast<llvm::GEPOperator>(user);
    llvm::MapVector<llvm::Value*, llvm::APInt> strides;
    llvm::APInt constant(64, 0);
    if (step == nullptr || !step->collectOffset(layout, 64, strides, constant)) continue;
    for (const auto& [index, stride] : strides) bytes = std::min(bytes, stride.getZExtValue());
    bytes = least_stride(*step, bytes, layout);
  }
  return bytes;
}

class ObjectLister {
 public:
  explicit ObjectLister(CheckedVariant& variant) : variant_(variant) {}

  void list() {
    const Item& item = variant_.item;
    for (const auto [input, argument, address] :
         llvm::zip_equal(item.inputs, item.function->args(), variant_.inputs)) {
      if (input.kind == Input::Kind::address) add_slot(input.index, *address);
      if (input.kind == Input::Kind::variable)
        add_shared_variable(item.shared_variables[input.index], argument.getName(), *address);
    }
    for (llvm::AllocaInst* variable : instructions_of<llvm::AllocaInst>(*variant_.entry))
      add_private_array(*variable);
    for (llvm::Instruction& instruction : llvm::instructions(*variant_.entry))
      if (!llvm::isa<llvm::CallInst>(instruction)) add_tables_in(instruction);
  }

 private:
  void add(const llvm::Value& address, const CheckedObject& object) {
    variant_.object_at[&address] = variant_.objects.size();
    variant_.objects.push_back(object);
  }

  /// An array of bytes may be storage for any type, so its elements are as large as its indexing allows.
  std::uint64_t element_bytes(llvm::Type* type, const llvm::Value& address) const {
    llvm::Type* element = innermost_element(type);
    return std::max<std::uint64_t>(element->isIntegerTy(8)
                                       ? least_stride(address, layout_.getTypeAllocSize(type), layout_)
                                       : layout_.getTypeAllocSize(element),
                                   1);
  }

  void add_slot(std::uint64_t index, const llvm::Value& address) {
    const Slot& slot = variant_.item.declaration->slots[index];
    const std::uint64_t bytes = slot.element.size;
    add(address, {CheckedObject::Kind::slot, variant_.intern(slot.name), index, bytes,
                  slot.kind == SlotKind::scalar ? least_stride(address, bytes, layout_) : bytes});
  }

  void add_shared_variable(const SharedVariable& variable, llvm::StringRef name, const llvm::Value& address) {
    const auto& offset = *llvm::cast<llvm::ConstantInt>(llvm::cast<llvm::User>(address).getOperand(1));
    add(address, {CheckedObject::Kind::shared_variable, variant_.intern(name), offset.getZExtValue(),
                  variable.size, element_bytes(variable.type, address)});
  }

  void add_private_array(llvm::AllocaInst& variable) {
    const detail::TextOffset name = variant_.intern(variable.getName());
    const std::uint64_t bytes = variable.getAllocationSize(layout_).value();
    const std::uint64_t element = element_bytes(variable.getAllocatedType(), variable);
    const auto [offset, address] = variant_.move_to_frame(variable);
    add(*address, {CheckedObject::Kind::private_array, name, offset, bytes, element});
  }

  /// A table may hold the addresses of more.
  void add_tables_in(llvm::User& user) {
    for (llvm::Value* operand : user.operands()) {
      auto* constant = llvm::dyn_cast<llvm::Constant>(operand);
      if (constant == nullptr || variant_.object_at.contains(constant)) continue;
      if (auto* table = llvm::dyn_cast<llvm::GlobalVariable>(constant)) add_table(*table);
      add_tables_in(*constant);
    }
  }

  void add_table(llvm::GlobalVariable& table) {
    const std::string name = name_of_table(table.getName());
    llvm::Type* type = table.getValueType();
    add(table, {CheckedObject::Kind::table, variant_.intern(name), variant_.tables.size(),
                layout_.getTypeAllocSize(type),
                std::max<std::uint64_t>(layout_.getTypeAllocSize(innermost_element(type)), 1)});
    variant_.tables.push_back(&table);
  }

  CheckedVariant& variant_;
  const llvm::DataLayout& layout_ = variant_.entry->getDataLayout();
};

}  // namespace

void list_objects(CheckedVariant& variant) { ObjectLister(variant).list(); }

}  // namespace kiln::gen
