// Tells the sanitizers what they cannot see for themselves. The functions are weak, so this works for any
// program that has a sanitizer, whether or not Kiln was built with it, and costs the others one test.
#pragma once

#include <cstddef>
#include <span>

#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] void __tsan_acquire(void* address);
[[gnu::weak]] void __tsan_release(void* address);
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** bottom, std::size_t* size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, std::size_t size);
}
#pragma GCC visibility pop

namespace kiln::detail {

/// Shows ThreadSanitizer the fork and the join of a parallel loop in a library that was built without it.
/// The loop's tasks stay unordered among themselves. It lives on the caller, from before the loop to after
/// it.
class ForkAndJoin {
 public:
  ForkAndJoin() { annotate(__tsan_release, fork_); }
  ForkAndJoin(const ForkAndJoin&) = delete;
  ForkAndJoin& operator=(const ForkAndJoin&) = delete;
  ~ForkAndJoin() { annotate(__tsan_acquire, join_); }

  template <class Task>
  void run(const Task& task) {
    annotate(__tsan_acquire, fork_);
    task();
    annotate(__tsan_release, join_);
  }

 private:
  static void annotate(void (*function)(void*), std::size_t& token) {
    if (function != nullptr) function(&token);
  }

  std::size_t fork_ = 0, join_ = 0;
};

/// Tells AddressSanitizer that the thread moves to another stack. `frames` keeps what the sanitizer holds for
/// the stack that it leaves, and is null if it will not come back.
inline void leave_stack(void** frames, std::span<const std::byte> next) {
  if (__sanitizer_start_switch_fiber != nullptr)
    __sanitizer_start_switch_fiber(frames, next.data(), next.size());
}

/// Completes the move, on the new stack. Returns the old one, if there is a sanitizer to care.
inline std::span<const std::byte> arrive_on_stack(void* frames) {
  const void* bottom = nullptr;
  std::size_t size = 0;
  if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(frames, &bottom, &size);
  return {static_cast<const std::byte*>(bottom), size};
}

/// For a stack whose frames never returned, before its memory is used for something else.
inline void forget_stack(std::span<const std::byte> stack) {
  if (__asan_unpoison_memory_region != nullptr) __asan_unpoison_memory_region(stack.data(), stack.size());
}

}  // namespace kiln::detail
