// Decides whether a launch is worth spreading over threads, and in what pieces.
#include "check/checked_launch.hpp"
#include "check/setting.hpp"
#include "cpu/arena.hpp"
#include "cpu/boxes.hpp"
#include "cpu/runner.hpp"
#include "cpu/settings.hpp"
#include "cpu/workers.hpp"
#include "fail.hpp"
#include "host_driver.hpp"

#include <algorithm>
#include <chrono>

namespace kiln::detail {
namespace {

using Clock = std::chrono::steady_clock;
using Nanoseconds = std::chrono::duration<float, std::nano>;

/// Below this, handing work to another thread costs more than it saves.
constexpr Nanoseconds worth_sharing{6000};
constexpr Nanoseconds shortest_tile{1000};
constexpr Nanoseconds per_item_instruction{0.01F};
constexpr std::int64_t most_tiles = 512;
constexpr std::int64_t costly_tiles_per_worker = 4;

class Launch {
 public:
  explicit Launch(const Call& call) : call_(call), runner_(call, outcome_) {}

  void run() {
    if (volume(whole_.end) == 0) {
      // Reductions still get their identities.
    } else if (!call_.info().is_parallel) {
      runner_.run(0, whole_);
    } else if (code_.instructions_per_item != 0) {
      run_with_known_cost();
    } else {
      run_with_measured_cost();
    }
    outcome_.finish(call_);
  }

 private:
  /// With a reduction, depends on neither the thread count nor any timing, so a Sum keeps its bits.
  [[nodiscard]] Tiling tiling(std::int64_t least_items) const {
    const std::int64_t unit = code_.uses_groups ? code_.group[0] * code_.group[1] * code_.group[2] : 1;
    const CpuVariant& variant = runner_.variant();
    const Size3 gang = code_.uses_groups ? Size3{1, 1, 1} : Size3{variant.gang_width, variant.gang_rows, 1};
    const auto reduces = [](const Slot& slot) { return is_reduction(slot.kind); };
    const bool wants_few = variant.has_costly_boxes && std::ranges::none_of(code_.slots, reduces);
    const std::int64_t count = wants_few ? costly_tiles_per_worker * worker_count() : most_tiles;
    if (wants_few) least_items *= costly_tiles_per_worker;
    return {whole_.end, std::max(least_items / unit, divide_up(volume(whole_.end), count)), gang,
            variant.tile_width};
  }

  void share(const Tiling& tiles, std::int64_t first) {
    const auto run_tile = [&](std::int64_t index) { runner_.run(first + index, tiles[first + index]); };
    run_in_parallel(tiles.count() - first, std::cref(run_tile));
  }

  void run_with_known_cost() {
    const Nanoseconds per_item = per_item_instruction * code_.instructions_per_item;
    if (per_item * items_ < worth_sharing) {
      runner_.run(0, whole_);
    } else {
      share(tiling(static_cast<std::int64_t>(shortest_tile / per_item)), 0);
    }
  }

  /// Trusts the previous launch's time to start on the caller, but only for as long as it holds.
  void run_with_measured_cost() {
    std::atomic<float>& measured = *code_.measured_nanoseconds_per_item;
    const Nanoseconds per_item{measured.load(std::memory_order_relaxed)};
    const Tiling tiles = tiling(1);
    const auto start = Clock::now();
    std::int64_t done = 0;
    if (per_item.count() != 0 && per_item * items_ < worth_sharing) {
      // The clock is read ever more rarely, since it costs as much as a small tile.
      for (std::int64_t until = 1; done < tiles.count(); until *= 4) {
        for (; done < std::min(until, tiles.count()); ++done) runner_.run(done, tiles[done]);
        if (done < tiles.count() && Clock::now() - start > worth_sharing) break;
      }
    }
    if (done < tiles.count()) share(tiles, done);
    measured.store(Nanoseconds(Clock::now() - start).count() / items_, std::memory_order_relaxed);
  }

  const Call& call_;
  const KernelCode& code_ = call_.code();
  Box whole_ = call_.box();
  float items_ = static_cast<float>(volume(call_.extent().size));
  Outcome outcome_;
  Runner runner_;
};

class CpuDriver final : public HostDriver {
 public:
  CpuDriver() : HostDriver(concatenate("cpu (", name_of(cpu_settings().instruction_set), ")")) {}

  void run(const Call& call) override { is_checking() ? run_checked(call) : Launch(call).run(); }

 private:
  [[nodiscard]] std::string_view architecture_of(const KernelRegistrationInfo& info) const override {
    return name_of(choose_variant(info).instruction_set);
  }
};

}  // namespace

DeviceDriver& cpu_driver() {
  static auto& driver = *new CpuDriver;
  return driver;
}

}  // namespace kiln::detail
