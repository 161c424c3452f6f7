#include "cpu/lane.hpp"

#include "cpu/library.hpp"
#include "cpu/marks.hpp"
#include "cpu/tables.hpp"
#include "lower/legalise.hpp"
#include "lower/lower.hpp"
#include "support/passes.hpp"

namespace kiln::gen {
namespace {

void add_extra_arguments(Lane& lane) {
  llvm::LLVMContext& context = lane.item.function->getContext();
  llvm::SmallVector<llvm::Type*> types(static_cast<unsigned>(Extra::scratch),
                                       llvm::Type::getInt64Ty(context));
  types.resize(static_cast<unsigned>(Extra::count), llvm::PointerType::get(context, 0));
  llvm::Function& function = *(lane.item.function = append_arguments(*lane.item.function, types));
  for (const Extra extra : {Extra::scratch, Extra::carried_in, Extra::carried_out})
    lane.argument(function, extra)->addAttr(llvm::Attribute::NoAlias);
  for (llvm::Argument& argument : function.args()) {
    const Slot* slot = lane.item.slot_at(&argument);
    if (slot != nullptr && is_reduction(slot->kind))
      argument.addAttr(llvm::Attribute::get(context, owned_by_gang));
  }
}

void record_failures(const Lane& lane) {
  llvm::Function& function = *lane.item.function;
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(function)) {
    if (!calls(*call, hook::fail)) continue;
    const auto extra = [&](Extra which) { return lane.argument(function, which); };
    llvm::IRBuilder<>(call).CreateCall(
        function.getParent()->getFunction("kiln_record_failure"),
        {extra(Extra::failure), call->getArgOperand(0), extra(Extra::x), extra(Extra::y), extra(Extra::z)});
    call->eraseFromParent();
  }
}

void mark_streams(const Lane& lane, llvm::ArrayRef<unsigned> write_only) {
  llvm::Function& function = *lane.item.function;
  const auto mark = [&](llvm::Argument* argument, llvm::StringRef name) {
    argument->addAttr(llvm::Attribute::get(function.getContext(), name));
  };
  mark(lane.argument(function, Extra::streams), says_whether_to_stream);
  mark(lane.argument(function, Extra::y), is_row_id);
  if (!lane.item.uses_groups) mark(lane.argument(function, Extra::stage), is_stage);
  for (const auto [argument, input] : llvm::zip(function.args(), lane.item.inputs)) {
    const Slot* slot = lane.item.slot_at(&argument);
    if (slot != nullptr && slot->kind == SlotKind::buffer) mark(&argument, is_buffer);
    if (input.is(Position::thread_id) && input.index == 1) mark(&argument, is_row_id);
  }
  for (const unsigned argument : write_only) mark(function.getArg(argument), may_be_streamed);
}

}  // namespace

std::vector<Steps> Lane::steps(int width, int seats_per_row) const {
  std::vector<Steps> all(item.inputs.size() + static_cast<unsigned>(Extra::count));
  for (const auto [step, input] : llvm::zip(all, item.inputs)) {
    if (input.is(Position::thread_id) || input.is(Position::local_id))
      step = {input.index == 0, input.index == 1};
    const Slot* slot = input.kind == Input::Kind::address ? &item.declaration->slots[input.index] : nullptr;
    if (slot == nullptr || !is_reduction(slot->kind)) continue;
    const auto size = static_cast<std::int64_t>(slot->element.size);
    step = {size, size * width};
  }
  const auto extra = [&](Extra which) -> Steps& {
    return all[item.inputs.size() + static_cast<unsigned>(which)];
  };
  extra(Extra::x) = {1, 0};
  extra(Extra::y) = {0, item.dimensions > 1};
  extra(Extra::seat) = {1, item.dimensions > 1 ? seats_per_row : 0};
  return all;
}

Lane make_lane(const Item& item, const Specialisation& known, Version version) {
  Lane lane{item};
  llvm::Function*& function = lane.item.function;
  run_step("assume-interior", function, [&] {
    function = copy_assuming(*item.function, known.interior);
    // Not with barriers, across which this would let loads move.
    for (llvm::Argument& argument : function->args())
      if (known.buffers_are_apart && !item.uses_groups && item.slot_at(&argument) != nullptr)
        argument.addAttr(llvm::Attribute::NoAlias);
    inline_all(*function);
    if (version == Version::interior) unroll_short_loops(*function);
    run_passes(*function,
               "instcombine<no-verify-fixpoint>,simplifycfg,early-cse<memssa>,loop-mssa(licm),"
               "instcombine<no-verify-fixpoint>,adce,simplifycfg");
    legalise(lane.item);
  });
  add_extra_arguments(lane);
  record_failures(lane);
  mark_streams(lane, known.write_only);
  run_step("narrow-arithmetic", function, [&] { narrow_arithmetic(*function); });
  run_step("privatise-atomics", function, [&] { privatise_atomics(lane, known.tables); });
  run_step("move-private-arrays", function, [&] { move_private_arrays(lane); });
  return lane;
}

}  // namespace kiln::gen
