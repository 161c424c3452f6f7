// Whole gangs cover the interior, and columns one vector wide what they leave of it. Everything else goes
// to a small masked gang that assumes nothing.
#include "cpu/walk.hpp"
#include "support/passes.hpp"

namespace kiln::gen {
namespace {

struct Gangs {
  Gang size;
  llvm::Function* whole;
  llvm::Function* column;  ///< Null where the general gang does as well.
  llvm::Function* general;
};

/// Writes the loops over one box.
class RowWriter {
 public:
  RowWriter(Entry& entry, const Specialisation& known, const Gangs& gangs, const IdBox& inside)
      : entry_(entry), known_(known), gangs_(gangs), inside_(inside) {}

  void write() {
    if (gangs_.column != nullptr && gangs_.size.rows == 1 && !known_.row_offsets.empty()) join_rows();
    entry_.loop(all_[2].begin, all_[2].end, 1, [&](llvm::Value* z) {
      entry_.loop(all_[1].begin, all_[1].end, [&](llvm::Value* y) { return write_band(y, z); });
    });
  }

 private:
  llvm::Value* number(std::int64_t value) { return builder_.getInt64(value); }
  llvm::Value* length(const Span& span) { return builder_.CreateSub(span.end, span.begin); }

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
    const auto reduces = [](const Slot& slot) { return is_reduction(slot.kind); };
    if (!known_.main_store || gangs_.size.rows != 1 || gangs_.size.width() == 1 ||
        llvm::any_of(entry_.item.declaration->slots, reduces))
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
    return builder_.CreateSelect(builder_.CreateICmpSGE(length(row), number(least_lines * line / size)),
                                 builder_.CreateAdd(row.begin, skipped), row.begin);
  }

  void write_partial(llvm::Function& gang, Version version, const Span& span, llvm::Value* y,
                     llvm::Value* z) {
    const int lanes = gangs_.size.lanes;
    entry_.loop(span.begin, span.end, lanes, [&](llvm::Value* x) {
      entry_.call(gang, version, {{x, y, z}}, entry_.smaller(builder_.CreateSub(span.end, x), number(lanes)));
    });
  }

  /// Calls `write` for the left and the right of each of `rows` rows, from a loop so that it inlines once.
  void for_both_sides(const Span& left, const Span& right, llvm::Value* y, llvm::Value* rows,
                      llvm::function_ref<void(const Span&, llvm::Value*)> write) {
    entry_.loop(number(0), builder_.CreateShl(rows, 1), 1, [&](llvm::Value* side) {
      llvm::Value* is_right = builder_.CreateTrunc(side, builder_.getInt1Ty());
      write({builder_.CreateSelect(is_right, right.begin, left.begin),
             builder_.CreateSelect(is_right, right.end, left.end)},
            builder_.CreateAdd(y, builder_.CreateLShr(side, 1)));
    });
  }

  /// Covers what it can of a row with whole gangs, and returns that part. Where items may run twice, the
  /// first and last gangs overlap their neighbours, and nothing is left.
  Span write_whole(const Span& row, llvm::Value* y, llvm::Value* z) {
    const int width = gangs_.size.width();
    llvm::Value* aligned = align(row, y, z);
    llvm::Value* last = builder_.CreateSub(row.end, number(width));
    const auto call = [&](llvm::Value* x) {
      entry_.call(*gangs_.whole, Version::interior, {{x, y, z}}, nullptr);
    };
    if (!known_.is_repeatable || width == 1)
      return {aligned, entry_.loop(aligned, builder_.CreateAdd(last, number(1)), width, call)};

    llvm::Value* overlaps = builder_.CreateAnd(may_repeat_, builder_.CreateICmpSGE(last, row.begin));
    // The last place at or before the row's start from which whole gangs lead to the aligned one.
    llvm::Value* early =
        builder_.CreateSub(row.begin, builder_.CreateAnd(builder_.CreateSub(row.begin, aligned), width - 1));
    llvm::Value* end = entry_.loop(
        builder_.CreateSelect(overlaps, early, aligned),
        builder_.CreateSelect(overlaps, row.end, builder_.CreateAdd(last, number(1))), width,
        [&](llvm::Value* x) {
          call(entry_.smaller(builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, x, row.begin), last));
        });
    return {builder_.CreateSelect(overlaps, row.begin, aligned),
            builder_.CreateSelect(overlaps, row.end, end)};
  }

  /// Runs a gang's height of rows if they are all in the interior, else one row. Returns how many.
  llvm::Value* write_band(llvm::Value* y, llvm::Value* z) {
    const Gang& size = gangs_.size;
    const auto holds = [&](const Span& span, llvm::Value* first, int count) {
      llvm::Value* fits = builder_.CreateICmpSLE(builder_.CreateAdd(first, number(count)), span.end);
      return builder_.CreateAnd(builder_.CreateICmpSGE(first, span.begin), fits);
    };
    llvm::Value* has_rows = holds(inside_[1], y, size.rows);
    llvm::Value* is_inside = builder_.CreateAnd(holds(inside_[2], z, 1), has_rows);
    llvm::Value* rows = builder_.CreateSelect(is_inside, number(size.rows), number(1));
    const Span inner = {builder_.CreateSelect(is_inside, inside_[0].begin, all_[0].begin),
                        builder_.CreateSelect(is_inside, inside_[0].end, all_[0].begin)};

    Span done = write_whole(inner, y, z);
    if (gangs_.column != nullptr) {
      for_both_sides({inner.begin, done.begin}, {done.end, inner.end}, y, number(1),
                     [&](const Span& span, llvm::Value*) {
                       write_partial(*gangs_.column, Version::interior, span, y, z);
                     });
      done = inner;
    }
    for_both_sides({all_[0].begin, done.begin}, {done.end, all_[0].end}, y, rows,
                   [&](const Span& span, llvm::Value* row) {
                     write_partial(*gangs_.general, Version::general, span, row, z);
                   });
    return rows;
  }

  Entry& entry_;
  llvm::IRBuilder<>& builder_ = entry_.builder;
  const Specialisation& known_;
  const Gangs& gangs_;
  IdBox inside_;
  IdBox all_ = entry_.threads();
  llvm::Value* may_repeat_ = entry_.are_buffers_apart();
};

class RowWalk final : public Walk {
 public:
  RowWalk(const Item& item, Specialisation known) : general_(ready(item, {})) {
    const Options& options = item.declaration->options;
    if (!options.parallel || options.vector_size == 1) return;
    known_ = std::move(known);
    inner_ = ready(item, known_);
    run_step("unroll-row-walks", inner_->item.function, [&] { unroll_row_walks(*inner_); });
  }

  Plan write(Entry& entry) override {
    if (!inner_) return write_in_order(entry);
    const Options& options = entry.item.declaration->options;
    const Plan plan = choose_gang(*inner_->item.function, inner_->steps(1, 1), entry.target,
                                  {options, 0, entry.item.dimensions > 1 ? 0 : 1, inner_->bytes_per_seat});
    const Gang& gang = plan.gang;
    const auto make = [&](const Lane& lane, const Gang& size, Fill fill) {
      return vectorise(*lane.item.function, lane.steps(gang.width(), gang.width()), size, fill, entry.target);
    };
    const bool has_columns = gang.width() > 1 && (gang.rows > 1 || known_.interior.has_borders ||
                                                  !known_.row_offsets.empty() || known_.buffers_are_apart);
    const Gangs gangs{gang, make(*inner_, gang, Fill::whole),
                      has_columns ? make(*inner_, {gang.lanes, 1, gang.rows}, Fill::partial) : nullptr,
                      make(general_, {gang.lanes}, Fill::partial)};
    const IdBox inside = entry.prepare(
        known_, gang.items(), std::max(inner_->bytes_per_seat, general_.bytes_per_seat), gang.items());
    RowWriter(entry, known_, gangs, inside).write();
    return plan;
  }

  [[nodiscard]] int instructions_per_item() const override {
    constexpr int scalar_penalty = 16;
    const Lane& lane = inner_ ? *inner_ : general_;
    return estimate_instructions(*lane.item.function, lane.steps(1, 1)) * (inner_ ? 1 : scalar_penalty);
  }

 private:
  static Lane ready(const Item& item, const Specialisation& known) {
    Lane lane = make_lane(item, known);
    run_step("widen-indices", lane.item.function, [&] { widen_indices(lane, *lane.item.function); });
    return lane;
  }

  Plan write_in_order(Entry& entry) const {
    llvm::Function* one =
        vectorise(*general_.item.function, general_.steps(1, 1), {}, Fill::whole, entry.target);
    const IdBox all = entry.prepare(known_, 1, general_.bytes_per_seat, 1);
    entry.loop(all[2].begin, all[2].end, 1, [&](llvm::Value* z) {
      entry.loop(all[1].begin, all[1].end, 1, [&](llvm::Value* y) {
        entry.loop(all[0].begin, all[0].end, 1,
                   [&](llvm::Value* x) { entry.call(*one, Version::general, {{x, y, z}}, nullptr); });
      });
    });
    return {};
  }

  Specialisation known_;
  Lane general_;
  std::optional<Lane> inner_;
};

}  // namespace

std::unique_ptr<Walk> walk_rows(const Item& item, Specialisation known) {
  return std::make_unique<RowWalk>(item, std::move(known));
}

}  // namespace kiln::gen
