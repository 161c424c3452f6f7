// What generated code tells the runtime beyond the public fields of a registry entry. The generator
// includes this too, so both sides take layouts from one definition.
#pragma once

#include <kiln/extent.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace kiln::detail {

enum class Number : std::uint8_t { none, boolean, signed_integer, unsigned_integer, floating };

/// Identifies a type across compilers, for launches by name.
struct TypeId {
  std::string_view mangled;
  Number number = Number::none;
  std::size_t size = 0;
};

enum class ParameterKind : std::uint8_t { scalar, buffer, aggregate, view, reduction, shared };

/// Each argument lies in one block of memory, as the C++ object that the kernel declares.
struct ParameterLayout {
  ParameterKind kind;
  std::size_t offset;
  std::size_t size;
  TypeId type;  ///< Of the elements, where it has elements.
  int rank;     ///< Of a view.
};

/// How a span lies in the block. A View and a Shared begin with the same two fields.
struct RawSpan {
  void* data;
  std::size_t size;
};

enum class SlotKind : std::uint8_t {
  scalar,  ///< The value itself.
  buffer,  ///< A RawSpan.
  shared,  ///< A RawSpan of which the host sets only the size.
  sum,     ///< A pointer to the result, as are `min` and `max`.
  min,
  max
};

constexpr bool is_reduction(SlotKind kind) { return kind >= SlotKind::sum; }
constexpr bool has_length(SlotKind kind) { return kind == SlotKind::buffer || kind == SlotKind::shared; }

/// A leaf of the argument block: views and aggregates are several slots, other parameters one.
struct Slot {
  std::string_view name;  ///< As the kernel writes it: `x`, or `particles.mass`.
  SlotKind kind;
  std::size_t offset;
  std::size_t element_size;
  std::size_t element_alignment;
  Number number;
  bool is_read_only;
  /// On the CPU, a box with enough items updates a copy of this buffer, at the end of its scratch memory.
  bool is_table = false;
};

inline constexpr std::size_t largest_table_bytes = std::size_t{4} << 20;
/// Fewer would not make up for clearing the copy and folding it back.
inline constexpr std::size_t items_for_each_table_element = 2;

/// Work items, counted from the launch's origin; whole groups for a kernel that uses groups.
struct Box {
  std::array<std::int64_t, 3> begin, end;
};

/// Where a failed `assert`, `throw` or `abort` is reported.
struct Failure {
  std::int64_t site;  ///< One more than an index into KernelCode::failures; zero if all is well.
  std::array<std::int64_t, 3> item;
};

/// The bytes of a buffer that a launch is certain to touch, half-open; empty if nothing is certain.
struct ByteRange {
  std::int64_t begin, end;
};

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

/// Runs a box. `partials` has a word for each reduction, into which the box's result is folded.
/// `streams` is not zero if the launch's data will not stay in any cache.
using CpuEntry = void(const std::byte* arguments, const Extent*, const Box*, std::byte* scratch,
                      std::uint64_t* partials, Failure*, std::int64_t streams);

struct CpuVariant {
  InstructionSet instruction_set;
  CpuEntry* entry;
  int gang_width, gang_rows;
  int tile_width;  ///< If not zero, boxes should be about this wide and follow each other down the rows.
  int streamed_tile_width;  ///< Likewise, for a launch whose data will not stay in any cache.

  std::size_t scratch_bytes;
};

/// One parameter of the CUDA entry point.
struct CudaArgument {
  enum class Kind : std::uint8_t {
    slot,          ///< A scalar by value, a buffer's address, a Shared's `unsigned` byte offset into dynamic
                   ///< shared memory, or the address of a reduction's partials: one per block, X fastest.
    length,        ///< `unsigned long long`: the elements of slot `index`.
    extent,        ///< `long long`, on axis `index`, as are the next two.
    origin,        ///< The id of the launch's first item.
    first_block,   ///< Added to blockIdx, so that a launch past the grid limits can be split.
    failure,       ///< The address of a zeroed Failure.
    inside_begin,  ///< `long long`: a corner of a variant's interior on axis `index`, as is the next.
    inside_end,
    counter  ///< The address of a zeroed `unsigned`, by which a variant's last block knows that it is.
  };
  Kind kind;
  int index;
};

/// The threads in a block of a kernel with a reduction, and the most in one of a variant, unless it uses
/// groups.
inline constexpr int usual_block_size = 256;

/// Fills in the thread ids of the interior, or returns false if the variant is not right for these arguments.
using PlanVariant = bool(const std::byte* arguments, const Extent*, Box* inside);

/// A tuned CUDA source with the results of the plain one. It runs as one grid, on ids below 2^30, and leaves
/// the whole of each reduction in its first partial result.
struct CudaVariant {
  std::string_view name, source;
  std::span<const CudaArgument> arguments;
  PlanVariant* plan;
  std::array<int, 2> largest_block;  ///< Zero if its shape is as for the plain source.
  std::array<int, 2> items;          ///< For each thread.

  /// A smaller block loses whole warps from its last axis.
  [[nodiscard]] constexpr std::array<int, 2> block_of(int threads) const {
    return largest_block[1] == 1 ? std::array{threads, 1}
                                 : std::array{largest_block[0], threads / largest_block[0]};
  }
};

/// Fills in the three sizes, or returns false if these arguments give no extent.
using InferExtent = bool(const std::byte* arguments, std::int64_t* size);
/// Fills in a range for each slot.
using TouchedBytes = void(const std::byte* arguments, const Extent*, ByteRange* ranges);
using ReferenceInvoker = void(const void* const* objects);

inline constexpr std::size_t block_alignment = 64;

struct CheckedCode;

struct KernelCode {
  std::string_view identity;  ///< Equal for copies of one kernel in several targets.
  std::span<const ParameterLayout> layouts;
  std::span<const Slot> slots;
  std::size_t block_size;

  std::array<int, 3> group;
  bool uses_groups;
  std::size_t shared_bytes;  ///< Of all `shared<T>()` together.
  /// The largest thread id, extent and group id that the kernel's types can hold.
  std::array<std::int64_t, 3> largest_id, largest_extent, largest_group_id;

  InferExtent* infer_extent;
  std::string_view why_no_extent;
  TouchedBytes* touched_bytes;
  std::span<const std::string_view> failures;

  ReferenceInvoker* reference;
  std::span<const CpuVariant> cpu;  ///< Narrowest instruction set first.
  int instructions_per_item;        ///< An estimate; zero where loops make it depend on the arguments.
  std::atomic<float>* measured_nanoseconds_per_item;
  const CheckedCode* checked;  ///< For KILN_CHECK; null without the CPU back end.
  std::span<const CudaArgument> cuda_arguments;
  std::span<const CudaVariant> cuda_variants;  ///< The most promising first.
  std::uint64_t cuda_hash;                     ///< Of all the CUDA sources.

  [[nodiscard]] bool has_reduction() const { return std::ranges::any_of(slots, is_reduction, &Slot::kind); }
};

}  // namespace kiln::detail
