#include "gpu/entry.hpp"

#include "support/diagnostic.hpp"

#include <llvm/ADT/StringExtras.h>

namespace kiln::gen::gpu {
namespace {

constexpr unsigned largest_block = 1024, warp_size = 32;

Collective collective_for(SlotKind reduction) {
  if (reduction == SlotKind::sum) return Collective::sum;
  return reduction == SlotKind::min ? Collective::min : Collective::max;
}

class PlainEntry : EntryPrinter {
 public:
  PlainEntry(Translation& translation, const std::string& name) : EntryPrinter(translation, name, nullptr) {}

  std::string print() && {
    const bool is_parallel = item_.declaration->options.parallel;
    begin(is_parallel && !signature_.reductions.empty());
    is_parallel ? guard_own_item() : loop_over_items();
    call(translation_, signature_.passed, [&](Position which, int axis) { return position(which, axis); });
    indent_ = "  ";
    const auto block_count = [&](int axis) {
      const Expression size = component(signature_.block_size, axis);
      return binary(binary(binary({signature_.axes[axis].extent}, "+", size), "-", {"1"}), "/", size);
    };
    for (const Signature::Reduction& reduction : signature_.reductions) {
      if (is_parallel) {
        write_partial_of_block(reduction,
                               flat_index([&](int axis) { return Expression{blocks_[axis]}; }, block_count));
      } else {
        line("{0}[0] = {1};", reduction.partials, reduction.accumulator->name);
      }
    }
    return end();
  }

 private:
  void guard_own_item() {
    llvm::SmallVector<std::string> guards;
    for (int axis = 0; axis < item_.dimensions; ++axis) {
      blocks_[axis] = names_.local(on_axis("block", axis));
      indices_[axis] = names_.local(on_axis("index", axis));
      line("const {0} {1} = {2} + {3};", dialect_.int64, blocks_[axis], signature_.axes[axis].first_block,
           component(signature_.block, axis).text);
      line("const {0} {1} = {2} * {3} + {4};", dialect_.int64, indices_[axis], blocks_[axis],
           component(signature_.block_size, axis).text, component(signature_.local_id, axis).text);
      guards.push_back(indices_[axis] + " < " + signature_.axes[axis].extent);
    }
    // The extent of a group kernel is whole groups, so all threads of a block go the same way.
    line("if ({0})", llvm::join(guards, " && "));
    indent_ += "  ";
  }

  void loop_over_items() {
    const std::string all_is_well =
        signature_.failure.empty() ? "" : " && " + signature_.failure + "->site == 0";
    for (int axis = item_.dimensions - 1; axis >= 0; --axis, indent_ += "  ") {
      indices_[axis] = names_.local(on_axis("index", axis));
      line("for ({0} {1} = 0; {1} < {2}{3}; ++{1})", dialect_.int64, indices_[axis],
           signature_.axes[axis].extent, all_is_well);
    }
  }

  [[nodiscard]] Expression position(Position which, int axis) const {
    switch (which) {
      case Position::thread_id: return binary({signature_.axes[axis].origin}, "+", {indices_[axis]});
      case Position::extent: return {signature_.axes[axis].extent};
      case Position::local_id: return component(signature_.local_id, axis);
      default: return {blocks_[axis]};
    }
  }

  std::array<std::string, 3> blocks_, indices_;  ///< Counted over the whole launch.
};

}  // namespace

EntryPrinter::EntryPrinter(Translation& translation, const std::string& name, const Variant* variant)
    : translation_(translation),
      item_(translation.item),
      dialect_(translation.dialect),
      names_(translation.names),
      signature_(make_signature(translation, name, variant)),
      group_(translation.context.group) {}

void EntryPrinter::begin(bool needs_group) {
  if (group_.empty() && needs_group) group_ = names_.local("group");
  declare_shared_memory();
  for (const Signature::Reduction& reduction : signature_.reductions)
    line("{0} {1} = {2};", reduction.accumulator->type.name, reduction.accumulator->name,
         identity(reduction).text);
}

void EntryPrinter::declare_shared_memory() {
  std::uint64_t bytes = 0;
  for (const auto [argument, input] : llvm::zip_equal(translation_.function->args(), item_.inputs)) {
    if (input.kind != Input::Kind::variable || !translation_.passes(argument)) continue;
    const SharedVariable& variable = item_.shared_variables[input.index];
    line("{0};", declare_aligned(translation_.memory.object(argument), variable.alignment, dialect_.shared));
    bytes = llvm::alignTo(bytes, variable.alignment) + variable.size;
  }
  if (!signature_.dynamic_shared_memory.empty()) line("{0};", signature_.dynamic_shared_memory);
  if (!group_.empty()) bytes = llvm::alignTo(bytes, sizeof(std::uint64_t)) + declare_group();
  if (bytes <= dialect_.most_shared_bytes) return;
  const auto problem = llvm::formatv("needs {0} bytes of shared memory, past {1}'s limit of {2} KiB", bytes,
                                     dialect_.name, dialect_.most_shared_bytes >> 10);
  refuse(*item_.declaration, problem, "use less, or take a kiln::Shared parameter, which is sized at launch");
}

/// Returns the bytes of shared memory that it takes.
std::uint64_t EntryPrinter::declare_group() {
  const unsigned threads = item_.uses_groups ? group_size(item_) : largest_block;
  const unsigned words = dialect_.is_metal ? threads : llvm::divideCeil(threads, warp_size);
  const std::string scratch = names_.local("scratch");
  line("{0}unsigned {1} {2}[{3}];", dialect_.shared, dialect_.int64, scratch, words);

  const auto block_size = [&](int axis) { return component(signature_.block_size, axis); };
  const Expression rank =
      flat_index([&](int axis) { return component(signature_.local_id, axis); }, block_size);
  Expression size = block_size(0);
  for (int axis = 1; axis < item_.dimensions; ++axis) size = binary(size, "*", block_size(axis));
  line("const kiln::Group {0} = {{{1}, {2}, {3}};", group_, scratch, rank.text,
       item_.uses_groups ? std::to_string(threads) : size.text);
  return words * sizeof(std::uint64_t);
}

Expression EntryPrinter::flat_index(llvm::function_ref<Expression(int)> place,
                                    llvm::function_ref<Expression(int)> count) const {
  Expression index = place(item_.dimensions - 1);
  for (int axis = item_.dimensions - 2; axis >= 0; --axis)
    index = binary(binary(index, "*", count(axis)), "+", place(axis));
  return index;
}

void EntryPrinter::call(const Translation& callee, llvm::ArrayRef<std::string> passed, Positions position) {
  std::vector<std::string> arguments;
  for (const auto [argument, input, name] :
       llvm::zip_equal(callee.function->args(), callee.item.inputs, passed)) {
    if (!callee.passes(argument)) continue;
    if (input.kind != Input::Kind::position) {
      arguments.push_back(name);
      continue;
    }
    const Expression value = position(input.position, input.index);
    arguments.push_back(argument.getType()->isIntegerTy(32) ? cast("int", value).text : value.text);
  }
  if (!callee.context.group.empty()) arguments.push_back(group_);
  if (!signature_.failure.empty()) {
    const auto id = [&](int axis) {
      return axis < item_.dimensions ? position(Position::thread_id, axis).text : "0";
    };
    arguments.push_back("{" + signature_.failure + ", " + id(0) + ", " + id(1) + ", " + id(2) + "}");
  }
  body_ += wrapped_list(indent_ + callee.item_name, arguments) + ";\n";
}

Expression EntryPrinter::identity(const Signature::Reduction& reduction) const {
  const DataType& type = reduction.accumulator->type;
  llvm::Type* scalar = type_of(type, item_.function->getContext());
  return translation_.values.identity(collective_for(reduction.kind), scalar, sign_of(type));
}

std::string EntryPrinter::combiner(const Signature::Reduction& reduction) {
  return combiner_of(collective_for(reduction.kind));
}

void EntryPrinter::write_partial_of_block(const Signature::Reduction& reduction, const Expression& block) {
  const std::string& total = reduction.accumulator->name;
  if (dialect_.is_metal) {
    line("{0} = {1};", total,
         combined(collective_for(reduction.kind), group_, {total}, identity(reduction)).text);
  } else {
    line("{0} = kiln::fold<{1}>({2}, {0});", total, combiner(reduction), group_);
  }
  line("if ({0}.rank == 0) {1}[{2}] = {3};", group_, reduction.partials, block.text, total);
}

std::string print_entry(Translation& translation, const std::string& name) {
  return PlainEntry(translation, name).print();
}

}  // namespace kiln::gen::gpu
