#include "cpu/streams.hpp"

#include <llvm/Analysis/ValueTracking.h>

namespace kiln::gen {
namespace {

constexpr std::int64_t line_bytes = 64;
constexpr std::int64_t prefetch_bytes = 8192;

}  // namespace

bool has_mark(const llvm::Value* value, llvm::StringRef mark) {
  const auto* argument = llvm::dyn_cast<llvm::Argument>(value);
  return argument != nullptr &&
         argument->getParent()->getAttributes().hasParamAttr(argument->getArgNo(), mark);
}

Streamer::Streamer(Lanes& lanes, llvm::Function& scalar, FunctionFacts& facts)
    : lanes_(lanes), facts_(facts) {
  const auto marked = [&](llvm::StringRef mark) {
    return llvm::find_if(scalar.args(), [&](const auto& one) { return has_mark(&one, mark); });
  };
  if (lanes.gang.rows == 1 && marked(may_be_streamed) != scalar.arg_end())
    flag_ = marked(says_whether_to_stream);
}

llvm::Value* Streamer::is_streaming() { return lanes_.builder.CreateIsNotNull(lanes_.scalar(flag_, 0)); }

void Streamer::branch(llvm::Value* condition, llvm::function_ref<void(bool)> arm) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  std::array<llvm::BasicBlock*, 3> blocks{};
  for (llvm::BasicBlock*& block : blocks)
    block = llvm::BasicBlock::Create(builder.getContext(), "", builder.GetInsertBlock()->getParent());
  builder.CreateCondBr(condition, blocks[1], blocks[0]);
  for (const int side : {0, 1}) {
    builder.SetInsertPoint(blocks[side]);
    arm(side == 1);
    builder.CreateBr(blocks[2]);
  }
  builder.SetInsertPoint(blocks[2]);
}

bool Streamer::store(llvm::StoreInst& access) {
  llvm::IRBuilder<>& builder = lanes_.builder;
  llvm::Value* pointer = access.getPointerOperand();
  const auto size = static_cast<std::int64_t>(access.getDataLayout().getTypeStoreSize(accessed_type(access)));
  const std::int64_t vector_bytes = size * lanes_.gang.lanes;
  if (flag_ == nullptr || lanes_.shapes[pointer].stride != size || vector_bytes < 16 ||
      vector_bytes * lanes_.gang.parts < line_bytes ||
      !has_mark(llvm::getUnderlyingObject(pointer), may_be_streamed))
    return false;
  llvm::Value* address = builder.CreatePtrToInt(lanes_.scalar(pointer, 0), builder.getInt64Ty());
  llvm::Value* is_aligned = builder.CreateIsNull(builder.CreateAnd(address, line_bytes - 1));
  llvm::MDNode* once =
      llvm::MDNode::get(builder.getContext(), llvm::ConstantAsMetadata::get(builder.getInt32(1)));
  branch(builder.CreateAnd(is_aligned, is_streaming()), [&](bool bypasses_cache) {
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

void Streamer::prefetch(llvm::LoadInst& access) {
  llvm::Value* pointer = access.getPointerOperand();
  const std::int64_t stride = lanes_.shapes[pointer].stride.value_or(0);
  const auto is_near = [&](llvm::LoadInst* other) {
    return std::abs(facts_.distance(*other, access).value_or(line_bytes)) < line_bytes;
  };
  if (flag_ == nullptr || stride <= 0 || stride > line_bytes ||
      facts_.loops.getLoopFor(access.getParent()) != nullptr ||
      !has_mark(llvm::getUnderlyingObject(pointer), is_buffer) || llvm::any_of(prefetched_, is_near))
    return;
  prefetched_.push_back(&access);
  llvm::IRBuilder<>& builder = lanes_.builder;
  branch(is_streaming(), [&](bool streams) {
    for (std::int64_t ahead = 0; streams && ahead < stride * lanes_.gang.width(); ahead += line_bytes) {
      llvm::Value* later = lanes_.offset(lanes_.scalar(pointer, 0), prefetch_bytes + ahead);
      builder.CreateIntrinsic(llvm::Intrinsic::prefetch, builder.getPtrTy(),
                              {later, /*write=*/builder.getInt32(0), /*locality=*/builder.getInt32(3),
                               /*data=*/builder.getInt32(1)});
    }
  });
}

}  // namespace kiln::gen
