#include "gpu/types.hpp"

#include "support/text.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/Support/FormatVariadic.h>

namespace kiln::gen::gpu {
namespace {

/// The typedef that a table's pointers have, since an address cannot initialise an integer.
constexpr llvm::StringLiteral address_type = "kiln::Address";

/// `Particle` for `sim::Particle<float>`.
llvm::StringRef short_name(llvm::StringRef name) {
  name = name.take_until([](char c) { return c == '<' || c == '['; });
  return name.substr(name.find_last_of(':') + 1);
}

bool is_integer(const DataType& type) {
  return type.number == Number::signed_integer || type.number == Number::unsigned_integer;
}

/// Clang writes a constant array that ends in zeros as its first elements and an array of the rest.
llvm::Type* element_of_split_array(const llvm::StructType& record) {
  if (!record.isPacked() || record.elements().empty() || !record.elements().back()->isArrayTy())
    return nullptr;
  llvm::Type* element = record.elements().back()->getArrayElementType();
  const auto is_part = [&](const llvm::Type* part) {
    return part == element || (part->isArrayTy() && part->getArrayElementType() == element);
  };
  return !element->isEmptyTy() && llvm::all_of(record.elements(), is_part) ? element : nullptr;
}

}  // namespace

DataType Types::opaque(llvm::StringRef name, std::uint64_t size, std::uint64_t alignment) {
  DataType type;
  type.name = name;
  type.size = size;
  type.alignment = alignment;
  return type;
}

DataType Types::number(Number kind, std::uint64_t size) const {
  // A bool is a byte, since copying one that is uninitialised must not be undefined.
  if (kind == Number::boolean) kind = Number::unsigned_integer;
  DataType type = opaque("", size, size);
  type.number = kind;
  type.name = kind != Number::floating ? integer(size * 8, sign_of(type))
              : size == 2              ? dialect_.half.str()
              : size == 4              ? "float"
                                       : "double";
  return type;
}

DataType Types::number_for(const llvm::Type& type, Sign sign) const {
  const Number integer_kind = sign == Sign::with ? Number::signed_integer : Number::unsigned_integer;
  return number(type.isFloatingPointTy() ? Number::floating : integer_kind,
                type.getPrimitiveSizeInBits() / 8);
}

DataType Types::array(DataType element, std::uint64_t length) {
  DataType type =
      opaque(element.name + "[" + std::to_string(length) + "]", element.size * length, element.alignment);
  type.array_length = length;
  type.fields.push_back({"", 0, true, std::move(element)});
  return type;
}

DataType Types::adopt(const DataType& type) {
  if (type.name == address_type) return type;
  if (type.size == 0) return byte();
  const bool is_missing = dialect_.is_metal && type.number == Number::floating && type.size == sizeof(double);
  if (type.number != Number::none && type.alignment == type.size)
    return number(is_missing ? Number::unsigned_integer : type.number, type.size);
  if (type.array_length != 0) return array(adopt(type.fields.front().type), type.array_length);
  // Such as std::array, whose member would only add noise.
  if (type.fields.size() == 1 && !type.fields.front().name.empty() &&
      type.fields.front().name.front() == '_' && type.fields.front().type.size == type.size &&
      type.fields.front().type.alignment <= type.alignment)
    return adopt(type.fields.front().type);
  DataType record = define_struct(type, type.fields);
  first_with_name_.try_emplace(short_name(type.name), record);
  return record;
}

DataType Types::adopt(llvm::Type* type) { return adopt(describe(type)); }

DataType Types::adopt_as_value(const DataType& type) {
  DataType adopted = adopt(type);
  if (adopted.array_length == 0 && adopted.alignment == type.alignment) return adopted;
  return define_struct(type, {{"values", 0, true, type}});
}

DataType Types::describe(llvm::Type* type) const {
  const std::uint64_t size = layout_.getTypeAllocSize(type);
  if (type->isArrayTy()) return array(describe(type->getArrayElementType()), type->getArrayNumElements());
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
    const DataType element = describe(vector->getElementType());
    return array(element, size / element.size);
  }
  if (type->isPointerTy() && !dialect_.is_metal) return opaque(address_type, size, size);
  auto* record = llvm::dyn_cast<llvm::StructType>(type);
  if (record == nullptr) {
    if (size > sizeof(double))
      return array(number(Number::unsigned_integer, sizeof(double)), size / sizeof(double));
    return number(type->isFloatingPointTy() ? Number::floating
                  : size == 1               ? Number::unsigned_integer
                                            : Number::signed_integer,
                  size);
  }
  if (record->getNumElements() == 1) return describe(record->getElementType(0));
  if (llvm::Type* element = element_of_split_array(*record))
    return array(describe(element), size / layout_.getTypeAllocSize(element));
  const llvm::StructLayout& places = *layout_.getStructLayout(record);
  // LLVM names it as in `struct.Particle.3`.
  const llvm::StringRef name = record->hasName() ? record->getName().split('.').second.split('.').first : "";
  DataType described = opaque(name, size, places.getAlignment().value());
  // LLVM has no names for members, but a parameter of the same type may have given them.
  const DataType namesake = first_with_name_.lookup(short_name(name));
  for (const auto [index, member] : llvm::enumerate(record->elements())) {
    DataType::Field field{"m" + std::to_string(index), places.getElementOffset(index), true,
                          describe(member)};
    for (const DataType::Field& known : namesake.fields) {
      if (namesake.size != size || known.offset != field.offset || known.type.size != field.type.size)
        continue;
      field.name = known.name;
      if (member->isIntegerTy() && is_integer(known.type)) field.type = known.type;
    }
    described.fields.push_back(std::move(field));
  }
  return described;
}

DataType Types::define_struct(const DataType& original, std::vector<DataType::Field> members) {
  DataType type = opaque("", original.size, original.alignment);
  Names member_names;
  std::uint64_t end = 0;
  std::string body;
  const auto append = [&](llvm::StringRef name, DataType member) {
    const DataType::Field& field =
        type.fields.emplace_back(member_names.local(name, "m"), end, true, std::move(member));
    // An earlier member may have the name of this one's type.
    const bool is_hidden =
        llvm::any_of(type.fields, [&](const auto& other) { return other.name == unit_of(field.type).name; });
    body += (is_hidden ? "  ::" : "  ") + declare(field.type, field.name) + ";\n";
    end += field.type.size;
  };
  const auto pad_to = [&](std::uint64_t offset) {
    if (offset > end) append("bytes", array(byte(), offset - end));
  };
  llvm::sort(members, [](const auto& a, const auto& b) {
    return std::tie(a.offset, b.type.size, a.name) < std::tie(b.offset, a.type.size, b.name);
  });
  for (const DataType::Field& member : members) {
    // What is packed, empty or overlapping is left to the padding.
    const std::uint64_t alignment = member.type.alignment;
    if (member.offset < end || member.offset % alignment != 0 || alignment > type.alignment ||
        member.type.size == 0 || member.offset + member.type.size > type.size)
      continue;
    pad_to(member.offset);
    append(member.name, adopt(member.type));
  }
  pad_to(type.size);

  const bool is_over_aligned =
      llvm::all_of(type.fields, [&](const auto& field) { return field.type.alignment < type.alignment; });
  const std::string head =
      is_over_aligned ? llvm::formatv("struct alignas({0}) ", type.alignment).str() : "struct ";
  std::string& name = struct_names_[head + short_name(original.name).str() + body];
  if (name.empty()) {
    name = names_.global(short_name(original.name), "Record");
    definitions_ += head + name + " {\n" + body + "};\n\n";
  }
  type.name = name;
  return type;
}

std::string Types::integer(unsigned bits, Sign sign) const {
  if (bits == 1) return "bool";
  if (!is_c_width(bits)) return integer(container_bits(bits), Sign::without);
  if (bits == 8 && sign == Sign::with) return "signed char";
  if (bits == 32) return sign == Sign::with ? "int" : "unsigned";
  const llvm::StringRef name = bits == 8    ? "char"
                               : bits == 16 ? "short"
                               : bits == 64 ? dialect_.int64
                                            : "__int128";
  return (sign == Sign::with ? "" : "unsigned ") + name.str();
}

std::string Types::scalar(const llvm::Type* type, Sign sign) const {
  const unsigned bits = type->getPrimitiveSizeInBits();
  return type->isIntegerTy() ? integer(bits, sign) : number(Number::floating, bits / 8).name;
}

std::string Types::declare(const DataType& type, const std::string& declarator) {
  const bool is_indirect = declarator.starts_with('*') || declarator.starts_with('&');
  if (type.array_length != 0) {
    const std::string bound = "[" + std::to_string(type.array_length) + "]";
    return declare(type.fields.front().type, (is_indirect ? "(" + declarator + ")" : declarator) + bound);
  }
  if (!is_indirect) return type.name + " " + declarator;
  return type.name + declarator.front() + (declarator.size() > 1 ? " " : "") + declarator.substr(1);
}

Expression Types::literal(const llvm::APInt& value, Sign sign) const {
  const unsigned bits = value.getBitWidth();
  if (bits == 1 && sign == Sign::without)
    return {value.isOne() ? "true" : "false", Precedence::primary, sign};
  const unsigned container = container_bits(bits);
  const llvm::APInt wide = sign == Sign::with ? value.sext(container) : value.zext(container);
  if (container == 128) {
    const std::string type = integer(container, sign);
    if (wide.isSignedIntN(64)) return cast(type, literal(wide.trunc(64), Sign::with)).having(sign);
    const Expression high =
        cast(integer(container, Sign::without), literal(wide.extractBits(64, 64), Sign::without));
    return cast(type, binary(binary(high, "<<", {"64"}), "|", literal(wide.trunc(64), Sign::without)))
        .having(sign);
  }
  if (sign == Sign::with && wide.isMinSignedValue()) return binary(literal(wide + 1, sign), "-", {"1"});
  if (sign == Sign::with && wide.isNegative()) return unary("-", literal(-wide, sign));
  const bool is_pattern = sign == Sign::without && wide.getActiveBits() > 20;
  // What is narrower than an int is promoted to one, whatever its sign.
  const bool has_unsigned_type = sign == Sign::without && (bits >= 32 || !is_c_width(bits));
  return {
      (is_pattern ? "0x" + llvm::utohexstr(wide.getZExtValue(), true) : std::to_string(wide.getZExtValue())) +
          (has_unsigned_type ? "u" : "") + (container == 64 ? dialect_.int64_suffix.str() : ""),
      Precedence::primary, sign};
}

Expression Types::literal(const llvm::APFloat& value) const {
  const llvm::APInt pattern = value.bitcastToAPInt();
  const unsigned bits = pattern.getBitWidth();
  if (value.isFinite() && (bits == 32 || bits == 64))
    return {bits == 32 ? literal_for(value.convertToFloat()) : literal_for(value.convertToDouble()),
            value.isNegative() ? Precedence::unary : Precedence::primary};
  llvm::SmallString<16> meaning;
  value.toString(meaning);
  Expression word = literal(pattern, Sign::without);
  if (bits == 16) word = cast(integer(bits, Sign::without), word);
  word.text += (" /* " + meaning + " */").str();
  return bit_cast(number(Number::floating, bits / 8).name, word);
}

Expression Types::literal(const llvm::Constant& value, Sign sign) const {
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&value)) return literal(real->getValue());
  if (const auto* whole = llvm::dyn_cast<llvm::ConstantInt>(&value)) return literal(whole->getValue(), sign);
  assert(llvm::isa<llvm::UndefValue>(value));
  return literal(*llvm::Constant::getNullValue(value.getType()), sign);
}

Expression Types::bit_cast(const std::string& type, const Expression& value) const {
  return call(dialect_.bit_cast.str() + "<" + type + ">", value);
}

}  // namespace kiln::gen::gpu
