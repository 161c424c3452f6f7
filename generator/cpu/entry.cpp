#include "cpu/entry.hpp"

#include "cpu/atomics.hpp"
#include "cpu/branch.hpp"
#include "cpu/tables.hpp"

#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace kiln::gen {
namespace {

llvm::Constant* identity(const Slot& reduction, llvm::Type* type) {
  if (reduction.kind == SlotKind::sum || !type->isFPOrFPVectorTy())
    return neutral_operand(operation_of(reduction), type);
  return llvm::ConstantFP::getInfinity(type, /*Negative=*/reduction.kind == SlotKind::max);
}

}  // namespace

Entry::Entry(LinearAnalysis& analysis, const Target& machine, const llvm::Twine& symbol,
             const Entry* without_tables)
    : builder(analysis.item().function->getContext()),
      item(analysis.item()),
      target(machine),
      analysis_(analysis),
      without_tables_(without_tables) {
  llvm::SmallVector<llvm::Type*> parameters(6, builder.getPtrTy());
  parameters.push_back(builder.getInt64Ty());
  function_ = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), parameters, false),
                                     llvm::Function::ExternalLinkage, symbol, item.function->getParent());
  target.apply_to(*function_);
  for (llvm::Argument& argument : llvm::drop_end(function_->args()))
    argument.addAttr(llvm::Attribute::NoAlias);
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

Evaluator Entry::evaluator() {
  Evaluator result(analysis_, builder, inputs_);
  result.set_groups(box_);
  return result;
}

llvm::AllocaInst* Entry::variable(llvm::Type* type) {
  return llvm::IRBuilder<>(&function_->front(), function_->front().begin()).CreateAlloca(type);
}

/// The runtime adds to the scratch what launch-sized arrays and tables need, each rounded up to a cache line.
llvm::Value* Entry::place_shared_memory() {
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
    next = builder.CreateAdd(next, whole_lines(bytes));
  }
  return builder.CreatePtrAdd(scratch(), next);
}

llvm::Value* Entry::whole_lines(llvm::Value* bytes) {
  return builder.CreateAnd(builder.CreateAdd(bytes, builder.getInt64(detail::block_alignment - 1)),
                           -detail::block_alignment);
}

IdBox Entry::prepare(const Specialisation& known, int seats, std::uint64_t bytes_per_seat, int largest_gang) {
  known_ = &known;
  seats_ = seats;
  accumulators_ = largest_gang;
  scratch_bytes_ = bytes_per_seat == 0
                       ? 0
                       : llvm::alignTo(seats * bytes_per_seat + scratch_padding, detail::block_alignment);
  tables_ = place_shared_memory();
  start_reductions();
  are_tables_open_ = open_tables(*this, known.tables, tables_);
  if (without_tables_ != nullptr) hand_over_unless(are_tables_open_, *without_tables_);

  IdBox inside = evaluator().narrow(threads_, known.interior.conditions);
  if (known.buffers_are_apart)
    inside[0].end = builder.CreateSelect(builder.CreateAnd(are_buffers_apart(), are_tables_open_),
                                         inside[0].end, inside[0].begin);
  return inside;
}

void Entry::hand_over_unless(llvm::Value* condition, const Entry& other) {
  scratch_bytes_ = std::max(scratch_bytes_, other.scratch_bytes_);
  llvm::BasicBlock* stay = new_block();
  llvm::BasicBlock* leave = new_block();
  builder.CreateCondBr(condition, stay, leave);
  builder.SetInsertPoint(leave);
  builder.CreateCall(other.function_,
                     llvm::SmallVector<llvm::Value*>(llvm::make_pointer_range(function_->args())));
  builder.CreateRetVoid();
  builder.SetInsertPoint(stay);
}

void Entry::start_reductions() {
  for (const auto [argument, value] : llvm::zip_equal(item.function->args(), inputs_)) {
    const Slot* slot = item.slot_at(&argument);
    if (slot == nullptr || !is_reduction(slot->kind)) continue;
    llvm::Type* type = type_of(slot->element, builder.getContext());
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
  close_tables(*this, known_->tables, tables_, are_tables_open_);
  finish_reductions();
  // Stores that bypass the cache are not ordered by the release that ends a task.
  if (!known_->write_only.empty())
    branch(streams(), [&] { builder.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent); }, [] {});
  builder.CreateRetVoid();
}

void Entry::finish_reductions() {
  std::uint64_t word = 0;
  for (const auto [argument, accumulators] : llvm::zip_equal(item.function->args(), inputs_)) {
    const Slot* slot = item.slot_at(&argument);
    if (slot == nullptr || !is_reduction(slot->kind)) continue;
    llvm::Type* type = type_of(slot->element, builder.getContext());
    const int lanes =
        std::min(accumulators_, target.vector_bits / static_cast<int>(type->getScalarSizeInBits()));
    llvm::SmallVector<llvm::Value*> vectors;
    for (int first = 0; first < accumulators_; first += lanes) {
      vectors.push_back(builder.CreateAlignedLoad(llvm::FixedVectorType::get(type, lanes),
                                                  builder.CreateConstGEP1_64(type, accumulators, first),
                                                  llvm::Align(slot->element.size)));
    }
    llvm::Value* total = combine_lanes(builder, operation_of(*slot), vectors);
    llvm::Value* partial = builder.CreateConstGEP1_64(builder.getInt64Ty(), function_->getArg(4), word++);
    builder.CreateStore(
        llvm::buildAtomicRMWValue(operation_of(*slot), builder, builder.CreateLoad(type, partial), total),
        partial);
  }
}

void Entry::call(llvm::Function& gang, Version version, const GangPlace& place, llvm::Value* count) {
  std::vector<llvm::Value*> arguments = inputs_;
  for (const auto& [argument, value] : redirected_)
    if (version == Version::interior) arguments[argument] = value;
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
  arguments.insert(
      arguments.end(),
      {place.thread[1], place.seat != nullptr ? place.seat : builder.getInt64(0), builder.getInt64(seats_),
       builder.getInt64(place.streams ? 1 : 0), place.scratch != nullptr ? place.scratch : scratch(),
       failure(), or_null(place.stage), or_null(place.carried_in), or_null(place.carried_out)});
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
  write_branch(builder, condition, [&](bool holds) { holds ? when_true() : otherwise(); });
}

}  // namespace kiln::gen
