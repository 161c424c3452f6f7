// What threads do together.
{"compare_exchange", Language::cuda_only, R"(
// For one or two bytes, through the word that holds them.
template <class T>
$function T compare_exchange(T* place, unsigned expected, unsigned desired) {
  const unsigned offset = (unsigned long long)place % 4, shift = 8 * offset;
  unsigned* word = (unsigned*)((char*)place - offset);
  unsigned seen = *(volatile unsigned*)word;
  while ((T)(seen >> shift) == expected) {
    const unsigned found = atomicCAS(word, seen, seen ^ (expected ^ desired) << shift);
    if (found == seen) break;
    seen = found;
  }
  return (T)(seen >> shift);
}
)"},
{"compare_exchange", Language::metal_only, R"(
template <class T>
$function T compare_exchange($common T* place, T expected, T desired) {
  T found = expected;
  while (!metal::atomic_compare_exchange_weak_explicit(($common metal::atomic<T>*)place, &found, desired,
                                                       metal::memory_order_relaxed,
                                                       metal::memory_order_relaxed) &&
         found == expected) {
  }
  return found;
}
)"},
{"add_atomically", Language::cuda_only, R"(
// The instruction for floats takes subnormal numbers for zero, which shows only beside a tiny addend.
$function float add_atomically(float* place, float value) {
  if (!(fabsf(value) < 0x1p-100f)) return atomicAdd(place, value);
  for (unsigned seen = *(volatile unsigned*)place;;) {
    const unsigned sum = kiln::bit_cast<unsigned>(kiln::bit_cast<float>(seen) + value);
    const unsigned found = sum == seen ? seen : atomicCAS((unsigned*)place, seen, sum);
    if (found == seen) return kiln::bit_cast<float>(seen);
    seen = found;
  }
}
)"},
{"Failure", Language::both, R"(
struct Failure {
  unsigned site, upper_half_of_site;
  $int64 x, y, z;
};
)"},
{"Reporter", Language::both, R"(
struct Reporter {
  $device kiln::Failure* failure;
  $int64 x, y, z;
};
)"},
{"claim", Language::cuda_only, R"(
$function bool claim(unsigned* place, unsigned value) { return atomicCAS(place, 0u, value) == 0; }
)"},
{"claim", Language::metal_only, R"(
$function bool claim(device unsigned* place, unsigned value) {
  return kiln::compare_exchange(place, 0u, value) == 0;
}
)"},
{"fail", Language::both, R"(
// The first item to fail says where, and which item it is.
$function void fail(kiln::Reporter item, unsigned site) {
  if (!kiln::claim(&item.failure->site, site)) return;
  item.failure->x = item.x;
  item.failure->y = item.y;
  item.failure->z = item.z;
}
)"},
{"Sum", Language::both, R"(
struct Sum {
  // Integers wrap, since a part of a sum may overflow where the whole does not.
  template <class T>
  $function T of(T a, T b) {
    const bool is_integer = (T)0.5f == 0;
    return is_integer ? (T)((unsigned $int64)a + (unsigned $int64)b) : (T)(a + b);
  }
};
)"},
{"Least", Language::both, R"(
struct Least {
  template <class T>
  $function T of(T a, T b) { return b < a ? b : a; }
};
)"},
{"Greatest", Language::both, R"(
struct Greatest {
  template <class T>
  $function T of(T a, T b) { return b > a ? b : a; }
};
)"},
{"Group", Language::both, R"(
struct Group {
  $group unsigned $int64* scratch;
  unsigned rank, size;
};
)"},
{"Scan", Language::both, R"(
template <class T>
struct Scan {
  T before, all;
};
)"},
{"scan", Language::cuda_only, R"(
// Combines a value of each thread in a fixed order: by shuffles within a warp, then warp after warp.
template <class Combine, class T, class Identity>
$function kiln::Scan<T> scan(kiln::Group group, T value, Identity identity) {
  const unsigned lane = group.rank % 32, warp = group.rank / 32;
  const unsigned lanes = kiln::min(32u, group.size - 32 * warp), mask = 0xffffffffu >> (32 - lanes);
  value = Combine::of((T)identity, value);
  for (unsigned step = 1; step < 32; step *= 2) {
    const T earlier = __shfl_up_sync(mask, value, step);
    if (lane >= step) value = Combine::of(earlier, value);
  }
  const T in_warp = __shfl_up_sync(mask, value, 1);
  if (lane == lanes - 1) kiln::store((T*)(group.scratch + warp), value);
  __syncthreads();
  kiln::Scan<T> result = {(T)identity, (T)identity};
  for (unsigned other = 0; 32 * other < group.size; ++other) {
    if (other == warp) result.before = lane == 0 ? result.all : Combine::of(result.all, in_warp);
    result.all = Combine::of(result.all, kiln::load((const T*)(group.scratch + other)));
  }
  __syncthreads();
  return result;
}
)"},
{"fold", Language::cuda_only, R"(
// Gives the first thread the result. Like all steps of a reduction it pairs aligned neighbours, so the bits
// do not depend on how many items a thread or a block has.
template <class Combine, class T>
$function T fold(kiln::Group group, T value) {
  const unsigned lane = group.rank % 32, warp = group.rank / 32;
  const unsigned lanes = kiln::min(32u, group.size - 32 * warp), mask = 0xffffffffu >> (32 - lanes);
  const auto fold_lanes = [&](unsigned count) {
    for (unsigned step = 1; step < count; step *= 2) {
      const T later = __shfl_down_sync(mask, value, step);
      if (lane + step < count) value = Combine::of(value, later);
    }
  };
  fold_lanes(lanes);
  if (lane == 0) kiln::store((T*)(group.scratch + warp), value);
  __syncthreads();
  const unsigned warps = (group.size + 31) / 32;
  if (group.rank < warps) value = kiln::load((const T*)(group.scratch + group.rank));
  __syncthreads();
  if (warp == 0) fold_lanes(warps);
  return value;
}
)"},
{"scan", Language::metal_only, R"(
// Combines a value of each thread in a fixed order, which does not depend on the GPU's SIMD width.
template <class Combine, class T, class Identity>
$function kiln::Scan<T> scan(kiln::Group group, T value, Identity identity) {
  const metal::mem_flags memory = metal::mem_flags::mem_device | metal::mem_flags::mem_threadgroup;
  threadgroup T* values = (threadgroup T*)group.scratch;
  value = Combine::of((T)identity, value);
  kiln::store(values + group.rank, value);
  for (unsigned step = 1; step < group.size; step *= 2) {
    metal::threadgroup_barrier(memory);
    if (group.rank >= step) value = Combine::of(kiln::load(values + (group.rank - step)), value);
    metal::threadgroup_barrier(memory);
    kiln::store(values + group.rank, value);
  }
  metal::threadgroup_barrier(memory);
  const kiln::Scan<T> result = {group.rank == 0 ? (T)identity : kiln::load(values + (group.rank - 1)),
                                kiln::load(values + (group.size - 1))};
  metal::threadgroup_barrier(memory);
  return result;
}
)"},
