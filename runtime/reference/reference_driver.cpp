// Runs the plain function, as the user's compiler built it, one item after another.
#include "cpu/boxes.hpp"
#include "fail.hpp"
#include "failure.hpp"
#include "host_driver.hpp"
#include "host_shared_memory.hpp"
#include "outcome.hpp"
#include "reference/group.hpp"

#include <cxxabi.h>

#include <optional>
#include <vector>

namespace kiln::detail {
namespace {

/// A sum starts afresh this often, so that it rounds no worse than on the other devices.
constexpr std::int64_t items_per_partial = 1024;

class ReferenceLaunch;
thread_local ReferenceLaunch* current_launch = nullptr;

class ReferenceLaunch {
 public:
  explicit ReferenceLaunch(const Call& call)
      : original_(call), shared_(launch_sized_bytes(call) / sizeof(Line)) {
    point_slots_at_own_memory();
    for (const ParameterLayout& layout : code_.layouts) objects_.push_back(call_.block() + layout.offset);
    if (code_.uses_groups)
      group_.emplace(volume(size_), [this](std::size_t item) { enter(item); }, [this] { run_item(); });
    current_launch = this;
  }
  ReferenceLaunch(const ReferenceLaunch&) = delete;
  ReferenceLaunch& operator=(const ReferenceLaunch&) = delete;
  ~ReferenceLaunch() { current_launch = nullptr; }

  static ReferenceLaunch& current() {
    if (current_launch == nullptr) fail("a kernel's function was called outside a launch; use kiln::launch");
    return *current_launch;
  }

  void run() {
    try {
      run_all();
    } catch (const std::exception& error) {
      report(error.what());
    } catch (const abi::__forced_unwind&) {
      throw;
    } catch (...) {
      report("an exception was thrown");
    }
    outcome_.finish(original_);
  }

  [[nodiscard]] std::int64_t position(Position which, int axis) const {
    switch (which) {
      case Position::thread_id: return call_.extent().origin[axis] + unit_[axis] * size_[axis] + local_[axis];
      case Position::extent: return call_.extent().size[axis];
      case Position::local_id: return local_[axis];
      case Position::group_id: return unit_[axis];
      case Position::group_size: break;
    }
    return code_.group[axis];
  }

  /// A barrier that the generator optimised away leaves a kernel without groups.
  void wait(const Group::Wait& wait) {
    if (group_) group_->wait(wait);
  }

 private:
  struct alignas(block_alignment) Line {
    std::array<std::byte, block_alignment> bytes;
  };

  void point_slots_at_own_memory() {
    std::uint64_t* partial = partials_.data();
    Line* shared = shared_.data();
    for (const Slot& slot : code_.slots) {
      if (slot.kind != SlotKind::shared && !is_reduction(slot.kind)) continue;
      const void* place =
          is_reduction(slot.kind)
              ? static_cast<void*>(partial++)
              : std::exchange(shared, shared + launch_sized_bytes(call_, slot) / sizeof(Line));
      std::memcpy(call_.block() + slot.offset, &place, sizeof place);
    }
  }

  void enter(std::size_t item) {
    const auto index = static_cast<std::int64_t>(item);
    local_ = {index % size_[0], index / size_[0] % size_[1], index / size_[0] / size_[1]};
  }

  void run_item() const { code_.reference(objects_.data()); }

  void run_all() {
    const Size3 units = call_.box().end;
    const std::int64_t count = volume(units);
    const std::int64_t units_per_partial = divide_up(items_per_partial, volume(size_));
    const Partials fresh = partials_;
    for (std::int64_t done = 1; done <= count; ++done) {
      group_ ? group_->run() : run_item();
      if (done % units_per_partial == 0 || done == count) {
        outcome_.record(done, partials_, {});
        std::ranges::copy(fresh, partials_.begin());
      }
      for (int axis = 0; axis < 3 && ++unit_[axis] == units[axis]; ++axis) unit_[axis] = 0;
    }
  }

  [[noreturn]] void report(const char* what) const {
    const auto id = [&](int axis) { return position(Position::thread_id, axis); };
    fail_in_item(call_, {id(0), id(1), id(2)}, what);
  }

  const Call& original_;
  Call call_ = original_;
  const KernelCode& code_ = call_.code();
  /// A unit is a group, or one item if the kernel has no groups.
  Size3 size_ = code_.uses_groups ? Size3{code_.group[0], code_.group[1], code_.group[2]} : Size3{1, 1, 1};
  Size3 unit_{}, local_{};
  std::vector<Line> shared_;
  Partials partials_ = fresh_partials(code_);
  std::vector<const void*> objects_;
  std::optional<Group> group_;
  Outcome outcome_;
};

class ReferenceDriver final : public HostDriver {
 public:
  ReferenceDriver() : HostDriver("reference") {}

  void run(const Call& call) override { ReferenceLaunch(call).run(); }
};

}  // namespace

std::int64_t current_position(Position which, int axis) {
  return ReferenceLaunch::current().position(which, axis);
}

void wait_for_group(Site site) { ReferenceLaunch::current().wait({site}); }

template <class T>
T collect(Site site, Collective which, T value) {
  ReferenceLaunch::current().wait({site, which, combine_values<T>, &value});
  return value;
}

template std::int32_t collect(Site, Collective, std::int32_t);
template std::uint32_t collect(Site, Collective, std::uint32_t);
template std::int64_t collect(Site, Collective, std::int64_t);
template std::uint64_t collect(Site, Collective, std::uint64_t);
template float collect(Site, Collective, float);
template double collect(Site, Collective, double);

DeviceDriver& reference_driver() {
  static auto& driver = *new ReferenceDriver;
  return driver;
}

}  // namespace kiln::detail
