#include "cpu/row_loops.hpp"

#include "cpu/streams.hpp"

namespace kiln::gen {
namespace {

class RowWriter {
 public:
  RowWriter(Entry& entry, const Specialisation& known, const Gangs& gangs, const IdBox& inside)
      : entry_(entry), known_(known), gangs_(gangs), inside_(inside) {}

  void write() {
    if (gangs_.column != nullptr && gangs_.size.rows == 1 && !known_.row_offsets.empty()) join_rows();
    entry_.loop(all_[2].begin, all_[2].end, 1, [&](llvm::Value* z) {
      if (gangs_.staged_size != 0) write_staged(z);
      if (gangs_.tall != nullptr) write_narrow_borders(z);
      entry_.loop(all_[1].begin, all_[1].end, [&](llvm::Value* y) { return write_band(y, z); });
    });
  }

 private:
  llvm::Value* number(std::int64_t value) { return builder_.getInt64(value); }
  llvm::Value* length(const Span& span) { return builder_.CreateSub(span.end, span.begin); }

  /// Where the last whole step through a span ends.
  llvm::Value* whole(const Span& span, int step) {
    return builder_.CreateAdd(span.begin, builder_.CreateAnd(length(span), -step));
  }

  /// Makes one long row of the box, if an item past the end of a row would do what the next row's does.
  void join_rows() {
    constexpr std::int64_t longest = 1 << 26;
    Evaluator evaluator = entry_.evaluator();
    llvm::Value* end =
        builder_.CreateAdd(all_[0].begin, builder_.CreateMul(length(all_[0]), length(all_[1])));
    llvm::Value* can_join = builder_.CreateICmpULT(end, number(longest));
    const auto require_equal = [&](llvm::Value* a, llvm::Value* b) {
      can_join = builder_.CreateAnd(can_join, builder_.CreateICmpEQ(a, b));
    };
    for (int axis = 0; axis < 3; ++axis) require_equal(length(inside_[axis]), length(all_[axis]));
    for (const Polynomial& offset : known_.row_offsets) {
      const auto stride = [&](int axis) {
        const llvm::SCEV* coefficient = offset.coefficient({.axis = axis});
        return coefficient != nullptr ? evaluator.evaluate(coefficient) : number(0);
      };
      llvm::Value* row = builder_.CreateMul(stride(0), length(all_[0]));
      require_equal(stride(1), row);
    }
    for (IdBox* box : {&all_, &inside_}) {
      (*box)[0].end = builder_.CreateSelect(can_join, end, (*box)[0].end);
      (*box)[1].end =
          builder_.CreateSelect(can_join, builder_.CreateAdd(all_[1].begin, number(1)), (*box)[1].end);
    }
  }

  /// Starts a long row where its stores fill whole cache lines. Not with a reduction, whose bits would then
  /// depend on an address.
  llvm::Value* align(const Span& row, llvm::Value* y, llvm::Value* z) {
    constexpr std::int64_t line = 64;
    constexpr std::int64_t least_lines = 16;
    if (!known_.main_store || gangs_.size.rows != 1 || gangs_.size.width() == 1 ||
        entry_.item.declaration->has_reduction())
      return row.begin;
    const auto at = [&](llvm::Value* id) { return Span{id, builder_.CreateAdd(id, number(1))}; };
    const std::int64_t size = as_constant(known_.main_store->coefficient({})).value();
    llvm::Value* offset =
        entry_.evaluator().extreme(*known_.main_store, {at(row.begin), at(y), at(z)}, /*is_greatest=*/false);
    llvm::Value* address =
        builder_.CreateAdd(builder_.CreatePtrToInt(entry_.input(known_.main_argument), builder_.getInt64Ty()),
                           builder_.CreateTrunc(offset, builder_.getInt64Ty()));
    llvm::Value* skipped =
        builder_.CreateUDiv(builder_.CreateAnd(builder_.CreateNeg(address), line - 1), number(size));
    llvm::Value* shortest = number(least_lines * line / size);
    // It costs each row one more gang, which in the cache only many gangs win back.
    if (entry_.item.dimensions > 1)
      shortest = builder_.CreateSelect(entry_.streams(), shortest,
                                       number(std::max(least_lines * gangs_.size.width(), line)));
    return builder_.CreateSelect(builder_.CreateICmpSGE(length(row), shortest),
                                 builder_.CreateAdd(row.begin, skipped), row.begin);
  }

  void write_partial(llvm::Function& gang, int width, Version version, const Span& span, llvm::Value* y,
                     llvm::Value* z) {
    entry_.loop(span.begin, span.end, width, [&](llvm::Value* x) {
      entry_.call(gang, version, {{x, y, z}}, entry_.smaller(builder_.CreateSub(span.end, x), number(width)));
    });
  }

  void write_general(const Span& span, llvm::Value* y, llvm::Value* z) {
    const auto in_vectors = [&] {
      write_partial(*gangs_.general, gangs_.size.lanes, Version::general, span, y, z);
    };
    const auto singly = [&] {
      entry_.loop(span.begin, span.end, 1, [&](llvm::Value* x) {
        entry_.call(*gangs_.single, Version::general, {{x, y, z}}, nullptr);
      });
    };
    if (gangs_.single == nullptr) return in_vectors();
    entry_.branch(builder_.CreateICmpSLE(length(span), number(gangs_.most_single)), singly, in_vectors);
  }

  /// Runs the whole gangs of a layer down their columns, and leaves the bands only what lies beside them.
  void write_staged(llvm::Value* z) {
    const Gang& size = gangs_.size;
    const std::int64_t tallest = Stage::column_bytes / gangs_.staged_size;
    llvm::Value* stage = entry_.variable(
        llvm::ArrayType::get(builder_.getInt8Ty(), size.width() * (Stage::pitch + 8) + Stage::column_bytes));
    llvm::cast<llvm::AllocaInst>(stage)->setAlignment(llvm::Align(detail::block_alignment));
    is_staged_ = builder_.CreateAnd({entry_.streams(), are_apart_, holds(inside_[2], z, 1)});
    llvm::Value* bottom = builder_.CreateSelect(is_staged_, whole(inside_[1], size.rows), inside_[1].begin);
    const auto bytes = [&](llvm::Value* rows) {
      return builder_.CreateMul(rows, number(gangs_.staged_size));
    };
    entry_.loop(inside_[1].begin, bottom, tallest, [&](llvm::Value* top) {
      llvm::Value* height = entry_.smaller(builder_.CreateSub(bottom, top), number(tallest));
      llvm::Value* last_top = bytes(builder_.CreateSub(height, number(size.rows)));
      entry_.loop(inside_[0].begin, whole(inside_[0], size.width()), size.width(), [&](llvm::Value* x) {
        entry_.loop(number(0), height, size.rows, [&](llvm::Value* down) {
          entry_.call(*gangs_.whole, Version::interior,
                      {.thread = {x, builder_.CreateAdd(top, down), z},
                       .streams = true,
                       .stage = builder_.CreatePtrAdd(stage, bytes(down))},
                      nullptr);
        });
        llvm::Value* tops =
            builder_.CreatePtrAdd(stage, builder_.CreateAdd(last_top, number(size.width() * Stage::pitch)));
        builder_.CreateCall(
            entry_.function().getParent()->getFunction("kiln_stream_columns"),
            {stage, number(Stage::pitch), number(size.width()), tops, last_top, bytes(height)});
      });
    });
  }

  /// Runs down the few columns that lie beside the interior, and leaves the bands only their inner parts.
  void write_narrow_borders(llvm::Value* z) {
    const Span left = {all_[0].begin, inside_[0].begin};
    const Span right = {inside_[0].end, all_[0].end};
    const auto is_narrow = [&](const Span& span) {
      return builder_.CreateICmpSLE(length(span), number(gangs_.most_single));
    };
    llvm::Value* is_wanted = builder_.CreateAnd({is_narrow(left), is_narrow(right), holds(inside_[2], z, 1)});
    llvm::Value* bottom = whole(inside_[1], std::max(gangs_.tall_rows, gangs_.size.rows));
    bordered_ = {inside_[1].begin, builder_.CreateSelect(is_wanted, bottom, inside_[1].begin)};
    for_both_sides(left, right, number(0), number(1), [&](const Span& span, llvm::Value*) {
      entry_.loop(span.begin, span.end, 1, [&](llvm::Value* x) {
        entry_.loop(bordered_->begin, bordered_->end, gangs_.tall_rows, [&](llvm::Value* y) {
          entry_.call(*gangs_.tall, Version::general, {{x, y, z}}, nullptr);
        });
      });
    });
  }

  /// Calls `write` for the left and the right of each of `rows` rows, from a loop so that it inlines once.
  void for_both_sides(const Span& left, const Span& right, llvm::Value* y, llvm::Value* rows,
                      llvm::function_ref<void(const Span&, llvm::Value*)> write) {
    llvm::Value* are_empty = builder_.CreateIsNull(builder_.CreateOr(length(left), length(right)));
    llvm::Value* sides = builder_.CreateSelect(are_empty, number(0), builder_.CreateShl(rows, 1));
    entry_.loop(number(0), sides, 1, [&](llvm::Value* side) {
      llvm::Value* is_right = builder_.CreateTrunc(side, builder_.getInt1Ty());
      write({builder_.CreateSelect(is_right, right.begin, left.begin),
             builder_.CreateSelect(is_right, right.end, left.end)},
            builder_.CreateAdd(y, builder_.CreateLShr(side, 1)));
    });
  }

  /// Starts a whole gang at `place` of each step. Returns the first step that it did not take.
  llvm::Value* write_gangs(const Span& steps, llvm::Value* y, llvm::Value* z,
                           llvm::function_ref<llvm::Value*(llvm::Value*)> place) {
    llvm::Value* end = entry_.variable(builder_.getInt64Ty());
    const auto write = [&](bool streams) {
      const auto call = [&](llvm::Value* x) {
        entry_.call(*gangs_.whole, Version::interior, {.thread = {place(x), y, z}, .streams = streams},
                    nullptr);
      };
      builder_.CreateStore(entry_.loop(steps.begin, steps.end, gangs_.size.width(), call), end);
    };
    if (gangs_.can_stream && gangs_.staged_size == 0) {
      entry_.branch(entry_.streams(), [&] { write(/*streams=*/true); }, [&] { write(/*streams=*/false); });
    } else {
      write(/*streams=*/false);
    }
    return builder_.CreateLoad(builder_.getInt64Ty(), end);
  }

  llvm::Value* holds(const Span& span, llvm::Value* first, int count) {
    llvm::Value* fits = builder_.CreateICmpSLE(builder_.CreateAdd(first, number(count)), span.end);
    return builder_.CreateAnd(builder_.CreateICmpSGE(first, span.begin), fits);
  }

  /// The part of a band that lies in the interior; empty unless all its rows do.
  Span inner_part(llvm::Value* is_inside) {
    return {builder_.CreateSelect(is_inside, inside_[0].begin, all_[0].begin),
            builder_.CreateSelect(is_inside, inside_[0].end, all_[0].begin)};
  }

  /// Covers what it can of a row with whole gangs, and returns that part. Where items may run twice, the
  /// first and last gangs overlap their neighbours, and nothing is left.
  Span write_whole(const Span& row, llvm::Value* y, llvm::Value* z, llvm::Value* is_raised) {
    const int width = gangs_.size.width();
    llvm::Value* last = builder_.CreateSub(row.end, number(width));
    const bool can_overlap = known_.is_repeatable && width > 1;
    llvm::Value* overlaps = can_overlap
                                ? builder_.CreateAnd(are_apart_, builder_.CreateICmpSGE(last, row.begin))
                                : builder_.getFalse();
    if (is_staged_ != nullptr) {
      llvm::Value* is_done = builder_.CreateAnd(is_staged_, builder_.CreateNot(is_raised));
      llvm::Value* end = builder_.CreateSelect(overlaps, row.end, whole(row, width));
      write_gangs({builder_.CreateSelect(is_done, whole(row, width), row.begin), end}, y, z,
                  [&](llvm::Value* x) { return entry_.smaller(x, last); });
      return {row.begin, end};
    }
    llvm::Value* aligned = align(row, y, z);
    if (!can_overlap)
      return {aligned, write_gangs({aligned, builder_.CreateAdd(last, number(1))}, y, z, std::identity())};

    // A store into a line that has just bypassed the cache has to fetch it back.
    if (gangs_.can_stream) overlaps = builder_.CreateAnd(overlaps, builder_.CreateNot(entry_.streams()));
    if (known_.has_loops) {
      // A whole gang then costs as much as a few columns do.
      llvm::Value* left = builder_.CreateAnd(builder_.CreateSub(row.end, aligned), width - 1);
      overlaps = builder_.CreateAnd(
          overlaps, builder_.CreateICmpSGT(left, number(std::max(gangs_.size.lanes, width / 4))));
    }
    // The last place at or before the row's start from which whole gangs lead to the aligned one.
    llvm::Value* early =
        builder_.CreateSub(row.begin, builder_.CreateAnd(builder_.CreateSub(row.begin, aligned), width - 1));
    llvm::Value* end = write_gangs(
        {builder_.CreateSelect(overlaps, early, aligned),
         builder_.CreateSelect(overlaps, row.end, builder_.CreateAdd(last, number(1)))},
        y, z, [&](llvm::Value* x) {
          return entry_.smaller(builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, x, row.begin), last);
        });
    return {builder_.CreateSelect(overlaps, row.begin, aligned),
            builder_.CreateSelect(overlaps, row.end, end)};
  }

  /// Where items may run twice, a band that would pass the bottom of the interior overlaps the one above.
  llvm::Value* raise(llvm::Value* y, llvm::Value* z) {
    const int rows = gangs_.size.rows;
    // Fewer rows than this are quicker alone than as part of a whole gang.
    const int fewest = std::max(rows / 8, 1);
    if (!known_.is_repeatable || rows <= 2) return y;
    llvm::Value* lowest = builder_.CreateSub(inside_[1].end, number(rows));
    llvm::Value* is_wanted = builder_.CreateAnd(
        {are_apart_, holds(inside_[1], y, fewest), holds(inside_[1], lowest, rows), holds(inside_[2], z, 1)});
    return builder_.CreateSelect(is_wanted, entry_.smaller(y, lowest), y);
  }

  /// Runs a gang's height of rows if they are all in the interior, else one row. Returns how many were new.
  llvm::Value* write_band(llvm::Value* top, llvm::Value* z) {
    const Gang& size = gangs_.size;
    llvm::Value* y = raise(top, z);
    llvm::Value* has_rows = holds(inside_[1], y, size.rows);
    llvm::Value* is_inside = builder_.CreateAnd(holds(inside_[2], z, 1), has_rows);
    llvm::Value* rows = builder_.CreateSelect(is_inside, number(size.rows), number(1));
    const Span inner = inner_part(is_inside);
    Span done = write_whole(inner, y, z, builder_.CreateICmpNE(y, top));
    if (gangs_.column != nullptr) {
      for_both_sides({inner.begin, done.begin}, {done.end, inner.end}, y, number(1),
                     [&](const Span& span, llvm::Value*) {
                       write_partial(*gangs_.column, size.lanes, Version::interior, span, y, z);
                     });
      done = inner;
    }
    if (gangs_.row != nullptr) {
      llvm::Value* is_left_over = builder_.CreateAnd(
          {builder_.CreateNot(is_inside), holds(inside_[1], y, 1), holds(inside_[2], z, 1)});
      const Span alone = inner_part(is_left_over);
      write_partial(*gangs_.row, gangs_.row_width, Version::interior, alone, y, z);
      done = {builder_.CreateSelect(is_left_over, alone.begin, done.begin),
              builder_.CreateSelect(is_left_over, alone.end, done.end)};
    }
    llvm::Value* unbordered =
        bordered_ ? builder_.CreateSelect(holds(*bordered_, y, size.rows), number(0), rows) : rows;
    for_both_sides({all_[0].begin, done.begin}, {done.end, all_[0].end}, y, unbordered,
                   [&](const Span& span, llvm::Value* row) { write_general(span, row, z); });
    return builder_.CreateSub(rows, builder_.CreateSub(top, y));
  }

  Entry& entry_;
  llvm::IRBuilder<>& builder_ = entry_.builder;
  const Specialisation& known_;
  const Gangs& gangs_;
  IdBox inside_;
  IdBox all_ = entry_.threads();
  llvm::Value* is_staged_ = nullptr;
  std::optional<Span> bordered_;  ///< The rows whose borders have run.
  llvm::Value* are_apart_ = entry_.are_buffers_apart();
};

}  // namespace

void write_row_loops(Entry& entry, const Specialisation& known, const Gangs& gangs, const IdBox& inside) {
  RowWriter(entry, known, gangs, inside).write();
}

}  // namespace kiln::gen
