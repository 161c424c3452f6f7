#pragma once

#include <kiln/group.hpp>
#include <kiln/reduction.hpp>

#include "reference/fibers.hpp"

#include <span>
#include <utility>

namespace kiln::detail {

/// Runs the items of a group in order, each as far as its next barrier.
class Group {
 public:
  /// Works out a collective in place, given the address of each waiting item's value.
  using Combine = void (*)(Collective, std::span<void* const>);

  struct Wait {
    Site site;
    Collective which = {};
    Combine combine = nullptr;
    void* value = nullptr;
  };

  /// `enter` is told which item goes on next.
  Group(std::size_t size, std::function<void(std::size_t)> enter, std::function<void()> item)
      : size_(size), enter_(std::move(enter)), fibers_(size, std::move(item)) {}

  /// Returns once every item has. Throws if items wait at different barriers.
  void run();
  /// Called by the item that is running.
  void wait(const Wait& wait);

 private:
  std::size_t size_;
  std::function<void(std::size_t)> enter_;
  Fibers fibers_;
  Wait latest_{};
};

template <class T>
void combine_values(Collective which, std::span<void* const> values) {
  const bool is_sum = which == Collective::sum || which == Collective::exclusive_sum;
  T total = is_sum ? T{} : *static_cast<T*>(values.front());
  for (void* place : values) {
    const T value = std::exchange(*static_cast<T*>(place), total);
    const bool wins = total != total || (which == Collective::min ? value < total : value > total);
    total = is_sum ? wrapping_sum(total, value) : wins ? value : total;
  }
  if (which == Collective::exclusive_sum) return;
  for (void* place : values) *static_cast<T*>(place) = total;
}

}  // namespace kiln::detail
