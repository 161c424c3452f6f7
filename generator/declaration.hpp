// What the scan learns about a kernel from its source, free of Clang's types.
#pragma once

#include <kiln/detail/kernel_code.hpp>
#include <kiln/options.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace kiln::gen {

using detail::Number;
using detail::ParameterKind;
using detail::SlotKind;

struct Location {
  std::string file;
  unsigned line = 0, column = 0;
};

/// The layout of plain data: a number, an array, a class, or (with none of those) opaque bytes.
struct DataType {
  struct Field;

  std::string name;
  std::uint64_t size = 0, alignment = 1;
  Number number = Number::none;  ///< An enumeration counts as its underlying type.
  std::uint64_t array_length = 0;
  /// An array's one element, or a class's members with its bases' included. No bit-fields, and of a
  /// union only the first member.
  std::vector<Field> fields;
  std::vector<Field> alternatives;  ///< The other members of its unions.
  /// The names and widths of its own public bit-fields.
  std::vector<std::pair<std::string, unsigned>> bit_fields;
  std::vector<DataType> pointee;  ///< The one element type, if this is a span, a View or a Shared.
};

struct DataType::Field {
  std::string name;
  std::uint64_t offset = 0;
  bool can_be_named = false;  ///< From outside the class.
  DataType type;
};

struct Parameter {
  std::string name;
  std::string spelling;
  ParameterKind kind = ParameterKind::scalar;
  std::uint64_t offset = 0;  ///< In the argument block.
  DataType object;           ///< Of the argument itself.
  DataType element;          ///< Of what it holds; the same as `object` for a scalar or an aggregate.
  std::string mangled_element;
  bool is_enumeration = false;
  bool is_read_only = true;
  int rank = 0;
};

/// See detail::Slot. The sizes of a view follow its buffer as scalars, X last.
struct Slot {
  std::string name;
  SlotKind kind = SlotKind::scalar;
  int parameter = 0;
  std::uint64_t offset = 0;
  DataType element;
  bool is_read_only = true;
  int view_rank = 0;

  /// Whether the item takes it as a value. Any other slot it takes by address.
  [[nodiscard]] bool is_number() const { return kind == SlotKind::scalar && element.number != Number::none; }
};

struct Options {
  Backend backends = Backend::none;
  bool parallel = true;
  int vector_size = 0;
  int gang_rows = 0;  ///< For tests, which ask for it with the metadata key "kiln.gang_rows".
  std::optional<std::array<int, 3>> group;
  bool fast_math = false;
  std::vector<std::pair<std::string, std::string>> metadata;

  [[nodiscard]] bool is_scalar() const { return !parallel || vector_size == 1; }
};

struct Declaration {
  std::string name, full_name, containing_type;
  Location location;
  std::string address;          ///< A C++ expression for the function, valid at the end of the scanned file.
  std::string linker_name;      ///< Empty if the kernel has internal linkage.
  std::string identity;         ///< Equal wherever this same kernel is met.
  std::string run_item_symbol;  ///< Of detail::run_item for this kernel, in the module from the scan.

  Options options;
  std::vector<Parameter> parameters;
  std::vector<Slot> slots;
  std::uint64_t block_size = 0;

  [[nodiscard]] bool has_reduction() const {
    return std::ranges::any_of(slots, [](const Slot& slot) { return is_reduction(slot.kind); });
  }
  [[nodiscard]] bool has_shared_parameter() const {
    return std::ranges::any_of(slots, [](const Slot& slot) { return slot.kind == SlotKind::shared; });
  }
};

}  // namespace kiln::gen
