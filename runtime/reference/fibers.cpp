#include "reference/fibers.hpp"

#include "fail.hpp"

#include <sys/mman.h>

#include <utility>

namespace kiln::detail {
namespace {

/// Room for the largest private arrays in an unoptimised build. Only the pages that are used cost memory.
constexpr std::size_t stack_bytes = std::size_t{4} << 20;
constexpr std::size_t guard_bytes = std::size_t{64} << 10;

thread_local Fibers* starting = nullptr;

}  // namespace

Fibers::Fibers(std::size_t count, std::function<void()> body)
    : body_(std::move(body)),
      fibers_(count),
      stacks_(static_cast<std::byte*>(mmap(nullptr, count * stack_bytes, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0))) {
  if (stacks_ == MAP_FAILED)
    fail("out of memory: cannot reserve stacks for the ", count, " items of a group");
  for (std::size_t index = 0; index < count; ++index) {
    mprotect(stacks_ + index * stack_bytes, guard_bytes, PROT_NONE);
    getcontext(&fibers_[index].context);
  }
}

Fibers::~Fibers() { munmap(stacks_, fibers_.size() * stack_bytes); }

void Fibers::start() {
  Fibers& self = *starting;
  try {
    self.body_();
  } catch (...) {
    self.thrown_ = std::current_exception();
  }
}

bool Fibers::resume(std::size_t index) {
  running_ = &fibers_[index];
  if (!std::exchange(running_->is_paused, false)) {
    running_->context.uc_stack = {stacks_ + index * stack_bytes + guard_bytes, 0, stack_bytes - guard_bytes};
    running_->context.uc_link = &caller_;
    makecontext(&running_->context, start, 0);
    starting = this;
  }
  swapcontext(&caller_, &running_->context);
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  return running_->is_paused;
}

void Fibers::pause() {
  running_->is_paused = true;
  swapcontext(&running_->context, &caller_);
}

}  // namespace kiln::detail
