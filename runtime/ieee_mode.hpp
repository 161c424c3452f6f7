#pragma once

#include <cstdint>

namespace kiln::detail {

/// Gives this thread IEEE arithmetic for a while, whatever the program has set: a library that was linked
/// with -ffast-math flushes subnormals in the whole process. It reads the register itself, since <cfenv>
/// would take as long as a small launch.
class IeeeMode {
 public:
  IeeeMode() {
    if (is_other()) write(standard);
  }
  IeeeMode(const IeeeMode&) = delete;
  IeeeMode& operator=(const IeeeMode&) = delete;
  ~IeeeMode() {
    if (is_other()) write(saved_);
  }

 private:
#ifdef __x86_64__
  using Mode = std::uint32_t;
  static constexpr Mode standard = 0x1f80, status_flags = 0x3f;
  static Mode read() { return __builtin_ia32_stmxcsr(); }
  static void write(Mode mode) { asm volatile("ldmxcsr %0" : : "m"(mode) : "memory"); }
#else
  using Mode = std::uint64_t;
  static constexpr Mode standard = 0, status_flags = 0;
  static Mode read() {
    Mode mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(Mode mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#endif

  [[nodiscard]] bool is_other() const { return (saved_ & ~status_flags) != standard; }

  Mode saved_ = read();
};

}  // namespace kiln::detail
