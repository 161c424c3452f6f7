#pragma once

#include <kiln/detail/kernel_code.hpp>
#include <kiln/kernel.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#pragma GCC visibility push(default)
namespace kiln {

class KernelArguments;

struct ParameterInfo {
  std::string_view name;
  std::string_view type;
  bool is_buffer;
  bool is_read_only;
  std::size_t element_size;
  std::size_t element_alignment;
};

using MetadataEntry = std::pair<std::string_view, std::string_view>;

/// Runs the half-open flat range of items, or of groups, on the calling thread.
using CpuInvoker = void (*)(const KernelArguments&, std::int64_t start, std::int64_t end);

/// One kernel. Entries are constant data, complete before `main`.
struct KernelRegistrationInfo {
  std::string_view name;
  std::string_view full_name;
  std::string_view containing_type;
  Backend supported_backends;
  std::span<const ParameterInfo> parameters;
  int dimensions;
  std::array<int, 3> extent_param_indices;
  CpuInvoker cpu_invoker;
  std::string_view cuda_source;
  std::string_view cuda_entry_point;
  bool cuda_needs_length;
  std::string_view metal_source;
  bool is_parallel;
  int vector_size;
  std::span<const MetadataEntry> metadata;
  const detail::KernelCode* code;
};

/// The kernels of the program and of the libraries that were loaded when `registry()` was called.
class Registry {
 public:
  class Iterator {
   public:
    using value_type = KernelRegistrationInfo;
    using difference_type = std::ptrdiff_t;
    using iterator_category = std::forward_iterator_tag;

    Iterator() = default;
    explicit Iterator(const value_type* const* place) : place_(place) {}
    const value_type& operator*() const { return **place_; }
    const value_type* operator->() const { return *place_; }
    Iterator& operator++() {
      ++place_;
      return *this;
    }
    Iterator operator++(int) { return Iterator(place_++); }
    friend bool operator==(const Iterator&, const Iterator&) = default;

   private:
    const value_type* const* place_ = nullptr;
  };

  [[nodiscard]] Iterator begin() const;
  [[nodiscard]] Iterator end() const;
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool empty() const { return size() == 0; }

  /// By name or full name. Null if unknown; throws if the name is ambiguous.
  [[nodiscard]] const KernelRegistrationInfo* find(std::string_view name) const;
  /// As `find`, but an unknown name throws too.
  [[nodiscard]] const KernelRegistrationInfo& at(std::string_view name) const;

 private:
  friend Registry registry();
  struct Index;
  explicit Registry(std::shared_ptr<const Index> index) : index_(std::move(index)) {}
  std::shared_ptr<const Index> index_;
};

Registry registry();

template <auto Kernel>
[[gnu::visibility("hidden")]] const KernelRegistrationInfo& info() {
  return detail::Entry<
      Kernel>::needs_KILN_KERNEL_and_add_compute_kernels_on_the_files_that_define_and_launch_it();
}

namespace detail {

/// What each target's ELF note points to.
struct Table {
  const KernelRegistrationInfo* entries;
  std::size_t size;
};

void invoke_on_cpu(const KernelCode& code, const KernelArguments& arguments, std::int64_t start,
                   std::int64_t end);

template <const KernelCode& Code>
void cpu_invoker(const KernelArguments& arguments, std::int64_t start, std::int64_t end) {
  invoke_on_cpu(Code, arguments, start, end);
}

}  // namespace detail
}  // namespace kiln
#pragma GCC visibility pop
