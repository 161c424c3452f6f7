#include "scan/parameters.hpp"

#include "scan/location.hpp"
#include "scan/spelling.hpp"
#include "support/diagnostic.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Mangle.h>
#include <clang/AST/RecordLayout.h>
#include <llvm/ADT/StringSwitch.h>

namespace kiln::gen {
namespace {

using clang::QualType;

/// One of the class templates that have a meaning as a parameter.
struct Holder {
  ParameterKind kind;
  SlotKind slot;
  QualType element;
  const clang::ClassTemplateSpecializationDecl* record;
};

std::optional<Holder> as_holder(QualType type) {
  const auto* record =
      llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (record == nullptr) return std::nullopt;
  using Kinds = std::pair<ParameterKind, SlotKind>;
  const auto kinds =
      llvm::StringSwitch<std::optional<Kinds>>(record->getSpecializedTemplate()->getQualifiedNameAsString())
          .Case("std::span", Kinds{ParameterKind::buffer, SlotKind::buffer})
          .Case("kiln::View", Kinds{ParameterKind::view, SlotKind::buffer})
          .Case("kiln::Shared", Kinds{ParameterKind::shared, SlotKind::shared})
          .Case("kiln::Sum", Kinds{ParameterKind::reduction, SlotKind::sum})
          .Case("kiln::Min", Kinds{ParameterKind::reduction, SlotKind::min})
          .Case("kiln::Max", Kinds{ParameterKind::reduction, SlotKind::max})
          .Default(std::nullopt);
  if (!kinds) return std::nullopt;
  return Holder{kinds->first, kinds->second, record->getTemplateArgs()[0].getAsType(), record};
}

Number number_of(QualType type) {
  if (type->isBooleanType()) return Number::boolean;
  if (type->isSignedIntegerOrEnumerationType()) return Number::signed_integer;
  if (type->isUnsignedIntegerOrEnumerationType()) return Number::unsigned_integer;
  return type->isRealFloatingType() ? Number::floating : Number::none;
}

/// A direct base or member of a class.
struct Part {
  std::string name;  ///< Empty for a base or an anonymous member.
  QualType type;
  std::uint64_t offset;
  bool is_public;
  std::optional<unsigned> bit_width;
};

class ParameterReader {
 public:
  ParameterReader(const clang::ParmVarDecl& declared, Declaration& kernel)
      : context_(declared.getASTContext()), declared_(declared), kernel_(kernel) {}

  void read() {
    const QualType written = declared_.getType();
    clang::Qualifiers dropped;
    const QualType type = context_.getUnqualifiedArrayType(written.getNonReferenceType(), dropped);
    parameter_.name = declared_.getName();
    parameter_.spelling = spell(written.getUnqualifiedType());
    if (written->isReferenceType() &&
        (written->isRValueReferenceType() || !written.getNonReferenceType().isConstQualified()))
      refuse("is a reference that is not const", "take it by value; to give results back, take a std::span");
    require_defined(type);
    const std::uint64_t alignment = context_.getTypeAlignInChars(type).getQuantity();
    if (alignment > detail::block_alignment)
      refuse("is aligned to more than 64 bytes", "lower its alignment");
    parameter_.offset = llvm::alignTo(kernel_.block_size, alignment);

    const std::size_t first_slot = kernel_.slots.size();
    add_slots(type, parameter_.name, parameter_.offset, /*is_top_level=*/true);
    parameter_.object = layout_of(type);
    const auto slots = llvm::ArrayRef(kernel_.slots).drop_front(first_slot);
    parameter_.is_read_only = llvm::all_of(slots, [](const Slot& slot) { return slot.is_read_only; });
    const auto holder = as_holder(type);
    parameter_.kind = holder                ? holder->kind
                      : holds_buffers(type) ? ParameterKind::aggregate
                                            : ParameterKind::scalar;
    parameter_.rank = holder ? slots.front().view_rank : 0;
    const QualType element = holder ? holder->element.getUnqualifiedType() : type;
    parameter_.element = layout_of(element);
    parameter_.is_enumeration = element->isEnumeralType();
    parameter_.mangled_element = mangle(element);
    kernel_.block_size = parameter_.offset + parameter_.object.size;
    kernel_.parameters.push_back(std::move(parameter_));
  }

 private:
  [[noreturn]] void refuse(const llvm::Twine& problem, const llvm::Twine& remedy) const {
    const Location place = location_of(declared_);
    throw std::move(UserError(place, "parameter '" + parameter_.name + "' of kernel '" + kernel_.full_name +
                                         "', of type '" + parameter_.spelling + "', " + problem)
                        .note(place, remedy));
  }

  [[nodiscard]] std::string spell(QualType type) const { return type.getAsString(naming_policy(context_)); }

  /// What `typeid(T).name()` gives.
  [[nodiscard]] std::string mangle(QualType type) const {
    std::string name;
    llvm::raw_string_ostream out(name);
    std::unique_ptr<clang::MangleContext>(context_.createMangleContext())->mangleCXXRTTIName(type, out);
    return name.substr(std::string_view("_ZTS").size());
  }

  [[nodiscard]] std::vector<Part> parts_of(QualType type) const {
    const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (record == nullptr) return {};
    const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(record);
    std::vector<Part> parts;
    for (const clang::CXXBaseSpecifier& base : record->bases()) {
      if (base.isVirtual()) continue;
      const auto offset = layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity();
      parts.push_back({"", base.getType(), static_cast<std::uint64_t>(offset),
                       base.getAccessSpecifier() == clang::AS_public, std::nullopt});
    }
    for (const clang::FieldDecl* field : record->fields()) {
      parts.push_back(
          {field->getName().str(), field->getType(), layout.getFieldOffset(field->getFieldIndex()) / 8,
           field->getAccess() == clang::AS_public,
           field->isBitField() ? std::optional(field->getBitWidthValue(context_)) : std::nullopt});
    }
    return parts;
  }

  /// Needs each span's element to have passed `require_plain`: it could be undefined, or hold that span.
  [[nodiscard]] DataType layout_of(QualType type, bool is_inherited = false) const {
    DataType layout;
    layout.name = spell(type.getUnqualifiedType());
    layout.size = context_.getTypeSizeInChars(type).getQuantity();
    layout.alignment = context_.getTypeAlignInChars(type).getQuantity();
    if (layout.size <= sizeof(std::uint64_t)) layout.number = number_of(type);
    if (const auto* array = context_.getAsConstantArrayType(type)) {
      layout.array_length = array->getZExtSize();
      layout.fields.push_back({"", 0, true, layout_of(array->getElementType())});
    }
    if (const auto* complex = type->getAs<clang::ComplexType>()) {
      const DataType part = layout_of(complex->getElementType());
      layout.fields = {{"real", 0, false, part}, {"imaginary", part.size, false, part}};
    }
    const auto holder = as_holder(type);
    if (holder && has_length(holder->slot)) layout.pointee = {layout_of(holder->element)};
    if (holder) return layout;
    for (const Part& part : parts_of(type)) {
      auto& fields = type->isUnionType() && !layout.fields.empty() ? layout.alternatives : layout.fields;
      if (part.bit_width && part.is_public && !part.name.empty() && !is_inherited)
        layout.bit_fields.emplace_back(part.name, *part.bit_width);
      if (part.bit_width || part.type->isReferenceType()) continue;
      DataType inner = layout_of(part.type, /*is_inherited=*/part.name.empty());
      if (!part.name.empty()) {
        // A derived class is free to give a function the name of a private member of its base.
        fields.push_back({part.name, part.offset, part.is_public || !is_inherited, std::move(inner)});
        continue;
      }
      const auto take = [&](std::vector<DataType::Field>& from, std::vector<DataType::Field>& to) {
        for (DataType::Field& field : from) {
          field.offset += part.offset;
          field.can_be_named &= part.is_public;
          to.push_back(std::move(field));
        }
      };
      take(inner.fields, fields);
      take(inner.alternatives, layout.alternatives);
    }
    auto members = llvm::concat<DataType::Field>(layout.fields, layout.alternatives);
    for (DataType::Field& field : members)  // A derived class may hide a name.
      field.can_be_named &=
          llvm::count_if(members, [&](const auto& other) { return other.name == field.name; }) == 1;
    return layout;
  }

  [[nodiscard]] bool holds_buffers(QualType type) const {
    type = context_.getBaseElementType(type);
    const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
    return as_holder(type) ||
           (record != nullptr && record->isAggregate() && !record->isUnion() &&
            llvm::any_of(parts_of(type), [&](const Part& part) { return holds_buffers(part.type); }));
  }

  void require_defined(QualType type) const {
    if (context_.getBaseElementType(type)->isIncompleteType())
      refuse("uses '" + spell(type) + "', which is not defined", "include its definition");
  }

  void require_plain(QualType type, const std::string& path) const {
    const auto not_plain = [&](const char* reason) {
      refuse("is not plain data: '" + path + "' (" + spell(type) + ") " + reason,
             "plain data is trivially destructible and holds no pointer, reference or vtable; pass memory as "
             "a std::span, alone or in an aggregate");
    };
    require_defined(type);
    const QualType element = context_.getBaseElementType(type);
    if (element->isPointerType() || element->isMemberPointerType()) not_plain("is a pointer");
    if (element->isReferenceType()) not_plain("is a reference");
    if (as_holder(element)) not_plain("points to other memory");
    if (const clang::CXXRecordDecl* record = element->getAsCXXRecordDecl()) {
      if (record->isDynamicClass()) not_plain("has a vtable");
      if (!record->hasTrivialDestructor()) not_plain("has a destructor");
    }
    for (const Part& part : parts_of(element)) require_plain(part.type, member_path(path, part));
  }

  static std::string member_path(const std::string& path, const Part& part) {
    return part.name.empty() ? path : path + "." + part.name;
  }

  void add_slot(const std::string& path, SlotKind kind, std::uint64_t offset, QualType element,
                int rank = 0) {
    require_plain(element, kind == SlotKind::scalar ? path : path + "[0]");
    kernel_.slots.push_back({path, kind, static_cast<int>(kernel_.parameters.size()), offset,
                             layout_of(element), kind == SlotKind::scalar || element.isConstQualified(),
                             rank});
  }

  void add_holder_slots(const Holder& holder, const std::string& path, std::uint64_t offset) {
    const auto& arguments = holder.record->getTemplateArgs();
    if (holder.kind == ParameterKind::buffer && !arguments[1].getAsIntegral().isAllOnes())
      refuse("has a fixed extent", "use std::span<T>, or pass a std::array by value");
    const int rank =
        holder.kind == ParameterKind::view ? static_cast<int>(arguments[1].getAsIntegral().getExtValue()) : 0;
    add_slot(path, holder.slot, offset, holder.element, rank);
    constexpr std::array size_names = {".depth", ".height", ".width"};
    for (int index = 0; index < rank; ++index) {
      add_slot(path + size_names[3 - rank + index], SlotKind::scalar,
               offset + sizeof(detail::RawSpan) + index * sizeof(int), context_.IntTy);
    }
  }

  void add_slots(QualType type, const std::string& path, std::uint64_t offset, bool is_top_level) {
    if (const auto holder = as_holder(type)) {
      if (!is_top_level && holder->slot != SlotKind::buffer)
        refuse("holds '" + spell(type) + "'", "make that a parameter of its own");
      add_holder_slots(*holder, path, offset);
    } else if (!holds_buffers(type)) {
      add_slot(path, SlotKind::scalar, offset, type);
    } else if (const auto* array = context_.getAsConstantArrayType(type)) {
      const std::uint64_t stride = context_.getTypeSizeInChars(array->getElementType()).getQuantity();
      for (std::uint64_t index = 0; index < array->getZExtSize(); ++index)
        add_slots(array->getElementType(), path + "[" + std::to_string(index) + "]", offset + index * stride,
                  false);
    } else {
      if (!type->getAsCXXRecordDecl()->hasTrivialDestructor()) require_plain(type, path);
      for (const Part& part : parts_of(type)) {
        if (part.bit_width) refuse("has a bit-field beside its spans", "move it into a struct of its own");
        const clang::CXXRecordDecl* record = part.type->getAsCXXRecordDecl();
        // An empty member may share its address with another.
        if (record == nullptr || !record->isEmpty())
          add_slots(part.type, member_path(path, part), offset + part.offset, false);
      }
    }
  }

  clang::ASTContext& context_;
  const clang::ParmVarDecl& declared_;
  Declaration& kernel_;
  Parameter parameter_;
};

}  // namespace

void read_parameters(const clang::FunctionDecl& function, Declaration& kernel) {
  for (const clang::ParmVarDecl* parameter : function.parameters())
    ParameterReader(*parameter, kernel).read();
}

}  // namespace kiln::gen
