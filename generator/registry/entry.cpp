#include "registry/registry.hpp"
#include "support/text.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace kiln::gen {
namespace {

using llvm::formatv;

std::string view(llvm::StringRef text) { return quoted(text) + "sv"; }

/// One literal for each line, so that the table can be read too.
std::string listing(llvm::StringRef text) {
  std::string literals;
  while (!text.empty()) {
    const llvm::StringRef line = text.take_front(std::min(text.find('\n'), text.size() - 1) + 1);
    literals += "\n        " + quoted(line);
    text = text.drop_front(line.size());
  }
  return (literals.empty() ? quoted("") : literals) + "sv";
}

template <class Enumeration>
std::string enumerator(llvm::StringRef type, Enumeration value) {
  return formatv("::kiln::{0}{{{1}}", type, static_cast<int>(value));
}

template <class Number>
std::string triple(const std::array<Number, 3>& values) {
  return formatv("{{{0}, {1}, {2}}", values[0], values[1], values[2]);
}

class EntryWriter {
 public:
  explicit EntryWriter(const GeneratedKernel& kernel) : kernel_(kernel) {}

  ManifestEntry write() {
    const std::string code = write_code();
    const std::string initialiser = write_info(code);
    return {source_.identity, source_.linker_name, source_.full_name, kernel_.symbol,
            source_.location, definitions_,        initialiser};
  }

 private:
  using Fields = std::initializer_list<std::pair<llvm::StringRef, std::string>>;

  static std::string record(Fields fields) {
    std::string text = "{\n";
    for (const auto& [name, value] : fields) text += formatv("    .{0} = {1},\n", name, value);
    return text + "}";
  }

  /// Defines a constant array, and returns what initialises a span over it.
  template <class Range, class Print>
  std::string array(llvm::StringRef type, llvm::StringRef name, const Range& range, const Print& print) {
    if (std::empty(range)) return "{}";
    definitions_ += formatv("inline constexpr {0} {1}_{2}[] = {{\n", type, kernel_.symbol, name);
    for (const auto& element : range) definitions_ += formatv("    {{{0}},\n", std::string(print(element)));
    definitions_ += "};\n";
    return formatv("{0}_{1}", kernel_.symbol, name);
  }

  std::string function(llvm::StringRef type, llvm::StringRef name) {
    definitions_ += formatv("extern \"C\" ::kiln::detail::{0} {1};\n", type, name);
    return name.str();
  }

  std::string function(llvm::StringRef type, const llvm::Function* compiled) {
    return compiled != nullptr ? function(type, compiled->getName()) : "nullptr";
  }

  std::string checked_code() {
    if (kernel_.checked == nullptr) return "nullptr";
    definitions_ +=
        formatv("extern \"C\" const ::kiln::detail::CheckedCode {0};\n", kernel_.checked->getName());
    return "&" + kernel_.checked->getName().str();
  }

  static std::string layout(const Parameter& parameter) {
    return formatv(
        "{0}, {1}, {2}, {{{3}, {4}, {5}}, {6}", enumerator("detail::ParameterKind", parameter.kind),
        parameter.offset, parameter.object.size, view(parameter.mangled_element),
        enumerator("detail::Number", parameter.is_enumeration ? Number::none : parameter.element.number),
        parameter.element.size, parameter.rank);
  }

  [[nodiscard]] std::string slot(const Slot& slot) const {
    return formatv("{0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}", view(slot.name),
                   enumerator("detail::SlotKind", slot.kind), slot.offset, slot.element.size,
                   slot.element.alignment, enumerator("detail::Number", slot.element.number),
                   slot.is_read_only,
                   llvm::is_contained(kernel_.cpu.table_slots, &slot - source_.slots.data()));
  }

  static std::string parameter(const Parameter& parameter) {
    const bool is_buffer = parameter.kind == ParameterKind::buffer || parameter.kind == ParameterKind::view;
    return formatv("{0}, {1}, {2}, {3}, {4}, {5}", view(parameter.name), view(parameter.spelling), is_buffer,
                   parameter.is_read_only, parameter.element.size, parameter.element.alignment);
  }

  static std::string variant(const CpuVariant& variant) {
    return formatv("::kiln::detail::InstructionSet::{0}, {1}, {2}, {3}, {4}, {5}, {6}", variant.target->name,
                   variant.entry->getName(), variant.plan.gang.width(), variant.plan.gang.rows,
                   variant.plan.tile_width, variant.plan.streamed_tile_width, variant.scratch_bytes);
  }

  static std::string cuda_argument(const detail::CudaArgument& argument) {
    return formatv("{0}, {1}", enumerator("detail::CudaArgument::Kind", argument.kind), argument.index);
  }

  std::string cuda_variants() {
    std::vector<std::string> records;
    for (const auto& [variant, source] : kernel_.variants) {
      const Tile& tile = variant.tile;
      const std::string arguments =
          array("::kiln::detail::CudaArgument", variant.name + "_arguments", source.arguments, cuda_argument);
      records.push_back(formatv("{0},{1},\n     {2}, {3}, {{{4}, {5}}, {{{6}, {7}}", view(variant.name),
                                listing(source.text), arguments, function("PlanVariant", variant.plan),
                                tile.block[0], tile.block[1], tile.columns * tile.repeats, tile.rows));
    }
    return array("::kiln::detail::CudaVariant", "cuda_variants", records, std::identity());
  }

  [[nodiscard]] std::string cuda_hash() const {
    std::string all = kernel_.cuda.text;
    for (const auto& [variant, source] : kernel_.variants) all += source.text;
    return "0x" + hash_of(all) + "U";
  }

  std::string write_code() {
    const Item& item = kernel_.item;
    std::uint64_t shared_bytes = 0;
    for (const SharedVariable& variable : item.shared_variables)
      shared_bytes = llvm::alignTo(shared_bytes, variable.alignment) + variable.size;
    for (const CpuVariant& one : kernel_.cpu.variants) function("CpuEntry", one.entry);
    definitions_ += formatv("inline constinit std::atomic<float> {0}_measured;\n", kernel_.symbol);
    const std::string fields = record(
        {{"identity", view(source_.identity)},
         {"layouts", array("::kiln::detail::ParameterLayout", "layouts", source_.parameters, layout)},
         {"slots",
          array("::kiln::detail::Slot", "slots", source_.slots, std::bind_front(&EntryWriter::slot, this))},
         {"block_size", std::to_string(source_.block_size)},
         {"group", triple(item.group)},
         {"uses_groups", formatv("{0}", item.uses_groups)},
         {"shared_bytes", std::to_string(shared_bytes)},
         {"largest_id", triple(item.largest_id)},
         {"largest_extent", triple(item.largest_extent)},
         {"largest_group_id", triple(item.largest_group_id)},
         {"infer_extent", function("InferExtent", kernel_.extent.function)},
         {"why_no_extent", view(kernel_.extent.problem)},
         {"touched_bytes", function("TouchedBytes", kernel_.bounds)},
         {"failures", array("std::string_view", "failures", item.failures, view)},
         {"reference", function("ReferenceInvoker", kernel_.symbol + "_reference")},
         {"cpu", array("::kiln::detail::CpuVariant", "cpu", kernel_.cpu.variants, variant)},
         {"instructions_per_item", std::to_string(kernel_.cpu.instructions_per_item)},
         {"measured_nanoseconds_per_item", "&" + kernel_.symbol + "_measured"},
         {"checked", checked_code()},
         {"cuda_arguments",
          array("::kiln::detail::CudaArgument", "cuda_arguments", kernel_.cuda.arguments, cuda_argument)},
         {"cuda_variants", cuda_variants()},
         {"cuda_hash", cuda_hash()}});
    definitions_ +=
        formatv("inline constexpr ::kiln::detail::KernelCode {0}_code = {1};\n", kernel_.symbol, fields);
    return kernel_.symbol + "_code";
  }

  std::string write_info(const std::string& code) {
    const Options& options = source_.options;
    const auto& variants = kernel_.cpu.variants;
    const int chosen_size = variants.empty() ? 1 : variants.back().plan.gang.width();
    const bool needs_length = llvm::any_of(kernel_.cuda.arguments, [](const auto& argument) {
      return argument.kind == detail::CudaArgument::Kind::length;
    });
    const auto pair = [](const auto& entry) { return view(entry.first) + ", " + view(entry.second); };
    return record(
        {{"name", view(source_.name)},
         {"full_name", view(source_.full_name)},
         {"containing_type", view(source_.containing_type)},
         {"supported_backends", enumerator("Backend", kernel_.backends)},
         {"parameters", array("::kiln::ParameterInfo", "parameters", source_.parameters, parameter)},
         {"dimensions", std::to_string(kernel_.item.dimensions)},
         {"extent_param_indices", triple(kernel_.extent.guard_parameters)},
         {"cpu_invoker", variants.empty() ? "nullptr" : "::kiln::detail::cpu_invoker<" + code + ">"},
         {"cuda_source", listing(kernel_.cuda.text)},
         {"cuda_entry_point", view(kernel_.cuda.entry_point)},
         {"cuda_needs_length", formatv("{0}", needs_length)},
         {"metal_source", listing(kernel_.metal)},
         {"is_parallel", formatv("{0}", options.parallel)},
         {"vector_size", std::to_string(options.vector_size != 0 ? options.vector_size : chosen_size)},
         {"metadata", array("::kiln::MetadataEntry", "metadata", options.metadata, pair)},
         {"code", "&" + code}});
  }

  const GeneratedKernel& kernel_;
  const Declaration& source_ = kernel_.declaration();
  std::string definitions_;
};

}  // namespace

ManifestEntry describe_entry(const GeneratedKernel& kernel) { return EntryWriter(kernel).write(); }

}  // namespace kiln::gen
