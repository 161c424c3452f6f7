// What a group does together. `l` is the item's place in it, and `tile` has an element for each. Whatever
// writes to `tile` stands between two barriers, so any other statement may read any of it.
#include "write/grammar.hpp"

#include <bit>

namespace fuzz {
namespace {

constexpr const char* barrier = "kiln::barrier();\n";

Code combine(Random& random, const Code& a, const Code& b) {
  return fill("$0($1, $2)", {random.pick({"add", "add", "subtract", "std::max"}), a, b});
}

Code tree(const Scope& scope) {
  const Code s = scope.fresh_name("s");
  return fill(
      "for (int $0 = $1; $0 > 0; $0 /= 2) {\nif (l < $0) tile[l] = $2;\n$3}\n",
      {s, scope.plan.group_items() / 2, combine(scope.random, "tile[l]", {"tile[l + ", s, "]"}), barrier});
}

Code doubling_loop(const Scope& scope, const Code& counter, const Code& body) {
  const Code end = scope.random.pick<Code>({scope.plan.group_items(), "kiln::group_size().x", "shift"});
  return fill("for (int $0 = 1; $0 < $1; $0 *= 2) {\n$2$3}\n", {counter, end, body, barrier});
}

Code scan(const Scope& scope) {
  const Code k = scope.fresh_name("k");
  return doubling_loop(scope, k,
                       fill("const $0 before = l >= $1 ? tile[l - $1] : 0;\n$2tile[l] = $3;\n",
                            {scope.plan.tile, k, barrier, combine(scope.random, "tile[l]", "before")}));
}

Code butterfly(const Scope& scope) {
  const Code j = scope.fresh_name("j");
  const Code partner = {"(l ^ ", j, ")"};
  const Code exists = {partner, " < ", scope.plan.group_items()};
  if (scope.random.one_in(2)) {
    return doubling_loop(scope, j,
                         fill("if ($0 > l && $1 && (tile[l] > tile[$0]) == ((l & 2 * $2) == 0)) "
                              "std::swap(tile[l], tile[$0]);\n",
                              {partner, exists, j}));
  }
  return doubling_loop(
      scope, j,
      fill("const $0 theirs = tile[$1 ? $2 : l];\n$3tile[l] = $4;\n",
           {scope.plan.tile, exists, partner, barrier, combine(scope.random, "tile[l]", "theirs")}));
}

/// Another index into `tile` for each item.
Code permutation(const Scope& scope) {
  Random& random = scope.random;
  const int items = scope.plan.group_items();
  const int width = scope.plan.group[0];
  const int lowest_bit = 1 << std::countr_zero(static_cast<unsigned>(items));
  return random
      .pick<Code>({"l",
                   {items - 1, " - l"},
                   {"l ^ ", random.between(0, lowest_bit - 1)},
                   {"l ^ (shift & ", lowest_bit - 1, ")"},
                   {"(l + ", random.pick<Code>({1, 3, "shift"}), ") % ", items},
                   fill("l % $0 * $1 + l / $0", {width, items / width})})
      .or_simply({"l"});
}

/// The first few items fill all of the tile.
Code cooperative_fill(const Scope& scope) {
  const int items = scope.plan.group_items();
  const int fillers = (items + 2) / 3;
  const Code k = scope.fresh_name("k");
  return fill("for (int $0 = l; l < $1 && $0 < $2; $0 += $1) tile[$0] = $3;\n$4",
              {k, fillers, items, value(scope.in_loop(k), scope.plan.tile), barrier});
}

Code write_tile(const Scope& scope) {
  Scope writer = scope;
  writer.can_read_tile = false;
  const Scalar type = scope.plan.tile;
  const Code writes = scope.choose({
      {4, [&] { return fill("tile[$0] = $1;\n$2", {permutation(scope), value(writer, type), barrier}); }},
      {1, [&] { return fill("if $0 tile[l] = $1;\n$2", {condition(writer), value(writer, type), barrier}); }},
      {1,
       [&] {
         return Code{"if (l == 0) tile[", index_below(writer, scope.plan.group_items()), "] = 7;\n", barrier};
       }},
      {when(type.size >= 4 && !type.is_float, 2),
       [&] {
         return fill("kiln::atomic_add(tile[$0], $1);\n$2",
                     {tile_index(writer), value(writer, type), barrier});
       }},
      {1, [&] { return cooperative_fill(writer); }},
      {2, [&] { return tree(scope); }},
      {2, [&] { return scan(scope); }},
      {2, [&] { return butterfly(scope); }},
  });
  return {barrier, writes, assign(scope, {{"tile[", tile_index(scope), "]"}, type}).or_nothing()};
}

/// Runs along the item's row or column of the tile, as a tiled contraction does.
Code sweep(const Scope& scope) {
  const Plan& plan = scope.plan;
  const Code k = scope.fresh_name("k");
  const bool is_along_row = scope.random.one_in(2);
  const Code at = is_along_row ? fill("$0 * $1 + $2",
                                      {plan.dimensions > 1 ? "kiln::local_id().y" : "0", plan.group[0], k})
                               : Code{k, " * ", plan.group[0], " + kiln::local_id().x"};
  return fill("for (int $0 = 0; $0 < $1; ++$0) {\n$2}\n",
              {k, plan.group[is_along_row ? 0 : 1], assign(scope, {{"tile[", at, "]"}, plan.tile})});
}

Code collective(const Scope& scope) {
  Random& random = scope.random;
  const Scalar type = random.pick(scalars);
  return fill("{\nconst auto all = kiln::group_$0($1);\n$2}\n",
              {random.pick({"sum", "sum", "min", "max", "exclusive_sum"}), exact_value(scope, type),
               assign(scope, {"all", type})});
}

/// The same for all items of a group.
Code group_condition(const Scope& scope) {
  return scope.random.pick<Code>({"g % 2 == 0", "g != 1", "radius > 1", "shift % 3 != 0"});
}

Code group_loop(const Scope& scope) {
  const Code k = scope.fresh_name("k");
  Scope inner = scope.in_loop(k);
  inner.can_break = inner.can_continue = false;
  const Code leave =
      scope.random.one_in(4) ? Code{"if (", group_condition(scope), ") break;\n"}.or_nothing() : "";
  return fill("for (int $0 = 0; $0 < $1; ++$0) {\n$2$3}\n",
              {k, scope.random.pick<Code>({2, 3, "radius", "g % 3"}), group_statements(inner, 2), leave});
}

Code own_work(const Scope& scope) {
  Scope inner = scope.nested();
  inner.is_inside = true;
  // An extent is inferred only if the items outside it do nothing.
  if (scope.is_inside || (!scope.plan.infers_extent && scope.random.one_in(3))) return statement(scope);
  return {"if (is_inside) {\n", statements(inner, 2), "}\n"};
}

}  // namespace

Code tile_index(const Scope& scope) {
  const int items = scope.plan.group_items();
  const Code step = scope.random.pick<Code>({1, 2, 5, "radius"});
  return scope.choose({
      {4, [&] { return permutation(scope); }},
      {1, [&] { return fill("l >= $0 ? l - $0 : l", {step}); }},
      {1, [&] { return fill("std::min(l + $0, $1)", {step, items - 1}); }},
      {1, [&] { return scope.random.between(0, items - 1); }},
      {2, [&] { return index_below(scope, items); }},
  });
}

Code group_statements(const Scope& scope, int most) {
  const bool can_nest = scope.nesting > 1;
  Code all;
  for (int count = scope.random.between(1, most); count > 0; --count) {
    all += scope
               .choose({
                   {6, [&] { return own_work(scope); }},
                   {when(scope.can_read_tile, 7), [&] { return write_tile(scope); }},
                   {when(scope.can_read_tile, 2), [&] { return sweep(scope); }},
                   {3, [&] { return collective(scope); }},
                   {1, [&] { return Code{"if ", condition(scope), " return;\n"}; }},
                   {when(can_nest && scope.loops_left > 0, 2), [&] { return group_loop(scope); }},
                   {when(can_nest, 1),
                    [&] {
                      return fill("if ($0) {\n$1}\n",
                                  {group_condition(scope), group_statements(scope.nested(), 2)});
                    }},
               })
               .or_nothing();
  }
  return all;
}

}  // namespace fuzz
