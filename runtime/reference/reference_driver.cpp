// Runs the plain function, as the user's compiler built it, one item after another.
#include "fail.hpp"
#include "failure.hpp"
#include "host_driver.hpp"
#include "item_walk.hpp"
#include "reference/group.hpp"

#include <cxxabi.h>

#include <optional>
#include <vector>

namespace kiln::detail {
namespace {

class ReferenceLaunch;
thread_local ReferenceLaunch* current_launch = nullptr;

class ReferenceLaunch {
 public:
  explicit ReferenceLaunch(const Call& call) : walk_(call) {
    for (const ParameterLayout& layout : code_.layouts)
      objects_.push_back(walk_.call().block() + layout.offset);
    if (code_.uses_groups)
      group_.emplace(
          walk_.items_per_unit(), [this](std::size_t item) { walk_.enter(item); }, [this] { run_item(); });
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
      walk_.run(0, walk_.unit_count(), [&](std::int64_t) { group_ ? group_->run() : run_item(); });
    } catch (const std::exception& error) {
      report(error.what());
    } catch (const abi::__forced_unwind&) {
      throw;
    } catch (...) {
      report("an exception was thrown");
    }
    walk_.finish();
  }

  [[nodiscard]] const ItemWalk& walk() const { return walk_; }

  /// A barrier that the generator optimised away leaves a kernel without groups.
  void wait(const Group::Wait& wait) {
    if (group_) group_->wait(wait);
  }

 private:
  void run_item() const { code_.reference(objects_.data()); }

  [[noreturn]] void report(const char* what) const {
    fail_in_item(walk_.call().info(), walk_.thread_id(), what);
  }

  ItemWalk walk_;
  const KernelCode& code_ = walk_.call().code();
  std::vector<const void*> objects_;
  std::optional<Group> group_;
};

class ReferenceDriver final : public HostDriver {
 public:
  ReferenceDriver() : HostDriver("reference") {}

  void run(const Call& call) override { ReferenceLaunch(call).run(); }
};

}  // namespace

std::int64_t current_position(Position which, int axis) {
  return ReferenceLaunch::current().walk().position(which, axis);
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
