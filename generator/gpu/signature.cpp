#include "gpu/signature.hpp"

#include "support/diagnostic.hpp"

#include <llvm/ADT/Sequence.h>
#include <llvm/Support/FormatVariadic.h>

namespace kiln::gen::gpu {
namespace {

using detail::CudaArgument;

constexpr std::size_t most_metal_buffers = 31;

class SignatureMaker {
 public:
  SignatureMaker(Translation& translation, const Variant* variant)
      : translation_(translation),
        variant_(variant),
        item_(translation.item),
        dialect_(translation.dialect),
        names_(translation.names) {
    signature_.passed = translation.argument_names;
    if (!dialect_.is_metal) return;
    scalars_ = names_.local("scalars");
    parameters_.push_back("constant kiln_Scalars& " + scalars_ + " [[buffer(0)]]");
  }

  Signature make(const std::string& name) && {
    for (const CudaArgument& argument : launch_arguments(translation_, variant_)) add(argument);
    if (bytes_ > dialect_.most_parameter_bytes) {
      const auto problem = llvm::formatv("has {0} bytes of parameters, past {1}'s limit of {2}", bytes_,
                                         dialect_.name, dialect_.most_parameter_bytes);
      refuse(*item_.declaration, problem, "pass large arguments in a buffer");
    }
    signature_.head = dialect_.is_metal ? finish_for_metal(name) : finish_for_cuda(name);
    return std::move(signature_);
  }

 private:
  [[nodiscard]] unsigned argument_for(Input::Kind kind, int slot) const {
    const auto is_it = [&](const Input& input) { return input.kind == kind && input.index == slot; };
    return llvm::find_if(item_.inputs, is_it) - item_.inputs.begin();
  }

  /// Returns how the body reads it, as do the next two.
  std::string add_scalar(const DataType& type, const std::string& name) {
    bytes_ = llvm::alignTo(bytes_, type.alignment) + type.size;
    const std::string declaration = Types::declare(type, name);
    if (dialect_.is_metal) {
      members_ += "  " + declaration + ";\n";
      return scalars_ + "." + name;
    }
    // Without this, taking a reference to a struct would copy it for each thread.
    parameters_.push_back((type.number == Number::none ? "const __grid_constant__ " : "") + declaration);
    return name;
  }

  std::string add_number(Number kind, std::uint64_t size, const std::string& name) {
    return add_scalar(translation_.types.number(kind, size), name);
  }

  std::string add_address(const DataType& type, const std::string& name, bool is_read_only) {
    if (dialect_.is_metal && parameters_.size() == most_metal_buffers)
      refuse(*item_.declaration, "has more buffers than the 30 that Metal leaves for them",
             "join some of them into one buffer");
    bytes_ = llvm::alignTo(bytes_, sizeof(void*)) + sizeof(void*);
    const std::string binding =
        dialect_.is_metal ? " [[buffer(" + std::to_string(parameters_.size()) + ")]]" : "";
    // Not for what is written, through which items may talk to each other.
    const std::string promise = variant_ != nullptr && is_read_only ? "__restrict__ " : "";
    parameters_.push_back(dialect_.qualifiers(Space::device, is_read_only) +
                          Types::declare(type, "*" + promise + name) + binding);
    return name;
  }

  void add_slot(int index) {
    const Slot& slot = item_.declaration->slots[index];
    const unsigned argument =
        argument_for(slot.is_number() ? Input::Kind::value : Input::Kind::address, index);
    std::string& passed = signature_.passed[argument];
    if (slot.is_number()) {
      passed = add_number(slot.element.number, slot.element.size, passed);
      return;
    }
    const Object& object = translation_.memory.object(*translation_.function->getArg(argument));
    if (slot.kind == SlotKind::scalar) {
      passed = add_scalar(object.type, passed);
    } else if (slot.kind == SlotKind::buffer) {
      add_address(object.type, passed, slot.is_read_only);
    } else if (slot.kind == SlotKind::shared) {
      const std::string offset =
          add_number(Number::unsigned_integer, sizeof(unsigned), names_.local(passed + "_offset"));
      const std::string type = dialect_.qualifiers(Space::group, false) + Types::declare(object.type, "*");
      passed = cast(type, binary({"kiln_shared_memory"}, "+", {offset})).text;
      shared_alignment_ = std::max(shared_alignment_, slot.element.alignment);
    } else {
      const std::string partials = add_address(object.type, names_.local(passed + "_partials"), false);
      signature_.reductions.push_back({slot.kind, &object, partials});
    }
  }

  void add(const CudaArgument& argument) {
    const auto add_on_axis = [&](std::string Signature::Axis::* part, llvm::StringRef stem) {
      const std::string name = names_.local(on_axis(stem, argument.index));
      signature_.axes[argument.index].*part = add_number(Number::signed_integer, sizeof(std::int64_t), name);
    };
    switch (argument.kind) {
      case CudaArgument::Kind::slot: return add_slot(argument.index);
      case CudaArgument::Kind::extent: return add_on_axis(&Signature::Axis::extent, "items");
      case CudaArgument::Kind::origin: return add_on_axis(&Signature::Axis::origin, "origin");
      case CudaArgument::Kind::first_block: return add_on_axis(&Signature::Axis::first_block, "first_block");
      case CudaArgument::Kind::inside_begin:
        return add_on_axis(&Signature::Axis::inside_begin, "inside_begin");
      case CudaArgument::Kind::inside_end: return add_on_axis(&Signature::Axis::inside_end, "inside_end");
      case CudaArgument::Kind::counter:
        signature_.counter =
            add_address(translation_.types.number(Number::unsigned_integer, sizeof(unsigned)),
                        names_.local("finished_blocks"), false);
        return;
      case CudaArgument::Kind::failure: {
        const DataType type =
            Types::opaque("kiln::Failure", sizeof(detail::Failure), alignof(detail::Failure));
        signature_.failure = add_address(type, names_.local("failure"), false);
        return;
      }
      case CudaArgument::Kind::length: {
        std::string& passed = signature_.passed[argument_for(Input::Kind::length, argument.index)];
        passed = add_number(Number::unsigned_integer, sizeof(std::uint64_t), passed);
      }
    }
  }

  std::string finish_for_cuda(const std::string& name) {
    if (shared_alignment_ != 0)
      signature_.dynamic_shared_memory = llvm::formatv(
          "extern __shared__ __align__({0}) unsigned char kiln_shared_memory[]", shared_alignment_);
    // The bound keeps the compiler from using more registers than a block of this size can have.
    const unsigned threads = item_.uses_groups     ? group_size(item_)
                             : variant_ != nullptr ? detail::usual_block_size
                                                   : 0;
    const std::string bound = threads != 0 ? "__launch_bounds__(" + std::to_string(threads) + ") " : "";
    return wrapped_list("extern \"C\" __global__ void " + bound + name, parameters_);
  }

  std::string finish_for_metal(const std::string& name) {
    if (shared_alignment_ != 0)
      parameters_.emplace_back("threadgroup unsigned char* kiln_shared_memory [[threadgroup(0)]]");
    const auto add_built_in = [&](llvm::StringRef wanted, const std::string& attribute) {
      std::string given = names_.local(wanted);
      parameters_.push_back("uint3 " + given + " [[" + attribute + "]]");
      return given;
    };
    signature_.local_id = add_built_in("local_id", "thread_position_in_threadgroup");
    signature_.block = add_built_in("block", "threadgroup_position_in_grid");
    signature_.block_size = add_built_in("block_size", "threads_per_threadgroup");
    return "struct kiln_Scalars {\n" + members_ + "};\n\n" + wrapped_list("kernel void " + name, parameters_);
  }

  Translation& translation_;
  const Variant* variant_;
  const Item& item_;
  const Dialect& dialect_;
  Names& names_;
  Signature signature_;
  std::vector<std::string> parameters_;
  std::string scalars_, members_;  ///< Metal's struct.
  std::uint64_t bytes_ = 0, shared_alignment_ = 0;
};

}  // namespace

std::vector<CudaArgument> launch_arguments(const Translation& translation, const Variant* variant) {
  const Item& item = translation.item;
  std::vector<CudaArgument> arguments;
  const auto add_each = [&](CudaArgument::Kind kind, std::size_t count) {
    for (const std::size_t index : llvm::seq(count)) arguments.push_back({kind, static_cast<int>(index)});
  };
  add_each(CudaArgument::Kind::slot, item.declaration->slots.size());
  add_each(CudaArgument::Kind::extent, item.dimensions);
  add_each(CudaArgument::Kind::origin, item.dimensions);
  if (variant == nullptr) {
    add_each(CudaArgument::Kind::first_block, item.dimensions);
  } else {
    add_each(CudaArgument::Kind::inside_begin, item.dimensions);
    add_each(CudaArgument::Kind::inside_end, item.dimensions);
    if (item.declaration->has_reduction()) arguments.push_back({CudaArgument::Kind::counter, 0});
  }
  const auto sizes_a_table = [&](const llvm::Argument& length) {
    return variant != nullptr && llvm::any_of(variant->collectors, [&](const Collector& collector) {
             return !collector.element && collector.buffer + 1 == length.getArgNo();
           });
  };
  if (!item.failures.empty()) arguments.push_back({CudaArgument::Kind::failure, 0});
  for (const auto [argument, input] : llvm::zip_equal(translation.function->args(), item.inputs))
    if (input.kind == Input::Kind::length && (translation.passes(argument) || sizes_a_table(argument)))
      arguments.push_back({CudaArgument::Kind::length, input.index});
  return arguments;
}

Signature make_signature(Translation& translation, const std::string& name, const Variant* variant) {
  return SignatureMaker(translation, variant).make(name);
}

}  // namespace kiln::gen::gpu
