// The productions of the random kernels. Whatever they return is well defined and free of races for every
// launch that run/launch.hpp makes, which is where the parameters' names get their meaning.
#pragma once

#include "write/code.hpp"
#include "write/plan.hpp"

namespace fuzz {

/// One way to go on, which has a weight of zero where it is not allowed.
class Option {
 public:
  template <class Write>
  Option(int weight, const Write& write)
      : weight(weight),
        write_(&write),
        call_([](const void* function) -> Code { return (*static_cast<const Write*>(function))(); }) {}
  Code operator()() const { return call_(write_); }

  int weight;

 private:
  const void* write_;
  Code (*call_)(const void*);
};

constexpr int when(bool is_allowed, int weight) { return is_allowed ? weight : 0; }

/// What may be written at one place in a kernel.
struct Scope {
  Random& random;
  const Plan& plan;
  int& names_given;

  int depth = 2;           ///< How much deeper an expression may nest.
  int nesting = 3;         ///< How much deeper statements may.
  int loops_left = 2;      ///< Bounds the time, and keeps sums of small floats exact.
  bool is_inside = false;  ///< The item is known to lie in the box, so it has memory of its own.
  bool has_locals = false, can_read_tile = false, can_break = false, can_continue = false;
  std::vector<Code> counters = {};  ///< Small `int`s.
  std::vector<Code> labels = {};

  [[nodiscard]] Code choose(std::initializer_list<Option> options) const;
  [[nodiscard]] Code fresh_name(const char* stem) const { return {stem, names_given++}; }
  [[nodiscard]] Scope operand() const;
  [[nodiscard]] Scope nested() const;
  [[nodiscard]] Scope in_loop(const Code& counter) const;
};

struct Typed {
  Code code;
  Scalar type;
};

using Offsets = std::array<Code, 3>;

// values.cpp
Code value(const Scope& scope, const Scalar& type);
/// If it is a float, a small whole number, so that any order of adding such values gives the same sum.
Code exact_value(const Scope& scope, const Scalar& type);
Code convert(const Typed& from, const Scalar& type);
Code condition(const Scope& scope);
/// A small integer that is linear in the ids and loop counters.
Code linear(const Scope& scope);

// places.cpp
/// An index from zero up to `size`, which must be positive.
Code index_below(const Scope& scope, const Code& size);
/// The row-major index of the item, in rows that are `width` long.
Code item_index(const Plan& plan, const Code& width);
/// Another number for each item of the box, and no greater than their count needs.
Code own_index(const Scope& scope);
/// Picks one of the item's elements, in a buffer that has `stride` of them for each.
Code own_subscript(const Plan& plan, const Code& slot);
/// An element of `out` or `same` that no other item touches.
Code own_element(const Scope& scope);
Typed own_place(const Scope& scope);
Typed writable_place(const Scope& scope);
Typed read(const Scope& scope);
/// Reads `image` at an offset from the item, with some way of dealing with its borders.
Typed neighbour(const Scope& scope, const Offsets& offsets);
/// The same for an item in the box, at an offset that needs less care.
Typed close_neighbour(const Scope& scope);
Typed image_at(const Scope& scope, const Offsets& coordinates);

// statements.cpp
Code statement(const Scope& scope);
Code statements(const Scope& scope, int most);
Code assign(const Scope& scope, const Typed& from);

// patterns.cpp
Code window(const Scope& scope);
/// A whole body that sums over some rows of the image, and stores that by rows or by columns.
Code filter(const Scope& scope);
Code contraction(const Scope& scope);
/// Steps along a row of the image from the item's own column, as a grid-stride loop does.
Code stride_loop(const Scope& scope);
/// A range-based loop, or one that steps a pointer itself.
Code pointer_walk(const Scope& scope);
Code stencil(const Scope& scope);
Code interpolation(const Scope& scope);
Code atomic(const Scope& scope);
Code reduction(const Scope& scope);
/// Touches several of the members or elements that belong to the item.
Code interleaved(const Scope& scope);

// groups.cpp
/// An index into `tile`.
Code tile_index(const Scope& scope);
/// Every item of a group that has not returned runs these together.
Code group_statements(const Scope& scope, int most);

}  // namespace fuzz
