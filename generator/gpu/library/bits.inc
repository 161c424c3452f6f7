// Integers and raw memory. A function with `bits` takes integers of that width in an unsigned container,
// with zeros above them, and may leave anything there in its result.
{"Address", Language::cuda_only, R"(
typedef const void* Address;
)"},
{"bit_cast", Language::cuda_only, R"(
template <class To, class From>
$function To bit_cast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}
)"},
{"Aliasing", Language::both, R"(
// A number in memory that was declared with another type.
template <class T>
struct __attribute__((may_alias)) Aliasing {
  T value;
};
)"},
{"load", Language::both, R"(
template <class T>
$function T load(const $space T* place) {
  return ((const $space kiln::Aliasing<T>*)place)->value;
}
)"},
{"store", Language::both, R"(
template <class T, class Value>
$function void store($writable T* place, Value value) {
  (($writable kiln::Aliasing<T>*)place)->value = value;
}
)"},
{"sign_extend", Language::both, R"(
template <int bits, class Signed, class U>
$function Signed sign_extend(U x) {
  return (Signed)(x << (8 * sizeof x - bits)) >> (8 * sizeof x - bits);
}
)"},
{"min", Language::both, R"(
template <class T>
$function T min(T a, T b) { return b < a ? b : a; }
)"},
{"max", Language::both, R"(
template <class T>
$function T max(T a, T b) { return a < b ? b : a; }
)"},
{"abs", Language::both, R"(
template <int bits, class U>
$function U abs(U x) { return x >> (bits - 1) ? 0 - x : x; }
)"},
{"ctpop", Language::cuda_only, R"(
template <int bits, class U>
$function U ctpop(U x) {
  if constexpr (bits > 64) return __popcll(x) + __popcll(x >> 64);
  else return bits > 32 ? __popcll(x) : __popc(x);
}
)"},
{"ctpop", Language::metal_only, R"(
template <int bits, class U>
$function U ctpop(U x) { return metal::popcount(x); }
)"},
{"ctlz", Language::cuda_only, R"(
template <int bits, class U>
$function U ctlz(U x) {
  if constexpr (bits > 64) return (x >> 64 ? __clzll(x >> 64) : 64 + __clzll(x)) - (128 - bits);
  else return bits > 32 ? __clzll(x) - (64 - bits) : __clz(x) - (32 - bits);
}
)"},
{"ctlz", Language::metal_only, R"(
template <int bits, class U>
$function U ctlz(U x) { return metal::clz(x) - (8 * sizeof x - bits); }
)"},
{"cttz", Language::both, R"(
template <int bits, class U>
$function U cttz(U x) { return x == 0 ? bits : kiln::ctpop<bits>(~x & (x - 1)); }
)"},
{"bitreverse", Language::cuda_only, R"(
template <int bits, class U>
$function U bitreverse(U x) {
  if constexpr (bits > 64) return ((U)__brevll(x) << 64 | __brevll(x >> 64)) >> (128 - bits);
  else if constexpr (bits > 32) return __brevll(x) >> (64 - bits);
  else return __brev(x) >> (32 - bits);
}
)"},
{"bitreverse", Language::metal_only, R"(
template <int bits, class U>
$function U bitreverse(U x) { return metal::reverse_bits(x) >> (8 * sizeof x - bits); }
)"},
{"bswap", Language::both, R"(
template <int bits, class U>
$function U bswap(U x) {
  U swapped = 0;
  for (int shift = 0; shift < bits; shift += 8) swapped = swapped << 8 | (x >> shift & 255);
  return swapped;
}
)"},
{"fshl", Language::both, R"(
// The upper half of `high` and `low` side by side, shifted left.
template <int bits, class U>
$function U fshl(U high, U low, U shift) {
  return high << shift % bits | low >> 1 >> (bits - 1 - shift % bits);
}
)"},
{"fshr", Language::both, R"(
// The lower half of `high` and `low` side by side, shifted right.
template <int bits, class U>
$function U fshr(U high, U low, U shift) {
  return high << 1 << (bits - 1 - shift % bits) | low >> shift % bits;
}
)"},
{"uadd_sat", Language::both, R"(
template <int bits, class U>
$function U uadd_sat(U a, U b) {
  const U largest = ~(U)0 >> (8 * sizeof a - bits);
  return b > largest - a ? largest : a + b;
}
)"},
{"usub_sat", Language::both, R"(
template <int bits, class U>
$function U usub_sat(U a, U b) { return b > a ? 0 : a - b; }
)"},
{"sadd_sat", Language::both, R"(
template <int bits, class U>
$function U sadd_sat(U a, U b) {
  const U sign = (U)1 << (bits - 1), sum = a + b;
  return (a ^ sum) & (b ^ sum) & sign ? (a & sign ? sign : sign - 1) : sum;
}
)"},
{"ssub_sat", Language::both, R"(
template <int bits, class U>
$function U ssub_sat(U a, U b) {
  const U sign = (U)1 << (bits - 1), difference = a - b;
  return (a ^ b) & (a ^ difference) & sign ? (a & sign ? sign : sign - 1) : difference;
}
)"},
