// Runs a grid of GPU threads on the calling thread, one block after another. Every kernel's source is
// compiled with this header, so it includes nothing.
#pragma once

#pragma GCC visibility push(default)
/// The launch-sized shared memory of the block that is running.
extern "C" thread_local unsigned char kiln_shared_memory[];

namespace kiln_shim {

struct Dim3 {
  unsigned x, y, z;
};

struct Place {
  Dim3 local, block, block_size, grid_size;
};

/// Of the GPU thread that is running.
extern constinit thread_local Place here;

/// Ends the process with a message if the threads of a block do not all meet at each barrier, if a warp's
/// do not at each shuffle, or if they write past their launch-sized shared memory.
void run_grid(const unsigned* grid, const unsigned* block, unsigned shared_bytes, void (*thread)(void**),
              void** arguments);

/// A barrier, which `site` tells from others. Returns whether any thread of the block voted true.
bool wait_for_block(int site, bool vote);

/// The value of the lane `distance` below this one (above, if negative), or this lane's own if there is none.
unsigned long long shuffle_up(int site, unsigned mask, unsigned long long value, int distance);

}  // namespace kiln_shim
#pragma GCC visibility pop

namespace kiln_shim {

template <class To, class From>
To bit_cast(From from) {
  return __builtin_bit_cast(To, from);
}

/// Reads an argument from memory that need not be aligned for it.
template <class T>
T unpack(const void* bytes) {
  T value;
  __builtin_memcpy(&value, bytes, sizeof value);
  return value;
}

/// Returns the old value. Other host threads may be running kernels on the same memory.
template <class T, class Update>
T update_atomically(T* place, Update update) {
  T old = *static_cast<volatile T*>(place);
  for (;;) {
    T updated = update(old);
    if (__atomic_compare_exchange(place, &old, &updated, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      return old;
  }
}

template <class T>
T wrapping_sum(T a, T b) {
  if constexpr (requires { a % b; }) {
    return static_cast<T>(static_cast<unsigned long long>(a) + static_cast<unsigned long long>(b));
  } else {
    return a + b;
  }
}

template <class T>
T reverse_bits(T value) {
  T reversed = 0;
  for (unsigned bit = 0; bit < 8 * sizeof value; ++bit) reversed = reversed << 1 | (value >> bit & 1);
  return reversed;
}

template <class T>
int leading_zeros(T value) {
  return value == 0 ? 8 * sizeof value : __builtin_clzll(value) - 8 * (8 - sizeof value);
}

}  // namespace kiln_shim

/// Exports a function that runs `run_thread(arguments)` for each thread of a grid.
#define KILN_SHIM_LAUNCH(run_thread)                                                                      \
  extern "C" [[gnu::visibility("default")]] void kiln_shim_launch(                                        \
      const unsigned grid[3], const unsigned block[3], unsigned dynamic_shared_bytes, void** arguments) { \
    kiln_shim::run_grid(grid, block, dynamic_shared_bytes, run_thread, arguments);                        \
  }
