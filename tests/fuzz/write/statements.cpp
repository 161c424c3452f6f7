// Control flow. Every loop has a counter that nothing else writes, and ends within a few repeats.
#include "write/grammar.hpp"

namespace fuzz {
namespace {

Code block(const Scope& scope) { return {"{\n", statements(scope, 2), "}"}; }

/// From 0 to 6: the same for all items, the same along a row, or neither.
Code repeats(const Scope& scope) {
  return scope
      .choose({
          {2, [&] { return scope.random.between(1, 5); }},
          {2, [&] { return scope.random.pick({"radius", "std::min(terms, 6)"}); }},
          {4, [&] { return Code{"int(", index_below(scope, 7), ")"}; }},
      })
      .or_simply({2});
}

Code assignment(const Scope& scope) {
  const Typed place = writable_place(scope);
  const Code operand = value(scope, place.type);
  Code plain = {place.code, " = ", operand, ";\n"};
  if (scope.random.one_in(2)) return plain;
  return fill("$0 = $1($0, $2);\n",
              {place.code, scope.random.pick({"add", "add", "subtract", "multiply"}), operand})
      .or_simply({plain});
}

Code branch(const Scope& scope) {
  const Code test = condition(scope);
  const Code first = statements(scope.nested(), 2);
  const Code second = scope.random.one_in(2) ? Code{" else ", block(scope.nested())}.or_nothing() : "";
  return fill("if $0 {\n$1}$2\n", {test, first, second}).or_simply({first});
}

Code jump(const Scope& scope) {
  const Code leave = scope.choose({
      {2, [] { return "return"; }},
      {when(scope.can_break, 4), [] { return "break"; }},
      {when(scope.can_continue, 4), [] { return "continue"; }},
      {when(!scope.labels.empty(), 8), [&] { return Code{"goto ", scope.random.pick(scope.labels)}; }},
  });
  const Code last_words = scope.random.one_in(3) ? assignment(scope).or_nothing() : "";
  return fill("if $0 {\n$1$2;\n}\n", {condition(scope), last_words, leave});
}

Code loop(const Scope& scope) {
  const Code k = scope.fresh_name("k");
  const Code count = repeats(scope);
  const Scope inner = scope.in_loop(k);
  const Code body = block(inner);
  const auto with_counter = [&](const Code& text) { return fill("{\nint $0 = 0;\n$1\n}\n", {k, text}); };
  const auto counted = [&](const Code& header) { return fill("for ($0) $1\n", {header, body}); };
  // The count may read what the body writes, but never passes its bound.
  return scope.choose({
      {5, [&] { return counted(fill("int $0 = 0; $0 < $1; ++$0", {k, count})); }},
      {1, [&] { return counted(fill("int $0 = $1; $0 > 0; --$0", {k, count})); }},
      {1, [&] { return counted(fill("int $0 = x; $0 < w + 2; $0 += w / 4 + 1", {k})); }},
      {1, [&] { return counted(fill("int $0 = int(x) - radius; $0 <= int(x); ++$0", {k})); }},
      {2, [&] { return with_counter(fill("while ($0 && ++$1 < 6) $2", {condition(inner), k, body})); }},
      {1, [&] { return with_counter(fill("do $0 while (++$1 < $2);", {body, k, count})); }},
  });
}

Code multiway(const Scope& scope) {
  Scope inner = scope.nested();
  inner.can_break = true;
  Code text = {"switch (", index_below(scope, 6), ") {\n"};
  for (int label = scope.random.between(0, 1); label < 7; label += scope.random.between(1, 3)) {
    text += Code{label > 4 ? "default" : Code{"case ", label}, ":;\n", statement(inner),
                 scope.random.one_in(3) ? "" : "break;\n"}
                .or_nothing();
    if (label > 4) break;
  }
  return {text, "}\n"};
}

Code forward_goto(const Scope& scope) {
  Scope inner = scope.nested();
  inner.labels.push_back(scope.fresh_name("after"));
  return fill("{\n$0$1$2}\n$3:;\n",
              {statement(inner), jump(inner).or_nothing(), statement(inner), inner.labels.back()});
}

/// A loop made of `goto`, which may have a second way in.
Code backward_goto(const Scope& scope) {
  const Code k = scope.fresh_name("k");
  const Code top = scope.fresh_name("top");
  const Code middle = scope.fresh_name("middle");
  Scope inner = scope.in_loop(k);
  inner.can_break = scope.can_break;
  inner.can_continue = scope.can_continue;
  const Code side_entry =
      scope.random.one_in(2) ? fill("if $0 goto $1;\n", {condition(scope), middle}).or_nothing() : "";
  return fill("{\nint $0 = 0;\n$1$2:;\n$3$4:;\n$5if (++$0 < $6) goto $2;\n}\n",
              {k, side_entry, top, statement(inner), middle, statement(inner), repeats(scope)});
}

/// Its `return` leaves the lambda alone.
Code lambda(const Scope& scope) {
  Scope inner = scope.nested();
  inner.can_break = inner.can_continue = false;
  inner.labels.clear();
  return fill("[&] {\n$0$1$2}();\n", {statement(inner), jump(inner).or_nothing(), statement(inner)});
}

}  // namespace

Code assign(const Scope& scope, const Typed& from) {
  const Typed place = writable_place(scope);
  return fill("$0 = add($0, $1);\n", {place.code, convert(from, place.type)});
}

Code statement(const Scope& scope) {
  const bool can_nest = scope.nesting > 0;
  const bool can_loop = can_nest && scope.loops_left > 0;
  const bool is_enclosed = scope.can_break || !scope.labels.empty();
  return scope
      .choose({
          {16, [&] { return assignment(scope); }},
          {is_enclosed ? 9 : 2, [&] { return jump(scope); }},
          {4, [&] { return atomic(scope); }},
          {2, [&] { return reduction(scope); }},
          {1, [&] { return interpolation(scope); }},
          {when(scope.is_inside, 3), [&] { return stencil(scope); }},
          {when(scope.is_inside, 4), [&] { return interleaved(scope); }},
          {when(can_nest, 7), [&] { return branch(scope); }},
          {when(can_nest, 1), [&] { return multiway(scope); }},
          {when(can_nest, 1), [&] { return forward_goto(scope); }},
          {when(can_nest, 1), [&] { return lambda(scope); }},
          {when(can_loop, 7), [&] { return loop(scope); }},
          {when(can_loop, 1), [&] { return backward_goto(scope); }},
          {when(can_loop && scope.is_inside, 2), [&] { return contraction(scope); }},
          {when(can_loop && scope.is_inside, 3), [&] { return stride_loop(scope); }},
          {when(can_loop && scope.is_inside, 2), [&] { return pointer_walk(scope); }},
          {when(can_nest && scope.loops_left > 1, 4), [&] { return window(scope); }},
          // Never true, but the generator cannot know.
          {1, [&] { return Code{"if (", condition(scope), " && shift < 0) __builtin_abort();\n"}; }},
      })
      .or_nothing();
}

Code statements(const Scope& scope, int most) {
  Code all;
  for (int count = scope.random.between(1, most); count > 0; --count) all += statement(scope);
  return all;
}

}  // namespace fuzz
