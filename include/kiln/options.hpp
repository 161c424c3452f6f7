#pragma once

namespace kiln {

/// A back end, or with `|` a set of them.
enum class Backend : unsigned char { none = 0, cpu = 1, cuda = 2, metal = 4 };

constexpr Backend operator|(Backend a, Backend b) {
  return static_cast<Backend>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}
constexpr Backend operator&(Backend a, Backend b) {
  return static_cast<Backend>(static_cast<unsigned>(a) & static_cast<unsigned>(b));
}
constexpr bool includes(Backend set, Backend backend) { return (set & backend) == backend; }

/// What KILN_KERNEL_WITH takes. A zero leaves the choice to Kiln.
struct KernelOptions {
  struct GroupSize {
    int x = 0, y = 1, z = 1;
  };
  struct Metadata {
    const char* key = nullptr;
    const char* value = nullptr;
  };

  Backend backends = Backend::none;
  bool parallel = true;
  int vector_size = 0;
  GroupSize group = {};
  bool fast_math = false;
  Metadata metadata[64] = {};
};

}  // namespace kiln
