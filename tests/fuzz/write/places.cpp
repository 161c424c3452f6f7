// Indices and accesses. All are in bounds, and many reach the very first or last element.
#include "write/grammar.hpp"

#include <optional>

namespace fuzz {
namespace {

Code row_major(const Plan& plan, const Offsets& at, const Code& width) {
  if (plan.dimensions == 1) return at[0];
  const Code row = plan.dimensions == 2 ? at[1] : fill("($0 * h + $1)", {at[2], at[1]});
  return fill("($0 * $1 + $2)", {row, width, at[0]});
}

Code row_length(const Plan& plan) { return plan.is_pitched ? "pitch" : "w"; }

Code image_element(const Plan& plan, const Offsets& coordinates) {
  if (!plan.is_image_a_view) return {"image[", row_major(plan, coordinates, row_length(plan)), "]"};
  const auto& [x, y, z] = coordinates;
  return fill("image($0$1, $2)", {plan.dimensions == 3 ? Code{z, ", "} : "", y, x});
}

Typed member(const Scope& scope, const Code& object, const Element& element) {
  if (element.record == nullptr) return {object, element.scalar};
  const int index = scope.random.between(0, static_cast<int>(element.record->members.size()) - 1);
  return {{object, ".m", index}, element.record->members[index]};
}

Code any_own_subscript(const Scope& scope) {
  const Plan& plan = scope.plan;
  if (plan.is_serial) return {"[", index_below(scope, "n"), "]"};
  return own_subscript(plan, scope.random.one_in(4) ? index_below(scope, plan.stride)
                                                    : scope.random.between(0, plan.stride - 1));
}

Typed local(const Scope& scope) {
  const Plan& plan = scope.plan;
  if (scope.random.one_in(6)) return {{"array[", index_below(scope, plan.array_size), "]"}, plan.array};
  if (plan.out.record != nullptr && scope.random.one_in(4)) return member(scope, "record", plan.out);
  const int index = scope.random.pick({0, 0, 0, 1, 1, 2});
  return {{"v", index}, plan.variables.at(index)};
}

/// A coordinate, which may be used only where its test holds.
struct Coordinate {
  Code value;
  std::optional<Code> test = {};
};

Code clamped(Random& random, const Code& at, const Code& size) {
  return random.pick<Code>({fill("std::clamp($0, 0, $1 - 1)", {at, size}),
                            fill("std::min(std::max($0, 0), $1 - 1)", {at, size}),
                            fill("std::max(std::min($0, $1 - 1), 0)", {at, size}),
                            fill("($0 < 0 ? 0 : $0 >= $1 ? $1 - 1 : $0)", {at, size})});
}

Code brought_within(Random& random, const Code& at, const Code& size) {
  if (random.one_in(2)) return clamped(random, at, size);
  if (random.one_in(6))
    return random.pick<Code>(
        {fill("(($0 % $1 + $1) % $1)", {at, size}), fill("(u32($0) % u32($1))", {at, size})});
  return random.pick<Code>({fill("std::min(u32($0), u32($1 - 1))", {at, size}),
                            fill("std::min($0 < 0 ? -$0 : $0, $1 - 1)", {at, size}),
                            fill("(u32($0) < u32($1) ? $0 : 0)", {at, size})});
}

Coordinate at_offset(Random& random, int axis, const Code& offset) {
  const Code size = size_names.at(axis);
  const Code sum = fill("($0 + $1)", {id_names.at(axis), offset});
  const Code at = {"int", sum};
  if (random.one_in(2)) return {brought_within(random, at, size)};
  return random.pick<Coordinate>({{at, fill("$0 >= 0 && $0 < $1", {at, size})},
                                  {at, fill("!($0 < 0 || $0 > $1 - 1)", {at, size})},
                                  {{"u32", sum}, fill("u32$0 < u32($1)", {sum, size})}});
}

/// Minds only the border that a step in one direction can cross.
Coordinate one_step(const Scope& scope, int axis) {
  Random& random = scope.random;
  const Code id = id_names.at(axis);
  const Code size = size_names.at(axis);
  const int margin = scope.plan.margin;
  if (margin > 0) return {fill("($0 + $1)", {id, random.between(-margin, margin)})};
  const Code step = random.pick<Code>({1, 1, 2, "radius", "shift"});
  const Code before = fill("($0 - $1)", {id, step});
  const Code after = fill("($0 + $1)", {id, step});
  const Code wrapped = {"u32(u32(", id, ") + salt)"};
  return random.pick<Coordinate>({{id},
                                  {fill("($0 - 1 - $1)", {size, id})},
                                  {{"(", id, " / 2)"}},
                                  {{"std::max(int", before, ", 0)"}},
                                  {fill("std::min(int$0, $1 - 1)", {after, size})},
                                  {fill("($0 % $1)", {after, size})},
                                  {fill("($0 == 0 ? $1 - 1 : $0 - 1)", {id, size})},
                                  {before, Code{id, " >= ", step}},
                                  {after, Code{after, " < ", size}},
                                  {{"(", id, " - 1)"}, Code{id, " != 0"}},
                                  {{"(", id, " + 1)"}, Code{id, " != ", size, " - 1"}},
                                  {{"(2 * ", id, " + 1)"}, Code{"2 * ", id, " + 1 < ", size}},
                                  {{"(i64(", wrapped, ") - i64(salt))"}, Code{wrapped, " >= salt"}}});
}

template <class Choose>
Typed read_image(const Scope& scope, const Choose& coordinate_on) {
  Offsets at;
  std::optional<Code> tests;
  for (int axis = 0; axis < scope.plan.dimensions; ++axis) {
    const Coordinate coordinate = coordinate_on(axis);
    at.at(axis) = coordinate.value;
    if (coordinate.test) tests = tests ? Code{*tests, " && ", *coordinate.test} : *coordinate.test;
  }
  Typed element = image_at(scope, at);
  if (!tests) return element;
  return {fill("$0($1 ? $2 : 2)", {element.type, *tests, element.code}), element.type};
}

Typed read_table(const Scope& scope) {
  Random& random = scope.random;
  if (random.one_in(2)) return {{"table[", index_below(scope, "int(table.size())"), "]"}, scope.plan.table};
  const Code any = random.one_in(2) ? Code{linear(scope), " + salt"} : value(scope, i32);
  return {
      {"lut[", random.pick<Code>({{"u8(", any, ")"}, {"i8(", any, ") + 128"}, {"255 & (", any, ")"}}), "]"},
      scope.plan.lut};
}

}  // namespace

Code index_below(const Scope& scope, const Code& size) {
  Random& random = scope.random;
  const bool is_indirect = scope.depth >= 0 && random.one_in(3);
  const Code any = is_indirect ? Code{"int(", value(scope.operand(), i16), ")"} : Code{"int", linear(scope)};
  return brought_within(random, any, size).or_simply({0});
}

Code item_index(const Plan& plan, const Code& width) { return row_major(plan, {"x", "y", "z"}, width); }

Code own_index(const Scope& scope) {
  const Plan& plan = scope.plan;
  Code plain = item_index(plan, row_length(plan));
  const Code packed = item_index(plan, "w");
  const Code count = plan.dimensions == 1 ? "w" : plan.dimensions == 2 ? "(w * h)" : "(w * h * d)";
  return scope
      .choose({
          {12, [&] { return plain; }},
          {2, [&] { return Code{scope.random.pick({u32, u64, i64, i32, u16}), "(", plain, ")"}; }},
          {1, [&] { return Code{"n - 1 - ", plain}; }},
          {1, [&] { return Code{"(", plain, " + shift) % n"}; }},
          {1, [&] { return fill("u32($0) < u32($1) ? order[$0] : 0", {packed, count}); }},
          {when(plan.dimensions == 2, 3), [] { return "x * h + y"; }},
      })
      .or_simply({plain});
}

Code own_subscript(const Plan& plan, const Code& slot) {
  if (plan.stride == 1) return "[own]";
  return plan.is_planar ? Code{"[", slot, " * n + own]"} : fill("[own * $0 + $1]", {plan.stride, slot});
}

Code own_element(const Scope& scope) {
  return {scope.random.pick({"out", "out", "same"}), any_own_subscript(scope)};
}

Typed own_place(const Scope& scope) {
  if (scope.random.one_in(4)) return {{"other", any_own_subscript(scope)}, scope.plan.other};
  return member(scope, own_element(scope), scope.plan.out);
}

Typed writable_place(const Scope& scope) {
  const auto any = [&] {
    return scope.is_inside && scope.random.one_in(3) ? own_place(scope) : local(scope);
  };
  Typed first = any();
  if (!scope.random.one_in(8)) return first;
  const Typed second = any();
  if (second.type != first.type) return first;
  return {fill("($0 ? $1 : $2)", {condition(scope.operand()), first.code, second.code})
              .or_simply({first.code, second.code}),
          first.type};
}

Typed image_at(const Scope& scope, const Offsets& coordinates) {
  return member(scope, image_element(scope.plan, coordinates), scope.plan.image);
}

Typed close_neighbour(const Scope& scope) {
  return read_image(scope, [&](int axis) {
    return !scope.plan.is_pointwise && scope.random.one_in(2) ? one_step(scope, axis)
                                                              : Coordinate{id_names.at(axis)};
  });
}

Typed neighbour(const Scope& scope, const Offsets& offsets) {
  return read_image(scope, [&](int axis) { return at_offset(scope.random, axis, offsets.at(axis)); });
}

Typed read(const Scope& scope) {
  Random& random = scope.random;
  if (scope.has_locals && random.one_in(3)) return local(scope);
  if (scope.can_read_tile && random.one_in(3)) return {{"tile[", tile_index(scope), "]"}, scope.plan.tile};
  if (random.one_in(7)) return read_table(scope);
  if (!scope.is_inside || (!scope.plan.is_pointwise && random.one_in(8))) {
    const auto offset = [&] { return random.one_in(4) ? linear(scope) : random.between(-2, 2); };
    return neighbour(scope, {offset(), offset(), offset()});
  }
  if (random.one_in(4)) return own_place(scope);
  if (random.one_in(4)) return {{"wide", any_own_subscript(scope)}, scope.plan.wide};
  if (scope.plan.dimensions == 2 && !scope.plan.is_image_a_view && random.one_in(5))
    return member(scope, "image[x * h + y]", scope.plan.image);
  return close_neighbour(scope);
}

}  // namespace fuzz
