// Runs the plain function, as the user's compiler built it, one item after another.
#include <kiln/position.hpp>

#include "fail.hpp"
#include "host_driver.hpp"

#include <utility>
#include <vector>

namespace kiln::detail {
namespace {

struct Item {
  const Call* call;
  std::array<std::int64_t, 3> offset;  ///< From the launch's origin.
};

thread_local const Item* current_item = nullptr;

class ReferenceDriver final : public HostDriver {
 public:
  ReferenceDriver() : HostDriver("reference") {}

  void run(const Call& call) override {
    std::vector<const void*> objects;
    for (const ParameterLayout& layout : call.code().layouts) objects.push_back(call.block() + layout.offset);
    Item item{&call, {}};
    const std::unique_ptr<Item, void (*)(Item*)> leave(&item, [](Item*) { current_item = nullptr; });
    current_item = &item;
    const auto& size = call.extent().size;
    if (size[0] == 0 || size[1] == 0) return;
    auto& [x, y, z] = item.offset;
    for (z = 0; z < size[2]; ++z)
      for (y = 0; y < size[1]; ++y)
        for (x = 0; x < size[0]; ++x) call.code().reference(objects.data());
  }
};

}  // namespace

std::int64_t current_position(Position which, int axis) {
  if (current_item == nullptr) fail("a kernel asked for its position outside a launch; use kiln::launch");
  const Call& call = *current_item->call;
  const std::int64_t offset = current_item->offset[axis];
  switch (which) {
    case Position::thread_id: return call.extent().origin[axis] + offset;
    case Position::extent: return call.extent().size[axis];
    case Position::local_id: return offset % call.code().group[axis];
    case Position::group_id: return offset / call.code().group[axis];
    case Position::group_size: break;
  }
  return call.code().group[axis];
}

DeviceDriver& reference_driver() {
  static auto& driver = *new ReferenceDriver;
  return driver;
}

}  // namespace kiln::detail
