#include "support/passes.hpp"
#include "tune/steps.hpp"

#include <numeric>

namespace kiln::gen {
namespace {

using detail::usual_block_size;

constexpr unsigned longest_tile = 1500;
/// More would leave a warp's accesses too far apart to coalesce in the first cache.
constexpr std::int64_t most_bytes_side_by_side = 64;
/// Enough items for a block to be worth its table.
constexpr int items_for_each_collector = 64;

class TileChooser {
 public:
  explicit TileChooser(LinearAnalysis& analysis) : item_(analysis.item()) {
    for (const Access& access : analysis.accesses()) {
      const llvm::SCEV* along_x = access.offset ? access.offset->coefficient({}) : nullptr;
      is_scattered_ |= !access.offset || (along_x != nullptr && !as_constant(along_x));
      stores_columns_ |= along_x != nullptr && llvm::isa<llvm::StoreInst>(access.instruction) &&
                         as_constant(access.offset->coefficient({.axis = 1})) == access.size;
    }
  }

  [[nodiscard]] bool can_jam() const {
    const auto is_obstacle = [&](const llvm::Instruction& instruction) {
      if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction))
        return branch->isConditional() && !shapes_[branch->getCondition()].is_uniform();
      return llvm::isa<llvm::AllocaInst, llvm::FenceInst>(instruction) || instruction.isVolatile() ||
             (llvm::isa<llvm::CallInst>(instruction) && instruction.mayHaveSideEffects());
    };
    // Each item needs its accumulators in registers, which one that is chosen by its address cannot be.
    const auto is_accumulator_in_memory = [&](const llvm::Argument& argument) {
      const Slot* slot = item_.slot_at(&argument);
      return slot != nullptr && is_reduction(slot->kind) &&
             llvm::any_of(argument.users(), [&](const llvm::User* user) {
               return llvm::getLoadStorePointerOperand(user) != &argument;
             });
    };
    // The blocks of a reduction over several axes are shaped as the plain source's are.
    return !item_.uses_groups && (!reduces_ || item_.dimensions == 1) &&
           llvm::none_of(item_.function->args(), is_accumulator_in_memory) &&
           llvm::none_of(llvm::instructions(*item_.function), is_obstacle);
  }

  [[nodiscard]] Tile single() const {
    if (item_.uses_groups || item_.dimensions > 1) return {};
    return {.block = {usual_block_size, 1}};
  }

  /// Enough columns to fill the widest access in each stream.
  [[nodiscard]] Tile side_by_side(llvm::ArrayRef<Run> runs) const {
    // Columns side by side would spread a warp's other accesses over more of an image.
    if (is_scattered_ && item_.dimensions > 1) return {};
    std::int64_t columns = 1;
    std::int64_t widest = 1;
    for (const Run& run : runs) {
      if (run.stride <= 0 || run.stride > run.size * std::ssize(run.members)) continue;
      columns = std::max(columns, widest_access / std::gcd(widest_access, run.stride));
      widest = std::max(widest, run.stride);
    }
    if (reduces_) columns = std::max<std::int64_t>(columns, 4);
    while (columns * widest > most_bytes_side_by_side && columns > 1) columns /= 2;
    return fitted({.columns = has_loops() ? 1 : static_cast<int>(columns)});
  }

  /// Items that share loads, or else several that wait for memory at once.
  [[nodiscard]] Tile spread() const {
    if (reduces_) return {};
    if (item_.dimensions == 1)
      return fitted({.columns = !has_loops()                             ? 4
                                : shares_in_loop(&Shape::is_same_in_row) ? 2
                                                                         : 1,
                     .spacing = warp_size});
    // A warp of eight rows then fills whole sectors with its stores, which no cache would join for it.
    if (stores_columns_ && !has_loops())
      return fitted({.columns = 8, .spacing = 4, .block = {4, usual_block_size / 4}});
    const bool columns_share =
        shares_in_loop([](const Shape& shape) { return shape.is_same_in_row() && shape.per_row; });
    return fitted({.columns = columns_share ? 4 : 1, .rows = 4, .spacing = warp_size});
  }

 private:
  [[nodiscard]] bool has_loops() const { return !facts_.loops.empty(); }

  template <class Test>
  [[nodiscard]] bool shares_in_loop(const Test& test) const {
    return llvm::any_of(instructions_of<llvm::LoadInst>(*item_.function), [&](const llvm::LoadInst* load) {
      return facts_.loops.getLoopFor(load->getParent()) != nullptr && std::invoke(test, shapes_[load]);
    });
  }

  [[nodiscard]] Tile fitted(Tile tile) const {
    while (tile.items() > 1 && tile.items() * item_.function->getInstructionCount() > longest_tile)
      (tile.columns > 1 ? tile.columns : tile.rows) /= 2;
    if (tile.block[0] == 0)
      tile.block = item_.dimensions == 1 ? std::array{usual_block_size, 1}
                                         : std::array{warp_size, usual_block_size / warp_size};
    return tile;
  }

  const Item& item_;
  Shapes shapes_ = tile_shapes(item_);
  FunctionFacts facts_{*item_.function};
  bool is_scattered_ = false, stores_columns_ = false;
  bool reduces_ = item_.declaration->has_reduction();
};

}  // namespace

std::vector<std::pair<std::string, Tile>> choose_tiles(LinearAnalysis& analysis, llvm::ArrayRef<Run> runs,
                                                       bool collects) {
  const TileChooser chooser(analysis);
  std::vector<std::pair<std::string, Tile>> tiles;
  const auto offer = [&](const char* name, Tile tile) {
    if (collects)
      tile.repeats = std::max(items_for_each_collector / tile.items() / (tile.items() < 4 ? 4 : 1), 2);
    if (tile.items() > 1 || std::string_view(name) == "collecting") tiles.emplace_back(name, tile);
  };
  if (chooser.can_jam()) {
    offer("wide", chooser.side_by_side(runs));
    offer("tiled", chooser.spread());
  }
  if (collects && tiles.empty()) offer("collecting", chooser.single());
  tiles.emplace_back("single", chooser.single());
  return tiles;
}

}  // namespace kiln::gen
