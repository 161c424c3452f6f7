#include "cpu/streams.hpp"

#include "cpu/branch.hpp"
#include "cpu/gathers.hpp"
#include "cpu/transpose.hpp"
#include "support/passes.hpp"

#include <llvm/Analysis/ValueTracking.h>

namespace kiln::gen {
namespace {

constexpr std::int64_t line_bytes = 64;
constexpr std::int64_t prefetch_bytes = 8192, prefetch_rows = 4;

void fetch(llvm::IRBuilder<>& builder, llvm::Value* address) {
  builder.CreateIntrinsic(llvm::Intrinsic::prefetch, builder.getPtrTy(),
                          {address, /*write=*/builder.getInt32(0), /*locality=*/builder.getInt32(3),
                           /*data=*/builder.getInt32(1)});
}

/// Works out, in scalar code, what a value will be in one lane some rows further down.
class Forecast {
 public:
  Forecast(Lanes& lanes, int lane) : lanes_(lanes), lane_(lane) {}

  [[nodiscard]] bool depends_on_row() const { return depends_on_row_; }

  /// Null if that takes more than a little arithmetic on the ids.
  llvm::Value* of(llvm::Value* value) {
    constexpr unsigned longest = 80;
    if (llvm::Value* known = known_.lookup(value)) return known;
    const Shape shape = lanes_.shapes[value];
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    if (instruction == nullptr) {
      depends_on_row_ |= has_mark(value, is_row_id);
      return lanes_.offset(lanes_.scalar(value, 0),
                           has_mark(value, is_row_id) ? prefetch_rows : *shape.stride * lane_);
    }
    if (instruction->mayReadOrWriteMemory() || !llvm::isSafeToSpeculativelyExecute(instruction) ||
        (llvm::isa<llvm::CallInst>(value) && !llvm::isa<llvm::IntrinsicInst>(value)) ||
        known_.size() > longest)
      return shape.is_same_in_row() ? lanes_.scalar(value, 0) : nullptr;
    llvm::SmallVector<llvm::Value*> operands;
    for (llvm::Value* operand : instruction->operand_values())
      if (operands.emplace_back(of(operand)) == nullptr) return nullptr;
    llvm::Instruction* copy = lanes_.builder.Insert(instruction->clone());
    copy->dropPoisonGeneratingAnnotations();
    for (const auto [use, operand] : llvm::zip_equal(copy->operands(), operands)) use.set(operand);
    return known_[value] = copy;
  }

 private:
  Lanes& lanes_;
  int lane_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> known_;
  bool depends_on_row_ = false;
};

}  // namespace

llvm::StoreInst* find_staged_store(llvm::Function& function, const Shapes& shapes, const Shapes& columns) {
  const auto stores = instructions_of<llvm::StoreInst>(function);
  const auto is_divergent = [&](llvm::BranchInst* branch) {
    return branch->isConditional() && !shapes[branch->getCondition()].is_uniform();
  };
  if (stores.size() != 1 || llvm::any_of(instructions_of<llvm::BranchInst>(function), is_divergent) ||
      llvm::any_of(llvm::instructions(function), runs_per_item))
    return nullptr;
  llvm::StoreInst* store = stores.front();
  const bool is_made_once = store->getParent()->getTerminator()->getNumSuccessors() == 0 &&
                            instructions_of<llvm::ReturnInst>(function).size() == 1;
  return is_made_once && has_mark(llvm::getUnderlyingObject(store->getPointerOperand()), may_be_streamed) &&
                 runs_down_columns(*store, shapes, columns)
             ? store
             : nullptr;
}

Streamer::Streamer(Lanes& lanes, llvm::Function& scalar, FunctionFacts& facts, const Shapes& columns)
    : lanes_(lanes), facts_(facts) {
  const auto marked = [&](llvm::StringRef mark) {
    auto* found = llvm::find_if(scalar.args(), [&](const auto& one) { return has_mark(&one, mark); });
    return found != scalar.arg_end() ? found : nullptr;
  };
  stage_ = marked(is_stage);
  if (stage_ != nullptr && can_transpose(lanes.gang))
    staged_ = find_staged_store(scalar, lanes.shapes, columns);
  if (staged_ != nullptr || (lanes.gang.rows == 1 && marked(may_be_streamed) != nullptr))
    flag_ = marked(says_whether_to_stream);
}

llvm::Value* Streamer::is_streaming() { return lanes_.builder.CreateIsNotNull(lanes_.scalar(flag_, 0)); }

bool Streamer::store(llvm::StoreInst& access) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  llvm::Value* pointer = access.getPointerOperand();
  const std::int64_t size = accessed_bytes(access);
  const std::int64_t vector_bytes = size * lanes_.gang.lanes;
  if (flag_ == nullptr || lanes_.gang.rows != 1 || lanes_.shapes[pointer].stride != size ||
      vector_bytes < 16 || vector_bytes * lanes_.gang.parts < line_bytes ||
      !has_mark(llvm::getUnderlyingObject(pointer), may_be_streamed))
    return false;
  llvm::Value* address = builder.CreatePtrToInt(lanes_.scalar(pointer, 0), builder.getInt64Ty());
  llvm::Value* is_aligned = builder.CreateIsNull(builder.CreateAnd(address, line_bytes - 1));
  llvm::MDNode* once =
      llvm::MDNode::get(builder.getContext(), llvm::ConstantAsMetadata::get(builder.getInt32(1)));
  write_branch(builder, builder.CreateAnd(is_aligned, is_streaming()), [&](bool bypasses_cache) {
    for (int part = 0; part < lanes_.gang.parts; ++part) {
      llvm::Value* value = lanes_.vector(access.getValueOperand(), 0, part);
      builder
          .CreateAlignedStore(value, lanes_.scalar(pointer, 0, part),
                              llvm::Align(bypasses_cache ? std::min(line_bytes, vector_bytes) : size))
          ->setMetadata(llvm::LLVMContext::MD_nontemporal, bypasses_cache ? once : nullptr);
    }
  });
  return true;
}

void Streamer::store_columns(llvm::StoreInst& access) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  const auto columns = as_columns(lanes_, access.getValueOperand());
  const auto store = [&](bool is_staged) {
    for (int part = 0; part < lanes_.gang.parts; ++part) {
      const int first = part * lanes_.gang.lanes;
      EachLane top;
      if (is_staged) {
        llvm::Value* stage = lanes_.scalar(stage_, 0);
        top = [&, stage](int lane) { return lanes_.offset(stage, (first + lane) * Stage::pitch); };
        builder.CreateAlignedStore(lanes_.vector(access.getPointerOperand(), 0, part),
                                   lanes_.offset(stage, lanes_.gang.width() * Stage::pitch + first * 8),
                                   llvm::Align(1));
      } else {
        top = lane_addresses(lanes_, access.getPointerOperand(), 0, part);
      }
      for (int lane = 0; lane < lanes_.gang.lanes; ++lane)
        builder.CreateAlignedStore(columns[first + lane], top(lane), llvm::Align(1));
    }
  };
  &access == staged_ ? write_branch(builder, is_streaming(), store) : store(/*is_staged=*/false);
}

/// As when an image is warped: no prefetcher follows such a path, but the path is a function of the ids.
void Streamer::prefetch_later_row(llvm::Value* pointer) {
  if (!gathered_.insert(llvm::getUnderlyingObject(pointer)).second) return;
  write_branch(lanes_.builder, is_streaming(), [&](bool streams) {
    constexpr int lanes_between = 8;
    for (int lane = 0; streams && lane < lanes_.gang.width(); lane += lanes_between) {
      Forecast forecast(lanes_, lane);
      if (llvm::Value* address = forecast.of(pointer); address != nullptr && forecast.depends_on_row())
        fetch(lanes_.builder, address);
    }
  });
}

void Streamer::prefetch(llvm::LoadInst& access) {
  llvm::Value* pointer = access.getPointerOperand();
  const Shape shape = lanes_.shapes[pointer];
  if (flag_ == nullptr || facts_.loops.getLoopFor(access.getParent()) != nullptr ||
      !has_mark(llvm::getUnderlyingObject(pointer), is_buffer))
    return;
  if (shape.is_varying()) return prefetch_later_row(pointer);
  const auto is_near = [&](llvm::LoadInst* other) {
    return std::abs(facts_.distance(*other, access).value_or(line_bytes)) < line_bytes;
  };
  if (*shape.stride <= 0 || *shape.stride > line_bytes || llvm::any_of(prefetched_, is_near)) return;
  prefetched_.push_back(&access);
  const std::int64_t row_bytes = *shape.stride * lanes_.gang.width();
  // Staged gangs go down their columns first, so the next but one along a row is a long way off.
  const std::int64_t distance = staged_ != nullptr ? 2 * std::max(row_bytes, line_bytes) : prefetch_bytes;
  write_branch(lanes_.builder, is_streaming(), [&](bool streams) {
    for (int row = 0; streams && row < lanes_.gang.rows_of(shape); ++row)
      for (std::int64_t ahead = 0; ahead < row_bytes; ahead += line_bytes)
        fetch(lanes_.builder, lanes_.offset(lanes_.scalar(pointer, row), distance + ahead));
  });
}

}  // namespace kiln::gen
