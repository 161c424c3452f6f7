#include <kiln/stream.hpp>

#include "device_driver.hpp"
#include "fail.hpp"

namespace kiln {

Stream::Stream(Device device, std::unique_ptr<detail::Queue> queue)
    : device_(device), queue_(std::move(queue)) {}

Stream::Stream(Device device) : Stream(device, device.driver().open_queue()) {}

Stream Stream::wrap(Device device, void* native) {
  return {device, device.driver().wrap_queue(static_cast<CUstream_st*>(native))};
}

Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

void Stream::submit(const detail::Call& call) {
  const auto describe = [&] {
    trace::Activity activity = trace::launch(call, detail::driver_for(call.info(), device_.driver()).name());
    // The host's launches are recorded again when they run. Of a GPU's, the host sees only this.
    if (device_.backend() == Backend::cpu) activity.category = "stream";
    activity.name.insert(0, "submit ");
    return activity;
  };
  trace::record(describe, [&] { queue().submit(call); });
}

void Stream::wait() {
  trace::record([&] { return trace::Activity{"stream", "wait", {{"device", device_.name()}}}; },
                [&] { queue().wait(); });
}

CUstream_st* Stream::native_handle() const { return queue().native_handle(); }

detail::Queue& Stream::queue() const {
  if (!queue_) detail::fail("this Stream was moved from");
  return *queue_;
}

}  // namespace kiln
