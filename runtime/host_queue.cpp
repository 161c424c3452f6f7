#include "host_queue.hpp"

#include "clock.hpp"
#include "fail.hpp"
#include "fork.hpp"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <tuple>
#include <utility>

namespace kiln::detail {
namespace {

/// Waking the thread takes longer than a short launch, and is wasted on a caller who waits at once. For such
/// a caller the thread only dozes, in case the next wait does not come.
constexpr std::chrono::microseconds prompt{10}, doze{1000};

class Worker {
 public:
  explicit Worker(DeviceDriver& driver) : driver_(driver) {}

  // Not by a stop_token, whose callbacks ThreadSanitizer reports as races in libstdc++ 12.
  ~Worker() {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
    submitted_.notify_one();
  }

  void submit(const Call& call) {
    const std::scoped_lock lock(mutex_);
    if (calls_.empty()) first_submitted_ = Clock::now();
    calls_.push_back(call);
    has_news_ = true;
    if (!is_dozing_ || !waits_promptly_) submitted_.notify_one();
  }

  /// Runs what the thread has not started on, which spares a short launch two wake-ups.
  void wait() {
    std::unique_lock lock(mutex_);
    waits_promptly_ = !calls_.empty() && Clock::now() - first_submitted_ < prompt;
    while (!calls_.empty()) is_running_ ? finished_.wait(lock) : run_first(lock);
    if (first_failure_) std::rethrow_exception(std::exchange(first_failure_, nullptr));
  }

 private:
  /// Once asked to stop, still finishes what was submitted.
  void work() {
    std::unique_lock lock(mutex_);
    const auto has_work = [&] { return !calls_.empty() && !is_running_; };
    while (!is_stopping_ || has_work()) {
      is_dozing_ = std::exchange(has_news_, false);
      if (is_dozing_) {
        submitted_.wait_for(lock, doze, [&] { return is_stopping_ || has_work(); });
      } else {
        submitted_.wait(lock, [&] { return is_stopping_ || has_news_ || has_work(); });
      }
      // Woken on the caller's processor, this thread would come between every submission and its wait.
      while (has_work() && Clock::now() - first_submitted_ < prompt) {
        lock.unlock();
        std::this_thread::yield();
        lock.lock();
      }
      if (has_work()) run_first(lock);
    }
  }

  void run_first(std::unique_lock<std::mutex>& lock) {
    const Call& call = calls_.front();
    is_running_ = true;
    lock.unlock();
    const std::exception_ptr failure = attempt(call);
    lock.lock();
    is_running_ = false;
    if (!first_failure_) first_failure_ = failure;
    calls_.pop_front();
    if (calls_.empty()) finished_.notify_all();
  }

  std::exception_ptr attempt(const Call& call) noexcept try {
    run_traced(call, driver_);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }

  DeviceDriver& driver_;
  std::mutex mutex_;
  std::condition_variable submitted_, finished_;
  std::deque<Call> calls_;  ///< The first stays here while it runs.
  bool is_running_ = false, is_dozing_ = false, waits_promptly_ = false, has_news_ = false,
       is_stopping_ = false;
  Clock::time_point first_submitted_;
  std::exception_ptr first_failure_;
  std::jthread thread_{[this] { work(); }};
};

/// Keeps a forked child away from the worker, whose thread stayed with the parent.
class HostQueue final : public Queue {
 public:
  explicit HostQueue(DeviceDriver& driver) : driver_(driver), worker_(std::make_unique<Worker>(driver)) {}
  ~HostQueue() override {
    if (is_inherited()) std::ignore = worker_.release();
  }

  void submit(const Call& call) override {
    driver_for(call, driver_);  // Refuses now, and not at the next wait.
    worker().submit(call);
  }
  void wait() override { worker().wait(); }

 private:
  [[nodiscard]] bool is_inherited() const { return fork_depth() != made_at_depth_; }

  Worker& worker() {
    if (is_inherited()) fail("a Stream does not survive fork; make a new one in the child");
    return *worker_;
  }

  DeviceDriver& driver_;
  std::unique_ptr<Worker> worker_;
  int made_at_depth_ = fork_depth();
};

}  // namespace

std::unique_ptr<Queue> open_host_queue(DeviceDriver& driver) try {
  return std::make_unique<HostQueue>(driver);
} catch (const std::system_error& error) {
  fail("cannot start the thread of a Stream: ", error.what());
}

}  // namespace kiln::detail
