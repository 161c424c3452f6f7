#pragma once

#include "analyse/evaluator.hpp"
#include "cpu/lane.hpp"

namespace kiln::gen {

/// Lets the library read whole vectors past the last seat.
inline constexpr std::uint64_t scratch_padding = 128;

using Triple = std::array<llvm::Value*, 3>;

/// Where a gang is. Only `thread` is needed without groups.
struct GangPlace {
  Triple thread;
  Triple local = {}, group = {};
  llvm::Value* seat = nullptr;
  llvm::Value* scratch = nullptr;  ///< If not the entry's.
  bool streams = false;
  llvm::Value* stage = nullptr;
  llvm::Value* carried_in = nullptr;
  llvm::Value* carried_out = nullptr;
};

/// Writes the parts of a detail::CpuEntry that do not depend on how the box is walked.
class Entry {
 public:
  /// A finished entry `without_tables` takes the boxes that cannot open theirs.
  Entry(LinearAnalysis& analysis, const Target& machine, const llvm::Twine& symbol,
        const Entry* without_tables = nullptr);

  llvm::IRBuilder<> builder;
  const Item& item;
  const Target& target;

  [[nodiscard]] llvm::Function& function() const { return *function_; }
  [[nodiscard]] llvm::Value* scratch() const { return function_->getArg(3); }
  [[nodiscard]] llvm::Value* failure() const { return function_->getArg(5); }
  /// Whether the launch's data will not stay in any cache.
  llvm::Value* streams() { return builder.CreateIsNotNull(function_->getArg(6)); }
  /// The box as given: in items or groups, from the launch's origin.
  [[nodiscard]] const IdBox& box() const { return box_; }
  /// The box in thread ids.
  [[nodiscard]] const IdBox& threads() const { return threads_; }
  [[nodiscard]] llvm::Value* input(unsigned argument) const { return inputs_[argument]; }
  /// Gives the interior another value for an argument.
  void redirect(unsigned argument, llvm::Value* value) { redirected_[argument] = value; }
  llvm::Value* are_buffers_apart() { return gen::are_buffers_apart(builder, item, inputs_); }
  /// For code at the builder's present place, and whatever that dominates.
  Evaluator evaluator();

  /// Lays out the scratch memory, and starts an accumulator for each reduction and each item of a gang.
  /// Returns the thread ids of the box for which all that `known` takes for granted holds.
  IdBox prepare(const Specialisation& known, int seats, std::uint64_t bytes_per_seat, int largest_gang);
  /// `count` is the number of items in a row of a partial gang, and null for a whole one.
  void call(llvm::Function& gang, Version version, const GangPlace& place, llvm::Value* count);
  /// Folds the accumulators and tables into their results, and returns.
  void finish();
  [[nodiscard]] std::uint64_t scratch_bytes() const { return scratch_bytes_; }

  /// `for (i = begin; i < end; i += body(i))`. Returns the last `i`.
  llvm::Value* loop(llvm::Value* begin, llvm::Value* end,
                    llvm::function_ref<llvm::Value*(llvm::Value*)> body);
  llvm::Value* loop(llvm::Value* begin, llvm::Value* end, std::int64_t step,
                    llvm::function_ref<void(llvm::Value*)> body);
  void branch(llvm::Value* condition, llvm::function_ref<void()> when_true,
              llvm::function_ref<void()> otherwise);
  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(builder.getContext(), "", function_); }
  llvm::AllocaInst* variable(llvm::Type* type);
  llvm::Value* whole_lines(llvm::Value* bytes);
  llvm::Value* smaller(llvm::Value* a, llvm::Value* b) {
    return builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, a, b);
  }

 private:
  /// Returns where it ends.
  llvm::Value* place_shared_memory();
  void hand_over_unless(llvm::Value* condition, const Entry& other);
  void start_reductions();
  void finish_reductions();

  LinearAnalysis& analysis_;
  const Entry* without_tables_;
  llvm::Function* function_;
  std::vector<llvm::Value*> inputs_;
  std::map<unsigned, llvm::Value*> redirected_;
  const Specialisation* known_ = nullptr;
  llvm::Value* tables_ = nullptr;
  llvm::Value* are_tables_open_ = nullptr;
  IdBox box_{}, threads_{};
  int seats_ = 0, accumulators_ = 0;
  std::uint64_t scratch_bytes_ = 0;
};

}  // namespace kiln::gen
