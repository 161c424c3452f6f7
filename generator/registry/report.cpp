// What the generator knows of each kernel, as JSON, from which `kiln report` makes its pages.
#include "registry/registry.hpp"
#include "support/diagnostic.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

namespace kiln::gen {
namespace {

using llvm::json::Array;
using llvm::json::Object;

/// File names and sources need not be UTF-8, which JSON must be.
std::string text(llvm::StringRef bytes) {
  return llvm::json::isUTF8(bytes) ? bytes.str() : llvm::json::fixUTF8(bytes);
}

/// The lines of the kernel, and then of each of the user's functions that it calls.
Array listings(const Item& item) {
  const Location& start = item.declaration->location;
  llvm::MapVector<std::pair<llvm::StringRef, unsigned>, unsigned> last_lines;
  last_lines[{start.file, start.line}] = start.line;
  for (const llvm::Instruction& instruction : llvm::instructions(*item.function)) {
    for (const llvm::DILocation* place = user_frame(instruction.getDebugLoc().get()); place != nullptr;
         place = user_frame(place->getInlinedAt())) {
      const llvm::DISubprogram& function = *place->getScope()->getSubprogram();
      unsigned& last = last_lines[{function.getFilename(), function.getLine()}];
      if (place->getFilename() == function.getFilename()) last = std::max(last, place->getLine());
    }
  }
  Array all;
  for (const auto& [first, last] : last_lines)
    if (first.second != 0)
      all.push_back(Object{{"file", text(first.first)},
                           {"first_line", first.second},
                           {"last_line", std::max(first.second, last)}});
  return all;
}

Object extent(const GeneratedKernel& kernel) {
  Array guards;
  for (const auto& [axis, where, is_merged] : kernel.extent.guards)
    guards.push_back(Object{{"axis", std::string(1, "xyz"[axis])},
                            {"file", text(where.file)},
                            {"line", where.line},
                            {"is_merged", is_merged}});
  if (kernel.extent.function == nullptr)
    return Object{{"problem", text(kernel.extent.problem)}, {"guards", Array()}};
  return Object{{"from", text(kernel.extent.source)}, {"guards", std::move(guards)}};
}

Array gangs(const CpuCode& code) {
  Array all;
  for (const CpuVariant& variant : code.variants) {
    const Gang& gang = variant.plan.gang;
    all.push_back(Object{{"instruction_set", variant.target->name},
                         {"lanes", gang.lanes},
                         {"vectors", gang.parts},
                         {"rows", gang.rows}});
  }
  return all;
}

Array accesses(const CpuCode& code) {
  Array all;
  for (const AccessNote& note : code.accesses)
    all.push_back(Object{{"file", text(note.file)},
                         {"line", note.line},
                         {"object", text(note.object)},
                         {"action", text(note.action)},
                         {"pattern", text(note.pattern)},
                         {"advice", text(note.advice)}});
  return all;
}

Array cuda_sources(const GeneratedKernel& kernel) {
  Array all;
  const auto add = [&](llvm::StringRef name, const CudaSource& source, int items) {
    all.push_back(Object{{"name", name.str()},
                         {"items_per_thread", items},
                         {"entry_point", source.entry_point},
                         {"source", text(source.text)}});
  };
  if (!kernel.cuda.text.empty()) add("plain", kernel.cuda, 1);
  for (const auto& [variant, source] : kernel.variants)
    add(variant.name, source, variant.tile.items() * variant.tile.repeats);
  return all;
}

}  // namespace

std::string write_report(llvm::ArrayRef<GeneratedKernel> kernels) {
  Array all;
  for (const GeneratedKernel& kernel : kernels) {
    const Item& item = kernel.item;
    all.push_back(Object{{"name", text(kernel.declaration().full_name)},
                         {"identity", kernel.declaration().identity},
                         {"dimensions", item.dimensions},
                         {"is_parallel", kernel.declaration().options.parallel},
                         {"has_reduction", kernel.declaration().has_reduction()},
                         {"has_launch_shared_memory", kernel.declaration().has_shared_parameter()},
                         {"group", item.uses_groups ? llvm::json::Value(Array(item.group)) : nullptr},
                         {"listings", listings(item)},
                         {"extent", extent(kernel)},
                         {"gangs", gangs(kernel.cpu)},
                         {"accesses", accesses(kernel.cpu)},
                         {"cuda", cuda_sources(kernel)}});
  }
  return llvm::formatv("{0}\n", llvm::json::Value(std::move(all)));
}

}  // namespace kiln::gen
