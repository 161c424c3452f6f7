// Expressions. None has a side effect, so the order in which a compiler evaluates them does not matter.
#include "write/grammar.hpp"

namespace fuzz {
namespace {

Code comparison(Random& random) { return random.pick({" < ", " <= ", " > ", " >= ", " == ", " != "}); }

Code any_id(const Scope& scope) {
  if (scope.plan.is_pointwise) return "terms";
  return id_names.at(scope.random.one_in(2) ? 0 : scope.random.between(0, scope.plan.dimensions - 1));
}

Code small_term(const Scope& scope) {
  Random& random = scope.random;
  return scope.choose({
      {4, [&] { return any_id(scope); }},
      {when(!scope.counters.empty(), 5), [&] { return random.pick(scope.counters); }},
      {when(scope.plan.uses_groups, 2), [&] { return random.pick({"l", "l", "g", "kiln::local_id().x"}); }},
      {2, [&] { return random.pick({"radius", "shift", "w"}); }},
  });
}

Code constant(Random& random, const Scalar& type) {
  if (random.one_in(2)) return {type, "(", random.between(-3, 9), ")"};
  return {type, "(",
          type.is_float ? random.pick({"0.5", "-0.0", "0.1", "-2.75", "1e20", "1e-30"})
                        : random.pick({"127", "128", "255", "0x7fff", "0x8000", "0x7fffffff", "0x80000000",
                                       "0xfffffffe", "0x9e3779b97f4a7c15", "0x8000000000000000"}),
          ")"};
}

Code leaf(const Scope& scope, const Scalar& type) {
  Random& random = scope.random;
  return scope.choose({
      {2, [&] { return constant(random, type); }},
      {2, [&] { return Code{type, linear(scope)}; }},
      {1, [&] { return convert(random.pick<Typed>({{"salt", u32}, {"gain", f32}}), type); }},
      {1, [&] { return fill("$0($1($2 + salt))", {type, random.pick({i32, u32, i16, u8}), any_id(scope)}); }},
      {when(scope.depth >= 0, 12), [&] { return convert(read(scope.operand()), type); }},
  });
}

Code integer_operation(const Scope& scope, const Scalar& type, const Code& a, const Code& b) {
  Random& random = scope.random;
  return scope.choose({
      {4, [&] { return fill("$0($1$2$3)", {type, a, random.pick({" & ", " | ", " ^ "}), b}); }},
      {2, [&] { return fill("$0($1, $2)", {random.pick({"shift_left", "shift_right", "modulo"}), a, b}); }},
      {3,
       [&] {
         return fill("$0($1$2$3)", {type, a, random.pick({" >> ", " / ", " % "}), random.between(1, 7)});
       }},
      {2, [&] { return fill("$0(u32(u64(u32($1)) * u32($2) >> 32) ^ u32($1) * u32($2))", {type, a, b}); }},
      {1, [&] { return fill("$0($1$2)", {type, random.pick({"~", "!"}), a}); }},
      {1,
       [&] {
         const Code bits = fill("std::make_unsigned_t<$0>($1)", {type, a});
         if (random.one_in(3)) return fill("$0(std::rotl($1, int($2 & 63)))", {type, bits, b});
         return fill("$0(std::$1($2))",
                     {type, random.pick({"popcount", "countl_zero", "countr_zero"}), bits});
       }},
  });
}

Code float_operation(const Scope& scope, const Scalar& type, const Code& a, const Code& b) {
  Random& random = scope.random;
  const auto call = [&](const Code& name, const Code& arguments) {
    return fill("__builtin_$0$1($2)", {name, type == f32 ? "f" : "", arguments});
  };
  return scope.choose({
      {4, [&] { return call(random.pick({"fabs", "sqrt", "floor", "ceil", "trunc", "rint", "round"}), a); }},
      {1, [&] { return Code{"(-", a, ")"}; }},
      {1, [&] { return call("fma", fill("$0, $1, $2", {a, b, leaf(scope, type)})); }},
      // Either zero may come back when they differ in sign, and adding one of them hides which.
      {1, [&] { return Code{"(", call(random.pick({"fmin", "fmax"}), {a, ", ", b}), " + 0)"}; }},
  });
}

Code operation(const Scope& scope, const Scalar& type) {
  Random& random = scope.random;
  const Code a = value(scope, type);
  const Code b = value(scope, type);
  const auto call = [&](const Code& function) { return fill("$0($1, $2)", {function, a, b}); };
  return scope
      .choose({
          {8,
           [&] { return call(random.pick({"add", "add", "subtract", "multiply", "multiply", "divide"})); }},
          {2, [&] { return Code{type, "(", call(random.pick({"std::min", "std::max"})), ")"}; }},
          {2, [&] { return fill("$0($1 ? $2 : $3)", {type, condition(scope), a, b}); }},
          {5, [&] { return (type.is_float ? float_operation : integer_operation)(scope, type, a, b); }},
      })
      .or_simply({a, b});
}

Code border_test(const Scope& scope) {
  Random& random = scope.random;
  const int axis = random.between(0, scope.plan.dimensions - 1);
  const Code distance = random.pick<Code>({0, 1, 1, 2, 5, 40, "radius", "shift"});
  const Code size = size_names.at(axis);
  return {id_names.at(axis), comparison(random),
          random.pick<Code>({distance, {size, " - ", distance}, {size, " / 2"}})};
}

}  // namespace

Code linear(const Scope& scope) {
  Random& random = scope.random;
  Code sum = small_term(scope);
  if (random.one_in(4)) sum = {random.pick({-1, 2, 3, 4, -2, 17}), " * ", sum};
  if (random.one_in(2)) sum += Code{random.pick({" + ", " - "}), small_term(scope)}.or_nothing();
  if (random.one_in(2))
    sum += Code{random.pick({" + ", " - "}), random.pick({1, 1, 2, 3, 8, 33})}.or_nothing();
  return {"(", sum, ")"};
}

Code convert(const Typed& from, const Scalar& type) {
  if (from.type == type) return from.code;
  if (from.type.is_float && !type.is_float) return fill("truncate<$0>($1)", {type, from.code});
  return {type, "(", from.code, ")"};
}

Code value(const Scope& scope, const Scalar& type) {
  const bool can_nest = scope.depth > 0;
  return scope
      .choose({
          {5, [&] { return leaf(scope, type); }},
          {when(can_nest, 5), [&] { return operation(scope.operand(), type); }},
          {when(can_nest, 1),
           [&] {
             const Scalar other = scope.random.pick(scalars);
             return convert({value(scope.operand(), other), other}, type);
           }},
      })
      .or_simply({Code{type, "(1)"}, Code{type, "(x)"}});
}

Code exact_value(const Scope& scope, const Scalar& type) {
  return type.is_float ? Code{type, "(", value(scope, i32), " % 4)"} : value(scope, type);
}

Code condition(const Scope& scope) {
  Random& random = scope.random;
  const Scope inner = scope.operand();
  const Code test = scope.choose({
      {when(!scope.plan.is_pointwise, 3), [&] { return border_test(scope); }},
      {2, [&] { return Code{linear(scope), comparison(random), linear(scope)}; }},
      {1, [&] { return fill("u32$0 < u32($1)", {linear(scope), random.pick({"w", "shift", "salt"})}); }},
      {2, [&] { return Code{linear(scope), " % ", random.between(2, 5), random.pick({" == 0", " != 1"})}; }},
      {1, [&] { return Code{random.pick({"radius", "terms"}), comparison(random), 2}; }},
      {when(scope.depth >= 0, 5),
       [&] {
         const Typed left = read(inner);
         return Code{left.code, comparison(random), value(inner, left.type)};
       }},
      {when(scope.depth > 0, 3),
       [&] {
         const Code a = condition(inner);
         const Code b = condition(inner);
         return Code{a, random.pick({" && ", " || ", " != "}), b}.or_simply({a, b});
       }},
  });
  return Code{"(", test, ")"}.or_simply({"(true)", "(false)"});
}

}  // namespace fuzz
