// Decides a launch's extent, and refuses a launch that cannot be right before anything runs.
#include <kiln/detail/call.hpp>

#include "fail.hpp"
#include "rounding.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>

namespace kiln::detail {
namespace {

constexpr std::string_view axis_names = "xyz";

template <class... Parts>
[[noreturn]] void refuse(const Call& call, const Parts&... parts) {
  fail("cannot launch '", call.info().full_name, "': ", parts...);
}

void check_shape(const Call& call) {
  const auto& [size, origin] = call.extent();
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] < 0) refuse(call, "its extent is negative (", size[axis], ") on axis ", axis_names[axis]);
    if (origin[axis] < 0)
      refuse(call, "its origin is negative (", origin[axis], ") on axis ", axis_names[axis]);
    if (axis >= call.info().dimensions && size[axis] > 1)
      refuse(call, "its extent is ", size[axis], " on axis ", axis_names[axis], ", but the kernel is ",
             call.info().dimensions, "-dimensional");
  }
}

void check_ids_fit(const Call& call) {
  const auto& [size, origin] = call.extent();
  const KernelCode& code = call.code();
  const Box box = call.box();
  std::int64_t items = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const auto check = [&](const char* function, std::uint64_t value, std::int64_t largest) {
      if (value <= static_cast<std::uint64_t>(largest)) return;
      refuse(call, function, "().", axis_names[axis], " would reach ", value,
             ", but the kernel asks for it in a type that holds at most ", largest, "; write ", function,
             "<std::int64_t>() or launch fewer items");
    };
    check("thread_id", static_cast<std::uint64_t>(origin[axis]) + size[axis] - 1, code.largest_id[axis]);
    check("extent", size[axis], code.largest_extent[axis]);
    check("group_id", box.end[axis] - 1, code.largest_group_id[axis]);
    constexpr std::int64_t most_items = std::int64_t{1} << 62;
    if (__builtin_mul_overflow(items, size[axis], &items) || items > most_items)
      refuse(call, "its extent has more than 2^62 items");
  }
}

void check_bounds(const Call& call) {
  const KernelCode& code = call.code();
  if (code.touched_bytes == nullptr) return;
  boost::container::small_vector<ByteRange, 64> ranges(code.slots.size());
  code.touched_bytes(call.block(), &call.extent(), ranges.data());
  for (std::size_t index = 0; index < ranges.size(); ++index) {
    const auto [begin, end] = ranges[index];
    if (begin >= end) continue;
    const Slot& slot = code.slots[index];
    const auto element_size = static_cast<std::int64_t>(slot.element_size);
    const std::size_t size = call.read<RawSpan>(slot).size;
    if (begin >= 0 && static_cast<std::size_t>(end) <= size * slot.element_size) continue;
    refuse(call, "it would access element ", divide_down(begin < 0 ? begin : end - 1, element_size), " of '",
           slot.name, "', which has ", size, " elements");
  }
}

}  // namespace

void refuse_reduction_buffer(std::size_t size) {
  fail("the buffer for the result of a reduction must have one element, but has ", size);
}

Call::Call(const KernelRegistrationInfo& info) : info_(&info) {
  if (code().block_size > sizeof small_) large_.resize(divide_up(code().block_size, sizeof(Line)));
}

Box Call::box() const {
  Box box{{}, extent_.size};
  if (code().uses_groups) {
    for (int axis = 0; axis < 3; ++axis) box.end[axis] /= code().group[axis];
  }
  return box;
}

void Call::settle(const Extent* given) {
  if (given != nullptr) {
    extent_ = *given;
  } else if (code().infer_extent == nullptr || !code().infer_extent(block(), extent_.size.data())) {
    refuse(*this, code().why_no_extent,
           "; guard the kernel, as in `if (x >= width) return;`, or pass a kiln::Extent");
  }
  check_shape(*this);
  if (std::ranges::find(extent_.size, 0) != extent_.size.end()) return;
  if (code().uses_groups) {
    for (int axis = 0; axis < 3; ++axis) {
      const int group = code().group[axis];
      std::int64_t& size = extent_.size[axis];
      size = round_up(std::min(size, INT64_MAX - group), group);
    }
  }
  check_ids_fit(*this);
  check_bounds(*this);
}

}  // namespace kiln::detail
