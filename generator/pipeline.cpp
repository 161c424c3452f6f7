#include "pipeline.hpp"

#include "analyse/bounds.hpp"
#include "analyse/merged_guards.hpp"
#include "check/checked.hpp"
#include "cpu/library.hpp"
#include "lower/lower.hpp"
#include "registry/registry.hpp"
#include "support/diagnostic.hpp"
#include "support/passes.hpp"
#include "support/text.hpp"

#include <llvm/Support/PrettyStackTrace.h>

namespace kiln::gen {
namespace {

void add_variants(GeneratedKernel& kernel) {
  for (const Variant& variant : tune(kernel.item, kernel.symbol)) {
    try {
      run_step("print-cuda: " + variant.name, nullptr,
               [&] { kernel.variants.emplace_back(variant, print_cuda(kernel.item, &variant)); });
    } catch (const UserError&) {
      continue;  // Its further parameters are past a limit that the plain source keeps to.
    }
  }
}

void run_back_ends(GeneratedKernel& kernel, const Machine& machine) {
  Item& item = kernel.item;
  if (includes(kernel.backends, Backend::cpu))
    kernel.checked = generate_checked(item, machine, kernel.symbol + "_checked");
  drop_overruns(item);
  if (includes(kernel.backends, Backend::cuda)) {
    run_step("print-cuda", nullptr, [&] { kernel.cuda = print_cuda(item); });
    add_variants(kernel);
  }
  if (includes(kernel.backends, Backend::metal))
    run_step("print-metal", nullptr, [&] { kernel.metal = print_metal(item); });

  run_step("rotate-loops", item.function, [&] { rotate_loops(item); });
  run_step("unmerge-guards", item.function, [&] { unmerge_guards(item); });
  {
    LinearAnalysis analysis(item);
    analysis.assume_zero_origin();
    const std::vector<IdTest> tests = find_id_tests(analysis);
    run_step("derive-extent", kernel.extent.function,
             [&] { kernel.extent = derive_extent(analysis, tests, kernel.symbol + "_extent"); });
    run_step("derive-bounds", kernel.bounds,
             [&] { kernel.bounds = derive_bounds(analysis, tests, kernel.symbol + "_bounds"); });
  }
  if (includes(kernel.backends, Backend::cpu)) kernel.cpu = generate_cpu(item, machine, kernel.symbol);
}

/// The linker would silently keep one of two inline functions with one name. It merges this symbol for
/// copies of the same kernel, and refuses it for different ones.
llvm::GlobalObject* claim_name(const Declaration& kernel, llvm::Module& module) {
  llvm::Constant* byte = llvm::ConstantInt::get(llvm::Type::getInt8Ty(module.getContext()), 0);
  auto* claim = new llvm::GlobalVariable(module, byte->getType(), /*isConstant=*/true,
                                         llvm::GlobalValue::ExternalLinkage, byte,
                                         "kiln_two_kernels_are_named_" + kernel.linker_name);
  claim->setComdat(module.getOrInsertComdat("kiln_" + kernel.identity));
  return claim;
}

std::string compile(llvm::Module& module, llvm::ArrayRef<GeneratedKernel> kernels, const Machine& machine) {
  std::vector<llvm::GlobalObject*> exported;
  for (const GeneratedKernel& kernel : kernels) {
    std::vector checks = {kernel.extent.function, kernel.bounds};
    for (const auto& [variant, source] : kernel.variants) checks.push_back(variant.plan);
    for (llvm::Function* check : checks) {
      if (check == nullptr) continue;
      run_passes(*check, "early-cse,instcombine<no-verify-fixpoint>,adce");
      exported.push_back(check);
    }
    if (!kernel.declaration().linker_name.empty())
      exported.push_back(claim_name(kernel.declaration(), module));
    for (const CpuVariant& variant : kernel.cpu.variants) exported.push_back(variant.entry);
    if (kernel.checked != nullptr) exported.push_back(kernel.checked);
  }
  use_reentrant_math(module);
  std::string object;
  run_step("compile", nullptr, [&] { object = machine.compile(module, exported); });
  return object;
}

}  // namespace

std::optional<FileOutputs> generate(const FileJob& job) {
  llvm::LLVMContext context;
  std::optional<Scan> scanned;
  run_step("scan", nullptr, [&] { scanned = scan(job.source, context); });
  if (!scanned) return std::nullopt;
  llvm::Module& module = *scanned->module;
  const Machine machine(module);
  forbid_speculative_loads(module);
  link_library(module);

  Inliner inliner;
  std::vector<GeneratedKernel> kernels;
  for (const Declaration& declaration : scanned->kernels) {
    const llvm::PrettyStackTraceFormat context_of_crash("generating kernel '%s'",
                                                        declaration.full_name.c_str());
    const std::string symbol = as_identifier("kiln_" + declaration.name + "_" +
                                             hash_of(job.target + job.source.path + declaration.identity));
    const Backend own = declaration.options.backends;
    try {
      GeneratedKernel kernel{lower(declaration, module, inliner), symbol,
                             own != Backend::none ? own : job.backends};
      run_back_ends(kernel, machine);
      kernels.push_back(std::move(kernel));
    } catch (const UserError& error) {
      error.print();
    }
  }
  if (kernels.size() != scanned->kernels.size()) return std::nullopt;

  std::vector<ManifestEntry> entries;
  entries.reserve(kernels.size());
  for (const GeneratedKernel& kernel : kernels) entries.push_back(describe_entry(kernel));
  std::string report = write_report(kernels);  // Compiling deletes the items.
  return FileOutputs{compile(module, kernels, machine), write_binding(job.source, kernels),
                     write_manifest(entries), std::move(report), std::move(scanned->included_files)};
}

}  // namespace kiln::gen
