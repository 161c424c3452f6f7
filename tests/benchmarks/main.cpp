// Times Kiln's CPU code beside its peers. `--help` gives the options and the method.
#include "harness/contestants.hpp"
#include "harness/match.hpp"
#include "harness/options.hpp"
#include "harness/tables.hpp"
#include "ways_in.hpp"
#include "workloads.hpp"

#include <cstdlib>
#include <iostream>
#include <set>

namespace bench {
namespace {

class Benchmark {
 public:
  explicit Benchmark(Options options)
      : options_(std::move(options)), contestants_(contestants(options_.instruction_set)) {
    std::erase_if(contestants_,
                  [&](const Contestant& entry) { return !options_.contestants.passes(entry.name); });
  }

  /// Returns whether every result was right.
  bool run() {
    if (options_.sizes.passes("small")) compare_workloads(Size::small, "Cache-resident sizes");
    if (options_.sizes.passes("large")) compare_workloads(Size::large, "Large sizes");
    if (options_.sizes.passes("small") && options_.workloads.passes("launch")) compare_launches();
    if (options_.contestants.passes(kiln_name) && options_.workloads.passes("ways-in")) compare_ways_in();
    if (!has_played_) throw std::invalid_argument("the filters leave nothing to run; see --help");
    if (!notes_.empty()) std::cout << '\n';
    for (const std::string& note : notes_) std::cout << "- " << note << '\n';
    return !has_failed_;
  }

 private:
  void compare_workloads(Size size, const std::string& title) {
    Comparison table(title);
    for (const Workload& workload : workloads()) {
      if (!options_.workloads.passes(workload.name)) continue;
      const Problem problem = workload.make(size);
      const bool has_limit = problem.is_memory_bound || problem.multiply_adds > 0;
      std::vector<Contestant> field = contestants_;
      std::erase_if(field, [&](const Contestant& entry) { return entry.is_limit && !has_limit; });
      std::string name = std::string(workload.name) + ", " + std::to_string(problem.items[0]);
      if (problem.items[1] != 0) name += "×" + std::to_string(problem.items[1]);
      add_row(table, name, problem, field);
    }
    table.print_summary();
  }

  void compare_launches() {
    Comparison table("Launch overhead");
    std::vector<Contestant> field = contestants_;
    std::erase_if(field, [](const Contestant& entry) {
      return entry.name != kiln_name && !entry.name.starts_with("openmp");
    });
    for (const int count : {1000, 50'000})
      add_row(table, "saxpy, " + std::to_string(count), saxpy_of(count), field);
  }

  void compare_ways_in() {
    std::vector<Column> columns;
    for (const auto& [size, count] :
         {std::pair("small", 3 * 5), {"small", 333 * 301}, {"large", 4101 * 4099}}) {
      if (!options_.sizes.passes(size)) continue;
      const std::string name = std::to_string(count) + " elements";
      columns.push_back({name, play_and_note(name, saxpy_of(count), ways_in())});
    }
    print_against_first("Saxpy through each way in", columns);
  }

  void add_row(Comparison& table, const std::string& name, const Problem& problem,
               const std::vector<Contestant>& field) {
    if (!field.empty()) table.add_row(name, play_and_note(name, problem, field));
  }

  std::vector<Result> play_and_note(const std::string& name, const Problem& problem,
                                    const std::vector<Contestant>& field) {
    has_played_ = true;
    std::vector<Result> results = play(problem, field, options_.duration);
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
  std::vector<Contestant> contestants_;
  std::set<std::string> notes_;
  bool has_played_ = false, has_failed_ = false;
};

}  // namespace
}  // namespace bench

int main(int count, char** words) {
  try {
    const auto options = bench::parse_options(count, words);
    if (!options) return EXIT_SUCCESS;
    setenv("KILN_DEVICE", "cpu", /*overwrite=*/1);
    if (options->instruction_set == bench::InstructionSet::avx2)
      setenv("KILN_CPU_ISA", "avx2", /*overwrite=*/1);
    return bench::Benchmark(*options).run() ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
