#include <kiln/compiled_kernel.hpp>

#include "device_driver.hpp"
#include "fail.hpp"

#include <cmath>
#include <mutex>

namespace kiln {
namespace {

/// Held by each launch in flight, and by its owner until that is disposed. The last to let go releases
/// the kernel, and then tells those who wait.
struct Lease {
  explicit Lease(std::shared_ptr<const CompiledKernel> prepared) : kernel(std::move(prepared)) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    kernel.reset();
    for (std::promise<void>& waiter : waiters) waiter.set_value();
  }

  std::shared_ptr<const CompiledKernel> kernel;
  std::vector<std::promise<void>> waiters;
};

}  // namespace

struct ManagedCompiledKernel::State {
  explicit State(std::shared_ptr<const CompiledKernel> kernel)
      : compiled_at(kernel->compiled_at), owned(std::make_shared<Lease>(std::move(kernel))) {}

  std::shared_ptr<const Lease> borrow() {
    const std::scoped_lock lock(mutex);
    return owned;
  }

  std::chrono::system_clock::time_point compiled_at;
  std::mutex mutex;
  std::shared_ptr<Lease> owned;  ///< Null once disposed.
  std::weak_ptr<Lease> lease = owned;
  std::uint64_t executions = 0;
  Duration total_time{};
};

ManagedCompiledKernel::ManagedCompiledKernel(Device device, const KernelRegistrationInfo& info,
                                             const CompilationOptions& options)
    : device_(device),
      info_(&info),
      state_(std::make_shared<State>(detail::driver_for(info, device.driver()).prepare(info, options))) {}

std::shared_ptr<const CompiledKernel> ManagedCompiledKernel::kernel() const {
  const auto lease = state_->borrow();
  return lease ? lease->kernel : nullptr;
}

std::chrono::system_clock::time_point ManagedCompiledKernel::compilation_time() const {
  return state_->compiled_at;
}

void ManagedCompiledKernel::run(const detail::Call& call) const {
  const auto lease = state_->borrow();
  if (!lease) detail::fail("cannot launch '", info_->full_name, "': this prepared kernel was disposed");
  detail::DeviceDriver& driver = detail::driver_for(call, device_.driver());
  const auto run_and_time = [&] {
    const auto start = std::chrono::steady_clock::now();
    driver.run_prepared(call, *lease->kernel);
    record_execution(std::chrono::steady_clock::now() - start);
  };
  trace::record([&] { return trace::launch(call, driver.name()); }, run_and_time);
}

void ManagedCompiledKernel::record_execution(Duration duration) const {
  if (!std::isfinite(duration.count()) || duration.count() < 0)
    detail::fail("cannot record ", duration.count(), " ns for '", info_->full_name,
                 "': a duration must be finite and not negative");
  const std::scoped_lock lock(state_->mutex);
  ++state_->executions;
  state_->total_time += duration;
}

std::uint64_t ManagedCompiledKernel::execution_count() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->executions;
}

ManagedCompiledKernel::Duration ManagedCompiledKernel::total_execution_time() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->total_time;
}

ManagedCompiledKernel::Duration ManagedCompiledKernel::average_execution_time() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->executions == 0 ? Duration{} : state_->total_time / state_->executions;
}

std::future<void> ManagedCompiledKernel::dispose_async() {
  std::promise<void> waiter;
  std::future<void> released = waiter.get_future();
  const std::scoped_lock lock(state_->mutex);
  if (const auto lease = state_->lease.lock()) {
    lease->waiters.push_back(std::move(waiter));
    state_->owned.reset();
  } else {
    waiter.set_value();
  }
  return released;
}

}  // namespace kiln
