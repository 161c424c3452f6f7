// What the optimiser treats specially: as people write it, or with a twist that it has to notice.
#include "write/grammar.hpp"

namespace fuzz {
namespace {

Code twist(const Scope& scope) { return scope.random.one_in(4) ? statement(scope) : ""; }

/// Products of the floats in `image`, `weights`, `left` and `right` are exact, so fusing changes nothing.
Code accumulate_product(const Scope& scope, const Typed& a, const Typed& b) {
  const Typed sum = writable_place(scope);
  const Code first = convert(a, sum.type);
  const Code second = convert(b, sum.type);
  if (sum.type.is_float && a.type.is_float && b.type.is_float)
    return fill("$0 += $1 * $2;\n", {sum.code, first, second}).or_nothing();
  return fill("$0 = add($0, multiply($1, $2));\n", {sum.code, first, second}).or_nothing();
}

Code inclusive_loop(const Code& counter, const Code& first, const Code& last, const Code& body) {
  return fill("for (int $0 = $1; $0 <= $2; ++$0) {\n$3}\n", {counter, first, last, body});
}

}  // namespace

Code window(const Scope& scope) {
  Random& random = scope.random;
  const Code radius = random.pick<Code>({"radius", "radius", 1, 2});
  const bool has_rows = scope.plan.dimensions > 1 && !random.one_in(4);
  const Code dx = scope.fresh_name("dx");
  const Code dy = has_rows ? scope.fresh_name("dy") : 0;
  const Scope inner = (has_rows ? scope.in_loop(dy) : scope).in_loop(dx);
  const Typed weight = {fill("weights[($0 + $1) * (2 * $1 + 1) + $2 + $1]", {dy, radius, dx}),
                        scope.plan.factors};
  const Code x = {"(int(x) + ", dx, ")"};
  const Code y = {"(int(y) + ", dy, ")"};
  const Code is_off_row = has_rows ? Code{y, " < 0 || ", y, " >= h"} : "false";
  const auto add_tap = [&](const Typed& tap) {
    return Code{twist(inner), accumulate_product(inner, tap, weight), twist(inner)};
  };
  const auto along_row = [&](const Code& body) { return inclusive_loop(dx, {"-", radius}, radius, body); };
  const Code row = scope.choose({
      {4, [&] { return along_row(add_tap(neighbour(inner, {dx, dy, 0}))); }},
      {when(scope.is_inside, 2),
       [&] {
         return along_row(fill("if ($0 < 0 || $0 >= w || $1) continue;\n$2",
                               {x, is_off_row, add_tap(image_at(inner, {x, y, "z"}))}));
       }},
      {when(scope.is_inside, 1),
       [&] {
         return Code{"if (!(", is_off_row, ")) ",
                     inclusive_loop(dx, {"std::max(-", radius, ", -int(x))"},
                                    {"std::min(", radius, ", w - 1 - int(x))"},
                                    add_tap(image_at(inner, {x, y, "z"})))};
       }},
  });
  return has_rows ? inclusive_loop(dy, {"-", radius}, radius, row) : row;
}

Code filter(const Scope& scope) {
  Random& random = scope.random;
  const Scalar type = scope.plan.other;
  const Code radius = random.pick<Code>({"radius", "radius", 3, 0});
  const Code column =
      random.pick<Code>({"x", "std::clamp(int(x) + dx, 0, w - 1)", "(u32(x) + shift) % u32(w)"});
  const Code row =
      random.pick<Code>({"std::clamp(int(y) + dy, 0, h - 1)", "std::clamp(int(y) + dy + shift, 0, h - 1)",
                         "std::clamp(int(y) - dy, 0, h - 1)"});
  const Code weight = convert({fill("weights[(dy + $0) * 7 + dx + $0]", {radius}), scope.plan.factors}, type);
  const Code tap = fill(
      "$0sum = add(sum, multiply($1, $2));\n",
      {random.one_in(4) ? "if (dy != 1) " : "", weight, convert(image_at(scope, {column, row, 0}), type)});
  const Code along_row =
      random.one_in(3) ? Code{"const int dx = 0;\n", tap} : inclusive_loop("dx", {"-", radius}, radius, tap);
  return fill("$0 sum = 1;\n$1other[$2] = sum;\n",
              {type, inclusive_loop("dy", {"-", radius}, radius, along_row),
               random.pick({"y * w + x", "x * h + y"})});
}

Code contraction(const Scope& scope) {
  Random& random = scope.random;
  const Code k = scope.fresh_name("k");
  const Scope inner = scope.in_loop(k);
  const Code left = random.pick<Code>({{"y * terms + ", k}, {"y * terms + ", k}, {k, " * h + y"}});
  const Code right = random.pick<Code>({{k, " * w + x"}, {k, " * w + x"}, {"x * terms + ", k}});
  const Code last = random.pick<Code>(
      {"terms - 1", "terms - 1", "terms - 1", "std::min(terms - 1, int(x))", "std::min(terms - 1, int(y))"});
  const Scalar type = scope.plan.factors;
  return inclusive_loop(
      k, 0, last,
      {twist(inner), accumulate_product(inner, {{"left[", left, "]"}, type}, {{"right[", right, "]"}, type}),
       twist(inner)});
}

Code stride_loop(const Scope& scope) {
  Random& random = scope.random;
  const Code k = scope.fresh_name("k");
  const Code column = {"int(", k, ")"};
  const Scope inner = scope.in_loop(column);
  const Code header = random.pick<Code>({fill("int $0 = x; $0 < w; $0 += w / 4 + 1", {k}),
                                         fill("u64 $0 = x; $0 < u64(w); $0 += w / 3 + shift + 1", {k}),
                                         fill("int $0 = w - 1 - int(x); $0 >= 0; $0 -= w / 5 + 1", {k})});
  return fill("for ($0) {\n$1$2}\n",
              {header, assign(inner, image_at(inner, {column, "y", "z"})), twist(inner)});
}

Code pointer_walk(const Scope& scope) {
  const Code at = scope.fresh_name("at");
  const auto add = [&](const Code& element) { return assign(scope, {element, scope.plan.factors}); };
  if (scope.random.one_in(2))
    return fill("for (const auto& $0 : $1) {\n$2}\n",
                {at,
                 scope.random.pick({"weights.first(terms)", "left.subspan(y * terms, terms)",
                                    "right.subspan(x * terms, terms)"}),
                 add(at)});
  return fill("for (const auto* $0 = weights.data(); $0 != weights.data() + $1 * terms; $0 += $1) {\n$2$3}\n",
              {at, scope.random.between(1, 4), add({at, "[0]"}), add({at, "[1]"})});
}

Code stencil(const Scope& scope) {
  Code taps;
  for (int count = scope.random.between(2, 4); count > 0; --count)
    taps += assign(scope, close_neighbour(scope)).or_nothing();
  return taps;
}

/// Reads two adjacent elements at a computed place, and perhaps two more a row further on. The second may be
/// needed by some items only.
Code interpolation(const Scope& scope) {
  const Scalar type = scope.plan.lut;
  if (scope.random.one_in(3))
    return fill(
        "{\nconst int at = $0;\n$1}\n",
        {index_below(scope, 200),
         assign(
             scope,
             {fill("add<$0>(subtract(lut[at + 1], lut[at]), subtract(lut[at + shift + 1], lut[at + shift]))",
                   {type}),
              type})});
  const bool has_test = scope.random.one_in(4);
  return fill("{\nconst int at = $0;\n$1}\n",
              {index_below(scope, has_test ? 256 : 255),
               assign(scope, {fill("subtract<$0>($1lut[at + 1], lut[at])",
                                   {type, has_test ? "at == 255 ? 0 : " : ""}),
                              type})});
}

Code atomic(const Scope& scope) {
  Random& random = scope.random;
  const Plan& plan = scope.plan;
  const auto update_bins = [&] {
    const Code bin = scope.choose({{2, [&] { return random.between(0, 15); }},
                                   {when(scope.is_inside, 2), [&] { return random.pick({"x", "y"}); }},
                                   {4, [&] { return index_below(scope, 16); }}});
    return fill(
        "$0(bins[$1], $2);\n",
        {plan.bin_update, bin, random.one_in(3) ? Code{plan.bins, "(1)"} : exact_value(scope, plan.bins)});
  };
  // Only this item touches the place, so it may use the result and mix in plain accesses.
  const auto update_own = [&] {
    const Typed place = own_place(scope);
    if (place.type.size < 4) return update_bins();
    const Code call =
        random.one_in(4)
            ? fill("kiln::atomic_compare_exchange($0, $1, 5)", {place.code, exact_value(scope, place.type)})
            : fill("kiln::atomic_$0($1, $2)",
                   {random.pick({"add", "add", "exchange"}), place.code, value(scope, place.type)});
    if (random.one_in(2)) return Code{call, ";\n"};
    return fill("{\nconst auto old = $0;\n$1}\n", {call, assign(scope, {"old", place.type})});
  };
  // Who gets which ticket is open, but each is given out once.
  const auto take_ticket = [&] {
    return Code{"kiln::atomic_xor(tickets[0], 2654435761U * kiln::atomic_add(tickets[1 + ",
                index_below(scope, 3), "], 1));\n"};
  };
  return scope.choose({{5, update_bins}, {when(scope.is_inside, 2), update_own}, {1, take_ticket}});
}

Code reduction(const Scope& scope) {
  return {scope.random.pick({"total", "total", "least", "most"}), ".add(",
          exact_value(scope, scope.plan.reduced), ");\n"};
}

Code interleaved(const Scope& scope) {
  const Plan& plan = scope.plan;
  const Scope operand = scope.operand();
  const auto each_slot = [&] {
    Code stores;
    for (int slot = 0; slot < plan.stride; ++slot) {
      const Code at = own_subscript(plan, slot);
      if (scope.random.one_in(6)) continue;
      stores += fill("other$0 = add($1, $2);\n",
                     {at, convert({{"wide", at}, plan.wide}, plan.other), value(operand, plan.other)})
                    .or_nothing();
    }
    return stores;
  };
  const auto each_member = [&] {
    Code members;
    for (const Scalar& member : plan.out.record->members) members += {value(operand, member), ", "};
    return fill("$0 = $1{$2};\n", {own_element(scope), plan.out.name(), members});
  };
  const auto read_members = [&] {
    Code reads;
    for (int count = 0; count < 3; ++count)
      reads += assign(scope, image_at(scope, {"x", "y", "z"})).or_nothing();
    return reads;
  };
  const bool has_struct = plan.out.record != nullptr;
  return scope.choose({
      {when(plan.stride > 1, 3), each_slot},
      {when(has_struct, 2), each_member},
      {when(plan.image.record != nullptr, 3), read_members},
      {when(has_struct, 1), [&] { return Code{"record = ", own_element(scope), ";\n"}; }},
      {when(has_struct, 1), [&] { return Code{own_element(scope), " = record;\n"}; }},
      {1, [&] { return fill("std::swap($0, $1);\n", {own_element(scope), own_element(scope)}); }},
  });
}

}  // namespace fuzz
