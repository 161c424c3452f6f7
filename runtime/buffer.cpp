#include <kiln/buffer.hpp>

#include "cuda/gpus.hpp"
#include "device_driver.hpp"
#include "fail.hpp"

#include <cstdint>
#include <cstring>

namespace kiln::detail {

Allocation::Allocation(Device device, std::size_t count, std::size_t element_size) : device_(device) {
  if (count > PTRDIFF_MAX / element_size)
    fail("a Buffer of ", count, " elements of ", element_size, " bytes is larger than any memory");
  if (count != 0) memory_ = {device.driver().allocate(count * element_size), count * element_size};
}

Allocation::~Allocation() {
  if (!memory_.empty()) device_.driver().release(memory_);
}

void Allocation::fill(std::span<const std::byte> element) {
  if (memory_.empty()) return;
  trace::record(
      [&] { return trace::Activity{"copy", "fill", {{"to", device_.name()}, {"bytes", memory_.size()}}}; },
      [&] { device_.driver().fill(memory_, element); });
}

void copy_elements(const void* from, std::size_t from_count, void* to, std::size_t to_count,
                   std::size_t element_size) {
  if (from_count != to_count)
    fail("cannot copy ", from_count, " elements to a range of ", to_count, "; the sizes must be equal");
  const std::size_t bytes = from_count * element_size;
  if (bytes == 0 || cuda::copy_if_on_gpu(from, to, bytes)) return;
  trace::record([&] { return trace::copy("host", "host", bytes); }, [&] { std::memmove(to, from, bytes); });
}

}  // namespace kiln::detail
