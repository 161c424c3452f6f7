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

CudaSource print_source(const Item& item, const gpu::Dialect& dialect) {
  gpu::refuse_what_is_lacking(item, dialect);
  gpu::Translation translation(item, dialect);
  const std::string& kernel = item.declaration->full_name;
  const std::string entry_point = llvm::StringRef(as_identifier("kiln_kernel_" + kernel)).rtrim('_').str();
  const std::string item_function = gpu::print_item(translation);
  const std::string entry = gpu::print_entry(translation, entry_point);
  const std::string& structs = translation.types.definitions();

  std::string text =
      "// The kernel " + quoted(kernel) + ", translated to " + dialect.name.str() + " by Kiln.\n";
  if (dialect.is_metal) text += metal_preamble;
  text += gpu::library_for(structs + item_function + entry, dialect) + structs + item_function + "\n";
  // The entry is no part of the user's file.
  text += "#line " + std::to_string(llvm::count(text, '\n') + 2) + " " + quoted(entry_point) + "\n" + entry;
  return {std::move(text), entry_point, gpu::launch_arguments(translation)};
}

}  // namespace

CudaSource print_cuda(const Item& item) { return print_source(item, gpu::cuda); }

std::string print_metal(const Item& item) { return print_source(item, gpu::metal).text; }

}  // namespace kiln::gen
