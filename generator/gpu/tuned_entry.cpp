#include "gpu/entry.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kiln::gen::gpu {
namespace {

/// The library's name for an atomic operation, and the sign that CUDA has it for.
std::pair<const char*, Sign> combiner_of_update(Operation operation) {
  switch (operation) {
    case Operation::And: return {"kiln::And", Sign::without};
    case Operation::Or: return {"kiln::Or", Sign::without};
    case Operation::Xor: return {"kiln::Xor", Sign::without};
    case Operation::Min: return {"kiln::Least", Sign::with};
    case Operation::Max: return {"kiln::Greatest", Sign::with};
    case Operation::UMin: return {"kiln::Least", Sign::without};
    case Operation::UMax: return {"kiln::Greatest", Sign::without};
    default: return {"kiln::Sum", Sign::without};
  }
}

Expression times(const Expression& value, int factor) {
  return factor == 1 ? value : binary(value, "*", {std::to_string(factor)});
}

class TunedEntry : EntryPrinter {
 public:
  TunedEntry(Translation& general, Translation& tile, const Variant& variant, const std::string& name)
      : EntryPrinter(general, name, &variant), inner_(tile), variant_(variant), tile_(variant.tile) {}

  std::string print() && {
    take_constants();
    begin(!signature_.reductions.empty() || !variant_.collectors.empty());
    open_collectors();
    if (tile_.repeats > 1) {
      body_ += "#pragma unroll 2\n";
      open("for (int {0} = 0; {0} < {1}; ++{0})", repeat_, tile_.repeats);
    }
    place_tile();
    open("if ({0})", is_inside_);
    call_with(inner_, tile_arguments(), placed_);
    close();
    run_the_rest();
    if (tile_.repeats > 1) close();
    close_collectors();
    finish_reductions();
    return end();
  }

 private:
  using Ids = std::array<std::string, 3>;

  template <class... Parts>
  void open(const std::string& format, Parts&&... parts) {
    line((format + " {{").c_str(), std::forward<Parts>(parts)...);
    indent_ += "  ";
  }

  void close() {
    indent_.resize(indent_.size() - 2);
    line("}");
  }

  [[nodiscard]] auto axes() const { return llvm::seq(item_.dimensions); }
  [[nodiscard]] int items_along(int axis) const { return std::array{tile_.columns, tile_.rows, 1}[axis]; }
  [[nodiscard]] int spacing_along(int axis) const {
    return axis == 0 && tile_.columns > 1 ? tile_.spacing : 1;
  }

  std::string on_all_axes(llvm::function_ref<std::string(int)> test) const {
    return llvm::join(llvm::map_to_vector(axes(), test), " && ");
  }

  /// The host defines these macros for the arguments that it is given as `kiln::constant`.
  void take_constants() {
    for (const auto [input, name] : llvm::zip_equal(item_.inputs, signature_.passed))
      if (input.kind == Input::Kind::value)
        body_ +=
            llvm::formatv("#ifdef KILN_CONSTANT_{0}\n  kiln::set_bits({1}, KILN_CONSTANT_{0});\n#endif\n",
                          input.index, name);
  }

  void call_with(const Translation& callee, llvm::ArrayRef<std::string> passed, const Ids& ids) {
    call(callee, passed, [&](Position which, int axis) -> Expression {
      if (which == Position::thread_id) return {ids[axis]};
      if (which == Position::extent) return {signature_.axes[axis].extent};
      return component(which == Position::local_id ? signature_.local_id : signature_.block, axis);
    });
  }

  [[nodiscard]] std::vector<std::string> tile_arguments() const {
    std::vector<std::string> passed = signature_.passed;
    llvm::append_range(passed, llvm::ArrayRef(inner_.argument_names).drop_front(passed.size()));
    return passed;
  }

  /// Where a thread's first item lies among those of its block.
  [[nodiscard]] Expression within_block(int axis) const {
    Expression thread = component("threadIdx", axis);
    const int spacing = spacing_along(axis);
    if (spacing == 1) return times(thread, items_along(axis));
    if (spacing == tile_.block[0]) return thread;
    const Expression width = {std::to_string(spacing)};
    return binary(times(binary(thread, "/", width), spacing * items_along(axis)), "+",
                  binary(thread, "%", width));
  }

  void place_tile() {
    for (const int axis : axes()) {
      const Signature::Axis& names = signature_.axes[axis];
      const int items = items_along(axis);
      const int spacing = spacing_along(axis);
      Expression block = component("blockIdx", axis);
      if (axis == 0 && tile_.repeats > 1)
        block = binary(binary(block, "*", {std::to_string(tile_.repeats)}), "+", {repeat_});
      const Expression offset =
          binary(times(binary(block, "*", component("blockDim", axis)), items), "+", within_block(axis));
      placed_[axis] = first_[axis] = names_.local(on_axis("first", axis));
      line("const int {0} = (int){1} + (int)({2});", first_[axis], names.origin, offset.text);
      // Columns that lie side by side must keep their alignment.
      if (!variant_.may_shift || items == 1 || (axis == 0 && spacing == 1)) continue;
      placed_[axis] = names_.local(on_axis("tile", axis));
      line("const int {0} = kiln::shift_inwards<{1}, {2}>({3}, (int){4}, (int){5});", placed_[axis], items,
           spacing, first_[axis], names.inside_begin, names.inside_end);
    }
    // The threads of a group go one way together, since they meet at barriers.
    line("const bool {0} = {1};", is_inside_, on_all_axes([&](int axis) {
           const std::string start =
               placed_[axis] + (item_.uses_groups ? " - (int)" + component("threadIdx", axis).text : "");
           return within_interior(
               axis, start,
               item_.uses_groups ? item_.group[axis] - 1 : (items_along(axis) - 1) * spacing_along(axis));
         }));
  }

  [[nodiscard]] std::string within_interior(int axis, const std::string& first, int span) const {
    return llvm::formatv("{0} >= (int){1} && {0}{2} < (int){3}", first, signature_.axes[axis].inside_begin,
                         span != 0 ? " + " + std::to_string(span) : "", signature_.axes[axis].inside_end);
  }

  void run_the_rest() {
    const auto is_launched = [&](const Ids& ids) {
      return on_all_axes([&](int axis) {
        return llvm::formatv("{0} < (int)({1} + {2})", ids[axis], signature_.axes[axis].origin,
                             signature_.axes[axis].extent)
            .str();
      });
    };
    if (tile_.items() == 1) {
      open("if (!{0} && {1})", is_inside_, is_launched(first_));
      call_with(translation_, signature_.passed, first_);
      return close();
    }
    std::string is_left = "!" + is_inside_;
    for (const int axis : axes())
      if (placed_[axis] != first_[axis]) is_left += " || " + placed_[axis] + " != " + first_[axis];
    open("if ({0})", is_left);
    std::vector<std::string> parts;
    for (const Signature::Reduction& reduction : signature_.reductions)
      line("{0} {1}[{2}] = {{};", reduction.accumulator->type.name, parts.emplace_back(names_.local("parts")),
           tile_.items());
    const std::string item = names_.local("item");
    body_ += "#pragma unroll 1\n";
    open("for (int {0} = 0; {0} < {1}; ++{0})", item, tile_.items());
    Ids ids = first_;
    for (const int axis : axes()) {
      if (items_along(axis) == 1) continue;
      ids[axis] = names_.local(on_axis("id", axis));
      const Expression place = items_along(axis) == tile_.items()
                                   ? Expression{item}
                                   : binary({item}, axis == 0 ? "%" : "/", {std::to_string(tile_.columns)});
      line("const int {0} = {1} + {2};", ids[axis], first_[axis], times(place, spacing_along(axis)).text);
    }
    const std::string has_run = on_all_axes([&](int axis) { return within_interior(axis, ids[axis], 0); });
    open("if ({0}{1})", is_launched(ids),
         placed_ != first_ ? " && !(" + is_inside_ + " && " + has_run + ")" : "");
    call_with(translation_, signature_.passed, ids);
    close();
    for (const auto [reduction, own] : llvm::zip_equal(signature_.reductions, parts)) {
      line("kiln::push({0}, {1});", own, reduction.accumulator->name);
      line("{0} = {1};", reduction.accumulator->name, identity(reduction).text);
    }
    close();
    for (const auto [reduction, own] : llvm::zip_equal(signature_.reductions, parts))
      line("{0} = kiln::tree<{1}>({2});", reduction.accumulator->name, combiner(reduction), own);
    close();
  }

  struct Collected {
    const Object& own;
    std::string type, neutral, buffer, length;
    const char* combiner;
  };

  [[nodiscard]] Collected describe(const Collector& collector) const {
    const Object& own = inner_.memory.object(*inner_.function->getArg(collector.own));
    const auto [combiner, sign] = combiner_of_update(collector.operation);
    llvm::Type* type = type_of(unit_of(own.type), item_.function->getContext());
    return {own,
            inner_.types.scalar(type, sign),
            inner_.types.literal(*neutral_operand(collector.operation, type), sign).text,
            signature_.passed[collector.buffer],
            signature_.passed[collector.buffer + 1],
            combiner};
  }

  void open_collectors() {
    for (const Collector& collector : variant_.collectors) {
      const Collected one = describe(collector);
      if (collector.element) {
        line("{0} = {1};", Types::declare(one.own.type, one.own.name), one.neutral);
      } else {
        line("__shared__ {0};", Types::declare(one.own.type, one.own.name));
        line("kiln::clear_table({0}, ({1}*){2}, (unsigned){3}, ({1}){4});", group_, one.type, one.own.name,
             one.length, one.neutral);
      }
    }
  }

  void close_collectors() {
    for (const Collector& collector : variant_.collectors) {
      const Collected one = describe(collector);
      if (collector.element) {
        line("kiln::pass_on_total<{0}>({1}, ({2}*){3} + {4}, ({2}){5}, ({2}){6});", one.combiner, group_,
             one.type, one.buffer, *collector.element, one.own.name, one.neutral);
      } else {
        line("kiln::pass_on_table<{0}>({1}, ({2}*){3}, ({2}*){4}, (unsigned){5}, ({2}){6});", one.combiner,
             group_, one.type, one.buffer, one.own.name, one.length, one.neutral);
      }
    }
  }

  void finish_reductions() {
    if (signature_.reductions.empty()) return;
    const Expression block = flat_index([&](int axis) { return component("blockIdx", axis); },
                                        [&](int axis) { return component("gridDim", axis); });
    for (const Signature::Reduction& reduction : signature_.reductions)
      write_partial_of_block(reduction, block);
    const std::string blocks = names_.local("blocks");
    line("const unsigned {0} = gridDim.x * gridDim.y * gridDim.z;", blocks);
    open("if (kiln::is_last_block({0}, {1}, {2}))", group_, signature_.counter, blocks);
    for (const Signature::Reduction& reduction : signature_.reductions)
      line("kiln::fold_in_place<{0}>({1}, {2}, {3}, ({4}){5});", combiner(reduction), group_,
           reduction.partials, blocks, reduction.accumulator->type.name, identity(reduction).text);
    close();
  }

  Translation& inner_;
  const Variant& variant_;
  const Tile& tile_;
  std::string repeat_ = names_.local("repeat"), is_inside_ = names_.local("is_inside");
  Ids first_, placed_;  ///< The first of a thread's own items, and of the tile that it runs.
};

}  // namespace

std::string print_tuned_entry(Translation& general, Translation& tile, const Variant& variant,
                              const std::string& name) {
  return TunedEntry(general, tile, variant, name).print();
}

}  // namespace kiln::gen::gpu
