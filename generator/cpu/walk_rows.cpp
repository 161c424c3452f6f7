// Whole gangs cover the interior, and columns one vector wide what they leave of it. Everything else goes
// to a small masked gang that assumes nothing.
#include "cpu/walk.hpp"
#include "support/passes.hpp"

namespace kiln::gen {
namespace {

class RowWalk final : public Walk {
 public:
  RowWalk(const Item& item, Interior interior) : interior_(std::move(interior)), general_(ready(item, {})) {
    const Options& options = item.declaration->options;
    if (options.parallel && options.vector_size != 1) inner_ = ready(item, interior_);
  }

  Gang write(Entry& entry) override {
    if (!inner_) return write_scalar(entry);
    llvm::Function& inner = *inner_->item.function;
    const Gang gang = choose_gang(inner, Shapes(inner, shapes_of(inner_->steps(1, 1))), entry.target,
                                  {entry.item.declaration->options, 0, entry.item.dimensions > 1 ? 0 : 1});
    const auto make = [&](const Lane& lane, const Gang& size, Fill fill) {
      return vectorise(*lane.item.function, lane.steps(gang.width(), gang.width()), size, fill, entry.target);
    };
    const bool has_columns = gang.rows > 1 || interior_.has_borders;
    const Gangs gangs{gang, make(*inner_, gang, Fill::whole),
                      has_columns ? make(*inner_, {gang.lanes, 1, gang.rows}, Fill::partial) : nullptr,
                      make(general_, {gang.lanes}, Fill::partial)};
    entry.prepare(gang.items(), std::max(inner_->bytes_per_seat, general_.bytes_per_seat), gang.items());
    const IdBox inside = entry.narrow(interior_);
    const IdBox& all = entry.threads();
    entry.loop(all[2].begin, all[2].end, 1, [&](llvm::Value* z) {
      entry.loop(all[1].begin, all[1].end,
                 [&](llvm::Value* y) { return write_band(entry, gangs, inside, y, z); });
    });
    return gang;
  }

  [[nodiscard]] int instructions_per_item() const override {
    constexpr int scalar_penalty = 16;
    const Lane& lane = inner_ ? *inner_ : general_;
    return estimate_instructions(*lane.item.function,
                                 Shapes(*lane.item.function, shapes_of(lane.steps(1, 1)))) *
           (inner_ ? 1 : scalar_penalty);
  }

 private:
  struct Gangs {
    Gang size;
    llvm::Function* whole;
    llvm::Function* column;
    llvm::Function* general;
  };

  static Lane ready(const Item& item, const Interior& interior) {
    Lane lane = make_lane(item, interior);
    run_step("widen-indices", lane.item.function,
             [&] { widen_indices(*lane.item.function, shapes_of(lane.steps(1, 1))); });
    return lane;
  }

  Gang write_scalar(Entry& entry) const {
    llvm::Function* one =
        vectorise(*general_.item.function, general_.steps(1, 1), {}, Fill::whole, entry.target);
    entry.prepare(1, general_.bytes_per_seat, 1);
    const IdBox& all = entry.threads();
    entry.loop(all[2].begin, all[2].end, 1, [&](llvm::Value* z) {
      entry.loop(all[1].begin, all[1].end, 1, [&](llvm::Value* y) {
        entry.loop(all[0].begin, all[0].end, 1,
                   [&](llvm::Value* x) { entry.call(*one, {{x, y, z}}, nullptr); });
      });
    });
    return {};
  }

  /// Runs a gang's height of rows if they are all in the interior, else one row. Returns how many.
  static llvm::Value* write_band(Entry& entry, const Gangs& gangs, const IdBox& inside, llvm::Value* y,
                                 llvm::Value* z) {
    llvm::IRBuilder<>& builder = entry.builder;
    const auto holds = [&](const Span& span, llvm::Value* first, int count) {
      llvm::Value* fits = builder.CreateICmpSLE(builder.CreateAdd(first, builder.getInt64(count)), span.end);
      return builder.CreateAnd(builder.CreateICmpSGE(first, span.begin), fits);
    };
    const auto partial = [&](llvm::Function& gang, const Span& span, llvm::Value* row) {
      entry.loop(span.begin, span.end, gangs.size.lanes, [&](llvm::Value* x) {
        entry.call(gang, {{x, row, z}},
                   entry.smaller(builder.CreateSub(span.end, x), builder.getInt64(gangs.size.lanes)));
      });
    };
    llvm::Value* has_rows = holds(inside[1], y, gangs.size.rows);
    llvm::Value* is_inside = builder.CreateAnd(holds(inside[2], z, 1), has_rows);
    llvm::Value* rows =
        builder.CreateSelect(is_inside, builder.getInt64(gangs.size.rows), builder.getInt64(1));
    const Span& all = entry.threads()[0];
    llvm::Value* begin = builder.CreateSelect(is_inside, inside[0].begin, all.begin);
    llvm::Value* end = builder.CreateSelect(is_inside, inside[0].end, all.begin);

    llvm::Value* done = entry.loop(begin, builder.CreateSub(end, builder.getInt64(gangs.size.width() - 1)),
                                   gangs.size.width(),
                                   [&](llvm::Value* x) { entry.call(*gangs.whole, {{x, y, z}}, nullptr); });
    if (gangs.column != nullptr) partial(*gangs.column, {std::exchange(done, end), end}, y);
    // A loop over the two sides, so that the general gang is inlined once.
    entry.loop(builder.getInt64(0), builder.CreateShl(rows, 1), 1, [&](llvm::Value* side) {
      llvm::Value* is_right = builder.CreateTrunc(side, builder.getInt1Ty());
      partial(
          *gangs.general,
          {builder.CreateSelect(is_right, done, all.begin), builder.CreateSelect(is_right, all.end, begin)},
          builder.CreateAdd(y, builder.CreateLShr(side, 1)));
    });
    return rows;
  }

  Interior interior_;
  Lane general_;
  std::optional<Lane> inner_;
};

}  // namespace

std::unique_ptr<Walk> walk_rows(const Item& item, Interior interior) {
  return std::make_unique<RowWalk>(item, std::move(interior));
}

}  // namespace kiln::gen
