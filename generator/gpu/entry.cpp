#include "gpu/entry.hpp"

#include "support/diagnostic.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace kiln::gen::gpu {
namespace {

using detail::CudaArgument;

constexpr std::array<llvm::StringLiteral, 3> axis_names = {"x", "y", "z"};
constexpr unsigned largest_block = 1024, warp_size = 32, most_metal_buffers = 31;

Collective collective_for(SlotKind reduction) {
  return reduction == SlotKind::min   ? Collective::min
         : reduction == SlotKind::max ? Collective::max
                                      : Collective::sum;
}

class EntryPrinter {
 public:
  explicit EntryPrinter(Translation& translation)
      : translation_(translation),
        item_(translation.item),
        kernel_(*item_.declaration),
        dialect_(translation.dialect),
        names_(translation.names),
        int64_(translation.types.number(Number::signed_integer, sizeof(std::int64_t))),
        scalars_(names_.local("scalars")),
        passed_(translation.argument_names) {}

  std::string print(const std::string& name) {
    if (dialect_.is_metal) {
      built_ins_ = {names_.local("local_id"), names_.local("block"), names_.local("block_size")};
    }
    for (const CudaArgument& argument : launch_arguments(translation_)) add_parameter(argument);
    if (scalar_bytes_ > dialect_.most_scalar_bytes)
      refuse(kernel_,
             llvm::formatv("has {0} bytes of parameters, past {1}'s limit of {2}", scalar_bytes_,
                           dialect_.name, dialect_.most_scalar_bytes),
             "pass large arguments in a buffer");
    declare_shared_memory();
    start_reductions();
    if (kernel_.options.parallel) {
      run_own_item();
    } else {
      run_all_items();
    }
    finish_reductions();
    return (dialect_.is_metal ? metal_head(name) : cuda_head(name)) + " {\n" + body_ + "}\n";
  }

 private:
  struct Axis {
    std::string extent, origin, first_block, block, index;
  };
  struct Reduction {
    unsigned argument;
    Collective which;
    std::string partials;
  };
  struct BuiltIns {
    std::string local = "threadIdx", block = "blockIdx", block_size = "blockDim";
  };

  template <class... Values>
  void line(const char* format, Values&&... values) {
    body_ += indent_ + llvm::formatv(format, std::forward<Values>(values)...).str() + "\n";
  }

  [[nodiscard]] unsigned argument_for(Input::Kind kind, int slot) const {
    return llvm::find_if(item_.inputs,
                         [&](const Input& input) { return input.kind == kind && input.index == slot; }) -
           item_.inputs.begin();
  }
  [[nodiscard]] const Object& object(unsigned argument) const {
    return translation_.memory.object(*translation_.function->getArg(argument));
  }

  /// Returns how the body reads it.
  std::string add_scalar(const DataType& type, const std::string& name) {
    scalar_bytes_ = llvm::alignTo(scalar_bytes_, type.alignment) + type.size;
    const std::string declaration = Types::declare(type, name);
    if (dialect_.is_metal) {
      members_ += "  " + declaration + ";\n";
      return scalars_ + "." + name;
    }
    // Without this, taking a reference to a parameter would copy it for each thread.
    parameters_.push_back(type.number == Number::none ? "const __grid_constant__ " + declaration
                                                      : declaration);
    return name;
  }

  void add_address(const DataType& type, const std::string& name, bool is_read_only) {
    parameters_.push_back(dialect_.qualifiers(Space::device, is_read_only) +
                          Types::declare(type, "*" + name));
    if (!dialect_.is_metal) {
      scalar_bytes_ = llvm::alignTo(scalar_bytes_, sizeof(void*)) + sizeof(void*);
      return;
    }
    if (parameters_.size() == most_metal_buffers)
      refuse(kernel_, "has more buffers than the 30 that Metal leaves for them",
             "join some of them into one buffer");
    parameters_.back() += " [[buffer(" + std::to_string(parameters_.size()) + ")]]";
  }

  void add_slot(int index) {
    const Slot& slot = kernel_.slots[index];
    const bool is_number = slot.kind == SlotKind::scalar && slot.element.number != Number::none;
    const unsigned argument = argument_for(is_number ? Input::Kind::value : Input::Kind::address, index);
    const DataType type =
        is_number ? translation_.types.number(slot.element.number, slot.element.size) : object(argument).type;
    std::string& passed = passed_[argument];
    if (slot.kind == SlotKind::scalar) {
      passed = add_scalar(type, passed);
    } else if (slot.kind == SlotKind::buffer) {
      add_address(type, passed, slot.is_read_only);
    } else if (slot.kind == SlotKind::shared) {
      const std::string offset =
          add_scalar(translation_.types.number(Number::unsigned_integer, sizeof(unsigned)),
                     names_.local(passed + "_offset"));
      passed = cast(dialect_.qualifiers(Space::group, false) + Types::declare(type, "*"),
                    binary({"kiln_shared_memory"}, "+", {offset}))
                   .text;
      dynamic_alignment_ = std::max(dynamic_alignment_, slot.element.alignment);
    } else {
      add_address(
          type,
          reductions_.emplace_back(argument, collective_for(slot.kind), names_.local(passed + "_partials"))
              .partials,
          false);
    }
  }

  std::string axis_name(llvm::StringRef stem, int axis) {
    return names_.local((stem + "_" + axis_names[axis]).str());
  }

  void add_parameter(const CudaArgument& argument) {
    const int index = argument.index;
    switch (argument.kind) {
      case CudaArgument::Kind::slot: add_slot(index); break;
      case CudaArgument::Kind::extent:
        axes_[index].extent = add_scalar(int64_, axis_name("items", index));
        break;
      case CudaArgument::Kind::origin:
        axes_[index].origin = add_scalar(int64_, axis_name("origin", index));
        break;
      case CudaArgument::Kind::first_block:
        axes_[index].first_block = add_scalar(int64_, axis_name("first_block", index));
        break;
      case CudaArgument::Kind::failure:
        failure_ = names_.local("failure");
        add_address(Types::opaque("kiln::Failure", sizeof(detail::Failure), alignof(detail::Failure)),
                    failure_, false);
        break;
      case CudaArgument::Kind::length: {
        std::string& passed = passed_[argument_for(Input::Kind::length, index)];
        passed =
            add_scalar(translation_.types.number(Number::unsigned_integer, sizeof(std::uint64_t)), passed);
      }
    }
  }

  [[nodiscard]] unsigned group_size() const { return item_.group[0] * item_.group[1] * item_.group[2]; }

  void declare_shared_memory() {
    std::uint64_t bytes = 0;
    for (const auto [argument, input] : llvm::enumerate(item_.inputs)) {
      if (input.kind != Input::Kind::variable ||
          !translation_.passes(*translation_.function->getArg(argument)))
        continue;
      const SharedVariable& variable = item_.shared_variables[input.index];
      line("{0};", declare_aligned(object(argument), variable.alignment, dialect_.shared));
      bytes = llvm::alignTo(bytes, variable.alignment) + variable.size;
    }
    if (dynamic_alignment_ != 0 && !dialect_.is_metal)
      line("extern __shared__ __align__({0}) unsigned char kiln_shared_memory[];", dynamic_alignment_);

    group_ = translation_.context.group;
    if (group_.empty() && !reductions_.empty() && kernel_.options.parallel) group_ = names_.local("group");
    if (!group_.empty()) bytes = llvm::alignTo(bytes, sizeof(std::uint64_t)) + declare_group();
    if (bytes > dialect_.most_shared_bytes)
      refuse(
          kernel_,
          llvm::formatv(
              "needs {0} bytes of shared memory, past {1}'s limit of {2} KiB for what is sized at build time",
              bytes, dialect_.name, dialect_.most_shared_bytes >> 10),
          "use less, or take a kiln::Shared parameter");
  }

  /// Returns the bytes of shared memory that it takes.
  std::uint64_t declare_group() {
    const unsigned threads = item_.uses_groups ? group_size() : largest_block;
    const unsigned words = dialect_.is_metal ? threads : llvm::divideCeil(threads, warp_size);
    const std::string scratch = names_.local("scratch");
    line("{0}unsigned {1} {2}[{3}];", dialect_.shared, dialect_.int64, scratch, words);
    const auto& [local, block, block_size] = built_ins_;
    const Expression rank = flat_index([&](int axis) { return member(local, axis); },
                                       [&](int axis) { return member(block_size, axis); });
    Expression size = item_.uses_groups ? Expression{std::to_string(threads)} : member(block_size, 0);
    for (int axis = 1; axis < item_.dimensions && !item_.uses_groups; ++axis)
      size = binary(size, "*", member(block_size, axis));
    line("const kiln::Group {0} = {{{1}, {2}, {3}};", group_, scratch, rank.text, size.text);
    return words * sizeof(std::uint64_t);
  }

  static Expression member(const std::string& vector, int axis) {
    return {vector + "." + axis_names[axis].str()};
  }

  /// X fastest.
  [[nodiscard]] Expression flat_index(llvm::function_ref<Expression(int)> place,
                                      llvm::function_ref<Expression(int)> count) const {
    Expression index = place(item_.dimensions - 1);
    for (int axis = item_.dimensions - 2; axis >= 0; --axis)
      index = binary(binary(index, "*", count(axis)), "+", place(axis));
    return index;
  }

  [[nodiscard]] Expression identity(const Reduction& reduction) const {
    const DataType& type = object(reduction.argument).type;
    return translation_.values.identity(reduction.which, type_of(type, item_.function->getContext()),
                                        sign_of(type));
  }

  void start_reductions() {
    for (const Reduction& reduction : reductions_) {
      const Object& accumulator = object(reduction.argument);
      line("{0} = {1};", Types::declare(accumulator.type, accumulator.name), identity(reduction).text);
    }
  }

  void finish_reductions() {
    const auto blocks = [&](int axis) {
      const Expression size = member(built_ins_.block_size, axis);
      return binary(binary(binary({axes_[axis].extent}, "+", size), "-", {"1"}), "/", size);
    };
    for (const Reduction& reduction : reductions_) {
      const std::string& accumulator = object(reduction.argument).name;
      if (!kernel_.options.parallel) {
        line("{0}[0] = {1};", reduction.partials, accumulator);
        continue;
      }
      line("{0} = {1};", accumulator,
           combined(reduction.which, group_, {accumulator}, identity(reduction)).text);
      line("if ({0}.rank == 0) {1}[{2}] = {3};", group_, reduction.partials,
           flat_index([&](int axis) { return Expression{axes_[axis].block}; }, blocks).text, accumulator);
    }
  }

  [[nodiscard]] Expression position(Position which, int axis) const {
    const Axis& on = axes_[axis];
    switch (which) {
      case Position::thread_id: return binary({on.origin}, "+", {on.index});
      case Position::extent: return {on.extent};
      case Position::local_id: return member(built_ins_.local, axis);
      default: return {on.block};
    }
  }

  void call_item() {
    std::vector<std::string> arguments;
    for (const auto [argument, input, passed] :
         llvm::zip_equal(translation_.function->args(), item_.inputs, passed_)) {
      if (!translation_.passes(argument)) continue;
      if (input.kind != Input::Kind::position) {
        arguments.push_back(passed);
        continue;
      }
      const Expression value = position(input.position, input.index);
      arguments.push_back(argument.getType()->isIntegerTy(32) ? cast("int", value).text : value.text);
    }
    if (!translation_.context.group.empty()) arguments.push_back(group_);
    if (!failure_.empty()) {
      const auto id = [&](int axis) {
        return axis < item_.dimensions ? position(Position::thread_id, axis).text : "0";
      };
      arguments.push_back("{" + failure_ + ", " + id(0) + ", " + id(1) + ", " + id(2) + "}");
    }
    body_ += wrapped_list(indent_ + translation_.item_name, arguments) + ";\n";
  }

  void run_own_item() {
    std::vector<std::string> guards;
    for (int axis = 0; axis < item_.dimensions; ++axis) {
      Axis& on = axes_[axis];
      line("const {0} {1} = {2} + {3};", int64_.name, on.block = axis_name("block", axis), on.first_block,
           member(built_ins_.block, axis).text);
      line("const {0} {1} = {2} * {3} + {4};", int64_.name, on.index = axis_name("index", axis), on.block,
           member(built_ins_.block_size, axis).text, member(built_ins_.local, axis).text);
      guards.push_back(on.index + " < " + on.extent);
    }
    // The extent of a group kernel is whole groups, so all threads of a block go the same way.
    line("if ({0})", llvm::join(guards, " && "));
    indent_ += "  ";
    call_item();
    indent_.resize(2);
  }

  void run_all_items() {
    for (int axis = item_.dimensions - 1; axis >= 0; --axis) {
      Axis& on = axes_[axis];
      line("for ({0} {1} = 0; {1} < {2}{3}; ++{1})", int64_.name, on.index = axis_name("index", axis),
           on.extent, failure_.empty() ? "" : " && " + failure_ + "->site == 0");
      indent_ += "  ";
    }
    call_item();
    indent_.resize(2);
  }

  [[nodiscard]] std::string cuda_head(const std::string& name) const {
    // The bound keeps the compiler from using more registers than a block of this size can have.
    const std::string bound =
        item_.uses_groups ? "__launch_bounds__(" + std::to_string(group_size()) + ") " : "";
    return wrapped_list("extern \"C\" __global__ void " + bound + name, parameters_);
  }

  [[nodiscard]] std::string metal_head(const std::string& name) const {
    std::vector<std::string> all = {"constant kiln_Scalars& " + scalars_ + " [[buffer(0)]]"};
    llvm::append_range(all, parameters_);
    if (dynamic_alignment_ != 0)
      all.emplace_back("threadgroup unsigned char* kiln_shared_memory [[threadgroup(0)]]");
    all.push_back("uint3 " + built_ins_.local + " [[thread_position_in_threadgroup]]");
    all.push_back("uint3 " + built_ins_.block + " [[threadgroup_position_in_grid]]");
    all.push_back("uint3 " + built_ins_.block_size + " [[threads_per_threadgroup]]");
    return "struct kiln_Scalars {\n" + members_ + "};\n\n" + wrapped_list("kernel void " + name, all);
  }

  Translation& translation_;
  const Item& item_;
  const Declaration& kernel_;
  const Dialect& dialect_;
  Names& names_;
  DataType int64_;
  std::string scalars_, group_, failure_;
  BuiltIns built_ins_;
  std::vector<std::string> passed_;  ///< For each argument of the item that is no position.
  std::array<Axis, 3> axes_;
  std::vector<Reduction> reductions_;
  std::uint64_t scalar_bytes_ = 0, dynamic_alignment_ = 0;
  std::vector<std::string> parameters_;
  std::string members_, body_, indent_ = "  ";
};

}  // namespace

std::vector<CudaArgument> launch_arguments(const Translation& translation) {
  const Item& item = translation.item;
  std::vector<CudaArgument> arguments;
  for (int slot = 0; slot < std::ssize(item.declaration->slots); ++slot)
    arguments.push_back({CudaArgument::Kind::slot, slot});
  for (const auto kind :
       {CudaArgument::Kind::extent, CudaArgument::Kind::origin, CudaArgument::Kind::first_block})
    for (int axis = 0; axis < item.dimensions; ++axis) arguments.push_back({kind, axis});
  if (!item.failures.empty()) arguments.push_back({CudaArgument::Kind::failure, 0});
  for (const auto [argument, input] : llvm::zip_equal(translation.function->args(), item.inputs))
    if (input.kind == Input::Kind::length && translation.passes(argument))
      arguments.push_back({CudaArgument::Kind::length, input.index});
  return arguments;
}

std::string print_entry(Translation& translation, const std::string& name) {
  return EntryPrinter(translation).print(name);
}

}  // namespace kiln::gen::gpu
