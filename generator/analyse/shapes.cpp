#include "analyse/shapes.hpp"

#include "item.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>

namespace kiln::gen {
namespace {

std::int64_t wrapping_product(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
}

std::int64_t wrapping_sum(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

}  // namespace

bool runs_per_item(const llvm::Instruction& instruction) {
  if (llvm::isa<llvm::FenceInst>(instruction)) return false;
  return instruction.isAtomic() || instruction.isVolatile() ||
         (llvm::isa<llvm::CallInst>(instruction) && instruction.mayHaveSideEffects());
}

Shapes::Shapes(llvm::Function& function, llvm::ArrayRef<Shape> arguments) : root_(structure(function)) {
  for (const auto [argument, shape] : llvm::zip_equal(function.args(), arguments)) {
    shapes_[&argument] = shape;
    most_varying_.per_row |= shape.per_row;
  }
  if (llvm::all_of(arguments, [](const Shape& shape) { return shape.is_uniform(); })) return;
  // Starts from the hope that all is uniform. Shapes only ever rise, so this ends.
  do {
    has_changed_ = false;
    visit(*root_);
  } while (has_changed_);
}

bool Shapes::is_divergent_branch(const Node& branch) const {
  return !(*this)[llvm::cast<llvm::BranchInst>(branch.block->getTerminator())->getCondition()].is_uniform();
}

bool Shapes::takes_second_first(const Node& branch) const { return second_first_.contains(&branch); }

void Shapes::raise(const llvm::Value* value, Shape shape) {
  const auto [known, is_new] = shapes_.try_emplace(value, shape);
  if (known->second.stride != shape.stride) shape.stride.reset();
  shape.per_row |= known->second.per_row;
  has_changed_ |= is_new || known->second != shape;
  known->second = shape;
}

void Shapes::merge_phis(const llvm::BasicBlock& from, llvm::BasicBlock& to, bool is_divergent) {
  for (const llvm::PHINode& phi : to.phis())
    raise(&phi, is_divergent ? most_varying_ : (*this)[phi.getIncomingValueForBlock(&from)]);
}

void Shapes::visit_jump(const Node& jump) {
  bool is_stopped = false;
  for (const Node* construct : llvm::reverse(open_)) {
    if (construct->kind != Node::Kind::branch && construct->block == jump.target) {
      if (is_stopped && construct->kind == Node::Kind::loop)
        llvm::report_fatal_error("items of a gang would start a loop's next repeat at different times");
      if (is_stopped) has_changed_ |= divergent_.insert(construct).second;
      merge_phis(*jump.block, *jump.target, is_divergent(*construct));
      return;
    }
    is_stopped |= construct->kind == Node::Kind::branch || is_divergent(*construct);
    if (is_stopped) losing_.insert(construct);
  }
}

void Shapes::visit(const Node& node) {
  const auto inside = [&](const Node& child) {
    open_.push_back(&node);
    visit(child);
    open_.pop_back();
  };
  switch (node.kind) {
    case Node::Kind::code:
      for (const llvm::Instruction& instruction :
           llvm::make_range(node.block->getFirstNonPHIIt(), node.block->getTerminator()->getIterator()))
        raise(&instruction, derive(instruction));
      return visit(*node.first);
    case Node::Kind::loop: merge_phis(*node.target, *node.block, false); return inside(*node.first);
    case Node::Kind::scope: inside(*node.first); return visit(*node.second);
    case Node::Kind::jump: return visit_jump(node);
    case Node::Kind::branch: break;
  }
  if (!is_divergent_branch(node)) {
    visit(*node.first);
    return visit(*node.second);
  }
  // The arm that just jumps goes first, or of two the one that jumps further. The later arm has the gang to
  // itself, so a loop's counter stays uniform however its items leave.
  const auto reach = [&](const Node& arm) -> std::ptrdiff_t {
    if (arm.kind != Node::Kind::jump) return -1;
    return open_.end() - llvm::find_if(open_, [&](const Node* open) {
             return open->kind != Node::Kind::branch && open->block == arm.target;
           });
  };
  const bool is_swapped = reach(*node.second) > reach(*node.first);
  if (is_swapped) second_first_.insert(&node);
  inside(is_swapped ? *node.second : *node.first);
  visit(is_swapped ? *node.first : *node.second);
}

std::optional<std::int64_t> Shapes::derive_stride(const llvm::Instruction& instruction) const {
  const auto stride = [&](unsigned operand) { return *(*this)[instruction.getOperand(operand)].stride; };
  const auto* constant =
      instruction.isBinaryOp() ? llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1)) : nullptr;
  const llvm::DataLayout& layout = instruction.getDataLayout();
  switch (instruction.getOpcode()) {
    case llvm::Instruction::Add: return wrapping_sum(stride(0), stride(1));
    case llvm::Instruction::Sub: return wrapping_sum(stride(0), wrapping_product(stride(1), -1));
    case llvm::Instruction::Mul:
      return constant != nullptr ? std::optional(wrapping_product(stride(0), constant->getSExtValue()))
                                 : std::nullopt;
    case llvm::Instruction::Shl:
      if (constant == nullptr || constant->uge(constant->getBitWidth())) return std::nullopt;
      return wrapping_product(stride(0),
                              static_cast<std::int64_t>(std::uint64_t{1} << constant->getZExtValue()));
    case llvm::Instruction::Xor:
      return constant != nullptr && constant->isMinusOne() ? std::optional(wrapping_product(stride(0), -1))
                                                           : std::nullopt;
    case llvm::Instruction::Select:
      return stride(0) == 0 && stride(1) == stride(2) ? std::optional(stride(1)) : std::nullopt;
    case llvm::Instruction::Freeze:
    case llvm::Instruction::PtrToInt:
    case llvm::Instruction::Trunc: return stride(0);
    case llvm::Instruction::SExt:
    case llvm::Instruction::ZExt: {
      // An id fits its type; any other narrow value may wrap in the middle of a gang.
      const llvm::Value* narrow = instruction.getOperand(0);
      const bool fits = llvm::isa<llvm::Argument>(narrow) &&
                        (llvm::isa<llvm::ZExtInst>(instruction) || llvm::isKnownNonNegative(narrow, layout));
      return fits ? std::optional(stride(0)) : std::nullopt;
    }
    case llvm::Instruction::Call:
      return calls(instruction, unwrapped_index) ? std::optional(stride(0)) : std::nullopt;
    case llvm::Instruction::GetElementPtr: {
      std::int64_t bytes = stride(0);
      for (auto step = llvm::gep_type_begin(&instruction); step != llvm::gep_type_end(&instruction); ++step) {
        const std::int64_t elements = *(*this)[step.getOperand()].stride;
        if (elements == 0) continue;
        if (!step.getOperand()->getType()->isIntegerTy(64)) return std::nullopt;
        const auto size = static_cast<std::int64_t>(step.getSequentialElementStride(layout));
        bytes = wrapping_sum(bytes, wrapping_product(elements, size));
      }
      return bytes;
    }
    default: return std::nullopt;
  }
}

Shape Shapes::derive(const llvm::Instruction& instruction) const {
  if (runs_per_item(instruction)) return most_varying_;
  Shape result;
  bool has_stride = false;
  for (const llvm::Value* operand : instruction.operands()) {
    const Shape shape = (*this)[operand];
    if (shape.is_varying()) result.stride.reset();
    has_stride |= !shape.is_same_in_row();
    result.per_row |= shape.per_row;
  }
  if (!has_stride || result.is_varying()) return result;
  llvm::Type* type = instruction.getType();
  const std::uint64_t bits =
      type->isIntOrPtrTy() ? instruction.getDataLayout().getTypeSizeInBits(type).getFixedValue() : 0;
  result.stride = bits > 1 && bits <= 64 ? derive_stride(instruction) : std::nullopt;
  if (result.stride) result.stride = llvm::SignExtend64(*result.stride, bits);
  return result;
}

}  // namespace kiln::gen
