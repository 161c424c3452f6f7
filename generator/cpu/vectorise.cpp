// Turns control flow into masks, where Shapes says that it must, and leaves all other branches as they are.
#include "cpu/vectorise.hpp"

#include "cpu/lanes.hpp"
#include "cpu/unanimity.hpp"
#include "cpu/widen.hpp"
#include "support/passes.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/FormatVariadic.h>

namespace kiln::gen {
namespace {

/// An arm with fewer vector instructions runs masked, which is cheaper than asking whether it is needed.
constexpr int most_unguarded = 12;

constexpr std::size_t most_duplicated = 40;
constexpr unsigned longest_expanded = 1000;

using Variables = llvm::SmallVector<llvm::AllocaInst*, 4>;

/// A scope or a loop that is being emitted, or a divergent branch during its earlier arm.
struct Frame {
  const Node* node;
  llvm::BasicBlock* resume;  ///< Where the gang goes on.
  bool is_stop;              ///< Items may be waiting there, so no jump may pass it.
  Variables arrived = {};    ///< The mask to go on with, if it can differ from the one that entered.
};

class Vectoriser {
 public:
  Vectoriser(llvm::Function& scalar, llvm::Function& result, const Shapes& shapes, const Shapes& columns,
             const Gang& gang, const Target& target)
      : result_(result),
        shapes_(shapes),
        lanes_(builder_, gang, shapes, target),
        widener_(lanes_, scalar, columns) {
    builder_.SetInsertPoint(new_block());
  }

  void run(llvm::Function& scalar, llvm::ArrayRef<Steps> steps, Fill fill) {
    lanes_.is_compact = fill == Fill::partial || scalar.getInstructionCount() > longest_expanded;
    for (const auto [argument, step] : llvm::zip_equal(scalar.args(), steps)) {
      llvm::Value* first = result_.getArg(argument.getArgNo());
      lanes_.define(&argument, [&, by = step.row](int row, int) { return lanes_.offset(first, by * row); });
    }
    llvm::BasicBlock* exit = new_block();
    frames_.push_back({nullptr, exit, true});
    emit(shapes_.root(), entry_mask(fill));
    builder_.SetInsertPoint(exit);
    builder_.CreateRetVoid();
  }

 private:
  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(result_.getContext(), "", &result_); }
  llvm::Type* mask_type() { return lanes_.vector_of(builder_.getInt1Ty()); }

  Mask entry_mask(Fill fill) {
    const Gang& gang = lanes_.gang;
    Mask row(gang.parts, llvm::Constant::getAllOnesValue(mask_type()));
    for (int part = 0; fill == Fill::partial && part < gang.parts; ++part) {
      llvm::Value* count = builder_.CreateTrunc(std::prev(result_.arg_end()), builder_.getInt32Ty());
      count = builder_.CreateVectorSplat(gang.lanes, lanes_.offset(count, -part * gang.lanes));
      row[part] = builder_.CreateICmpSLT(builder_.CreateStepVector(count->getType()), count);
    }
    Mask mask;
    for (int index = 0; index < gang.rows; ++index) mask.append(row);
    return mask;
  }

  Mask load(const Variables& variables) {
    Mask mask;
    for (llvm::AllocaInst* variable : variables) mask.push_back(builder_.CreateLoad(mask_type(), variable));
    return mask;
  }

  llvm::BasicBlock* next_stop() {
    return llvm::find_if(llvm::reverse(frames_), [](const Frame& f) { return f.is_stop; })->resume;
  }

  /// The jump's own target, unless it has to stop earlier.
  const Frame& destination(const Node& jump) {
    return *llvm::find_if(llvm::reverse(frames_),
                          [&](const Frame& frame) { return frame.is_stop || leads_to(frame, jump.target); });
  }

  static bool leads_to(const Frame& frame, const llvm::BasicBlock* block) {
    return frame.node != nullptr && frame.node->kind != Node::Kind::branch && frame.node->block == block;
  }

  /// Goes on if any item is active, and otherwise to where others may be waiting.
  void require_any(const Mask& mask, bool is_unlikely = false) {
    llvm::BasicBlock* active = new_block();
    builder_.CreateCondBr(
        lanes_.any(mask), active, next_stop(),
        is_unlikely ? llvm::MDBuilder(result_.getContext()).createUnlikelyBranchWeights() : nullptr);
    builder_.SetInsertPoint(active);
  }

  void open(const Node& construct) {
    Frame frame{&construct, new_block(), shapes_.is_divergent(construct)};
    for (int index = 0; shapes_.loses_items(construct) && index < lanes_.gang.parts * lanes_.gang.rows;
         ++index) {
      frame.arrived.push_back(lanes_.variable(mask_type()));
      builder_.CreateStore(llvm::Constant::getNullValue(mask_type()), frame.arrived.back());
    }
    for (const llvm::PHINode& phi : construct.block->phis()) {
      llvm::Type* type = shapes_[&phi].is_varying() ? lanes_.vector_of(phi.getType()) : phi.getType();
      Variables& variables = phis_[&phi];
      lanes_.for_each_copy(shapes_[&phi], [&](int, int) {
        variables.push_back(lanes_.variable(type));
        // Keeps a value from seeming to live from one repeat of an outer loop to the next.
        builder_.CreateStore(llvm::PoisonValue::get(type), variables.back());
      });
    }
    frames_.push_back(std::move(frame));
  }

  /// Sends items along an edge. `writable` has them and may have others, but none that already wait there.
  void deposit(const Frame& frame, const llvm::BasicBlock& from, const Mask& mask, const Mask& writable) {
    for (const llvm::PHINode& phi : frame.node->block->phis()) {
      llvm::Value* incoming = phi.getIncomingValueForBlock(&from);
      const auto* variable = phis_[&phi].begin();
      lanes_.for_each_copy(shapes_[&phi], [&](int row, int part) {
        llvm::Value* value =
            shapes_[&phi].is_varying() ? lanes_.vector(incoming, row, part) : lanes_.scalar(incoming, row);
        llvm::Value* written = frame.is_stop ? lanes_.mask_for(writable, shapes_[&phi], row, part) : nullptr;
        if (written != nullptr && !is_full(written))
          value = builder_.CreateSelect(written, value, builder_.CreateLoad(value->getType(), *variable));
        builder_.CreateStore(value, *variable++);
      });
    }
    for (const auto [variable, active] : llvm::zip_first(frame.arrived, mask))
      builder_.CreateStore(
          frame.is_stop ? builder_.CreateOr(active, builder_.CreateLoad(mask_type(), variable)) : active,
          variable);
  }

  /// Starts the block that a scope leads to or a loop repeats.
  Mask resume(const Frame& frame, const Mask& entered) {
    builder_.SetInsertPoint(frame.resume);
    const Mask mask = frame.arrived.empty() ? entered : load(frame.arrived);
    if (frame.is_stop && !frame.arrived.empty()) require_any(mask);
    define_phis(*frame.node);
    return mask;
  }

  void define_phis(const Node& construct) {
    for (const llvm::PHINode& phi : construct.block->phis()) {
      const auto* variable = phis_[&phi].begin();
      lanes_.define(&phi, [&](int, int) {
        llvm::AllocaInst* slot = *variable++;
        return builder_.CreateLoad(slot->getAllocatedType(), slot);
      });
    }
  }

  void emit_jump(const Node& jump, const Mask& mask, const Mask& writable) {
    const auto target = llvm::find_if(llvm::reverse(frames_),
                                      [&](const Frame& frame) { return leads_to(frame, jump.target); });
    if (target != frames_.rend()) deposit(*target, *jump.block, mask, writable);
    builder_.CreateBr(destination(jump).resume);
  }

  /// Whether an arm is short, and harmless even if no item takes it.
  bool can_run_unguarded(const Node& arm) {
    if (arm.kind == Node::Kind::jump) return destination(arm).is_stop;
    if (arm.kind != Node::Kind::code || arm.first->kind != Node::Kind::jump) return false;
    int vector_work = 0;
    for (const llvm::Instruction& instruction :
         llvm::make_range(arm.block->begin(), std::prev(arm.block->end()))) {
      if (!is_cheap_when_idle(instruction)) return false;
      vector_work += shapes_[&instruction].is_varying() ? 1 : 0;
    }
    return vector_work <= most_unguarded && can_run_unguarded(*arm.first);
  }

  /// Whether a block is short, and would do without masked or scattered accesses if all items ran it.
  bool gains_from_full_mask(const Node& code) const {
    return code.kind == Node::Kind::code && code.block->size() <= most_duplicated &&
           llvm::any_of(*code.block, [&](const llvm::Instruction& instruction) {
             const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
             return pointer != nullptr && shapes_[pointer].stride.value_or(0) != 0;
           });
  }

  /// Emits `then` for when the whole gang takes one arm of a branch, and goes on with the other case.
  void if_all_take(const Node& branch, bool is_second, llvm::function_ref<void()> then) {
    llvm::Value* condition = llvm::cast<llvm::BranchInst>(branch.block->getTerminator())->getCondition();
    llvm::BasicBlock* all = new_block();
    llvm::BasicBlock* some = new_block();
    builder_.CreateCondBr(is_unanimous(lanes_, condition, !is_second), all, some);
    builder_.SetInsertPoint(all);
    then();
    builder_.SetInsertPoint(some);
  }

  void emit_arm(const Node& branch, bool is_second, const Mask& mask, bool is_earlier) {
    const auto& instruction = *llvm::cast<llvm::BranchInst>(branch.block->getTerminator());
    const Node& arm = is_second ? *branch.second : *branch.first;
    if (llvm::all_of(mask, is_full) && gains_from_full_mask(arm) && arm.first->kind == Node::Kind::jump)
      if_all_take(branch, is_second, [&] { emit(arm, mask); });
    Mask taking;
    for (const auto [index, active] : llvm::enumerate(mask)) {
      const int place = static_cast<int>(index);
      llvm::Value* condition =
          lanes_.vector(instruction.getCondition(), place / lanes_.gang.parts, place % lanes_.gang.parts);
      if (is_second) condition = lanes_.complement(condition);
      // A select and not an `and`, since the condition may be poison in an idle lane.
      taking.push_back(is_full(active) ? condition : builder_.CreateLogicalAnd(active, condition));
    }
    if (!can_run_unguarded(arm)) require_any(taking, is_rare(instruction, is_second ? 1 : 0));
    if (arm.kind == Node::Kind::jump && is_earlier) return emit_jump(arm, taking, mask);
    emit(arm, taking);
  }

  void emit_branch(const Node& branch, const Mask& mask) {
    llvm::BasicBlock* later = new_block();
    if (shapes_.is_divergent_branch(branch)) {
      const bool is_swapped = shapes_.takes_second_first(branch);
      frames_.push_back({&branch, later, true});
      emit_arm(branch, is_swapped, mask, /*is_earlier=*/true);
      frames_.pop_back();
      builder_.SetInsertPoint(later);
      return emit_arm(branch, !is_swapped, mask, /*is_earlier=*/false);
    }
    auto& instruction = *llvm::cast<llvm::BranchInst>(branch.block->getTerminator());
    llvm::BasicBlock* earlier = new_block();
    builder_.CreateCondBr(lanes_.scalar(instruction.getCondition(), 0), earlier, later,
                          instruction.getMetadata(llvm::LLVMContext::MD_prof));
    builder_.SetInsertPoint(earlier);
    emit(*branch.first, mask);
    builder_.SetInsertPoint(later);
    emit(*branch.second, mask);
  }

  /// Starts a loop of one block in a copy that needs no masks, and stays there until an item leaves.
  void repeat_while_whole(const Node& loop, const Mask& entered) {
    const Mask full = entry_mask(Fill::whole);
    const Node& body = *loop.first;
    const Node& branch = *body.first;
    llvm::BasicBlock* top = new_block();
    const Mask idle =
        llvm::map_to_vector<4>(entered, [&](llvm::Value* part) { return lanes_.complement(part); });
    builder_.CreateCondBr(lanes_.any(idle), frames_.back().resume, top);
    builder_.SetInsertPoint(top);
    define_phis(loop);
    widener_.widen(*body.block, full);
    if_all_take(branch, branch.second->target == loop.block, [&] {
      deposit(frames_.back(), *body.block, full, full);
      builder_.CreateBr(top);
    });
    emit(branch, full);
  }

  void emit_loop(const Node& loop, const Mask& mask) {
    open(loop);
    deposit(frames_.back(), *loop.target, mask, mask);
    const bool is_one_block = llvm::is_contained(llvm::successors(loop.block), loop.block);
    if (is_one_block && shapes_.loses_items(loop) && !lanes_.is_compact &&
        gains_from_full_mask(*loop.first)) {
      repeat_while_whole(loop, mask);
    } else {
      builder_.CreateBr(frames_.back().resume);
    }
    emit(*loop.first, resume(frames_.back(), mask));
    frames_.pop_back();
  }

  void emit(const Node& node, const Mask& mask) {
    switch (node.kind) {
      case Node::Kind::code: widener_.widen(*node.block, mask); return emit(*node.first, mask);
      case Node::Kind::branch: return emit_branch(node, mask);
      case Node::Kind::jump: return emit_jump(node, mask, mask);
      case Node::Kind::loop: return emit_loop(node, mask);
      case Node::Kind::scope: {
        open(node);
        emit(*node.first, mask);
        const Frame closed = frames_.pop_back_val();
        return emit(*node.second, resume(closed, mask));
      }
    }
  }

  llvm::Function& result_;
  const Shapes& shapes_;
  llvm::IRBuilder<> builder_{result_.getContext()};
  Lanes lanes_;
  Widener widener_;
  llvm::SmallVector<Frame> frames_;
  llvm::DenseMap<const llvm::PHINode*, Variables> phis_;
};

}  // namespace

llvm::Function* vectorise(llvm::Function& scalar, llvm::ArrayRef<Steps> arguments, const Gang& gang,
                          Fill fill, const Target& target) {
  std::vector<Steps> steps = arguments;
  for (Steps& step : steps) step = {gang.width() > 1 ? step.lane : 0, gang.rows > 1 ? step.row : 0};
  llvm::SmallVector<llvm::Type*> types(scalar.getFunctionType()->params());
  if (fill == Fill::partial) types.push_back(llvm::Type::getInt64Ty(scalar.getContext()));
  auto* result =
      llvm::Function::Create(llvm::FunctionType::get(scalar.getReturnType(), types, false),
                             llvm::Function::InternalLinkage, "gang." + scalar.getName(), scalar.getParent());
  target.apply_to(*result);
  for (const auto [argument, copy] : llvm::zip_first(scalar.args(), result->args())) {
    copy.setName(argument.getName());
    if (argument.hasNoAliasAttr()) copy.addAttr(llvm::Attribute::NoAlias);
  }
  const std::string step =
      llvm::formatv("vectorise for {0}: {1} gang of {2} rows of {3} vectors of {4}", target.name,
                    fill == Fill::whole ? "whole" : "partial", gang.rows, gang.parts, gang.lanes);
  run_step(step, result, [&] {
    const Shapes shapes(scalar, shapes_of(steps));
    const Shapes columns(scalar, column_shapes_of(steps));
    Vectoriser(scalar, *result, shapes, columns, gang, target).run(scalar, steps, fill);
  });
  return result;
}

}  // namespace kiln::gen
