#include "harness/match.hpp"

#include "harness/memory.hpp"
#include "harness/module.hpp"
#include "harness/player.hpp"
#include "harness/statistics.hpp"

#include <algorithm>
#include <cstdint>
#include <deque>

namespace bench {
namespace {

constexpr int rounds = 7;

/// Times ever longer batches of launches. The shorter ones wake the threads and warm the caches.
Seconds time_turn(const Setting& setting, Seconds turn) {
  for (std::int64_t count = 1;; count *= 2) {
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t done = 0; done < count; ++done) setting.launch();
    setting.wait();
    const Seconds elapsed = std::chrono::steady_clock::now() - start;
    if (elapsed >= turn / 3) return elapsed / count;
  }
}

void check(const Setting& setting, Memory& memory, const Memory& expected) {
  memory.reset();
  setting.send();
  setting.launch();
  setting.wait();
  setting.fetch();
  if (const auto difference = memory.difference_from(expected))
    throw std::runtime_error(*difference + " (" + setting.name + ")");
}

/// Holds heats, in each of which the settings that are far behind drop out.
const Setting& fastest(const std::vector<Setting>& settings, Seconds turn) {
  struct Entry {
    const Setting* setting;
    Seconds best = Seconds::max();
  };
  std::vector<Entry> entries;
  entries.reserve(settings.size());
  for (const Setting& setting : settings) entries.push_back({&setting});
  for (const double margin : {2.0, 1.3, 1.1, 1.0}) {
    if (entries.size() == 1) break;
    for (Entry& entry : entries) entry.best = std::min(entry.best, time_turn(*entry.setting, turn / 4));
    const Seconds best = std::ranges::min(entries, {}, &Entry::best).best;
    std::erase_if(entries, [&](const Entry& entry) { return entry.best > best * margin; });
  }
  return *entries.front().setting;
}

Memory solve_with_scalar_code(const Problem& problem) {
  Memory memory(problem);
  problem.bind_function(Module("scalar").at(problem.function), memory.operands())();
  return memory;
}

/// The life of a contestant's process.
[[noreturn]] void compete(const Contestant& contestant, const Problem& problem, const Memory& expected,
                          Seconds duration, const Player::EndTurn& end_turn) {
  const Seconds turn = duration / rounds;
  Memory memory(problem);
  const std::vector<Setting> settings = contestant.settings(problem, memory.operands());
  if (!contestant.is_limit)
    for (const Setting& setting : settings) check(setting, memory, expected);
  const Setting& chosen = fastest(settings, turn);
  end_turn(chosen.name, {});
  for (;;) end_turn(chosen.name, time_turn(chosen, turn));
}

}  // namespace

void rejoin(const Problem& problem, const Contestant& contestant, Seconds duration) {
  Player::resume([&](const Player::EndTurn& end_turn) {
    compete(contestant, problem, solve_with_scalar_code(problem), duration, end_turn);
  });
}

std::vector<Result> play(const Problem& problem, std::span<const Contestant> contestants, Seconds duration,
                         const std::vector<std::string>& command) {
  const Memory expected = solve_with_scalar_code(problem);
  std::deque<Player> players;
  for (const Contestant& contestant : contestants) {
    players.emplace_back([&](const Player::EndTurn& end_turn) {
      if (contestant.own_libraries.empty()) compete(contestant, problem, expected, duration, end_turn);
      std::vector<std::string> own_command = command;
      own_command.push_back(contestant.name);
      Player::restart(own_command, contestant.own_libraries);
    });
  }
  std::vector<std::vector<double>> times(players.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t index = 0; index < players.size(); ++index) {
      players[index].take_turn();
      times[index].push_back(players[index].report().time.count());
    }
  }

  std::vector<Result> results;
  for (std::size_t index = 0; index < players.size(); ++index) {
    const Player::Report& report = players[index].report();
    results.push_back(
        {contestants[index].name, report.status, report.detail.data(), Seconds(median(times[index]))});
  }
  return results;
}

}  // namespace bench
