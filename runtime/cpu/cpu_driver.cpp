// Decides whether a launch is worth spreading over threads, and in what pieces.
#include "check/checked_launch.hpp"
#include "check/setting.hpp"
#include "cpu/arena.hpp"
#include "cpu/boxes.hpp"
#include "cpu/runner.hpp"
#include "cpu/settings.hpp"
#include "cpu/team.hpp"
#include "fail.hpp"
#include "host_driver.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kiln::detail {
namespace {

/// Below this, handing work to another thread costs more than it saves.
constexpr Nanoseconds worth_sharing{1300};
constexpr Nanoseconds per_item_instruction{0.01F};
constexpr Nanoseconds shortest_tile{300}, shortest_reducing_tile{600};
constexpr Nanoseconds per_tile{50};
/// Folding a table back takes an atomic for each element, on lines that other threads want too.
constexpr Nanoseconds per_table{30000}, per_table_byte{2};
constexpr float most_tiles = 512;

class alignas(block_alignment) Launch {
 public:
  explicit Launch(const Call& call) : call_(call), runner_(call, outcome_) {}

  void run() {
    if (volume(whole_.end) != 0) run_items();
    outcome_.finish(call_);
  }

 private:
  void run_items() {
    if (!call_.info().is_parallel) return runner_.run(0, whole_);
    code_.instructions_per_item != 0 ? run_with_known_cost() : run_with_measured_cost();
  }

  /// By the time that the kernel's items took before.
  [[nodiscard]] Nanoseconds expected_or(Nanoseconds otherwise) const {
    const Nanoseconds per_item{code_.measured_nanoseconds_per_item->load(std::memory_order_relaxed)};
    return per_item.count() != 0 ? per_item * items_ : otherwise;
  }

  /// Small changes would only move tiles from one cache to another.
  void learn(Nanoseconds total, Nanoseconds expected) const {
    if (total < expected * 0.75F || total * 0.75F > expected)
      code_.measured_nanoseconds_per_item->store(total.count() / items_, std::memory_order_relaxed);
  }

  void cut_into(float wanted) {
    const CpuVariant& variant = runner_.variant();
    const auto count = static_cast<std::int64_t>(std::clamp(wanted, 1.0F, most_tiles));
    const Size3 gang = code_.uses_groups ? Size3{1, 1, 1} : Size3{variant.gang_width, variant.gang_rows, 1};
    tiles_ = {whole_.end, divide_up(volume(whole_.end), count), gang, runner_.tile_width()};
    outcome_.expect(code_, tiles_.count());
  }

  /// Weighs what each tile costs against the wait for the last one. A power of two for each thread, so that
  /// one launch is cut as the next is, and finds its data in the same caches.
  [[nodiscard]] float best_count(Nanoseconds expected, float least_each) const {
    const auto workers = static_cast<float>(worker_count());
    const auto best_each = [&](Nanoseconds cost) {
      return std::clamp(std::sqrt(expected / workers / cost), least_each, most_tiles);
    };
    float each = best_each(per_tile);
    if (const auto& [bytes, least_volume] = runner_.tables(); bytes != 0) {
      const float with_tables =
          static_cast<float>(volume(whole_.end)) / static_cast<float>(least_volume) / workers;
      if (with_tables >= least_each)
        each = std::min(best_each(per_table + per_table_byte * static_cast<float>(bytes)), with_tables);
    }
    return workers * static_cast<float>(std::bit_floor(static_cast<unsigned>(each)));
  }

  void run_tile(std::int64_t index) const { runner_.run(index, tiles_[index]); }

  /// Returns what all the tiles would take on one thread.
  Nanoseconds share(std::int64_t first, Nanoseconds expected) const {
    const auto run = [](const void* launch, std::int64_t index) {
      static_cast<const Launch*>(launch)->run_tile(index);
    };
    return run_in_parallel({run, this, &call_, first, tiles_.count(), expected}) *
           static_cast<float>(tiles_.count());
  }

  /// With a reduction, tiles depend on neither the threads nor any timing, so a Sum keeps its bits.
  void run_with_known_cost() {
    const Nanoseconds estimated = per_item_instruction * code_.instructions_per_item * items_;
    if (estimated < worth_sharing) return runner_.run(0, whole_);
    const Nanoseconds expected = expected_or(estimated);
    cut_into(code_.has_reduction() ? estimated / shortest_reducing_tile
                                   : std::min(expected / shortest_tile, best_count(expected, 1)));
    learn(share(0, expected), expected);
  }

  /// Trusts the previous launch's time to start on the caller, but only for as long as it holds.
  void run_with_measured_cost() {
    const Nanoseconds expected = expected_or(Nanoseconds::max());
    cut_into(code_.has_reduction() ? most_tiles : best_count(expected, 4));
    const auto tiles = static_cast<float>(tiles_.count());
    std::int64_t done = 0;
    Nanoseconds total = expected;
    if (expected < worth_sharing) {
      const auto start = Clock::now();
      // The clock is read ever more rarely, since it costs as much as a small tile.
      for (std::int64_t until = 1; done < tiles_.count(); until *= 4) {
        for (; done < std::min(until, tiles_.count()); ++done) run_tile(done);
        const Nanoseconds elapsed = Clock::now() - start;
        total = elapsed * tiles / static_cast<float>(done);
        if (elapsed > worth_sharing) break;
      }
    }
    learn(done < tiles_.count() ? share(done, total) : total, expected);
  }

  const Call& call_;
  const KernelCode& code_ = call_.code();
  Box whole_ = call_.box();
  float items_ = static_cast<float>(volume(call_.extent().size));
  Tiling tiles_;
  Runner runner_;
  Outcome outcome_;  ///< Last, since helpers read no more of the launch than its first line.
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
