#include "cpu/unanimity.hpp"

namespace kiln::gen {
namespace {

/// A strided value that keeps to a common limit at both ends of a row does so in between. Null for other
/// tests.
llvm::Value* holds_at_both_ends(Lanes& lanes, llvm::ICmpInst& test, bool wanted) {
  llvm::CmpInst::Predicate relation = wanted ? test.getPredicate() : test.getInversePredicate();
  llvm::Value* moving = test.getOperand(0);
  llvm::Value* limit = test.getOperand(1);
  if (lanes.shapes[moving].is_same_in_row()) {
    std::swap(moving, limit);
    relation = llvm::CmpInst::getSwappedPredicate(relation);
  }
  constexpr std::int64_t longest_stride = 1 << 16;
  const std::int64_t stride = lanes.shapes[moving].stride.value_or(longest_stride);
  if (test.isEquality() || !lanes.shapes[limit].is_same_in_row() || stride <= -longest_stride ||
      stride >= longest_stride || moving->getType()->getScalarSizeInBits() < 32)
    return nullptr;

  llvm::IRBuilder<>& builder = lanes.builder;
  llvm::Value* holds = builder.getTrue();
  for (int row = 0; row < lanes.gang.rows_of(lanes.shapes[&test]); ++row) {
    llvm::Value* low = lanes.scalar(moving, row);
    llvm::Value* high = lanes.offset(low, stride * (lanes.gang.width() - 1));
    if (stride < 0) std::swap(low, high);
    const bool is_upper_limit = llvm::ICmpInst::isLT(relation) || llvm::ICmpInst::isLE(relation);
    holds = builder.CreateAnd(
        builder.CreateICmp(relation, is_upper_limit ? high : low, lanes.scalar(limit, row)), holds);
    if (stride != 0)
      holds = builder.CreateAnd(
          test.isSigned() ? builder.CreateICmpSLE(low, high) : builder.CreateICmpULE(low, high), holds);
  }
  return holds;
}

}  // namespace

llvm::Value* is_unanimous(Lanes& lanes, llvm::Value* condition, bool wanted) {
  if (auto* test = llvm::dyn_cast<llvm::ICmpInst>(condition))
    if (llvm::Value* holds = holds_at_both_ends(lanes, *test, wanted)) return holds;
  Mask dissent;
  lanes.for_each_copy({std::nullopt, lanes.shapes[condition].per_row}, [&](int row, int part) {
    llvm::Value* results = lanes.vector(condition, row, part);
    dissent.push_back(wanted ? lanes.complement(results) : results);
  });
  return lanes.builder.CreateNot(lanes.any(dissent));
}

}  // namespace kiln::gen
