// All that a kernel's own source needs.
#pragma once

#include <kiln/atomic.hpp>
#include <kiln/error.hpp>
#include <kiln/group.hpp>
#include <kiln/options.hpp>
#include <kiln/position.hpp>
#include <kiln/reduction.hpp>
#include <kiln/view.hpp>

#include <iterator>
#include <span>

#ifdef KILN_GENERATOR
#include <kiln/detail/signature.hpp>
#define KILN_KERNEL_WITH(...) __attribute__((annotate("kiln", ::kiln::KernelOptions{__VA_ARGS__}))) inline
#else
#define KILN_KERNEL_WITH(...) inline
#endif

#define KILN_KERNEL KILN_KERNEL_WITH()

/// Makes a kernel of a specialisation that no scanned file launches: `KILN_INSTANTIATE(axpy<float>);`.
#define KILN_INSTANTIATE(...) static_assert(sizeof(::kiln::detail::Entry<&__VA_ARGS__>) != 0)

namespace kiln {

struct KernelRegistrationInfo;

namespace detail {

/// Ties a function to its registry entry. Generated code defines the member, whose name is what the
/// linker shows to someone who launches a function that has no entry.
template <auto Kernel>
struct [[gnu::visibility("default")]] Entry {
  static const KernelRegistrationInfo&
  needs_KILN_KERNEL_and_add_compute_kernels_on_the_files_that_define_and_launch_it();
};

}  // namespace detail
}  // namespace kiln
