// A fiber runs one thread after another until a thread waits, and only then does the next fiber start. So a
// kernel that never waits costs one switch for each block.
#include "threads.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <csetjmp>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <span>
#include <vector>

namespace {
constexpr std::size_t most_shared_bytes = 228 << 10, shared_guard_bytes = 256;
}  // namespace

alignas(64) thread_local unsigned char kiln_shared_memory[most_shared_bytes + shared_guard_bytes];

namespace kiln_shim {

constinit thread_local Place here{};

namespace {

constexpr unsigned warp_size = 32, largest_block = 1024;
constexpr unsigned char garbage = 0xCD;

[[noreturn]] void fail(const char* problem) {
  std::fprintf(stderr, "GPU shim: in block (%u, %u, %u), %s\n", here.block.x, here.block.y, here.block.z,
               problem);
  std::abort();
}

/// Only the first switch to a fiber uses ucontext, since that makes a system call each time.
class Fiber {
 public:
  Fiber() {
    if (stack_ == MAP_FAILED) fail("there is no memory for a thread's stack");
    mprotect(stack_, guard_bytes, PROT_NONE);
  }
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber() { munmap(stack_, stack_bytes); }

  /// `body` must never return.
  void resume(void (*body)()) {
    if (_setjmp(outside_) != 0) return;
    if (has_started_) _longjmp(inside_, 1);
    has_started_ = true;
    ucontext_t start;
    getcontext(&start);
    start.uc_stack = {stack_, 0, stack_bytes};
    makecontext(&start, body, 0);
    setcontext(&start);
  }

  void yield() {
    if (_setjmp(inside_) == 0) _longjmp(outside_, 1);
  }

 private:
  // Room for the 500 KiB of private arrays that a kernel may have.
  static constexpr std::size_t stack_bytes = 1 << 20, guard_bytes = 64 << 10;

  void* stack_ =
      mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  bool has_started_ = false;
  std::jmp_buf inside_{}, outside_{};
};

struct Thread {
  enum class State : std::uint8_t { ready, at_barrier, at_shuffle, done };
  State state = State::ready;
  Dim3 place{};
  Fiber* fiber = nullptr;
  int site = 0;
  unsigned mask = 0;
  int distance = 0;
  unsigned long long given = 0, received = 0;
};

class Block {
 public:
  void prepare(void (*kernel)(void**), void** arguments) {
    kernel_ = kernel;
    arguments_ = arguments;
    threads_.clear();
    for (unsigned z = 0; z < here.block_size.z; ++z)
      for (unsigned y = 0; y < here.block_size.y; ++y)
        for (unsigned x = 0; x < here.block_size.x; ++x) threads_.push_back({.place = {x, y, z}});
  }

  void run() {
    started_ = finished_ = 0;
    for (std::size_t used = 0; started_ < threads_.size(); ++used)
      resume(used < fibers_.size() ? fibers_[used] : fibers_.emplace_back());
    while (finished_ < threads_.size()) {
      if (!complete_shuffles()) complete_barrier();
      for (Thread& thread : threads_) {
        if (thread.state != Thread::State::ready) continue;
        enter(thread);
        resume(*thread.fiber);
      }
    }
  }

  unsigned long long wait(Thread::State state, int site, unsigned long long value, unsigned mask = 0,
                          int distance = 0) {
    Thread& thread = *running_;
    thread = {state, thread.place, fiber_, site, mask, distance, value};
    fiber_->yield();
    return thread.received;
  }

  static Block& of_this_host_thread() {
    thread_local Block block;
    return block;
  }

 private:
  void enter(Thread& thread) {
    running_ = &thread;
    here.local = thread.place;
  }

  void resume(Fiber& fiber) {
    fiber_ = &fiber;
    fiber.resume([] { of_this_host_thread().run_threads(); });
  }

  [[noreturn]] void run_threads() {
    for (;; fiber_->yield()) {
      while (started_ < threads_.size()) {
        enter(threads_[started_++]);
        kernel_(arguments_);
        running_->state = Thread::State::done;
        ++finished_;
      }
    }
  }

  /// False if no thread is at one.
  bool complete_shuffles() {
    bool has_found = false;
    for (std::size_t first = 0; first < threads_.size(); first += warp_size) {
      const auto warp =
          std::span(threads_).subspan(first, std::min<std::size_t>(warp_size, threads_.size() - first));
      const auto leader = std::ranges::find(warp, Thread::State::at_shuffle, &Thread::state);
      if (leader == warp.end()) continue;
      has_found = true;
      unsigned arrived = 0;
      for (unsigned lane = 0; lane < warp.size(); ++lane) {
        Thread& thread = warp[lane];
        if (thread.state != Thread::State::at_shuffle || thread.site != leader->site ||
            thread.mask != leader->mask)
          continue;
        arrived |= 1U << lane;
        const unsigned source = lane - thread.distance;
        // What a GPU reads from a lane that is not there is undefined.
        thread.received = source >= warp_size    ? thread.given
                          : source < warp.size() ? warp[source].given
                                                 : ~0ULL / 3;
        thread.state = Thread::State::ready;
      }
      if (arrived != leader->mask) fail("the lanes at a shuffle are not those of its mask");
    }
    return has_found;
  }

  void complete_barrier() {
    const bool any_vote = std::ranges::any_of(threads_, &Thread::given);
    for (Thread& thread : threads_) {
      if (thread.state == Thread::State::done) fail("a thread has ended while others wait at a barrier");
      if (thread.site != threads_.front().site) fail("threads wait at different barriers");
      thread.received = any_vote ? 1 : 0;
      thread.state = Thread::State::ready;
    }
  }

  void (*kernel_)(void**) = nullptr;
  void** arguments_ = nullptr;
  std::vector<Thread> threads_;
  std::deque<Fiber> fibers_;
  std::size_t started_ = 0, finished_ = 0;
  Thread* running_ = nullptr;
  Fiber* fiber_ = nullptr;
};

}  // namespace

void run_grid(const unsigned* grid, const unsigned* block, unsigned shared_bytes, void (*thread)(void**),
              void** arguments) {
  here = {.local = {},
          .block = {},
          .block_size = {block[0], block[1], block[2]},
          .grid_size = {grid[0], grid[1], grid[2]}};
  if (std::uint64_t{block[0]} * block[1] * block[2] > largest_block || shared_bytes > most_shared_bytes)
    fail("there are more threads or more shared memory than any GPU allows");
  Block& runner = Block::of_this_host_thread();
  runner.prepare(thread, arguments);
  const std::span shared(kiln_shared_memory, shared_bytes + shared_guard_bytes);
  for (here.block.z = 0; here.block.z < grid[2]; ++here.block.z) {
    for (here.block.y = 0; here.block.y < grid[1]; ++here.block.y) {
      for (here.block.x = 0; here.block.x < grid[0]; ++here.block.x) {
        std::ranges::fill(shared, garbage);
        runner.run();
        if (std::ranges::count(shared.last(shared_guard_bytes), garbage) != shared_guard_bytes)
          fail("a thread wrote past the end of shared memory");
      }
    }
  }
}

bool wait_for_block(int site, bool vote) {
  return Block::of_this_host_thread().wait(Thread::State::at_barrier, site, vote ? 1 : 0) != 0;
}

unsigned long long shuffle_up(int site, unsigned mask, unsigned long long value, int distance) {
  return Block::of_this_host_thread().wait(Thread::State::at_shuffle, site, value, mask, distance);
}

}  // namespace kiln_shim
