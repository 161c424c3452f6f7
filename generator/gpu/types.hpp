// The types and literals of the printed source.
#pragma once

#include "declaration.hpp"
#include "gpu/dialect.hpp"
#include "gpu/expression.hpp"
#include "gpu/names.hpp"

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DataLayout.h>

namespace kiln::gen::gpu {

/// Whether C has an integer of this width with both signs. Any other is held without a sign and with zeros
/// above it: one bit in a `bool`, and more in its container.
constexpr bool is_c_width(unsigned bits) { return bits >= 8 && llvm::isPowerOf2_32(bits); }

inline unsigned bits_of(const llvm::Value& value) { return value.getType()->getPrimitiveSizeInBits(); }

inline bool has_both_signs(const llvm::Value& value) {
  return !value.getType()->isIntegerTy() || is_c_width(bits_of(value));
}

/// The width in which C computes with such an integer.
inline unsigned container_bits(unsigned bits) { return std::max<unsigned>(32, llvm::PowerOf2Ceil(bits)); }

inline Sign sign_of(const DataType& type) {
  return type.number == Number::unsigned_integer || type.number == Number::boolean ? Sign::without
                                                                                   : Sign::with;
}

/// The innermost element of an array; any other type itself.
inline const DataType& unit_of(const DataType& type) {
  return type.array_length != 0 ? unit_of(type.fields.front().type) : type;
}

/// Turns the user's and LLVM's types into DataTypes that can be printed: each name is C, and the members of
/// a struct, which include its padding, follow each other with no gap or overlap.
class Types {
 public:
  Types(const Dialect& dialect, Names& names, const llvm::DataLayout& layout)
      : dialect_(dialect), names_(names), layout_(layout) {}

  DataType adopt(const DataType& type);
  DataType adopt(llvm::Type* type);
  /// The same, but an array is wrapped in a struct, so that it can be passed by value.
  DataType adopt_as_value(const DataType& type);

  static DataType opaque(llvm::StringRef name, std::uint64_t size, std::uint64_t alignment);
  [[nodiscard]] DataType number(Number kind, std::uint64_t size) const;
  [[nodiscard]] DataType number_for(const llvm::Type& type, Sign sign) const;
  [[nodiscard]] DataType byte() const { return number(Number::unsigned_integer, 1); }
  static DataType array(DataType element, std::uint64_t length);

  [[nodiscard]] std::string integer(unsigned bits, Sign sign) const;
  [[nodiscard]] std::string scalar(const llvm::Type* type, Sign sign) const;
  /// As in `float tile[4][4]`.
  static std::string declare(const DataType& type, const std::string& declarator);

  [[nodiscard]] Expression literal(const llvm::APInt& value, Sign sign) const;
  [[nodiscard]] Expression literal(const llvm::APFloat& value) const;
  /// Takes an integer or a float, which may be undefined.
  [[nodiscard]] Expression literal(const llvm::Constant& value, Sign sign) const;
  [[nodiscard]] Expression bit_cast(const std::string& type, const Expression& value) const;

  /// Of each struct adopted so far.
  [[nodiscard]] const std::string& definitions() const { return definitions_; }

 private:
  [[nodiscard]] DataType describe(llvm::Type* type) const;
  DataType define_struct(const DataType& original, std::vector<DataType::Field> members);

  const Dialect& dialect_;
  Names& names_;
  const llvm::DataLayout& layout_;
  llvm::StringMap<std::string> struct_names_;  ///< By what the definition says.
  llvm::StringMap<DataType> first_with_name_;
  std::string definitions_;
};

}  // namespace kiln::gen::gpu
