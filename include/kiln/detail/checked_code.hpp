// The variant of a kernel that KILN_CHECK runs: scalar code that asks the runtime before each access.
// The generator copies these records into the object file byte for byte, so none may have padding.
#pragma once

#include <kiln/detail/kernel_code.hpp>
#include <kiln/group.hpp>

#include <cstddef>
#include <cstdint>

namespace kiln::detail {

class Checker;

/// The place of a C string in CheckedCode::text.
using TextOffset = std::uint32_t;

struct SourceLine {
  TextOffset file;
  std::uint32_t line;
};

/// Memory that a pointer can be derived from.
struct CheckedObject {
  enum class Kind : std::uint32_t {
    slot,             ///< `place` is its index. The launch gives the size of a buffer or a Shared.
    shared_variable,  ///< `place` is an offset into the group's memory.
    private_array,    ///< `place` is an offset into the item's frame.
    table             ///< `place` is an index into CheckedCode::tables.
  };
  Kind kind;
  TextOffset name;
  std::uint64_t place, bytes, element_bytes;
};

/// What a pointer was derived from: the complement of an object's index or, where the pointer was made from
/// plain bits, those bits.
using Origin = std::int64_t;

enum class Action : std::uint8_t { read, write, atomic_read, atomic_write, atomic_update };

constexpr bool reads(Action action) { return action != Action::write && action != Action::atomic_write; }
constexpr bool writes(Action action) { return action != Action::read && action != Action::atomic_read; }
constexpr bool is_atomic(Action action) { return action >= Action::atomic_read; }

struct CheckedAccess {
  enum Flag : std::uint16_t {
    acquires = 1,
    releases = 2,
    picks_element = 4  ///< Reads one whole element of an array, so it is no piece of a struct's copy.
  };
  SourceLine source;
  Action action;
  std::uint8_t bytes;
  std::uint16_t flags;
};

struct CheckedBarrier {
  SourceLine source;
  bool combines;  ///< Whether the rest applies. Each item's value is at the start of its frame.
  std::uint8_t collective;
  Number number;
  std::uint8_t bytes;
};

/// Runs an item on from a barrier, and returns the next one. Barriers count from 1; zero is the item's start
/// and its end. All that the item keeps meanwhile is in `frame`.
using CheckedEntry = std::int32_t(Checker*, const std::byte* arguments, std::byte* shared, std::byte* frame,
                                  std::int32_t barrier);

struct CheckedCode {
  CheckedEntry* entry;
  const char* text;
  const CheckedObject* objects;
  const CheckedAccess* accesses;
  const CheckedBarrier* barriers;  ///< Null if there are none.
  const std::byte* const* tables;
  std::uint64_t object_count, shared_bytes, frame_bytes;
};

// What the entry calls. Its reports are exceptions, which unwind through it.
#pragma GCC visibility push(default)
extern "C" {
std::int64_t kiln_check_position(Checker* checker, Position which, int axis);
void kiln_check_access(Checker* checker, const std::byte* address, Origin origin, std::uint32_t access);
void kiln_check_fence(Checker* checker, std::uint32_t flags);
/// These two carry an origin along with a pointer that is stored at `place`, and loaded again.
void kiln_check_keep_origin(Checker* checker, const std::byte* place, Origin origin);
Origin kiln_check_recall_origin(Checker* checker, const std::byte* place);
void kiln_check_fail(Checker* checker, std::int32_t site);
/// For an access that the generator has already found to be out of bounds.
void kiln_check_overrun(Checker* checker, TextOffset file, std::uint32_t line, TextOffset report);
/// `a * b + c`, fused if the instruction set in use would.
float kiln_check_multiply_add32(float a, float b, float c);
double kiln_check_multiply_add64(double a, double b, double c);
}
#pragma GCC visibility pop

}  // namespace kiln::detail
