// A work item as the CPU runs it: the item's function, with more arguments and no allocas or hooks.
#pragma once

#include "analyse/specialise.hpp"
#include "cpu/vectorise.hpp"
#include "item.hpp"

namespace kiln::gen {

/// The arguments that follow the item's own.
enum class Extra : unsigned {
  x,  ///< The thread id, as i64, for reporting failures; likewise `y` and `z`.
  y,
  z,
  top,         ///< The `y` of the gang's first row.
  seat,        ///< The item's place in its gang, or in its group if the kernel has groups.
  seats,       ///< How many places there are.
  streams,     ///< Not zero if the launch's data will not stay in any cache.
  scratch,     ///< `bytes_per_seat` for each place.
  failure,     ///< A detail::Failure.
  stage,       ///< The gang's rows of a Stage.
  carried_in,  ///< Values that are the same for a whole group, from before a barrier.
  carried_out,
  count
};

struct Lane {
  Item item;
  std::uint64_t bytes_per_seat = 0;

  [[nodiscard]] llvm::Argument* argument(llvm::Function& copy, Extra extra) const {
    return copy.getArg(item.inputs.size() + static_cast<unsigned>(extra));
  }
  /// Sets aside scratch for each seat. The block starts at the result times the number of seats.
  std::uint64_t reserve(std::uint64_t bytes, std::uint64_t alignment) {
    const std::uint64_t start = llvm::alignTo(bytes_per_seat, alignment);
    bytes_per_seat = start + bytes;
    return start;
  }
  /// For a gang whose rows are `width` items wide, and `seats_per_row` seats apart.
  [[nodiscard]] std::vector<Steps> steps(int width, int seats_per_row) const;
  /// Of the lane's function or one of its phases, along a row and down a column.
  [[nodiscard]] Shapes shapes(llvm::Function& function) const { return {function, shapes_of(steps(1, 1))}; }
  [[nodiscard]] Shapes column_shapes(llvm::Function& function) const {
    return {function, column_shapes_of(steps(1, 1))};
  }
};

/// Copies the item, taking for granted all that it is told, and readies the copy for vectorising.
Lane make_lane(const Item& item, const Specialisation& known, Version version);

/// Gives each seat its own copy of every private array, in scratch memory. Where it can, it interleaves
/// them, so that items that use the same index use adjacent addresses.
void move_private_arrays(Lane& lane);

/// Does index arithmetic that cannot overflow in 64 bits, where its stride is plain to see.
/// `function` is the lane's, or one of its phases.
void widen_indices(const Lane& lane, llvm::Function& function);

/// Unrolls loops in which each item loads consecutive elements from a place of its own. Needs wide indices.
void unroll_row_walks(const Lane& lane);

/// Unrolls innermost loops of a few short repeats, so that constants fold and their loads can be shared.
void unroll_short_loops(llvm::Function& function);

/// Has the second row of a gang run a loop over a window's rows one repeat behind the first, so that both
/// load the same row. The result suits only gangs of two rows. Empty if there is no such loop.
std::optional<Lane> share_window_rows(const Lane& lane);

/// Gives the part of a loop's exit test that is the same for all items a branch of its own, which needs no
/// mask.
void split_exit_tests(const Lane& lane);

}  // namespace kiln::gen
