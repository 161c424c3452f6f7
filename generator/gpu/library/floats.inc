// Floating point.
{"half", Language::cuda_only, R"(
enum class half : unsigned short {};
)"},
{"to_float", Language::cuda_only, R"(
extern "C" __device__ float __nv_half2float(unsigned short);
$function float to_float(kiln::half x) { return __nv_half2float((unsigned short)x); }
)"},
{"to_float", Language::metal_only, R"(
$function float to_float(half x) { return x; }
)"},
{"to_half", Language::cuda_only, R"(
extern "C" __device__ unsigned short __nv_float2half_rn(float);
$function kiln::half to_half(float x) { return (kiln::half)__nv_float2half_rn(x); }
)"},
{"to_half", Language::metal_only, R"(
$function half to_half(float x) { return (half)x; }
)"},
{"round_to_odd", Language::cuda_only, R"(
// A float that rounds to the same half as `x` does.
$function float round_to_odd(double x) {
  const float near = (float)x;
  if (near == x || x != x) return near;
  return kiln::bit_cast<float>((kiln::bit_cast<unsigned>(near) - (fabs((double)near) > fabs(x))) | 1);
}
)"},
{"is_unordered", Language::both, R"(
template <class T>
$function bool is_unordered(T a, T b) { return a != a || b != b; }
)"},
{"is_less_or_greater", Language::both, R"(
template <class T>
$function bool is_less_or_greater(T a, T b) { return a < b || a > b; }
)"},
{"is_in_class", Language::both, R"(
// The bits of `classes`, from the lowest: signalling and quiet NaN; negative infinity, normal, subnormal and
// zero; positive zero, subnormal, normal and infinity.
template <int fraction_bits, class U>
$function bool is_in_class(U pattern, int classes) {
  const U sign = (U)1 << (8 * sizeof pattern - 1), least_normal = (U)1 << fraction_bits;
  const U size = pattern & (sign - 1), infinity = sign - least_normal;
  if (size > infinity) return classes >> (size & least_normal / 2 ? 1 : 0) & 1;
  const int rank = (size != 0) + (size >= least_normal) + (size == infinity);
  return classes >> (pattern & sign ? 5 - rank : 6 + rank) & 1;
}
)"},
