#pragma once

#include <kiln/detail/call.hpp>

#include <cstdint>
#include <memory>
#include <utility>

#pragma GCC visibility push(default)
namespace kiln {

namespace detail {
class CheckedLaunch;
class Outcome;
}  // namespace detail

/// One call of a kernel, for a scheduler of your own to run in pieces through `cpu_invoker`.
class KernelArguments {
 public:
  /// The first argument may be an Extent. Arguments are checked as in a launch by name.
  template <class... Arguments>
  explicit KernelArguments(const KernelRegistrationInfo& info, Arguments&&... arguments)
      : KernelArguments(detail::Call::checked(info, std::forward<Arguments>(arguments)...)) {}
  KernelArguments(KernelArguments&& other) noexcept;
  KernelArguments& operator=(KernelArguments&& other) noexcept;
  ~KernelArguments();

  /// The whole flat range: items, or groups for a kernel that uses groups.
  [[nodiscard]] std::int64_t size() const;
  /// Call once every range has run. Completes reductions and throws any failure.
  void finish() const;

 private:
  friend void detail::invoke_on_cpu(const detail::KernelCode&, const KernelArguments&, std::int64_t,
                                    std::int64_t);
  explicit KernelArguments(detail::Call call);

  detail::Call call_;
  std::unique_ptr<detail::Outcome> outcome_;
  std::unique_ptr<detail::CheckedLaunch> checked_;  ///< Only under KILN_CHECK.
};

}  // namespace kiln
#pragma GCC visibility pop
