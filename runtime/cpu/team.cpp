// Handing a task to oneTBB takes microseconds, as long as many launches do. So a helper is a task that
// lingers after its work, watching one cache line, through which the next launch reaches it.
#include "cpu/team.hpp"

#include "cpu/arena.hpp"
#include "cpu/processor.hpp"
#include "sanitizers.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <optional>
#include <span>
#include <thread>
#include <utility>
#include <vector>

namespace kiln::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t line_bytes = 64;
constexpr std::size_t prefetched_bytes = 384;
constexpr auto linger = 50us;
/// The thread may have work of the program's to go back to.
constexpr auto longest_stay = 5ms;
/// Waking a thread costs the caller a system call.
constexpr auto worth_waking = 15us;
/// What the caller gets done before a helper has started, and while the news of its end travels.
constexpr Nanoseconds head_start = 600ns;
/// Taking another's piece moves its data between caches, which is slower than a short wait.
constexpr auto patience = 2us;
/// With more threads than processors, every attempt to find a free one fails.
constexpr auto between_moves = 1ms;

/// Whether `is_done` came to hold in time.
bool spin_for(Clock::duration limit, const auto& is_done) {
  if (is_done()) return true;
  for (const auto end = Clock::now() + limit; Clock::now() < end;) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
    if (is_done()) return true;
  }
  return false;
}

struct Range {
  std::int32_t first, end;
};

class Team;

/// One thread's share of the pieces. Each group of fields has its own writer, and so its own cache line.
struct Seat {
  alignas(2 * line_bytes) std::atomic<Range> unclaimed = Range{};
  std::atomic<const void*> context = nullptr, data = nullptr;
  /// Only for one who holds a piece, since the launch cannot end before that does.
  decltype(Job::run) run = nullptr;
  ForkAndJoin* loop = nullptr;

  alignas(2 * line_bytes) std::atomic<std::int64_t> finished = 0;

  alignas(2 * line_bytes) std::int64_t offered = 0;

  alignas(2 * line_bytes) std::atomic<bool> has_helper = false;
  std::atomic<Clock::time_point> asked_at{};  ///< For a helper that has not come yet.
  Team* team = nullptr;
  std::atomic<int> processor = -1;  ///< Where the seat's thread was last seen.

  int note_processor() {
    const int now = sched_getcpu();
    if (processor.load(std::memory_order_relaxed) != now) processor.store(now, std::memory_order_relaxed);
    return now;
  }

  void offer(const Job& job, ForkAndJoin& join, Range pieces) {
    run = job.run;
    loop = &join;
    context.store(job.context, std::memory_order_relaxed);
    data.store(job.data, std::memory_order_relaxed);
    unclaimed.store(pieces, std::memory_order_release);
    offered += pieces.end - pieces.first;
  }

  [[nodiscard]] bool has_work() const {
    const Range range = unclaimed.load(std::memory_order_relaxed);
    return range.first != range.end;
  }

  [[nodiscard]] bool is_done() const { return finished.load(std::memory_order_acquire) == offered; }

  void prefetch() const {
    for (const auto* start : {&context, &data})
      for (std::size_t offset = 0; offset < prefetched_bytes; offset += line_bytes)
        __builtin_prefetch(static_cast<const std::byte*>(start->load(std::memory_order_relaxed)) + offset);
  }

  /// Others take from the far end, so that repeated launches find most pieces in the same thread's cache.
  std::optional<std::int32_t> claim(bool is_own) {
    for (Range range = unclaimed.load(std::memory_order_relaxed); range.first != range.end;) {
      const Range rest = is_own ? Range{range.first + 1, range.end} : Range{range.first, range.end - 1};
      if (unclaimed.compare_exchange_weak(range, rest)) return is_own ? range.first : rest.end;
    }
    return std::nullopt;
  }

  std::int64_t work(bool is_own, const auto& before_each) {
    std::int64_t done = 0;
    for (; const auto piece = claim(is_own); ++done) {
      before_each();
      loop->run([&] { run(context.load(std::memory_order_relaxed), *piece); });
    }
    if (done != 0) finished.fetch_add(done, std::memory_order_release);
    return done;
  }
};

/// Serves one launch at a time. Teams are never destroyed, as a helper may come at any time.
class Team {
 public:
  static Team& take(int size) {
    static std::atomic<Team*> first = nullptr;
    for (Team* team = first; team != nullptr; team = team->next_)
      if (std::ssize(team->seats_) == size && !team->is_taken_.exchange(true, std::memory_order_acquire))
        return *team;
    auto* team = new Team(size);
    while (!first.compare_exchange_weak(team->next_, team)) {
    }
    return *team;
  }

  /// Gives the team back.
  Nanoseconds run(const Job& job) noexcept {
    ForkAndJoin loop;
    const auto used = std::span(seats_).first(std::min<std::size_t>(seats_.size(), job.end - job.first));
    seats_.front().note_processor();
    deal(job, loop, used);
    const auto start = Clock::now();
    const auto helpers = used.subspan(1);
    const bool is_staffed =
        std::ranges::all_of(helpers, [](const Seat& seat) { return seat.has_helper.load(); });
    // A short launch wakes threads only if it is one of a series, or turns out to be long.
    bool is_alone = !is_staffed && start - std::exchange(last_short_handed_, start) > linger &&
                    job.expected < worth_waking;
    if (!is_staffed && !is_alone) hire(helpers);
    const auto reconsider = [&] {
      seats_.front().note_processor();
      if (!is_alone || Clock::now() - start < worth_waking) return;
      is_alone = false;
      hire(helpers);
    };

    // Unclaimed, since a claim would wait for the stores above to reach the helpers.
    loop.run([&] { job.run(job.context, job.first); });
    const std::int64_t own = 1 + seats_.front().work(/*is_own=*/true, reconsider);
    const Nanoseconds each = (Clock::now() - start) / own;

    auto waited = used.begin();
    const auto are_done = [&] {
      waited = std::ranges::find_if_not(waited, used.end(), &Seat::is_done);
      return waited == used.end();
    };
    if (!spin_for(is_staffed ? patience : 0us, are_done)) steal(seats_.front(), reconsider);
    while (!spin_for(patience, are_done)) std::this_thread::yield();
    is_taken_.store(false, std::memory_order_release);
    return each;
  }

 private:
  explicit Team(int size) : seats_(size) {
    for (Seat& seat : seats_) seat.team = this;
  }

  /// Offers all pieces but the first, which the caller starts with.
  static void deal(const Job& job, ForkAndJoin& loop, std::span<Seat> seats) {
    const auto count = static_cast<float>(job.end - job.first);
    const float share =
        count * (1 - std::min(head_start / job.expected, 0.5F)) / static_cast<float>(seats.size());
    Range range = {0, static_cast<std::int32_t>(job.end)};
    for (std::size_t index = seats.size() - 1; index > 0; --index) {
      const std::int64_t dealt = std::lround(share * static_cast<float>(seats.size() - index));
      range.first = static_cast<std::int32_t>(std::max(job.end - dealt, job.first + 1));
      seats[index].offer(job, loop, range);
      range.end = range.first;
    }
    seats.front().offer(job, loop, {static_cast<std::int32_t>(job.first + 1), range.end});
  }

  static void hire(std::span<Seat> seats) {
    const auto now = Clock::now();
    bool has_asked = false;
    for (Seat& seat : seats) {
      // The last request may wait in an arena that has no thread to spare, and this launch be in another.
      if (seat.has_helper || now - seat.asked_at.load() < longest_stay) continue;
      seat.asked_at = now;
      if (enqueue(help, &seat)) {
        has_asked = true;
      } else {
        seat.asked_at = Clock::time_point();
      }
    }
    // A helper that wakes on this processor would otherwise wait out a time slice before it could move.
    if (has_asked) std::this_thread::yield();
  }

  void steal(const Seat& own, const auto& before_each) {
    for (std::size_t step = 1; step < seats_.size(); ++step)
      seats_[(&own - seats_.data() + step) % seats_.size()].work(/*is_own=*/false, before_each);
  }

  /// Of two threads on one processor, the one with the later seat moves.
  void make_way(Seat& own, Clock::time_point& last_moved) const {
    const int here = own.note_processor();
    if (std::none_of(seats_.data(), &std::as_const(own),
                     [&](const Seat& seat) { return seat.processor == here; }))
      return;
    if (Clock::now() - last_moved < between_moves) return;
    last_moved = Clock::now();
    cpu_set_t taken{};
    for (const Seat& seat : seats_) CPU_SET(seat.processor.load(), &taken);
    move_away_from(taken);
    own.note_processor();
  }

  static void help(void* place) {
    Seat& seat = *static_cast<Seat*>(place);
    std::ignore = seat.asked_at.load();  // Orders this thread after the making of the team.
    const bool is_taken = seat.has_helper.exchange(true);
    seat.asked_at = Clock::time_point();
    if (is_taken) return;
    const auto has_work = [&] { return seat.has_work(); };
    const auto leave_at = Clock::now() + longest_stay;
    Clock::time_point last_moved;
    const auto make_way = [&] { seat.team->make_way(seat, last_moved); };
    make_way();
    do {
      do {
        seat.prefetch();
        seat.work(/*is_own=*/true, make_way);
        if (!spin_for(patience, has_work)) seat.team->steal(seat, make_way);
      } while (has_work() || (Clock::now() < leave_at && spin_for(linger, has_work)));
      seat.processor = -1;
      seat.has_helper = false;
      // A launch may have counted on this helper just now.
    } while (spin_for(patience, has_work) && !seat.has_helper.exchange(true));
  }

  std::vector<Seat> seats_;  ///< The first is the caller's.
  Team* next_ = nullptr;
  alignas(2 * line_bytes) std::atomic<bool> is_taken_ = true;
  Clock::time_point last_short_handed_;
};

}  // namespace

Nanoseconds run_in_parallel(const Job& job) {
  const int workers = worker_count();
  if (workers > 1 && job.end - job.first > 1) return Team::take(workers).run(job);
  const auto start = Clock::now();
  for (std::int64_t piece = job.first; piece < job.end; ++piece) job.run(job.context, piece);
  return (Clock::now() - start) / (job.end - job.first);
}

}  // namespace kiln::detail
