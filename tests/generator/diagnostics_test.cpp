#include "run_generator.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <vector>

namespace {

using testing::HasSubstr;
using testing::Not;

/// Each `^` of the source marks where the next message must be reported, and is taken out first.
/// A message is an error unless it starts as a note or a warning does.
std::string expect_messages(std::string source, const std::vector<std::string>& messages) {
  std::vector<std::string> places;
  for (auto mark = source.find('^'); mark != std::string::npos; mark = source.erase(mark, 1).find('^')) {
    places.push_back(
        "kernels.cpp:" + std::to_string(1 + std::count(source.data(), source.data() + mark, '\n')) + ":" +
        std::to_string(mark - source.rfind('\n', mark)) + ": ");
  }
  const Generated run(source);
  EXPECT_EQ(places.size(), messages.size());
  for (std::size_t index = 0; index < places.size(); ++index) {
    const std::string& message = messages.at(index);
    EXPECT_THAT(run.printed, testing::ContainsRegex(places[index] + "[^\n]*" + message));
    if (message.starts_with("note: ") || message.starts_with("warning: ")) continue;
    EXPECT_THAT(run.printed, HasSubstr(places[index] + "error: "));
  }
  const bool is_refused = run.printed.find("error: ") != std::string::npos;
  EXPECT_EQ(run.has_succeeded, !is_refused);
  EXPECT_EQ(run.output(".manifest").empty(), is_refused);
  return run.printed;
}

TEST(Diagnostics, NameTheCallChainAndARemedy) {
  const std::string printed = expect_messages(
      R"(
    #include <vector>
    int grow(int n) { std::vector<int> v; for (int k = 0; k < n; ++k) v.^push_back(k); return v[n / 2]; }
    int middle(int n) { return ^grow(n + 1); }
    KILN_KERNEL void deep(std::span<int> out) { out[0] = ^middle(out[1]); })",
      {"error: kernel 'deep' allocates memory on the heap", "note: reached through this call to 'grow'",
       "note: reached through this call to 'middle'"});
  EXPECT_THAT(printed, HasSubstr("use std::array, or pass a buffer"));
}

TEST(Diagnostics, WhatCannotRun) {
  expect_messages(
      R"(
    #include <cstdio>
    int elsewhere(int);
    int gain = 2;
    const int late = elsewhere(1);
    extern const int external;
    thread_local int own;
    int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
    using Out = std::span<int>;
    KILN_KERNEL void a(Out out) { out[0] = ^elsewhere(1); }
    KILN_KERNEL void b(Out out) { out[0] = ^gain; }
    KILN_KERNEL void c(Out out) { out[0] = ^late; }
    KILN_KERNEL void d(Out out) { out[0] = ^external; }
    KILN_KERNEL void e(Out out) { out[0] = ^own; }
    KILN_KERNEL void f(Out out) { out[0] = ^fibonacci(out[1]); }
    KILN_KERNEL void g(Out out) { ^std::fputc(out[0], stderr); }
    KILN_KERNEL void h(std::span<long> out) { ^reinterpret_cast<void (*)()>(out[0])(); }
    KILN_KERNEL void i() { ^asm volatile("nop"); }
    KILN_KERNEL void j(Out out) { try { out[0] = elsewhere(1); ^} catch (...) { out[0] = 0; } }
    KILN_KERNEL void ^k(Out out) { int cells[200000]; for (int& cell : cells) cell = out[0]; out[1] = cells[out[2]]; }
    KILN_KERNEL void l(std::span<double> out) { out[0] = out[1] ^* 0.1L; })",
      {"'elsewhere\\(int\\)', whose definition is not visible", "'gain', which is mutable",
       "'late', which is mutable or initialised at run time", "'external', which is defined in another file",
       "'own', which is thread_local", "note: reached through this call to 'fibonacci'", "input or output",
       "indirect call", "inline assembly", "catches exceptions", "limit of 500 KiB", "long double"});
}

TEST(Diagnostics, WhatCannotBeAKernel) {
  expect_messages(R"(
    #include <string>
    struct Linked { struct { int* next; } inner; };
    struct Dynamic { virtual void f(); };
    KILN_KERNEL int ^a() { return 0; }
    struct Host { KILN_KERNEL void ^b() {} };
    KILN_KERNEL void c(int* ^p) {}
    KILN_KERNEL void d(std::span<Linked> ^p) {}
    KILN_KERNEL void e(Dynamic ^p) {}
    KILN_KERNEL void f(const std::string& ^p) {}
    KILN_KERNEL void g(int& ^p) {}
    KILN_KERNEL void h(std::span<int, 4> ^p) {}
    KILN_KERNEL_WITH(.vector_size = 3) void ^i() {}
    KILN_KERNEL_WITH(.group = {64, 64}) void ^j() {}
    void ^k() {}
    KILN_INSTANTIATE(k);)",
                  {"returns a value", "needs an object", "'p' \\(int \\*\\) is a pointer",
                   "'p\\[0\\].inner.next'", "has a vtable", "has a destructor", "reference that is not const",
                   "fixed extent", "vector_size = 3", "1024 items", "is launched, but is no kernel"});
  expect_messages(R"(
    KILN_KERNEL_WITH(.parallel = false) void ^a(std::span<int> out) { out[kiln::local_id().x] = 1; }
    KILN_KERNEL_WITH(.group = {8, 8}) void ^b(std::span<int> out) { out[kiln::local_id().x] = 1; })",
                  {"parallel = false", "1-dimensional"});
}

TEST(Diagnostics, WhatGeneratedCodeCannotName) {
  expect_messages(R"(
    template <class T> KILN_KERNEL void ^by_type() {}
    template <auto Value> KILN_KERNEL void ^by_value() {}
    template <class T> struct Outer { KILN_KERNEL static void ^member() {} };
    void host() {
      struct Local {};
      KILN_INSTANTIATE(by_type<Local>);
      KILN_INSTANTIATE(by_value<Local{}>);
      KILN_INSTANTIATE(Outer<Local>::member);
    })",
                  {"has no name outside", "has no name outside", "has no name outside"});
}

TEST(Diagnostics, AFriendNeedsANameOutsideItsClass) {
  expect_messages("struct Grid { friend KILN_KERNEL void ^clear(std::span<Grid> all) {} };",
                  {"is a friend that has no name outside its class"});
}

TEST(Diagnostics, AFileWithNoKernelIsWarnedOf) {
  EXPECT_THAT(Generated("void plain() {}").printed, HasSubstr("warning: this file defines no kernel"));
  EXPECT_EQ(Generated("template <class T> KILN_KERNEL void later(T) {}").printed, "");
  EXPECT_EQ(Generated("template <class T> struct S { KILN_KERNEL static void later(T) {} };").printed, "");
}

TEST(Diagnostics, AnOlderStandardIsRefused) {
  const Generated run("KILN_KERNEL void k() {}", "", "-std=c++17\n");
  EXPECT_FALSE(run.has_succeeded);
  EXPECT_THAT(run.printed, HasSubstr("kernels need C++20"));
}

TEST(Diagnostics, AKernelThatInlinesPastTheLimitIsRefused) {
  const Generated run(R"(
    template <int Depth> void spread(std::span<int> out) {
      if constexpr (Depth > 0) { spread<Depth - 1>(out); out[out[Depth]] += 1; spread<Depth - 1>(out); }
    }
    KILN_KERNEL void huge(std::span<int> out) { spread<40>(out); })");
  EXPECT_FALSE(run.has_succeeded);
  EXPECT_THAT(run.printed, HasSubstr("limit of 100000 instructions"));
}

TEST(Diagnostics, ArgumentsWhoseOrderMattersAreWarnedOf) {
  const std::string printed = expect_messages(R"(
    #include <array>
    struct Pair { Pair(int, int); };
    inline Pair::Pair(int, int) {}
    struct Random { int state; int operator()() { return state *= 3; } };
    int both(int a, int b) { return a - b; }
    int next(int& state) { return ++state; }
    KILN_KERNEL void k(std::span<int> out, Random random, std::array<int, 2> cells) {
      ^Pair(random(), random());
      out[0] = ^both(next(random.state), random.state);
      const auto draw = [&] { return random(); };
      out[1] = ^both(draw(), draw());
      Pair{random(), random()};
      out[2] = both(cells[0], cells[1]) + both(random(), cells[0]);
    })",
                                              {"warning: ", "warning: ", "warning: "});
  EXPECT_THAT(printed, Not(HasSubstr("kernels.cpp:13")));
  EXPECT_THAT(printed, Not(HasSubstr("kernels.cpp:14")));
}

TEST(Diagnostics, ElementsMustBeDefinedAndHoldNoSpans) {
  expect_messages(R"(
    struct Unknown;
    KILN_KERNEL void a(std::span<Unknown> ^all) {})",
                  {"'Unknown', which is not defined"});
  expect_messages(R"(
    struct Node { Node() {} std::span<Node> children; };
    KILN_KERNEL void b(std::span<Node> ^nodes) {})",
                  {"is not plain data"});
}

}  // namespace
