#include "analyse/extent.hpp"

#include "analyse/evaluator.hpp"
#include "support/diagnostic.hpp"

#include <llvm/ADT/SetVector.h>

namespace kiln::gen {
namespace {

/// For each axis, the argument that gives its size.
using Sizes = llvm::SmallVector<llvm::Argument*, 3>;

void collect_arguments(llvm::Value* value, llvm::SetVector<llvm::Value*>& seen) {
  auto* user = llvm::dyn_cast<llvm::Instruction>(value);
  if (!seen.insert(value) || user == nullptr) return;
  for (llvm::Value* operand : user->operands()) collect_arguments(operand, seen);
}

class ExtentFinder {
 public:
  ExtentFinder(LinearAnalysis& analysis, llvm::ArrayRef<IdTest> tests) : analysis_(analysis) {
    for (const IdTest& test : tests) {
      const auto axis = test.guarded_axis();
      const auto is_extent = [](const Input* input) { return input->is(Position::extent); };
      if (axis && llvm::none_of(inputs_of(test), is_extent)) guards_[*axis].push_back(&test);
    }
  }

  ExtentRule derive(const llvm::Twine& symbol) {
    symbol_ = symbol.str();
    const auto axes = llvm::ArrayRef(guards_).take_front(item_.dimensions);
    const auto is_unguarded = [](const auto& guards) { return guards.empty(); };
    for (const auto [axis, guards] : llvm::enumerate(axes))
      rule_.guard_parameters[axis] = first_parameter(guards);

    if (const auto* unguarded = llvm::find_if(axes, is_unguarded); unguarded == axes.end()) {
      from_guards();
    } else if (!llvm::all_of(axes, is_unguarded)) {
      rule_.problem = std::string("it has no guard on axis ") + "xyz"[unguarded - axes.begin()];
    } else if (!from_whole_buffer() && !from_last_scalars()) {
      rule_.problem = "neither a guard nor its indexing gives its extent";
    }
    return rule_;
  }

 private:
  [[nodiscard]] llvm::SmallVector<const Input*> inputs_of(const IdTest& test) const {
    llvm::SetVector<llvm::Value*> values;
    for (llvm::Value* symbol : symbols_of(test.high.region.edge.constant)) collect_arguments(symbol, values);
    llvm::SmallVector<const Input*> inputs;
    for (const llvm::Value* value : values)
      if (const Input* input = item_.input_of(value)) inputs.push_back(input);
    return inputs;
  }

  [[nodiscard]] int first_parameter(llvm::ArrayRef<const IdTest*> guards) const {
    for (const IdTest* guard : guards) {
      const auto inputs = inputs_of(*guard);
      if (!inputs.empty()) return slots_[(*llvm::min_element(inputs))->index].parameter;
    }
    return -1;
  }

  const llvm::SCEV* expression(llvm::Argument* size) { return analysis_.of(size).value().constant; }

  /// Starts the function. `write` gives each axis its size, and returns whether they are valid.
  void emit(
      llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&, Evaluator&, std::array<llvm::Value*, 3>&)> write) {
    llvm::IRBuilder<> builder(item_.function->getContext());
    rule_.function = add_host_function(item_, builder.getInt8Ty(), 2, symbol_);
    builder.SetInsertPoint(llvm::BasicBlock::Create(builder.getContext(), "", rule_.function));
    Evaluator evaluator(analysis_, builder, load_inputs(builder, item_, rule_.function->getArg(0), nullptr));
    std::array<llvm::Value*, 3> sizes = {builder.getInt64(1), builder.getInt64(1), builder.getInt64(1)};
    llvm::Value* is_valid = write(builder, evaluator, sizes);
    for (const auto [axis, size] : llvm::enumerate(sizes))
      builder.CreateStore(size,
                          builder.CreateConstGEP1_64(builder.getInt64Ty(), rule_.function->getArg(1), axis));
    builder.CreateRet(builder.CreateZExt(is_valid, builder.getInt8Ty()));
  }

  void from_guards() {
    rule_.source = "its guards";
    for (int axis = 0; axis < item_.dimensions; ++axis)
      for (const IdTest* guard : guards_[axis])
        rule_.guards.push_back(
            {axis, nearest_line(*guard->comparison, *item_.declaration), !own_line(*guard->comparison)});
    emit([&](llvm::IRBuilder<>& builder, Evaluator& evaluator, auto& sizes) {
      for (int axis = 0; axis < item_.dimensions; ++axis) {
        llvm::Value* size = builder.getInt64(INT64_MAX);
        for (const IdTest* guard : guards_[axis]) {
          const Inequality& idle = guard->high.region.edge;
          size = builder.CreateBinaryIntrinsic(
              llvm::Intrinsic::smin, size,
              evaluator.crossing(only_axis(idle).value().second, evaluator.evaluate(idle.constant)));
        }
        sizes[axis] = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smax, size, builder.getInt64(0));
      }
      return builder.getTrue();
    });
  }

  /// Whether some access is to exactly the element `x + sizes[0] * (y + sizes[1] * z)` of the slot.
  bool is_indexed_by(int slot, const Sizes& sizes) {
    llvm::ScalarEvolution& algebra = analysis_.algebra();
    const auto element_size = static_cast<std::int64_t>(slots_[slot].element.size);
    return llvm::any_of(accesses_, [&](const Access& access) {
      const auto& offset = access.element_offset;
      if (access.slot != slot || !offset || offset->terms.size() != sizes.size()) return false;
      const llvm::SCEV* stride = algebra.getConstant(llvm::APInt(64, element_size));
      for (const auto [axis, size] : llvm::enumerate(sizes)) {
        if (offset->coefficient({.axis = static_cast<int>(axis)}) != stride) return false;
        stride = algebra.getMulExpr(stride, expression(size));
      }
      const auto within = as_constant(offset->constant);
      return within >= 0 && within < element_size;
    });
  }

  /// The first writable buffer for which `matches` holds, else the first other.
  std::optional<int> choose_buffer(llvm::function_ref<bool(int)> matches) const {
    for (const bool is_read_only : {false, true})
      for (int slot = 0; slot < std::ssize(slots_); ++slot)
        if (slots_[slot].kind == SlotKind::buffer && slots_[slot].is_read_only == is_read_only &&
            matches(slot))
          return slot;
    return std::nullopt;
  }

  [[nodiscard]] Sizes own_sizes(int slot) const {
    if (item_.dimensions == 1) return {item_.argument(Input::Kind::length, slot)};
    Sizes sizes;
    for (int place = slots_[slot].view_rank; place > 0; --place)
      sizes.push_back(item_.argument(Input::Kind::value, slot + place));
    return sizes;
  }

  bool from_whole_buffer() {
    const auto buffer = choose_buffer([&](int slot) {
      const Sizes sizes = own_sizes(slot);
      return std::ssize(sizes) == item_.dimensions && is_indexed_by(slot, sizes);
    });
    if (!buffer) return false;
    rule_.source = "the size of '" + slots_[*buffer].name + "'";
    emit([&](llvm::IRBuilder<>& builder, Evaluator& evaluator, auto& sizes) {
      for (const auto [axis, size] : llvm::enumerate(own_sizes(*buffer)))
        sizes[axis] = evaluator.evaluate(expression(size));
      return builder.getTrue();
    });
    return true;
  }

  bool from_last_scalars() {
    Sizes scalars;
    std::string product;
    for (int slot = static_cast<int>(slots_.size()) - 1; slot >= 0 && std::ssize(scalars) < item_.dimensions;
         --slot) {
      const Parameter& parameter = item_.declaration->parameters[slots_[slot].parameter];
      const Number number = parameter.element.number;
      if (parameter.kind != ParameterKind::scalar || parameter.is_enumeration ||
          (number != Number::signed_integer && number != Number::unsigned_integer))
        continue;
      scalars.push_back(item_.argument(Input::Kind::value, slot));
      product.insert(0, product.empty() ? parameter.name : parameter.name + " * ");
    }
    if (item_.dimensions == 1 || std::ssize(scalars) != item_.dimensions) return false;
    const auto buffer = choose_buffer([&](int slot) { return is_indexed_by(slot, scalars); });
    if (!buffer) return false;
    rule_.source = product;
    rule_.problem = "it has no guard, and " + product + " is not the size of '" + slots_[*buffer].name + "'";
    emit([&](llvm::IRBuilder<>& builder, Evaluator& evaluator, auto& sizes) {
      llvm::Type* exact = builder.getIntNTy(3 * 64);
      llvm::Value* items = llvm::ConstantInt::get(exact, 1);
      for (const auto [axis, size] : llvm::enumerate(scalars)) {
        sizes[axis] = evaluator.evaluate(expression(size));
        items = builder.CreateMul(builder.CreateSExt(sizes[axis], exact), items);
      }
      llvm::Value* length = evaluator.evaluate(expression(item_.argument(Input::Kind::length, *buffer)));
      return builder.CreateICmpEQ(items, builder.CreateZExt(length, exact));
    });
    return true;
  }

  LinearAnalysis& analysis_;
  const Item& item_ = analysis_.item();
  const std::vector<Slot>& slots_ = item_.declaration->slots;
  std::vector<Access> accesses_ = analysis_.accesses();
  std::array<std::vector<const IdTest*>, 3> guards_;
  std::string symbol_;
  ExtentRule rule_;
};

}  // namespace

ExtentRule derive_extent(LinearAnalysis& analysis, llvm::ArrayRef<IdTest> tests, const llvm::Twine& symbol) {
  return ExtentFinder(analysis, tests).derive(symbol);
}

}  // namespace kiln::gen
