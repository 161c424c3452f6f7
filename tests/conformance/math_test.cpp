#include "harness.hpp"

#include <bit>
#include <cfenv>
#include <cstdlib>
#include <limits>
#include <numbers>

namespace {

// One kernel with a switch builds far faster than one for each function.
// clang-format off: it reads these lists as statements, and never settles.
#define ELEMENTARY_FUNCTIONS(ONE, TWO)                                                              \
  ONE(exp) ONE(exp2) ONE(expm1) ONE(log) ONE(log2) ONE(log10) ONE(log1p) ONE(sin) ONE(cos) ONE(tan) \
  ONE(asin) ONE(acos) ONE(atan) ONE(sinh) ONE(cosh) ONE(tanh) ONE(asinh) ONE(acosh) ONE(atanh)      \
  ONE(cbrt) ONE(erf) ONE(erfc) TWO(pow) TWO(atan2) TWO(hypot)

#define EXACT_FUNCTIONS(ONE, TWO)                                                         \
  ONE(sqrt) ONE(fabs) ONE(floor) ONE(ceil) ONE(trunc) ONE(round) ONE(rint) ONE(nearbyint) \
  ONE(logb) TWO(fmod) TWO(remainder) TWO(copysign) TWO(fdim)
// clang-format on

#define AS_NAME(name) #name,
constexpr std::array names = {ELEMENTARY_FUNCTIONS(AS_NAME, AS_NAME) EXACT_FUNCTIONS(AS_NAME, AS_NAME)};
constexpr int elementary_count = std::array{ELEMENTARY_FUNCTIONS(AS_NAME, AS_NAME)}.size();

template <class T>
T evaluate(int function, T x, T y) {
#define OF_ONE(name) \
  if (function-- == 0) return std::name(x);
#define OF_TWO(name) \
  if (function-- == 0) return std::name(x, y);
  ELEMENTARY_FUNCTIONS(OF_ONE, OF_TWO)
  EXACT_FUNCTIONS(OF_ONE, OF_TWO)
  return 0;
}

template <class T>
KILN_KERNEL void evaluate_all(int function, std::span<const T> x, std::span<const T> y, std::span<T> out) {
  const int i = kiln::thread_id().x;
  out[i] = evaluate(function, x[i], y[i]);
}

/// Special values, every scale, the neighbourhoods of one and of the multiples of pi / 2, and everyday
/// numbers.
template <class T>
T argument(std::uint32_t index) {
  using Limits = std::numeric_limits<T>;
  const std::uint64_t bits = std::uint64_t{scramble(index)} << 32 | scramble(~index);
  const T sign = (bits & 1) != 0 ? -1 : 1;
  const auto unit = static_cast<T>(static_cast<double>(bits >> 11) * 0x1p-53);
  const std::array<T, 10> special = {0,
                                     1,
                                     2,
                                     0.5,
                                     3,
                                     Limits::infinity(),
                                     Limits::quiet_NaN(),
                                     Limits::max(),
                                     Limits::min(),
                                     Limits::denorm_min()};
  const auto anything =
      std::bit_cast<T>(static_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(bits));
  switch (scramble(index + 77) % 8) {
    case 0: return sign * special[(bits >> 8) % special.size()];
    case 1:
    case 2: return std::isnan(anything) ? Limits::quiet_NaN() : anything;
    case 3: return 1 + sign * std::ldexp(unit, -static_cast<int>((bits >> 8) % 30));
    case 4:
      return sign * static_cast<T>(static_cast<long double>((bits >> 8) % 8000) *
                                   std::numbers::pi_v<long double> / 2);
    case 5: return sign * unit;
    case 6: return sign * unit * 10;
    default: return sign * unit * (sizeof(T) == 4 ? 110 : 750);
  }
}

/// Infinite if a special case is wrong.
template <class T>
double ulps_apart(T got, long double exact) {
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(rounded) || std::isnan(got)) return std::isnan(rounded) && std::isnan(got) ? 0 : INFINITY;
  if (exact == 0 || std::isinf(rounded))
    return got == rounded && std::signbit(got) == std::signbit(rounded) ? 0 : INFINITY;
  using Limits = std::numeric_limits<T>;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1) - (Limits::digits - 1);
  return static_cast<double>(std::ldexp(std::abs(got - exact), -exponent));
}

template <class T>
void check_accuracy() {
  const char* wanted = std::getenv("KILN_TEST_MATH_SAMPLES");
  const int count = wanted != nullptr ? std::atoi(wanted) : 20'000;
  ASSERT_GT(count, 0);
  const auto x = tabulate(count, argument<T>);
  const auto y = tabulate(count, [](int i) { return argument<T>(i + 0x40000000U); });
  std::vector<T> out(count);
  for (int function = 0; function < std::ssize(names); ++function) {
    kiln::launch<evaluate_all<T>>(function, x, y, out);
    double worst = -1;
    int at = 0;
    for (int i = 0; i < count; ++i) {
      const double error =
          ulps_apart(out[i], function < elementary_count ? evaluate<long double>(function, x[i], y[i])
                                                         : evaluate(function, x[i], y[i]));
      if (error > worst) std::tie(worst, at) = std::pair(error, i);
    }
    if (wanted != nullptr) std::printf("%s, %zu bytes: %.2f ULP\n", names[function], sizeof(T), worst);
    EXPECT_LE(worst, function < elementary_count ? 4 : 0)
        << names[function] << " of " << std::hexfloat << x[at] << ", " << y[at] << " gave " << out[at];
  }
}

TEST(Math, FloatIsWithinFourUlp) { check_accuracy<float>(); }
TEST(Math, DoubleIsWithinFourUlp) { check_accuracy<double>(); }

template <class T>
T other_functions(int i) {
  const T x = 20 * fraction(i) + T(0.1);
  int exponent = 0;
  int quotient = 0;
  T whole = 0;
  const T split = std::frexp(x, &exponent) + std::modf(x, &whole) + std::remquo(x, T(0.75), &quotient);
  const auto integers = exponent + quotient % 8 + std::ilogb(x) + std::lround(x) + std::llrint(x) +
                        std::isnan(x) + std::isfinite(x) + std::signbit(x - 9) +
                        (std::fpclassify(x) == FP_NORMAL);
  return split + whole + static_cast<T>(integers) + std::ldexp(x, i % 5) + std::scalbn(x, -1) +
         std::nextafter(x, T(0)) + std::fmin(x, T(3)) + std::fmax(x, T(3)) + std::fma(x, x, x) +
         std::lgamma(x) + std::tgamma(x / 4) + std::lerp(x, T(2), T(0.25));
}

TEST(Math, TheRestOfCmath) {
  EXPECT_TRUE(runs_as_on_host<other_functions<float>>(1e-6));
  EXPECT_TRUE(runs_as_on_host<other_functions<double>>(1e-14));
}

KILN_KERNEL void fuse_one_expression(std::span<const float> in, std::span<std::array<float, 2>> out) {
  const int i = kiln::thread_id().x;
  const float product = in[i] * in[i + 1];
  out[i] = {in[i] * in[i + 2] - 0.25F, product - 0.25F};
}

bool can_fuse() {
#ifdef __x86_64__
  return kiln::Device::current().name().find("baseline") == std::string::npos;
#else
  return true;
#endif
}

KILN_KERNEL void fuse_constants(std::span<const float> in, std::span<std::array<float, 2>> out, float edge) {
  const int i = kiln::thread_id().x;
  const float weight = i == 0 ? edge : 0.1F;
  float total = 0;
  for (int k = 1; k < 3; ++k) {
    const float factor = 0.1F * static_cast<float>(k);
    total += factor * 0.3F + in[i] * static_cast<float>(k);
  }
  out[i] = {weight * 0.3F + in[i], total};
}

TEST(Math, FactorsThatBecomeConstantsStayFused) {
  if (is_on_reference() || !can_fuse()) GTEST_SKIP() << "there is no promise of fusion";
  const std::vector in(500, -0.03F);
  std::vector<std::array<float, 2>> out(500);
  kiln::launch<fuse_constants>(in, out, 0.1F);
  const float once = std::fma(0.1F, 0.3F, -0.03F);
  EXPECT_TRUE(all_are(out, {once, 3 * once}));
}

TEST(Math, OnlyASingleExpressionIsFused) {
  if (is_on_reference()) GTEST_SKIP() << "the user's compiler fuses as it likes";
  const auto in = tabulate(502, fraction);
  std::vector<std::array<float, 2>> out(500);
  kiln::launch<fuse_one_expression>(in, out);
  const auto unfused = [](float a, float b) { return std::fma(std::fma(a, b, 0.0F), 1.0F, -0.25F); };
  EXPECT_TRUE(agree(out, tabulate(500, [&](int i) {
                      return std::array{
                          can_fuse() ? std::fma(in[i], in[i + 2], -0.25F) : unfused(in[i], in[i + 2]),
                          unfused(in[i], in[i + 1])};
                    })));
}

KILN_KERNEL void divide_by_three(std::span<float> values, kiln::Sum<float> total) {
  float& value = values[kiln::thread_id().x];
  value /= 3;
  total.add(value);
}

TEST(Math, TheCallersRoundingModeDoesNotReachAKernel) {
  if (is_on_reference() || !is_on_host()) GTEST_SKIP() << "host code runs the kernel";
  std::vector<float> usual(200'000, 1), other = usual;
  std::array<float, 2> totals{};
  kiln::launch<divide_by_three>(usual, totals[0]);
  std::fesetround(FE_DOWNWARD);
  kiln::launch<divide_by_three>(other, totals[1]);
  const volatile float three = 3;
  const volatile float third = 1 / three;
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(agree(other, usual));
  EXPECT_EQ(totals[1], totals[0]);
  EXPECT_LT(static_cast<float>(third), usual[0]);
}

template <class T>
auto special_constants(int i) {
  using Limits = std::numeric_limits<T>;
  const std::array<T, 7> values = {
      -0.0, Limits::infinity(), Limits::denorm_min(), Limits::max(), T(1) / 3, -Limits::min(), 0.1};
  return std::bit_cast<std::array<std::uint8_t, 2 * sizeof(T)>>(
      std::array{values[i % 7], values[i % 7] + T(0)});
}

TEST(Math, ConstantsKeepTheirBits) {
  EXPECT_TRUE(runs_as_on_host<special_constants<float>>());
  EXPECT_TRUE(runs_as_on_host<special_constants<double>>());
}

#ifdef __x86_64__
KILN_KERNEL void sum_in_groups(std::span<float> values) {
  float& value = values[kiln::thread_id().x];
  value = kiln::group_sum(value);
}

TEST(Math, AGroupSumKeepsSubnormalsThatTheCallerFlushes) {
  if (!is_on_host() || is_on_reference()) GTEST_SKIP() << "only generated host code sets its own mode";
  constexpr unsigned flush_to_zero = 0x8040;
  constexpr float least = std::numeric_limits<float>::denorm_min();
  std::vector<float> values(256, least);
  const unsigned usual = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(usual | flush_to_zero);
  kiln::launch<sum_in_groups>(values);
  __builtin_ia32_ldmxcsr(usual);
  EXPECT_TRUE(all_are(values, 256 * least));
}
#endif

}  // namespace
