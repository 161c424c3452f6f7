#include <kiln/kernel_arguments.hpp>

#include "check/checked_launch.hpp"
#include "check/setting.hpp"
#include "cpu/boxes.hpp"
#include "cpu/runner.hpp"
#include "cuda/gpus.hpp"
#include "device_driver.hpp"
#include "fail.hpp"

namespace kiln {

KernelArguments::KernelArguments(detail::Call call)
    : call_(std::move(call)), outcome_(std::make_unique<detail::Outcome>()) {
  // Throws here, and not on the threads of the user's scheduler, if the kernel cannot run on the CPU.
  [[maybe_unused]] const detail::Runner usable(call_, *outcome_);
  cuda::refuse_gpu_memory(call_, detail::cpu_driver());
  if (detail::is_checking()) checked_ = std::make_unique<detail::CheckedLaunch>(call_);
}

KernelArguments::KernelArguments(KernelArguments&& other) noexcept = default;
KernelArguments& KernelArguments::operator=(KernelArguments&& other) noexcept = default;
KernelArguments::~KernelArguments() = default;

std::int64_t KernelArguments::size() const { return detail::volume(call_.box().end); }

void KernelArguments::finish() const { checked_ ? checked_->finish() : outcome_->finish(call_); }

void detail::invoke_on_cpu(const KernelCode& code, const KernelArguments& arguments, std::int64_t start,
                           std::int64_t end) {
  const Call& call = arguments.call_;
  if (code.identity != call.code().identity)
    fail("these arguments were packed for '", call.info().full_name, "', not for this cpu_invoker's kernel");
  if (start < 0 || start > end || end > arguments.size())
    fail("the range [", start, ", ", end, ") is not within the ", arguments.size(), " of this call of '",
         call.info().full_name, "'");
  if (start == end) return;
  const auto run = [&] {
    if (arguments.checked_) return arguments.checked_->run(start, end);
    const Runner runner(call, *arguments.outcome_);
    for_each_box(call.box().end, start, end, [&](const Box& box) { runner.run(start++, box); });
  };
  trace::record([&] { return trace::launch(call, "cpu_invoker"); }, run);
}

}  // namespace kiln
