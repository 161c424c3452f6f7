// What the host asks before each launch of a variant.
#include "analyse/evaluator.hpp"
#include "tune/steps.hpp"

namespace kiln::gen {
namespace {

class PlanWriter {
 public:
  PlanWriter(const Item& item, llvm::Function& plan)
      : item_(item), plan_(plan), builder_(llvm::BasicBlock::Create(plan.getContext(), "", &plan)) {
    const auto origin = load_triple(builder_, plan.getArg(1), offsetof(Extent, origin));
    const auto size = load_triple(builder_, plan.getArg(1), offsetof(Extent, size));
    for (int axis = 0; axis < 3; ++axis) {
      inside_[axis] = {origin[axis], builder_.CreateAdd(origin[axis], size[axis])};
      groups_[axis] = {
          builder_.getInt64(0),
          builder_.CreateUDiv(size[axis], builder_.getInt64(item.uses_groups ? item.group[axis] : 1))};
    }
    first_x_ = origin[0];
    require(are_buffers_apart(builder_, item, inputs_));
  }

  void narrow(LinearAnalysis& analysis, llvm::ArrayRef<Inequality> conditions) {
    inside_ = evaluator(analysis).narrow(inside_, conditions);
  }

  void require_at_most(unsigned buffer, std::uint64_t bytes) {
    const std::uint64_t size = item_.slot_at(item_.function->getArg(buffer))->element.size;
    require(builder_.CreateICmpULE(inputs_[buffer + 1], builder_.getInt64(bytes / size)));
  }

  /// Steps along X are known to keep the alignment, so the first thread's address stands for all.
  void require_aligned(LinearAnalysis& analysis, const Run& run, std::int64_t bytes) {
    Evaluator values = evaluator(analysis);
    llvm::Value* start = inputs_[item_.argument(Input::Kind::address, run.slot)->getArgNo()];
    llvm::Value* bits = builder_.CreateAdd(builder_.CreatePtrToInt(start, builder_.getInt64Ty()),
                                           values.evaluate(run.symbolic.constant));
    bits = builder_.CreateAdd(bits, builder_.CreateMul(first_x_, builder_.getInt64(run.stride)));
    for (const auto& [variable, coefficient] : run.symbolic.terms)
      if (variable != Variable{}) bits = builder_.CreateOr(bits, values.evaluate(coefficient));
    require(builder_.CreateIsNull(builder_.CreateAnd(bits, bytes - 1)));
    narrow(analysis, run.symbolic.provided);
  }

  void finish() {
    for (int axis = 0; axis < 3; ++axis) {
      const auto store = [&](llvm::Value* value, std::size_t corner) {
        builder_.CreateStore(
            value,
            builder_.CreatePtrAdd(plan_.getArg(2), builder_.getInt64(corner + axis * sizeof(std::int64_t))));
      };
      store(inside_[axis].begin, offsetof(detail::Box, begin));
      store(inside_[axis].end, offsetof(detail::Box, end));
    }
    builder_.CreateRet(builder_.CreateZExt(applies_, builder_.getInt8Ty()));
  }

 private:
  void require(llvm::Value* condition) { applies_ = builder_.CreateAnd(condition, applies_); }

  Evaluator evaluator(LinearAnalysis& analysis) {
    Evaluator result(analysis, builder_, inputs_);
    result.set_groups(groups_);
    return result;
  }

  const Item& item_;
  llvm::Function& plan_;
  llvm::IRBuilder<> builder_;
  std::vector<llvm::Value*> inputs_ = load_inputs(builder_, item_, plan_.getArg(0), plan_.getArg(1));
  IdBox inside_{}, groups_{};
  llvm::Value* first_x_ = nullptr;
  llvm::Value* applies_ = builder_.getTrue();
};

}  // namespace

llvm::Function* write_plan(const Variant& variant, LinearAnalysis& whole, const Interior& interior,
                           LinearAnalysis& inner, const Demands& demands, const llvm::Twine& symbol) {
  llvm::Function* plan =
      add_host_function(whole.item(), llvm::Type::getInt8Ty(whole.item().function->getContext()), 3, symbol);
  PlanWriter writer(whole.item(), *plan);
  writer.narrow(whole, interior.conditions);
  for (const auto& [run, bytes] : demands.alignments) writer.require_aligned(inner, *run, bytes);
  for (const unsigned buffer : demands.short_buffers) writer.require_at_most(buffer, INT32_MAX);
  for (const Collector& collector : variant.collectors)
    if (!collector.element) writer.require_at_most(collector.buffer, shared_table_bytes);
  writer.finish();
  return plan;
}

}  // namespace kiln::gen
