#include "cuda/gpu_queue.hpp"

#include "fail.hpp"

#include <mutex>
#include <tuple>

namespace kiln::cuda {
namespace {

constexpr std::size_t failure_records = 1024;

enum class Ownership : std::uint8_t { owned, borrowed };

class GpuQueue final : public detail::Queue {
 public:
  GpuQueue(Gpu& gpu, CUstream stream, Ownership ownership)
      : gpu_(gpu), lane_{gpu.context(), stream}, ownership_(ownership) {}

  ~GpuQueue() override {
    ignoring_errors([&] {
      const Context::Scope scope(lane_.context);
      std::ignore = api().synchronize_stream.attempt(lane_.stream);
      failures_.reset();
      if (ownership_ == Ownership::owned) api().destroy_stream(lane_.stream);
    });
  }

  void submit(const detail::Call& call) override {
    const Context::Scope scope(lane_.context);
    detail::DeviceDriver& driver = detail::driver_for(call, gpu_);
    if (&driver != &gpu_) return run_on_host(call, driver);
    const Launchable launchable = gpu_.program(call.info()).choose(call);
    const std::scoped_lock lock(mutex_);
    launch(call, launchable, lane_, *failures_);
  }

  void wait() override {
    const Context::Scope scope(lane_.context);
    const std::scoped_lock lock(mutex_);
    failures_->collect();
    failures_->rethrow_first();
  }

  [[nodiscard]] CUstream native_handle() const override { return lane_.stream; }

 private:
  void run_on_host(const detail::Call& call, detail::DeviceDriver& host) {
    const std::scoped_lock lock(mutex_);
    failures_->collect();
    failures_->keep_failure_of([&] { host.run(call); });
  }

  Gpu& gpu_;
  Lane lane_;
  Ownership ownership_;
  std::mutex mutex_;
  /// Its memory must be freed while the stream exists and the context is current.
  std::unique_ptr<FailureLog> failures_ = std::make_unique<FailureLog>(lane_, failure_records);
};

}  // namespace

std::unique_ptr<detail::Queue> open_gpu_queue(Gpu& gpu) {
  const Context::Scope scope(gpu.context());
  CUstream stream = nullptr;
  api().create_stream(&stream, CU_STREAM_DEFAULT);
  return std::make_unique<GpuQueue>(gpu, stream, Ownership::owned);
}

std::unique_ptr<detail::Queue> wrap_gpu_queue(Gpu& gpu, CUstream native) {
  const Context::Scope scope(gpu.context());
  CUcontext owner = nullptr;
  api().get_stream_context(native, &owner);
  if (owner != gpu.context().handle())
    detail::fail("cannot wrap this stream for ", gpu.name(), ": it belongs to another GPU or context");
  return std::make_unique<GpuQueue>(gpu, native, Ownership::borrowed);
}

}  // namespace kiln::cuda
