#include "cpu/target.hpp"

#include "cpu/line_tables.hpp"
#include "support/diagnostic.hpp"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>

namespace kiln::gen {
namespace {

using detail::InstructionSet;

constexpr std::array x86_targets = {
    Target{InstructionSet::baseline, "baseline", "x86-64", "sse2", 128, 16, false},
    Target{InstructionSet::avx2, "avx2", "x86-64-v3", "avx2", 256, 16, false},
    Target{InstructionSet::avx512, "avx512", "x86-64-v4", "avx512f", 512, 32, true}};
constexpr std::array arm_targets = {
    Target{InstructionSet::baseline, "baseline", "generic", "advsimd", 128, 32, false}};

void keep_only(llvm::Module& module, llvm::ArrayRef<llvm::GlobalObject*> exported) {
  module.setModuleInlineAsm("");
  for (llvm::GlobalVariable& global : llvm::make_early_inc_range(module.globals()))
    if (global.hasAppendingLinkage()) global.eraseFromParent();
  const llvm::DenseSet<const llvm::GlobalValue*> kept(exported.begin(), exported.end());
  for (llvm::GlobalValue& value : module.global_values()) {
    if (kept.contains(&value)) {
      value.setVisibility(llvm::GlobalValue::HiddenVisibility);
      if (auto* function = llvm::dyn_cast<llvm::Function>(&value))
        function->setUWTableKind(llvm::UWTableKind::Default);
    } else if (!value.isDeclaration()) {
      value.setLinkage(llvm::GlobalValue::InternalLinkage);
      if (auto* object = llvm::dyn_cast<llvm::GlobalObject>(&value)) object->setComdat(nullptr);
    }
  }
  llvm::ModuleAnalysisManager analyses;
  llvm::GlobalDCEPass().run(module, analyses);
  keep_only_line_tables(module);
}

}  // namespace

void Target::apply_to(llvm::Function& function) const {
  function.addFnAttr("target-cpu", processor);
  function.addFnAttr("prefer-vector-width", std::to_string(vector_bits));
  function.addFnAttr("min-legal-vector-width", std::to_string(vector_bits));
  function.setDoesNotThrow();
}

Machine::Machine(const llvm::Module& module) {
  const llvm::Triple triple(module.getTargetTriple());
  if (triple.getArch() == llvm::Triple::x86_64) {
    targets_ = x86_targets;
  } else if (triple.getArch() == llvm::Triple::aarch64) {
    targets_ = arm_targets;
  } else {
    throw UserError({}, "Kiln generates code for x86-64 and AArch64, not for " + triple.str());
  }
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargets();
  llvm::InitializeAllTargetMCs();
  llvm::InitializeAllAsmPrinters();
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple.str(), problem);
  if (target == nullptr) throw UserError({}, problem);
  llvm::TargetOptions options;
  options.FunctionSections = true;
  options.LoopAlignment = 32;
  // Inline, LLVM 19's floating-point atomics ignore a failed store-exclusive, and so lose updates.
  const char* features = triple.isAArch64() ? "+outline-atomics" : "";
  machine_.reset(target->createTargetMachine(triple.str(), targets_.front().processor, features, options,
                                             llvm::Reloc::PIC_));
}

Machine::~Machine() = default;

std::string Machine::compile(llvm::Module& module, llvm::ArrayRef<llvm::GlobalObject*> exported) const {
  keep_only(module, exported);
  llvm::SmallString<0> object;
  llvm::raw_svector_ostream out(object);
  llvm::legacy::PassManager passes;
  if (machine_->addPassesToEmitFile(passes, out, nullptr, llvm::CodeGenFileType::ObjectFile))
    llvm::report_fatal_error("LLVM cannot write object files for this target");
  passes.run(module);
  return std::string(object);
}

}  // namespace kiln::gen
