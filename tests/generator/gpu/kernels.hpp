// Kernels that each lean on one part of the GPU printer. All but those marked `cuda_only` are also Metal's.
#pragma once

#include <kiln/kernel.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <span>
#include <utility>

namespace printed {

inline constexpr kiln::Backend cuda_only = kiln::Backend::cuda;

// Reading.

KILN_KERNEL void saxpy(std::span<float> y, std::span<const float> x, float a) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(y)) y[i] += a * x[i];
}

struct Particle {
  std::array<float, 3> position;
  char tag;
  union {
    float mass;
    int charge;
  };
};

KILN_KERNEL void weigh(std::span<Particle> p, Particle extra, int axis) {
  const int i = kiln::thread_id().x;
  p[i].mass += extra.mass;
  p[i].position[axis] = extra.position[axis];
}

KILN_KERNEL void conjugate(std::span<std::complex<float>> z) {
  const int i = kiln::thread_id().x;
  z[i] = std::conj(z[i] - 2.0F);
}

KILN_KERNEL void row_sums(std::span<int> out, std::span<const int> in, int width) {
  const int row = kiln::thread_id().x;
  int total = 0;
  for (int k = 0; k < width; ++k)
    if (in[row * width + k] % 3 != 0) total += 100 / (in[row * width + k] % 3);
  out[row] = total;
}

// NOLINTBEGIN(readability-identifier-naming)
struct Tag {
  char letter, digit;
};

struct float4 {
  int half, größe;
  printed::Tag Tag, tags[2];
};

KILN_KERNEL void kernel(std::span<float4> threadIdx, float4 device, int warpSize, float sqrtf, int M_PI_F) {
  const int 位置 = kiln::thread_id().x;
  const int thread = 位置 * warpSize;
  const int kiln = thread + device.half;
  threadIdx[位置] = {
      kiln * thread + M_PI_F, kiln + device.größe + static_cast<int>(std::sqrt(sqrtf)), device.tags[1], {}};
}
// NOLINTEND(readability-identifier-naming)

// Control flow.

KILN_KERNEL void rotate_variables(std::span<unsigned> out) {
  const int i = kiln::thread_id().x;
  unsigned a = 1;
  unsigned b = 20;
  unsigned c = 300;
  unsigned previous = 0;
  for (int k = 0; k < i; ++k) {
    previous = a;
    a = std::exchange(b, std::exchange(c, a + (k % 2 == 0 ? b : 0)));
    std::swap(a, c);
  }
  out[i] = a + 7 * b + 31 * c + 101 * previous;
}

KILN_KERNEL void tangle(std::span<int> out, std::span<const int> in) {
  const int i = kiln::thread_id().x;
  int state = in[i] & 1023;
  if (i % 5 == 0) goto middle;
  for (int a = 0; a < i % 7; ++a) {
    for (int b = 0; b < i % 4 + 1; ++b) {
      switch ((state + b) % 11) {
        case 0: continue;
        case 1: out[i] += a; goto next_round;
        case 2: out[i] -= b; [[fallthrough]];
        case 3: state += 5; break;
        case 4: goto middle;
        case 5: return;
        default: state += state / 3;
      }
      if (state % 2 == 0 && in[b] > 0) out[i] ^= state;
    }
    out[i] += 1000;
  next_round:
    ++state;
  }
  while (state > 3) {
    state /= 2;
  middle:
    out[i] += state--;
  }
}

/// The sum overflows only where it is not wanted, but the optimiser computes it everywhere.
KILN_KERNEL void guarded_overflow(std::span<int> out, std::span<const int> in) {
  const int i = kiln::thread_id().x;
  const int value = in[i];
  int first = 0;
  int second = 1;
  if (value < 0) second = (first = value + INT32_MAX) ^ 5;
  out[i] = first ^ (second / 2);
}

// Memory.

KILN_KERNEL void swap_ends(std::span<int> data) {
  const int i = kiln::thread_id().x;
  data[2 * i] = 1 ^ std::exchange(data[2 * i + 1], 2 ^ data[2 * i]);
}

KILN_KERNEL void sort_privately(std::span<int> out, std::span<const int> in) {
  const int i = kiln::thread_id().x;
  int grid[5][9] = {};
  std::array<int, 9> keys{};
  std::copy_n(in.begin() + i, keys.size(), keys.begin());
  for (auto* key = keys.begin(); key != keys.end(); ++key)
    std::iter_swap(key, std::min_element(key, keys.begin() + 9 - i % 2 * (key < keys.end() - 1)));
  std::memcpy(grid[i % 5], keys.data(), (i % 9 + 1) * sizeof(int));
  out[i] = grid[in[i] & 3][i % 7] ^ static_cast<int>(std::ranges::lower_bound(keys, 0) - keys.begin());
}

struct [[gnu::packed]] Packed {
  char tag;
  std::int32_t value;
  std::uint32_t low : 5, middle : 13, high : 6;
};

struct alignas(8) Pair {
  float first;
  std::int16_t second, third;
};

KILN_KERNEL void pun(std::span<Pair> out, std::span<const Packed> packed, std::span<const int> in) {
  const int i = kiln::thread_id().x;
  out[i].third = 7;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &out[i], sizeof bits);
  bits ^= static_cast<std::uint64_t>(packed[i].value) * packed[i].middle + packed[i].high;
  std::memcpy(&out[i], &bits, sizeof bits);
  out[i].second =
      static_cast<std::int16_t>(out[i].second ^ reinterpret_cast<const unsigned char*>(in.data())[i]);
  if (i % 2 == 0) out[i].first = std::bit_cast<float>(in[i] & 0x3fffffff);
}

struct Element {
  char symbol[3];
  float weight;
};
inline constexpr Element elements[] = {{"H", 1.008F}, {"He", 4.0026F}, {"Li", 6.94F}};
inline constexpr short sparse[40] = {-1, 2, -3};
inline constexpr float special[] = {-0.0F, std::numeric_limits<float>::infinity(),
                                    std::numeric_limits<float>::denorm_min()};

KILN_KERNEL void look_up(std::span<Pair> out) {
  const int i = kiln::thread_id().x;
  out[i] = {i % 2 == 0 ? elements[i % 3].weight : special[i % 3], elements[i % 3].symbol[i % 2],
            sparse[i % 40]};
}

KILN_KERNEL void choose_memory(std::span<float> out, Particle extra) {
  const int i = kiln::thread_id().x;
  float own[3] = {1, 2, static_cast<float>(i)};
  const float* from = i % 3 == 0 ? own : i % 3 == 1 ? extra.position.data() : special;
  float* to = i % 2 == 0 ? &out[i] : &own[i % 3];
  for (int k = 0; k < i % 4; ++k) *to += *from++;
  out[i] += own[i % 3];
}

KILN_KERNEL_WITH(.backends = cuda_only)
void follow_pointers(std::span<int> out, std::span<const int> in) {
  static constexpr const char* words[] = {"one", "three", &elements[1].symbol[1]};
  const int i = kiln::thread_id().x;
  int own[3] = {i, 2 * i, 3 * i};
  const int* places[] = {&in[i], &own[i % 3], nullptr};
  const int* place = places[in[i] % 3 == 0 ? 2 : i % 2];
  out[i] = (place != nullptr ? *place : -1) ^ words[i % 3][0];
}

// Numbers.

template <class T>
constexpr T literal(int which) {
  using Limits = std::numeric_limits<T>;
  switch (which % 10) {
    case 0: return T(-0.0);
    case 1: return -Limits::infinity();
    case 2: return Limits::denorm_min();
    case 3: return Limits::min() / 3;
    case 4: return Limits::max();
    case 5: return T(1) / 3;
    case 6: return 1 + Limits::epsilon();
    case 7: return T(16777216);
    case 8: return T(-1e22);
    default: return Limits::quiet_NaN();
  }
}

KILN_KERNEL void float_literals(std::span<float> out) {
  out[kiln::thread_id().x] = literal<float>(kiln::thread_id().x);
}

KILN_KERNEL_WITH(.backends = cuda_only)
void double_literals(std::span<double> out) {
  out[kiln::thread_id().x] = literal<double>(kiln::thread_id().x);
}

KILN_KERNEL_WITH(.backends = cuda_only)
void wide_bits(std::span<std::uint64_t> out, std::span<const std::uint64_t> in) {
  const int i = kiln::thread_id().x;
  const __int128_t product = static_cast<__int128_t>(static_cast<std::int64_t>(in[i])) * (in[i + 1] >> 1);
  std::int64_t narrow = 0;
  const bool overflows = __builtin_mul_overflow(static_cast<std::int64_t>(in[i]), i % 4, &narrow);
  out[i] = static_cast<std::uint64_t>(product / (i + 3) >> (i % 100)) ^ std::rotl(in[i], i) ^
           __builtin_bswap64(narrow);
  out[i] += std::popcount(in[i]) + std::countl_zero(in[i] >> (i % 64)) + std::countr_zero(in[i]) +
            (overflows ? 1 : 0);
}

KILN_KERNEL void multiply_then_add(std::span<float> out, float a) {
  const float product = a * out[kiln::thread_id().x];
  out[kiln::thread_id().x] = product - 1;
}

KILN_KERNEL void halves(std::span<_Float16> out, std::span<const int> in, _Float16 scale) {
  const int i = kiln::thread_id().x;
  const auto value = static_cast<_Float16>(in[i] % 3000);
  const auto product = static_cast<_Float16>(value * scale);
  out[i] = product < static_cast<_Float16>(10) ? -product
                                               : static_cast<_Float16>(product / static_cast<_Float16>(7));
}

KILN_KERNEL_WITH(.backends = cuda_only)
void round_to_half(std::span<_Float16> out, std::span<const double> in) {
  out[kiln::thread_id().x] = static_cast<_Float16>(in[kiln::thread_id().x]);
}

KILN_KERNEL void common_math(std::span<std::array<float, 32>> out, float step) {
  const int i = kiln::thread_id().x;
  const float x = static_cast<float>(i + 1) * step;
  const float far = 1 / x;
  out[i] = {std::acos(x),
            std::acosh(far),
            std::asin(x),
            std::asinh(x),
            std::atan(x),
            std::atan2(x, far),
            std::atanh(x),
            std::ceil(far),
            std::copysign(x, x - far),
            std::cos(x),
            std::cosh(x),
            std::exp(x),
            std::exp2(x),
            std::floor(far),
            std::fma(x, x, far),
            std::fmax(x, 0.5F),
            std::fmin(x, 0.5F),
            std::fmod(far, x),
            static_cast<float>(std::ilogb(x)),
            std::ldexp(x, i),
            std::log(x),
            std::log10(x),
            std::log2(x),
            std::pow(x, far),
            std::nearbyint(far),
            std::round(far),
            std::sin(x),
            std::sinh(x),
            std::sqrt(x),
            std::tan(x),
            std::tanh(x),
            std::trunc(far)};
}

template <class T>
std::array<T, 12> rare_functions(T x) {
  return {std::cbrt(x),
          std::erf(x),
          std::erfc(x),
          std::expm1(x),
          std::hypot(x, T(2)),
          std::lgamma(x),
          std::log1p(x),
          std::logb(x),
          std::nextafter(x, T(2)),
          std::remainder(T(1), x),
          std::tgamma(x),
          T(j0(x) + y1(x) + jn(2, x) + yn(3, x))};
}

KILN_KERNEL_WITH(.backends = cuda_only)
void rare_math(std::span<std::array<double, 12>> out, float step) {
  const int i = kiln::thread_id().x;
  const float x = static_cast<float>(i + 1) * step;
  out[i] = rare_functions<double>(x);
  if (i % 2 == 0) std::ranges::copy(rare_functions(x), out[i].begin());
}

KILN_KERNEL_WITH(.backends = cuda_only)
void chatter(int only) {
  const int i = kiln::thread_id().x;
  if (i == only)
    std::printf("\"%s\" ?\?/ é\\ %zu%%zu %.1f %s\n", "*/", sizeof(int) * i, i / 2.0,
                i % 2 == 0 ? "even" : "odd");
}

KILN_KERNEL void picky(std::span<int> out, int bad_x, int bad_y) {
  const auto [x, y, z] = kiln::thread_id();
  if (x == bad_x && y == bad_y) std::abort();
  out[0] = 1;
}

// Atomics.

struct Tally {
  int count, least;
  unsigned greatest, bits, flips;
  float sum, lowest;
  int swapped;
};

KILN_KERNEL void tally(std::span<Tally> out, std::span<const int> in) {
  const int i = kiln::thread_id().x;
  Tally& bin = out[i % 3];
  std::atomic_ref(bin.count).fetch_sub(in[i], std::memory_order_relaxed);
  kiln::atomic_min(bin.least, in[i]);
  kiln::atomic_max(bin.greatest, in[i]);
  kiln::atomic_or(bin.bits, 1U << (i % 29));
  kiln::atomic_xor(bin.flips, in[i]);
  kiln::atomic_add(bin.sum, static_cast<float>(i));
  kiln::atomic_min(bin.lowest, static_cast<float>(in[i]));
  if (i < 3) kiln::atomic_compare_exchange(bin.swapped, 0, kiln::atomic_exchange(out[3 + i].count, i) + 5);
  int own[2] = {};
  kiln::atomic_add(own[i % 2], i);
  kiln::atomic_add(out[6].count, own[in[i] & 1]);
}

struct WideTally {
  std::int64_t least, sum;
  double greatest;
  std::uint8_t bytes[3];
  std::int16_t halves[2];
};

KILN_KERNEL_WITH(.backends = cuda_only)
void tally_in_order(std::span<WideTally> out, std::span<const int> in) {
  const int i = kiln::thread_id().x;
  WideTally& bin = out[0];
  kiln::atomic_min(bin.least, std::int64_t{in[i]} * 5);
  std::atomic_ref(bin.sum) += in[i];
  kiln::atomic_max(bin.greatest, in[i]);
  std::atomic_ref(bin.bytes[i % 3]).fetch_add(in[i], std::memory_order_acq_rel);
  std::atomic_ref(bin.halves[i % 2]).fetch_xor(static_cast<std::int16_t>(in[i]));
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (i == 0)
    std::atomic_ref(out[1].greatest)
        .store(std::atomic_ref(out[1].sum).load() + 0.5, std::memory_order_release);
}

// Groups and reductions.

KILN_KERNEL_WITH(.group = {8, 8})
void transpose(std::span<int> out, std::span<const int> in, int width, int height) {
  auto& tile = kiln::shared<int[8][9]>();
  const auto [x, y, z] = kiln::thread_id();
  const auto [lx, ly, lz] = kiln::local_id();
  if (x < width && y < height) tile[ly][lx] = in[y * width + x];
  kiln::barrier();
  const int out_x = y - ly + lx;
  const int out_y = x - lx + ly;
  if (out_x < height && out_y < width) out[out_y * height + out_x] = tile[lx][ly];
}

/// Item `l` of a group leaves in round `l % 5`, after posting a note that those who stay add up.
KILN_KERNEL_WITH(.group = {45})
void drop_out(std::span<int> out, kiln::Shared<int> notes, int rounds) {
  const int i = kiln::thread_id().x;
  const int l = kiln::local_id().x;
  notes[l] = 0;
  for (int round = 0; round < rounds; ++round) {
    kiln::barrier();
    if (l % 5 == round) {
      notes[l] = 1000;
      return;
    }
    const int before = kiln::group_exclusive_sum(1);
    if (round % 2 == 1)
      out[i] += kiln::group_min(l) + static_cast<int>(kiln::group_max(static_cast<float>(-l)));
    out[i] += before + notes[round];
  }
  out[i] += static_cast<int>(kiln::group_sum(std::int64_t{l}));
}

KILN_KERNEL_WITH(.group = {40})
void fail_in_group(std::span<int> out, int bad) {
  const int i = kiln::thread_id().x;
  if (i == bad) std::abort();
  out[i] = kiln::group_sum(1);
}

KILN_KERNEL void summarise(kiln::Sum<std::int64_t> sum, kiln::Min<float> least,
                           kiln::Max<std::uint8_t> greatest, kiln::View<const int, 2> in) {
  const auto [x, y, z] = kiln::thread_id();
  if (in(y, x) % 5 == 0) return;
  sum.add(in(y, x));
  least.add(static_cast<float>(in(y, x)));
  greatest.add(static_cast<std::uint8_t>(in(y, x) & 127));
}

KILN_KERNEL_WITH(.parallel = false)
void in_order(std::span<int> log, kiln::Sum<int> count) {
  const auto [x, y, z] = kiln::thread_id();
  log[++log[0]] = 100 * z + 10 * y + x;
  count.add(1);
}

}  // namespace printed
