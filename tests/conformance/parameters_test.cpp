#include "harness.hpp"

#include <algorithm>

namespace {

enum class Mode : std::uint8_t { plain, negated };

struct alignas(32) Settings {
  std::int8_t tiny;
  double scale;
  std::array<int, 70> table;
  Mode mode;
};

struct Nothing {};

KILN_KERNEL void use_scalars(bool flag, std::span<double> out, const Settings& settings, Nothing /*unused*/,
                             std::uint16_t small, Mode mode, std::int64_t large) {
  const int i = kiln::thread_id().x;
  const double value =
      settings.table[i % 70] * settings.scale + settings.tiny + small + flag + static_cast<double>(large);
  out[i] = mode == settings.mode ? -value : value;
}

TEST(Parameters, ScalarsArriveWhole) {
  Settings settings{-3, 0.5, {}, Mode::negated};
  std::ranges::generate(settings.table, [next = 0]() mutable { return next += 2; });
  const auto wanted = tabulate(200, [](int i) { return -(i % 70 + 1 - 3 + 65535 + 1 + 1e12); });
  std::vector<double> out(200);
  kiln::launch<use_scalars>(true, out, settings, Nothing{}, 65535, Mode::negated, 1'000'000'000'000);
  EXPECT_TRUE(agree(out, wanted));
  out.assign(200, 0);
  kiln::launch("use_scalars", 1, out, settings, Nothing{}, 65535.0, Mode::negated, 1e12);
  EXPECT_TRUE(agree(out, wanted));
}

KILN_KERNEL void change_own_copy(std::span<int> out, std::array<int, 5> slots) {
  const int i = kiln::thread_id().x;
  slots[i % 5] += i;
  out[i] = slots[i % 5] + slots[(i + 1) % 5];
}

TEST(Parameters, EachItemHasItsOwnCopy) {
  std::vector<int> out(333);
  kiln::launch<change_own_copy>(out, std::array{1, 1, 1, 1, 1});
  EXPECT_TRUE(agree(out, tabulate(333, [](int i) { return i + 2; })));
}

struct Particles {
  std::span<float> position;
  float step;
  struct {
    std::array<std::span<const float>, 2> parts;
  } velocity;
};

KILN_KERNEL void advance(Particles p) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(p.position)) p.position[i] += p.step * (p.velocity.parts[0][i] + p.velocity.parts[1][0]);
}

TEST(Parameters, AggregatesOfSpans) {
  std::vector<float> position(100, 1);
  const auto own = tabulate(100, [](int i) { return static_cast<float>(i); });
  const std::vector<float> wind = {4};
  kiln::launch<advance>(Particles{position, 0.5F, {{own, wind}}});
  kiln::launch("advance", Particles{position, 0.5F, {{own, wind}}});
  EXPECT_TRUE(agree(position, tabulate(100, [](int i) { return static_cast<float>(5 + i); })));
}

TEST(Parameters, BuffersStandForSpansInAggregates) {
  const kiln::Device device = kiln::Device::current();
  const float speeds[] = {2, 2, 2};
  const kiln::Buffer velocity(device, speeds);
  kiln::Buffer<float> position(device, 3);
  device.launch<advance>(Particles{position, 0.5F, {{velocity, velocity}}});
  EXPECT_TRUE(all_are(position, 2));
}

using Weights = int[2][2];

KILN_KERNEL void weigh(std::span<int> out, const Weights& weights) {
  const int i = kiln::thread_id().x;
  out[i] += weights[i / 2][i % 2];
}

TEST(Parameters, ArraysByReference) {
  const Weights weights = {{1, 2}, {3, 4}};
  std::vector<int> out(4);
  kiln::launch<weigh>(out, weights);
  kiln::launch("weigh", out, weights);
  EXPECT_TRUE(agree(out, {2, 4, 6, 8}));
}

KILN_KERNEL void transpose_view(kiln::View<const int, 2> in, kiln::View<int, 2> out) {
  const auto [x, y, z] = kiln::thread_id();
  if (x < out.width() && y < out.height()) out(y, x) = in(x, y);
}

TEST(Parameters, Views) {
  auto in = counting(35 * 19);
  const kiln::Device device = kiln::Device::current();
  kiln::Buffer<int> out(device, in.size());
  device.launch("transpose_view", kiln::View<int, 2>(in, 35, 19), kiln::View<int, 2>(out, 19, 35));
  std::vector<int> result(in.size());
  out.copy_to(result);
  EXPECT_TRUE(agree(result, tabulate(35 * 19, [](int i) { return i % 35 * 19 + i / 35; })));
  EXPECT_TRUE(fails_with({"36 19", "665"}, [&] { kiln::View<int, 2>(in, 36, 19); }));
  EXPECT_TRUE(fails_with({"-1"}, [&] { kiln::View<int, 2>(in, -1, 0); }));
}

#ifndef COMPILER_LACKS_FLOAT16
KILN_KERNEL void halve(std::span<_Float16> values, _Float16 offset) {
  const int i = kiln::thread_id().x;
  values[i] = values[i] / 2 + offset;
}

TEST(Parameters, Float16) {
  auto values = tabulate(101, [](int i) { return static_cast<_Float16>(i); });
  kiln::launch<halve>(values, static_cast<_Float16>(0.25F));
  EXPECT_TRUE(agree(tabulate(101, [&](int i) { return static_cast<float>(values[i]); }),
                    tabulate(101, [](int i) { return static_cast<float>(i) / 2 + 0.25F; })));
}

KILN_KERNEL void round_halves(std::span<_Float16> out, _Float16 value, _Float16 divisor, _Float16 offset) {
  out[0] = value * value / divisor;
  out[1] = value * value + offset;
}

TEST(Parameters, Float16RoundsEachOperationAndFuses) {
  if (is_on_reference()) GTEST_SKIP() << "there the user's compiler chooses the precision";
  std::vector<_Float16> out(2);
  kiln::launch<round_halves>(kiln::Extent{1}, out, 47, 3, -2208);
  // The square, 2209, lies between two halves and rounds to 2208.
  EXPECT_EQ(static_cast<float>(out[0]), 736);
  EXPECT_EQ(static_cast<float>(out[1]), 1);
}
#endif

namespace shapes {
class Painter {
 public:
  static void paint(std::vector<int>& out) { kiln::launch<fill>(out, 7); }

 private:
  KILN_KERNEL static void fill(std::span<int> out, int value) { out[kiln::thread_id().x] = value; }
};

template <class T, int Factor>
struct Scaler {
  KILN_KERNEL static void scale(std::span<T> data) { data[kiln::thread_id().x] *= Factor; }
};

template <class T>
KILN_KERNEL void negate(std::span<T> data) {
  const int i = kiln::thread_id().x;
  data[i] = -data[i];
}
KILN_INSTANTIATE(negate<int>);
}  // namespace shapes

TEST(Parameters, MembersNamespacesAndTemplates) {
  std::vector<int> out(40);
  shapes::Painter::paint(out);
  kiln::launch<shapes::Scaler<int, 3>::scale>(out);
  kiln::launch("shapes::negate<int>", out);
  EXPECT_TRUE(agree(out, std::vector(40, -21)));
}

struct Line {
  std::array<double, 2> terms;
};

template <float Factor, Line Shape>
KILN_KERNEL void from_constants(std::span<double> out) {
  out[kiln::thread_id().x] = Factor * Shape.terms[0] + Shape.terms[1];
}

TEST(Parameters, FloatingPointTemplateArgumentsKeepEveryDigit) {
  std::vector<double> out(3);
  kiln::launch<from_constants<-2.0F, Line{{0.123456789012}}>>(out);
  EXPECT_TRUE(all_are(out, -0.246913578024));
}

union Either {
  int whole;
  float real;
};

template <Either Number, float Missing>
KILN_KERNEL void from_union(std::span<float> out) {
  out[kiln::thread_id().x] = std::isnan(Missing) ? Number.real : 0;
}

TEST(Parameters, TemplateArgumentsMayBeUnionsAndNotNumbers) {
  std::vector<float> out(3);
  kiln::launch<from_union<Either{.real = 0.1234567891F}, std::numeric_limits<float>::quiet_NaN()>>(out);
  EXPECT_TRUE(all_are(out, 0.1234567891F));
}

constexpr auto squared = [](int v) { return v * v; };

template <class Function>
KILN_KERNEL void map_through(std::span<int> data, Function function) {
  data[kiln::thread_id().x] = function(data[kiln::thread_id().x]);
}

template <class Function>
void map(std::vector<int>& data, Function function) {
  kiln::launch<map_through<Function>>(data, function);
}

TEST(Parameters, LambdasAtNamespaceScopeAsTemplateArguments) {
  std::vector<int> data(3);
  kiln::launch<apply<squared>>(data);
  kiln::launch<map_through<decltype(squared)>>(data, squared);
  map(data, squared);
  EXPECT_TRUE(agree(data, {0, 1, 256}));
}

KILN_KERNEL_WITH(.fast_math = true)
void fast_mean(std::span<const float> in, std::span<float> out, float count) {
  const int i = kiln::thread_id().x;
  out[i] = (in[i] + in[i + 1] + in[i + 2]) / count;
}

TEST(Parameters, FastMathStaysClose) {
  const auto in = tabulate(302, fraction);
  std::vector<float> out(300);
  kiln::launch<fast_mean>(in, out, 3);
  EXPECT_TRUE(agree(out, tabulate(300, [&](int i) { return (in[i] + in[i + 1] + in[i + 2]) / 3; }), 1e-6));
}

}  // namespace
