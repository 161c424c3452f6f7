#include "cuda/failure_log.hpp"

#include "failure.hpp"

#include <algorithm>
#include <utility>

namespace kiln::cuda {

using detail::CudaArgument;
using detail::Failure;

CUdeviceptr FailureLog::record_for(const detail::Call& call) {
  latest_has_record_ =
      std::ranges::count(call.code().cuda_arguments, CudaArgument::Kind::failure, &CudaArgument::kind) != 0;
  if (!latest_has_record_) return 0;
  if (calls_.size() == capacity_) collect();
  if (!records_) records_.emplace(lane_, capacity_ * sizeof(Failure));
  if (calls_.empty()) lane_.clear(records_->address(), capacity_ * sizeof(Failure));
  calls_.push_back(call);
  return records_->address() + (calls_.size() - 1) * sizeof(Failure);
}

bool FailureLog::collect() {
  const std::vector calls = std::exchange(calls_, {});
  std::vector<Failure> failures(calls.size());
  if (records_ && !calls.empty())
    lane_.download(records_->address(), failures.data(), std::span(failures).size_bytes());
  lane_.synchronize();
  keep_failure_of([&] {
    for (std::size_t index = 0; index < calls.size(); ++index) throw_if_failed(calls[index], failures[index]);
  });
  return !latest_has_record_ || failures.empty() || failures.back().site == 0;
}

void FailureLog::rethrow_first() {
  if (first_failure_) std::rethrow_exception(std::exchange(first_failure_, nullptr));
}

}  // namespace kiln::cuda
