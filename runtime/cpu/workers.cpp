#include "cpu/workers.hpp"

#include "cpu/arena.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <atomic>

namespace kiln::detail {
namespace {

struct alignas(64) Share {
  std::int64_t next, end;
};

}  // namespace

void run_in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& run) {
  const auto workers = static_cast<int>(std::min<std::int64_t>(worker_count(), count));
  if (workers <= 1) {
    for (std::int64_t index = 0; index < count; ++index) run(index);
    return;
  }
  // Each worker starts on a share of its own, which repeated launches find in its cache, and then helps
  // with the others'.
  boost::container::small_vector<Share, 64> shares(workers);
  for (int worker = 0; worker < workers; ++worker)
    shares[worker] = {count * worker / workers, count * (worker + 1) / workers};
  const auto work = [&](int worker) {
    for (int step = 0; step < workers; ++step) {
      Share& share = shares[(worker + step) % workers];
      const std::atomic_ref next(share.next);
      while (next.load(std::memory_order_relaxed) < share.end) {
        const std::int64_t index = next.fetch_add(1, std::memory_order_relaxed);
        if (index < share.end) run(index);
      }
    }
  };
  on_each_worker(workers, std::cref(work));
}

}  // namespace kiln::detail
