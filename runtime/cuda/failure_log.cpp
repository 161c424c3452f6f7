#include "cuda/failure_log.hpp"

#include "failure.hpp"
#include "on_exit.hpp"

#include <algorithm>
#include <utility>

namespace kiln::cuda {

using detail::CudaArgument;
using detail::Failure;

CUdeviceptr FailureLog::record_for(const detail::Call& call) {
  latest_has_record_ =
      std::ranges::count(call.code().cuda_arguments, CudaArgument::Kind::failure, &CudaArgument::kind) != 0;
  if (!latest_has_record_) return 0;
  if (kernels_.size() == capacity_) collect();
  if (!records_) records_.emplace(lane_, capacity_ * sizeof(Failure));
  if (kernels_.empty()) lane_.clear(records_->address(), capacity_ * sizeof(Failure));
  kernels_.push_back(&call.info());
  return records_->address() + (kernels_.size() - 1) * sizeof(Failure);
}

bool FailureLog::collect() {
  const detail::OnExit start_afresh([&] { kernels_.clear(); });
  boost::container::small_vector<Failure, 1> failures(kernels_.size());
  if (records_ && !failures.empty())
    lane_.download(records_->address(), failures.data(), failures.size() * sizeof(Failure));
  lane_.synchronize();
  keep_failure_of([&] {
    for (std::size_t index = 0; index < failures.size(); ++index)
      throw_if_failed(*kernels_[index], failures[index]);
  });
  return !latest_has_record_ || failures.empty() || failures.back().site == 0;
}

void FailureLog::rethrow_first() {
  if (first_failure_) std::rethrow_exception(std::exchange(first_failure_, nullptr));
}

}  // namespace kiln::cuda
