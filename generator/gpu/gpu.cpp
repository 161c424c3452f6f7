#include "gpu/gpu.hpp"

#include "gpu/entry.hpp"
#include "gpu/library.hpp"
#include "gpu/refusals.hpp"
#include "gpu/signature.hpp"
#include "support/text.hpp"

namespace kiln::gen {
namespace {

constexpr llvm::StringLiteral metal_preamble = R"(#include <metal_stdlib>

#pragma METAL fp math_mode(safe)
#pragma METAL fp contract(off)

)";

CudaSource print_source(const Item& item, const gpu::Dialect& dialect, const Variant* variant = nullptr) {
  gpu::refuse_what_is_lacking(item, dialect);
  gpu::File file(dialect, item.function->getDataLayout());
  gpu::Translation translation(item, file, item.declaration->name);
  const std::string& kernel = item.declaration->full_name;
  const std::string entry_point = llvm::StringRef(as_identifier("kiln_kernel_" + kernel)).rtrim('_').str();
  std::string functions = gpu::print_item(translation);
  std::string entry;
  if (variant != nullptr) {
    gpu::Translation tile(variant->item, file, item.declaration->name + "_tile");
    functions += "\n" + gpu::print_item(tile);
    entry = gpu::print_tuned_entry(translation, tile, *variant, entry_point);
  } else {
    entry = gpu::print_entry(translation, entry_point);
  }
  const std::string& structs = file.types.definitions();

  std::string text = "// The kernel " + quoted(kernel) + ", translated to " + dialect.name.str() +
                     " by Kiln" + (variant != nullptr ? ", and tuned: " + variant->name : "") + ".\n";
  if (dialect.is_metal) text += metal_preamble;
  text += gpu::library_for(structs + functions + entry, dialect) + structs + functions + "\n";
  // The entry is no part of the user's file.
  text += "#line " + std::to_string(llvm::count(text, '\n') + 2) + " " + quoted(entry_point) + "\n" + entry;
  return {std::move(text), entry_point, gpu::launch_arguments(translation, variant)};
}

}  // namespace

CudaSource print_cuda(const Item& item, const Variant* variant) {
  return print_source(item, gpu::cuda, variant);
}

std::string print_metal(const Item& item) { return print_source(item, gpu::metal).text; }

}  // namespace kiln::gen
