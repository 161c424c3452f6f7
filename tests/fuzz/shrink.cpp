// A build costs nearly as much for one candidate as for several. So each round tries several cuts apart,
// and then ever more of those that kept the failure together.
#include "shrink.hpp"

#include <set>

namespace fuzz {
namespace {

constexpr std::size_t cuts_per_round = 12;

class Shrinker {
 public:
  Shrinker(const Code& kernel, const Failure& failure, Tester& tester)
      : smallest{kernel.print(), failure}, kernel_(kernel), tester_(tester) {}

  /// False once every cut has been tried.
  bool run_round() {
    std::vector<Code::Cut> cuts = kernel_.further_cuts(made_);
    std::erase_if(cuts, [&](const Code::Cut& cut) { return useless_.contains(cut); });
    if (cuts.empty()) return false;
    cuts.resize(std::min(cuts.size(), cuts_per_round));

    std::vector<Code::Cuts> apart(cuts.size(), made_);
    for (std::size_t index = 0; index < cuts.size(); ++index) apart[index].insert(cuts[index]);
    Code::Cuts all = made_;
    const std::vector<bool> still_fails = try_each(apart);

    std::vector<Code::Cuts> together;
    for (std::size_t index = 0; index < cuts.size(); ++index) {
      if (!still_fails[index]) {
        useless_.insert(cuts[index]);
      } else if (all.insert(cuts[index]).second) {
        together.push_back(all);
      }
    }
    if (together.size() > 1) try_each(together);
    return true;
  }

  FailingKernel smallest;

 private:
  /// Goes on from the last one that still fails.
  std::vector<bool> try_each(std::span<const Code::Cuts> candidates) {
    std::vector<std::string> sources;
    for (const Code::Cuts& cuts : candidates) sources.push_back(kernel_.print(cuts));
    std::vector<bool> still_fails;
    for (const auto& verdict : tester_.test(sources)) {
      const std::size_t index = still_fails.size();
      still_fails.push_back(verdict && verdict->stage == smallest.failure.stage);
      if (!still_fails.back()) continue;
      made_ = candidates[index];
      smallest = {sources[index], *verdict};
    }
    return still_fails;
  }

  const Code& kernel_;
  Tester& tester_;
  Code::Cuts made_;
  std::set<Code::Cut> useless_;
};

}  // namespace

FailingKernel shrink(const Code& kernel, const Failure& failure, Tester& tester, std::chrono::seconds time) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + time;
  Shrinker shrinker(kernel, failure, tester);
  while (Clock::now() < deadline && shrinker.run_round()) {
  }
  return shrinker.smallest;
}

}  // namespace fuzz
