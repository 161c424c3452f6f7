#include "harness/memory.hpp"

#include <sys/mman.h>

#include <boost/align/align_up.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>

namespace bench {
namespace {

using boost::alignment::align_up;

constexpr std::size_t page = 4096, huge_page = 2 << 20;

bool is_written(const Argument& argument) {
  return argument.role == Role::output || argument.role == Role::updated;
}

std::optional<std::string> compare(const Argument& argument, const std::byte* actual,
                                   const std::byte* expected, const Tolerance& tolerance) {
  if (std::memcmp(actual, expected, argument.initial.size()) == 0) return std::nullopt;
  const std::size_t count = argument.initial.size() / argument.number_size;
  std::size_t wrong = 0;
  std::ostringstream first;
  first.precision(12);
  for (std::size_t index = 0; index < count; ++index) {
    const double got = argument.read_number(actual + index * argument.number_size);
    const double wanted = argument.read_number(expected + index * argument.number_size);
    if (std::abs(got - wanted) <= tolerance.absolute) continue;
    if (wrong++ == 0) first << "number " << index << " is " << got << ", not " << wanted;
  }
  if (wrong <= std::ceil(tolerance.outliers * count)) return std::nullopt;
  return std::to_string(wrong) + " of " + std::to_string(count) + " results are wrong; " + first.str();
}

}  // namespace

Memory::Memory(const Problem& problem) : problem_(&problem) {
  std::size_t size = 0;
  for (const Argument& argument : problem.arguments) size += align_up(argument.initial.size(), page);
  size = align_up(size, huge_page);
  block_.reset(std::aligned_alloc(huge_page, size));
  if (!block_) throw std::bad_alloc();
  // Pages that the allocator has used before would stay small.
  madvise(block_.get(), size, MADV_DONTNEED);
  madvise(block_.get(), size, MADV_HUGEPAGE);
  auto* next = static_cast<std::byte*>(block_.get());
  for (const Argument& argument : problem.arguments) {
    operands_.emplace_back(next, std::ranges::copy(argument.initial, next).out);
    next += align_up(argument.initial.size(), page);
  }
}

void Memory::reset() {
  for (std::size_t index = 0; index < operands_.size(); ++index) {
    const Argument& argument = problem_->arguments[index];
    if (is_written(argument)) std::ranges::copy(argument.initial, operands_[index].data());
  }
}

std::optional<std::string> Memory::difference_from(const Memory& expected) const {
  for (std::size_t index = 0; index < operands_.size(); ++index) {
    const Argument& argument = problem_->arguments[index];
    if (!is_written(argument)) continue;
    auto difference =
        compare(argument, operands_[index].data(), expected.operands_[index].data(), problem_->tolerance);
    if (difference) return difference;
  }
  return std::nullopt;
}

}  // namespace bench
