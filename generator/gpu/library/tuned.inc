// What only tuned variants use.
{"set_bits", Language::cuda_only, R"(
template <class T>
$function void set_bits(T& number, unsigned long long bits) { memcpy(&number, &bits, sizeof number); }
)"},
{"shift_inwards", Language::cuda_only, R"(
// Moves a line of items by whole steps, until neither end sticks out or none of its own items is left.
template <int items, int step>
$function int shift_inwards(int first, int begin, int end) {
  const int last = first + (items - 1) * step;
  if (first < begin && last >= begin) return first + (begin - first + step - 1) / step * step;
  if (last >= end && first < end) return first - (last - end + step) / step * step;
  return first;
}
)"},
{"push", Language::cuda_only, R"(
// Unlike a subscript that changes, this leaves the array in registers.
template <class T, int count>
$function void push(T (&values)[count], T value) {
  for (int index = 1; index < count; ++index) values[index - 1] = values[index];
  values[count - 1] = value;
}
)"},
{"tree", Language::cuda_only, R"(
template <class Combine, class T, int count>
$function T tree(T (&values)[count]) {
#pragma unroll
  for (int step = 1; step < count; step *= 2)
#pragma unroll
    for (int index = 0; index < count; index += 2 * step)
      values[index] = Combine::of(values[index], values[index + step]);
  return values[0];
}
)"},
{"is_last_block", Language::cuda_only, R"(
// That block then sees what the first thread of every other has written.
$function bool is_last_block(kiln::Group group, unsigned* finished, unsigned blocks) {
  bool is_last = false;
  if (group.rank == 0) {
    __threadfence();
    is_last = atomicAdd(finished, 1u) == blocks - 1;
    __threadfence();
  }
  return __syncthreads_or(is_last);
}
)"},
{"fold_in_place", Language::cuda_only, R"(
template <class Combine, class T>
$function void fold_in_place(kiln::Group group, T* partials, unsigned long long count, T identity) {
  volatile T* values = partials;
  for (unsigned long long step = 1; step < count; step *= 8) {
    for (unsigned long long first = group.rank * 8 * step; first < count; first += group.size * 8 * step) {
      T near[8];
#pragma unroll
      for (int index = 0; index < 8; ++index) {
        near[index] = identity;
        if (first + index * step < count) near[index] = values[first + index * step];
      }
      values[first] = kiln::tree<Combine>(near);
    }
    __syncthreads();
  }
}
)"},
{"And", Language::cuda_only, R"(
struct And {
  template <class T>
  $function T of(T a, T b) { return a & b; }
};
)"},
{"Or", Language::cuda_only, R"(
struct Or {
  template <class T>
  $function T of(T a, T b) { return a | b; }
};
)"},
{"Xor", Language::cuda_only, R"(
struct Xor {
  template <class T>
  $function T of(T a, T b) { return a ^ b; }
};
)"},
{"pass_on", Language::cuda_only, R"(
template <class T> $function void update(kiln::Sum, T* place, T value) { atomicAdd(place, value); }
$function void update(kiln::Sum, float* place, float value) { kiln::add_atomically(place, value); }
template <class T> $function void update(kiln::Least, T* place, T value) { atomicMin(place, value); }
template <class T> $function void update(kiln::Greatest, T* place, T value) { atomicMax(place, value); }
template <class T> $function void update(kiln::And, T* place, T value) { atomicAnd(place, value); }
template <class T> $function void update(kiln::Or, T* place, T value) { atomicOr(place, value); }
template <class T> $function void update(kiln::Xor, T* place, T value) { atomicXor(place, value); }

// An element that no item updated may not be there.
template <class Combine, class T>
$function void pass_on(T* place, T value, T neutral) {
  unsigned long long bits = 0, neutral_bits = 0;
  memcpy(&bits, &value, sizeof value);
  memcpy(&neutral_bits, &neutral, sizeof neutral);
  if (bits != neutral_bits) update(Combine{}, place, value);
}
)"},
{"pass_on_total", Language::cuda_only, R"(
template <class Combine, class T>
$function void pass_on_total(kiln::Group group, T* place, T value, T neutral) {
  value = kiln::fold<Combine>(group, value);
  if (group.rank == 0) kiln::pass_on<Combine>(place, value, neutral);
}
)"},
{"clear_table", Language::cuda_only, R"(
template <class T>
$function void clear_table(kiln::Group group, T* table, unsigned count, T neutral) {
  for (unsigned index = group.rank; index < count; index += group.size) table[index] = neutral;
  __syncthreads();
}
)"},
{"pass_on_table", Language::cuda_only, R"(
template <class Combine, class T>
$function void pass_on_table(kiln::Group group, T* buffer, const T* table, unsigned count, T neutral) {
  __syncthreads();
  for (unsigned index = group.rank; index < count; index += group.size)
    kiln::pass_on<Combine>(buffer + index, table[index], neutral);
}
)"},
