#include "reference/fibers.hpp"

#include "fail.hpp"
#include "sanitizers.hpp"

#include <sys/mman.h>

#include <utility>

namespace kiln::detail {
namespace {

/// Room for the largest private arrays in an unoptimised build. Only the pages that are used cost memory.
constexpr std::size_t stack_bytes = std::size_t{4} << 20;
constexpr std::size_t guard_bytes = std::size_t{64} << 10;

thread_local Fibers* starting = nullptr;

void switch_context(ucontext_t& from, const ucontext_t& to, std::span<const std::byte> stack) {
  void* frames = nullptr;
  leave_stack(&frames, stack);
  swapcontext(&from, &to);
  arrive_on_stack(frames);
}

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

Fibers::~Fibers() {
  for (std::size_t index = 0; index < fibers_.size(); ++index)
    if (fibers_[index].is_paused) forget_stack(stack_of(index));
  munmap(stacks_, fibers_.size() * stack_bytes);
}

std::span<std::byte> Fibers::stack_of(std::size_t index) const {
  return {stacks_ + index * stack_bytes + guard_bytes, stack_bytes - guard_bytes};
}

/// Its own frame outlives what AddressSanitizer keeps for the stack.
[[gnu::no_sanitize_address]] void Fibers::start() {
  Fibers& self = *starting;
  self.caller_stack_ = arrive_on_stack(nullptr);
  try {
    self.body_();
  } catch (...) {
    self.thrown_ = std::current_exception();
  }
  leave_stack(nullptr, self.caller_stack_);
}

bool Fibers::resume(std::size_t index) {
  running_ = &fibers_[index];
  const std::span<std::byte> stack = stack_of(index);
  if (!std::exchange(running_->is_paused, false)) {
    running_->context.uc_stack = {stack.data(), 0, stack.size()};
    running_->context.uc_link = &caller_;
    makecontext(&running_->context, start, 0);
    starting = this;
  }
  switch_context(caller_, running_->context, stack);
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  return running_->is_paused;
}

void Fibers::pause() {
  running_->is_paused = true;
  switch_context(running_->context, caller_, caller_stack_);
}

}  // namespace kiln::detail
