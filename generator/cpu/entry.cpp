#include "cpu/entry.hpp"

#include <llvm/Analysis/VectorUtils.h>

namespace kiln::gen {
namespace {

/// Lets the library read whole vectors past the last seat.
constexpr std::uint64_t scratch_padding = 128;

llvm::Type* number_type(const Slot& slot, llvm::IRBuilder<>& builder) {
  if (slot.element.number != Number::floating) return builder.getIntNTy(slot.element.size * 8);
  return slot.element.size == sizeof(float) ? builder.getFloatTy() : builder.getDoubleTy();
}

llvm::Constant* identity(const Slot& slot, llvm::Type* type) {
  if (slot.kind == SlotKind::sum) return llvm::Constant::getNullValue(type);
  if (type->isFPOrFPVectorTy())
    return llvm::ConstantFP::getInfinity(type, /*Negative=*/slot.kind == SlotKind::max);
  const unsigned bits = type->getScalarSizeInBits();
  const llvm::APInt highest = slot.element.number == Number::signed_integer
                                  ? llvm::APInt::getSignedMaxValue(bits)
                                  : llvm::APInt::getMaxValue(bits);
  return llvm::ConstantInt::get(type, slot.kind == SlotKind::min ? highest : ~highest);
}

llvm::Value* combine(llvm::IRBuilder<>& builder, const Slot& slot, llvm::Value* a, llvm::Value* b) {
  const Number number = slot.element.number;
  if (slot.kind == SlotKind::sum)
    return number == Number::floating ? builder.CreateFAdd(a, b) : builder.CreateAdd(a, b);
  const auto less = number == Number::floating         ? llvm::CmpInst::FCMP_OLT
                    : number == Number::signed_integer ? llvm::CmpInst::ICMP_SLT
                                                       : llvm::CmpInst::ICMP_ULT;
  return builder.CreateSelect(
      slot.kind == SlotKind::min ? builder.CreateCmp(less, b, a) : builder.CreateCmp(less, a, b), b, a);
}

}  // namespace

Entry::Entry(LinearAnalysis& analysis, const Target& machine, const llvm::Twine& symbol)
    : builder(analysis.item().function->getContext()),
      item(analysis.item()),
      target(machine),
      analysis_(analysis) {
  const llvm::SmallVector<llvm::Type*> parameters(6, builder.getPtrTy());
  function_ = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), parameters, false),
                                     llvm::Function::ExternalLinkage, symbol, item.function->getParent());
  target.apply_to(*function_);
  for (llvm::Argument& argument : function_->args()) argument.addAttr(llvm::Attribute::NoAlias);
  builder.SetInsertPoint(new_block());
  inputs_ = load_inputs(builder, item, function_->getArg(0), function_->getArg(1));
  const Triple origin = load_triple(builder, function_->getArg(1), offsetof(Extent, origin));
  const Triple begin = load_triple(builder, function_->getArg(2), offsetof(detail::Box, begin));
  const Triple end = load_triple(builder, function_->getArg(2), offsetof(detail::Box, end));
  for (int axis = 0; axis < 3; ++axis) {
    const auto id = [&](llvm::Value* place) {
      return builder.CreateAdd(
          origin[axis], builder.CreateMul(place, builder.getInt64(item.uses_groups ? item.group[axis] : 1)));
    };
    const bool is_used = axis < item.dimensions;
    box_[axis] = is_used ? Span{begin[axis], end[axis]} : Span{builder.getInt64(0), builder.getInt64(1)};
    threads_[axis] = is_used ? Span{id(begin[axis]), id(end[axis])} : box_[axis];
  }
}

IdBox Entry::narrow(const Interior& interior) {
  Evaluator evaluator(analysis_, builder, inputs_);
  evaluator.set_groups(box_);
  return evaluator.narrow(threads_, interior.conditions);
}

llvm::AllocaInst* Entry::variable(llvm::Type* type) {
  return llvm::IRBuilder<>(&function_->front(), function_->front().begin()).CreateAlloca(type);
}

/// The runtime adds to the scratch what launch-sized arrays need, each rounded up to a cache line.
void Entry::place_shared_memory() {
  const auto align = [](std::uint64_t bytes) { return llvm::alignTo(bytes, detail::block_alignment); };
  for (const auto [input, value] : llvm::zip_equal(item.inputs, inputs_)) {
    if (input.kind != Input::Kind::variable) continue;
    value = builder.CreatePtrAdd(scratch(), builder.getInt64(align(scratch_bytes_)));
    scratch_bytes_ = align(scratch_bytes_) + item.shared_variables[input.index].size;
  }
  scratch_bytes_ = align(scratch_bytes_);
  llvm::Value* next = builder.getInt64(scratch_bytes_);
  for (const auto [index, input] : llvm::enumerate(item.inputs)) {
    if (input.kind != Input::Kind::length || item.declaration->slots[input.index].kind != SlotKind::shared)
      continue;
    inputs_[index - 1] = builder.CreatePtrAdd(scratch(), next);
    llvm::Value* bytes = builder.CreateMul(
        inputs_[index], builder.getInt64(item.declaration->slots[input.index].element.size));
    next = builder.CreateAnd(
        builder.CreateAdd(next, builder.CreateAdd(bytes, builder.getInt64(detail::block_alignment - 1))),
        -detail::block_alignment);
  }
}

void Entry::prepare(int seats, std::uint64_t bytes_per_seat, int largest_gang) {
  seats_ = seats;
  accumulators_ = largest_gang;
  scratch_bytes_ = bytes_per_seat == 0 ? 0 : seats * bytes_per_seat + scratch_padding;
  place_shared_memory();
  for (const auto [argument, value] : llvm::zip_equal(item.function->args(), inputs_)) {
    const Slot* slot = item.slot_at(&argument);
    if (slot == nullptr || !is_reduction(slot->kind)) continue;
    llvm::Type* type = number_type(*slot, builder);
    value = variable(llvm::ArrayType::get(type, accumulators_));
    const int lanes =
        std::min(accumulators_, target.vector_bits / static_cast<int>(type->getScalarSizeInBits()));
    for (int first = 0; first < accumulators_; first += lanes) {
      builder.CreateAlignedStore(identity(*slot, llvm::FixedVectorType::get(type, lanes)),
                                 builder.CreateConstGEP1_64(type, value, first),
                                 llvm::Align(slot->element.size));
    }
  }
}

void Entry::finish() {
  std::uint64_t word = 0;
  for (const auto [argument, accumulators] : llvm::zip_equal(item.function->args(), inputs_)) {
    const Slot* slot = item.slot_at(&argument);
    if (slot == nullptr || !is_reduction(slot->kind)) continue;
    llvm::Type* type = number_type(*slot, builder);
    int lanes = std::min(accumulators_, target.vector_bits / static_cast<int>(type->getScalarSizeInBits()));
    llvm::Value* total = nullptr;
    for (int first = 0; first < accumulators_; first += lanes) {
      llvm::Value* part = builder.CreateAlignedLoad(llvm::FixedVectorType::get(type, lanes),
                                                    builder.CreateConstGEP1_64(type, accumulators, first),
                                                    llvm::Align(slot->element.size));
      total = total != nullptr ? combine(builder, *slot, total, part) : part;
    }
    for (lanes /= 2; lanes > 0; lanes /= 2) {
      llvm::Value* low = builder.CreateShuffleVector(total, llvm::createSequentialMask(0, lanes, 0));
      total = combine(builder, *slot, low,
                      builder.CreateShuffleVector(total, llvm::createSequentialMask(lanes, lanes, 0)));
    }
    llvm::Value* partial = builder.CreateConstGEP1_64(builder.getInt64Ty(), function_->getArg(4), word++);
    total = builder.CreateExtractElement(total, std::uint64_t{0});
    builder.CreateStore(combine(builder, *slot, builder.CreateLoad(type, partial), total), partial);
  }
  builder.CreateRetVoid();
}

void Entry::call(llvm::Function& gang, const GangPlace& place, llvm::Value* count) {
  std::vector<llvm::Value*> arguments = inputs_;
  for (const auto [input, value, parameter] : llvm::zip_first(item.inputs, arguments, gang.args())) {
    if (input.kind != Input::Kind::position || input.is(Position::extent)) continue;
    const Triple& ids = input.is(Position::thread_id)  ? place.thread
                        : input.is(Position::local_id) ? place.local
                                                       : place.group;
    value = builder.CreateTrunc(ids[input.index], parameter.getType());
  }
  llvm::append_range(arguments, place.thread);
  const auto or_null = [&](llvm::Value* pointer) {
    return pointer != nullptr ? pointer : llvm::ConstantPointerNull::get(builder.getPtrTy());
  };
  arguments.insert(arguments.end(),
                   {place.seat != nullptr ? place.seat : builder.getInt64(0), builder.getInt64(seats_),
                    scratch(), failure(), or_null(place.carried_in), or_null(place.carried_out)});
  if (count != nullptr) arguments.push_back(count);
  builder.CreateCall(&gang, arguments);
}

llvm::Value* Entry::loop(llvm::Value* begin, llvm::Value* end,
                         llvm::function_ref<llvm::Value*(llvm::Value*)> body) {
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* repeat = new_block();
  llvm::BasicBlock* after = new_block();
  builder.CreateCondBr(builder.CreateICmpSLT(begin, end), repeat, after);
  builder.SetInsertPoint(repeat);
  llvm::PHINode* counter = builder.CreatePHI(begin->getType(), 2);
  llvm::Value* next = builder.CreateNSWAdd(counter, body(counter));
  llvm::BasicBlock* latch = builder.GetInsertBlock();
  builder.CreateCondBr(builder.CreateICmpSLT(next, end), repeat, after);
  builder.SetInsertPoint(after);
  llvm::PHINode* last = builder.CreatePHI(begin->getType(), 2);
  for (llvm::PHINode* phi : {counter, last}) {
    phi->addIncoming(begin, before);
    phi->addIncoming(next, latch);
  }
  return last;
}

llvm::Value* Entry::loop(llvm::Value* begin, llvm::Value* end, std::int64_t step,
                         llvm::function_ref<void(llvm::Value*)> body) {
  return loop(begin, end, [&](llvm::Value* counter) {
    body(counter);
    return builder.getInt64(step);
  });
}

void Entry::branch(llvm::Value* condition, llvm::function_ref<void()> when_true,
                   llvm::function_ref<void()> otherwise) {
  const std::array blocks = {new_block(), new_block(), new_block()};
  builder.CreateCondBr(condition, blocks[0], blocks[1]);
  for (const auto [block, arm] : llvm::zip(blocks, std::array{when_true, otherwise})) {
    builder.SetInsertPoint(block);
    arm();
    builder.CreateBr(blocks[2]);
  }
  builder.SetInsertPoint(blocks[2]);
}

}  // namespace kiln::gen
