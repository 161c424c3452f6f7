// Times Kiln's CPU code beside its peers. `--help` gives the options and the method.
#include "harness/contestants.hpp"
#include "harness/machine.hpp"
#include "harness/match.hpp"
#include "harness/options.hpp"
#include "harness/player.hpp"
#include "harness/tables.hpp"
#include "ways_in.hpp"
#include "workloads.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <set>

namespace bench {
namespace {

using Field = std::vector<Contestant>;

std::string name_of(Size size) { return size == Size::small ? "small" : "large"; }

class Benchmark {
 public:
  explicit Benchmark(Options options) : options_(std::move(options)) {}

  /// Returns whether every result was right.
  bool run() {
    const OtherWork other_work;
    if (wants(Size::small)) compare_workloads(Size::small, "Cache-resident sizes");
    if (wants(Size::large)) compare_workloads(Size::large, "Large sizes");
    if (wants(Size::small) && options_.workloads.passes("launch")) compare_launches();
    if (options_.contestants.passes(kiln_name) && options_.workloads.passes("ways-in")) compare_ways_in();
    if (!has_played_) throw std::invalid_argument("the filters leave nothing to run; see --help");
    std::cout << '\n';
    for (const std::string& note : notes_) std::cout << "- " << note << '\n';
    std::cout << "- " << describe_machine()
              << (options_.instruction_set == InstructionSet::avx2 ? ", held to AVX2" : "")
              << ". Other work took " << std::lround(100 * other_work.share_since_construction())
              << "% of the cores.\n";
    return !has_failed_;
  }

 private:
  [[nodiscard]] bool wants(Size size) const { return options_.sizes.passes(name_of(size)); }

  [[nodiscard]] Field field_where(const std::function<bool(const Contestant&)>& takes_part) const {
    Field field = contestants(options_.instruction_set);
    std::erase_if(field, [&](const Contestant& entry) {
      return !options_.contestants.passes(entry.name) || !takes_part(entry);
    });
    return field;
  }

  void compare_workloads(Size size, const std::string& title) {
    Comparison table(title);
    for (const Workload& workload : workloads()) {
      if (!options_.workloads.passes(workload.name)) continue;
      const Problem problem = workload.make(size);
      const bool has_limit = problem.is_memory_bound || problem.multiply_adds > 0;
      const Field field = field_where([&](const Contestant& entry) { return !entry.is_limit || has_limit; });
      std::string name = workload.name + ", " + std::to_string(problem.items[0]);
      if (problem.items[1] != 0) name += "×" + std::to_string(problem.items[1]);
      std::vector<std::string> command = options_.command;
      command.insert(command.end(), {"--workload", workload.name, "--size", name_of(size), "--contestant"});
      table.add_row(name, play_and_note(name, problem, field, command));
    }
    table.print_summary();
    if (size == Size::large && !options_.chart.empty()) table.draw(options_.chart);
  }

  void compare_launches() {
    Comparison table("Launch overhead");
    const Field field = field_where(
        [](const Contestant& entry) { return entry.name == kiln_name || entry.name.starts_with("openmp"); });
    for (const int count : {1000, 50'000}) {
      const std::string name = "saxpy, " + std::to_string(count);
      table.add_row(name, play_and_note(name, saxpy_of(count), field));
    }
  }

  void compare_ways_in() {
    std::vector<Column> columns;
    for (const auto& [size, count] :
         {std::pair(Size::small, 3 * 5), {Size::small, 333 * 301}, {Size::large, 4101 * 4099}}) {
      if (!wants(size)) continue;
      const std::string name = std::to_string(count) + " elements";
      columns.push_back({name, play_and_note(name, saxpy_of(count), ways_in())});
    }
    print_against_first("Saxpy through each way in", columns);
  }

  std::vector<Result> play_and_note(const std::string& name, const Problem& problem, const Field& field,
                                    const std::vector<std::string>& command = {}) {
    if (field.empty()) return {};
    has_played_ = true;
    std::vector<Result> results = play(problem, field, options_.duration, command);
    for (const Result& result : results) {
      if (result.status == Status::skipped)
        notes_.insert(result.contestant + " was skipped: " + result.detail);
      if (result.status != Status::failed) continue;
      notes_.insert(result.contestant + " failed on " + name + ": " + result.detail);
      has_failed_ = true;
    }
    return results;
  }

  Options options_;
  std::set<std::string> notes_;
  bool has_played_ = false, has_failed_ = false;
};

/// The options of a restarted contestant hold its own name, and its workload's and size's, in full.
[[noreturn]] void rejoin_as_named(const Options& options) {
  const auto named = [](const auto& entries, const Filter& filter) {
    return *std::ranges::find_if(entries,
                                 [&](const auto& entry) { return entry.name == filter.parts.at(0); });
  };
  const Size size = options.sizes.passes(name_of(Size::small)) ? Size::small : Size::large;
  rejoin(named(workloads(), options.workloads).make(size),
         named(contestants(options.instruction_set), options.contestants), options.duration);
}

}  // namespace
}  // namespace bench

int main(int count, char** words) {
  try {
    const auto options = bench::parse_options(count, words);
    if (!options) return EXIT_SUCCESS;
    if (bench::Player::has_restarted()) bench::rejoin_as_named(*options);
    setenv("KILN_DEVICE", "cpu", /*overwrite=*/1);
    if (options->instruction_set == bench::InstructionSet::avx2)
      setenv("KILN_CPU_ISA", "avx2", /*overwrite=*/1);
    return bench::Benchmark(*options).run() ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
