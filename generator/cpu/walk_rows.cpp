// Chooses and vectorises the gangs of a kernel without groups.
#include "cpu/row_loops.hpp"
#include "cpu/streams.hpp"
#include "cpu/walk.hpp"
#include "support/passes.hpp"

namespace kiln::gen {
namespace {

class RowWalk final : public Walk {
 public:
  RowWalk(const Item& item, Specialisation known) : general_(make_lane(item, {}, Version::general)) {
    ready(general_);
    const Options& options = item.declaration->options;
    if (options.is_scalar()) return;
    known_ = std::move(known);
    inner_ = make_lane(item, known_, Version::interior);
    if (options.gang_rows == 0 || options.gang_rows == 2)
      run_step("share-window-rows", nullptr, [&] { window_ = share_window_rows(*inner_); });
    ready(*inner_);
    if (window_) ready(*window_);
    run_step("unroll-row-walks", inner_->item.function, [&] { unroll_row_walks(*inner_); });
  }

  Plan write(Entry& entry) override {
    if (!inner_) return write_in_order(entry);
    const auto plan_for = [&](const Lane& lane, const Options& wishes) {
      return choose_gang(*lane.item.function, lane.steps(1, 1), entry.target,
                         {wishes, 0, entry.item.dimensions > 1 ? 0 : 1, lane.bytes_per_seat});
    };
    const Options& wishes = entry.item.declaration->options;
    Options in_pairs = wishes;
    in_pairs.gang_rows = 2;
    // Shared window rows are right only for a gang two rows high, which the other wishes may rule out.
    const Gang pair = window_ ? plan_for(*window_, in_pairs).gang : Gang{};
    const Lane& main = window_ && pair.rows == 2 ? *window_ : *inner_;
    Plan plan = pair.rows == 2 ? Plan{pair} : plan_for(main, wishes);
    const Gangs gangs = make_gangs(main, plan.gang, entry.target);
    if (gangs.staged_size != 0) plan.streamed_tile_width = Stage::tile_width;
    const IdBox inside = entry.prepare(
        known_, plan.gang.items(), std::max(main.bytes_per_seat, general_.bytes_per_seat), plan.gang.items());
    write_row_loops(entry, known_, gangs, inside);
    return plan;
  }

  [[nodiscard]] AccessNotes describe_accesses(const Gang& gang) const override {
    const Lane& lane = inner_ ? *inner_ : general_;
    AccessNotes notes;
    note_accesses(lane, *lane.item.function, gang, notes);
    return notes;
  }

  [[nodiscard]] int instructions_per_item() const override {
    constexpr int scalar_penalty = 16;
    const Lane& lane = inner_ ? *inner_ : general_;
    return estimate_instructions(*lane.item.function, lane.steps(1, 1)) * (inner_ ? 1 : scalar_penalty);
  }

 private:
  static void ready(const Lane& lane) {
    run_step("widen-indices", lane.item.function, [&] { widen_indices(lane, *lane.item.function); });
    run_step("split-exit-tests", lane.item.function, [&] { split_exit_tests(lane); });
  }

  /// One item in a loop waits for its own sums. Rows hide that, unless they leave the loop at different
  /// times.
  static bool gains_from_rows(const Lane& lane) {
    const Shapes shapes = lane.shapes(*lane.item.function);
    const FunctionFacts facts(*lane.item.function);
    const auto ends_alike = [&](const llvm::Loop* loop) {
      const llvm::BasicBlock* last = loop->getExitingBlock();
      return last != nullptr && !shapes[last->getTerminator()->getOperand(0)].per_row;
    };
    return !facts.loops.empty() && llvm::all_of(facts.loops.getLoopsInPreorder(), ends_alike);
  }

  [[nodiscard]] Gangs make_gangs(const Lane& main, const Gang& gang, const Target& target) const {
    const auto make = [&](const Lane& lane, const Gang& size, Fill fill) {
      return vectorise(*lane.item.function, lane.steps(size.width(), size.width()), size, fill, target);
    };
    llvm::Function* whole = make(main, gang, Fill::whole);
    Gangs gangs{gang, whole, make(general_, {gang.lanes}, Fill::partial)};
    const bool has_borders = known_.interior.has_borders;
    if (gang.width() > 1 &&
        (gang.rows > 1 || has_borders || !known_.row_offsets.empty() || known_.buffers_are_apart))
      gangs.column = make(main, {gang.lanes, 1, gang.rows}, Fill::partial);
    if (has_borders && gang.rows > 1) {
      const Gang row{gang.lanes, std::min(gang.parts, 4)};
      gangs.row = make(*inner_, row, Fill::partial);
      gangs.row_width = row.width();
    }
    if (has_borders)
      gangs.most_single =
          most_scalar_items(*general_.item.function, general_.steps(1, 1), target, gang.lanes);
    if (gangs.most_single > 0) gangs.single = make(general_, {}, Fill::whole);
    if (gangs.single != nullptr && gangs.column != nullptr && main.item.dimensions > 1) {
      gangs.tall_rows = gains_from_rows(general_) ? std::min(4, gang.items()) : 1;
      gangs.tall = make(general_, {1, 1, gangs.tall_rows}, Fill::whole);
    }
    gangs.can_stream = !main.argument(*whole, Extra::streams)->use_empty();
    if (!main.argument(*whole, Extra::stage)->use_empty())
      gangs.staged_size = accessed_bytes(*instructions_of<llvm::StoreInst>(*main.item.function).front());
    return gangs;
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
  std::optional<Lane> inner_, window_;
};

}  // namespace

std::unique_ptr<Walk> walk_rows(const Item& item, Specialisation known) {
  return std::make_unique<RowWalk>(item, std::move(known));
}

}  // namespace kiln::gen
