#include "cpu/gang.hpp"

#include "analyse/linear.hpp"
#include "cpu/cost_model.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ProfDataUtils.h>

#include <bit>
#include <cmath>

namespace kiln::gen {
namespace {

constexpr int most_vectors = 16;
/// Past this many instructions, a gang's body falls out of the decoded-instruction cache.
constexpr int most_emitted = 2500;
constexpr int widest_without_loops = 64;
constexpr std::uint64_t first_cache_bytes = std::uint64_t{32} << 10;
constexpr double worth_growing = 0.97;

/// Fills a register with the kind of number that most of the work is in.
int choose_lanes(llvm::Function& function, const Shapes& shapes, const Target& target) {
  int wide = 0;
  int narrow = 0;
  unsigned widest_data = 8;
  bool is_streaming = true;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (!shapes[&instruction].is_varying() || llvm::isa<llvm::PHINode>(instruction)) continue;
    const llvm::Value* pointer = accessed_pointer(instruction);
    const llvm::Type* type = pointer != nullptr ? accessed_type(instruction) : instruction.getType();
    if (pointer == nullptr && !type->isFloatingPointTy()) continue;
    ++(type->getScalarSizeInBits() > 32 ? wide : narrow);
    widest_data = std::max(widest_data, type->getScalarSizeInBits());
    is_streaming &= pointer != nullptr && !shapes[pointer].is_varying() && !runs_per_item(instruction);
  }
  if (is_streaming && narrow != 0 && widest_data < 32)
    return target.vector_bits / static_cast<int>(widest_data);
  return target.vector_bits / (wide > narrow ? 64 : 32);
}

class GangChooser {
 public:
  GangChooser(llvm::Function& function, llvm::ArrayRef<Steps> arguments)
      : function_(function),
        shapes_(function, shapes_of(arguments)),
        columns_(function, column_shapes_of(arguments)) {}

  Plan choose(const Target& target, const GangLimits& limits) {
    int lanes = choose_lanes(function_, shapes_, target);
    if (limits.wishes.vector_size != 0) lanes = std::min(lanes, limits.wishes.vector_size);
    if (limits.width != 0)
      lanes = std::min(lanes, static_cast<int>(std::bit_ceil(static_cast<unsigned>(limits.width))));
    Gang best{lanes};
    double best_cycles = INFINITY;
    for (int vectors = 1; vectors <= most_vectors; vectors *= 2) {
      for (int rows = 1; rows <= vectors; rows *= 2) {
        const Gang gang{lanes, vectors / rows, rows};
        const double cycles =
            is_allowed(gang, limits)
                ? total([&](const HotCode& code) { return code.cycles_per_item(gang, target); })
                : INFINITY;
        if (cycles >= best_cycles * worth_growing) continue;
        best = gang;
        best_cycles = cycles;
      }
    }
    // Where nearly every access is a gather, vectors only add the work of taking them apart.
    const bool is_free = limits.wishes.vector_size == 0 && limits.wishes.gang_rows == 0;
    if (is_free && std::isfinite(best_cycles) && total(&HotCode::scalar_cycles) < best_cycles) return {};
    const bool goes_down = any(&HotCode::runs_down_columns) || any(&HotCode::rows_share_loads);
    return {best, best.rows > 1 && goes_down ? best.width() : 0};
  }

  [[nodiscard]] int most_scalar_items(const Target& target, int lanes) const {
    const double vector =
        lanes * total([&](const HotCode& code) { return code.cycles_per_item({lanes}, target); });
    return std::min(static_cast<int>(vector / total(&HotCode::scalar_cycles)), lanes - 1);
  }

  int estimate_instructions() const {
    constexpr Target typical{{}, "", "", "", 512, 32, true};
    return loops_.empty() ? 1 + static_cast<int>(32 * hot_.front().cycles_per_item({16, 2}, typical)) : 0;
  }

 private:
  template <class Cycles>
  double total(const Cycles& cycles) const {
    double sum = 0;
    for (const HotCode& code : hot_) sum += std::invoke(cycles, code);
    return sum;
  }

  bool any(bool (HotCode::*holds)() const) const { return llvm::any_of(hot_, std::mem_fn(holds)); }

  [[nodiscard]] bool is_allowed(const Gang& gang, const GangLimits& limits) const {
    const int wished_width = limits.wishes.vector_size;
    const int wished_rows = limits.wishes.gang_rows;
    if (limits.width % gang.width() != 0 || limits.rows % gang.rows != 0) return false;
    if ((wished_width != 0 && gang.width() != wished_width) || (wished_rows != 0 && gang.rows != wished_rows))
      return false;
    if ((wished_width != 0 || gang.parts == 1) && (wished_rows != 0 || gang.rows == 1)) return true;
    if (limits.private_bytes * gang.items() > first_cache_bytes) return false;
    // In a loop, each lane of a gather may be a stream of its own, and the cache holds only so many.
    if (gang.parts > 2 && !loops_.empty() && any(&HotCode::gathers)) return false;
    // A wide gang would fit few times into a row, and more vectors help only against latency.
    if (loops_.empty() && gang.width() > widest_without_loops) return false;
    // Outside loops and groups, rows would only turn each stream through memory into several.
    const int most_rows = limits.width != 0 || any(&HotCode::runs_down_columns) ? most_vectors
                          : loops_.empty()                                      ? 1
                                                                                : 8;
    // A group that runs as one gang makes no jumps at all.
    const int most_parts = loops_.empty() ? 4 : limits.width != 0 && any(&HotCode::jumps) ? most_vectors : 8;
    return gang.parts <= most_parts && gang.rows <= most_rows &&
           vector_work_ * gang.parts * gang.rows <= most_emitted;
  }

  llvm::Function& function_;
  Shapes shapes_, columns_;
  FunctionFacts facts_{function_};
  const llvm::LoopInfo& loops_ = facts_.loops;
  std::vector<HotCode> hot_ = find_hot_code(function_, facts_, shapes_, columns_);
  std::ptrdiff_t vector_work_ = llvm::count_if(llvm::instructions(function_),
                                               [&](const auto& one) { return shapes_[&one].is_varying(); });
};

}  // namespace

std::vector<Shape> shapes_of(llvm::ArrayRef<Steps> arguments) {
  std::vector<Shape> shapes;
  for (const Steps& steps : arguments) shapes.push_back({steps.lane, steps.row != 0});
  return shapes;
}

std::vector<Shape> column_shapes_of(llvm::ArrayRef<Steps> arguments) {
  std::vector<Shape> shapes;
  for (const Steps& steps : arguments) shapes.push_back({steps.row, steps.lane != 0});
  return shapes;
}

bool is_rare(const llvm::Instruction& branch, unsigned successor) {
  llvm::SmallVector<std::uint32_t, 2> weights;
  return llvm::extractBranchWeights(branch, weights) && weights.size() == 2 &&
         weights[successor] < weights[1 - successor] / 100;
}

Plan choose_gang(llvm::Function& function, llvm::ArrayRef<Steps> arguments, const Target& target,
                 const GangLimits& limits) {
  return GangChooser(function, arguments).choose(target, limits);
}

int most_scalar_items(llvm::Function& function, llvm::ArrayRef<Steps> arguments, const Target& target,
                      int lanes) {
  return GangChooser(function, arguments).most_scalar_items(target, lanes);
}

int estimate_instructions(llvm::Function& function, llvm::ArrayRef<Steps> arguments) {
  return GangChooser(function, arguments).estimate_instructions();
}

}  // namespace kiln::gen
