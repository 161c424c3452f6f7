#pragma once

#include <kiln/detail/call.hpp>

#include "cuda/lane.hpp"

#include <boost/container/small_vector.hpp>

#include <cstddef>
#include <exception>
#include <optional>

namespace kiln::cuda {

/// Where the launches of one lane report a failed `assert`, each in a record of its own. The records
/// are read together, so a launch adds no copy to the lane.
class FailureLog {
 public:
  /// After `capacity` launches that can fail, the next one waits for them.
  FailureLog(const Lane& lane, std::size_t capacity) : lane_(lane), capacity_(capacity) {}

  /// A zeroed record for the next launch; null if the kernel takes none.
  [[nodiscard]] CUdeviceptr record_for(const detail::Call& call);
  /// Waits for the lane and reads the records. False if the latest launch failed.
  bool collect();
  /// Runs `action`, and keeps what it throws as the failure of a launch.
  template <class Action>
  void keep_failure_of(const Action& action) try {
    action();
  } catch (const Error&) {
    if (!first_failure_) first_failure_ = std::current_exception();
  }
  /// Throws the first failure that was kept, and forgets the rest.
  void rethrow_first();

 private:
  Lane lane_;
  std::size_t capacity_;
  std::optional<Scratch> records_;
  boost::container::small_vector<const KernelRegistrationInfo*, 1> kernels_;  ///< One for each record in use.
  bool latest_has_record_ = false;
  std::exception_ptr first_failure_;
};

}  // namespace kiln::cuda
