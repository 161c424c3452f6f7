#include "support/passes.hpp"

#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/FormatVariadic.h>

#include <chrono>
#include <map>

namespace kiln::gen {
namespace {

bool dumps_ir = false;

/// Registering the analyses costs more than running passes on a small function, so it is done once.
struct Analyses {
  explicit Analyses(llvm::TargetMachine* machine) : builder(machine) {
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(call_graphs);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, call_graphs, modules);
  }

  llvm::PassBuilder builder;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graphs;
  llvm::ModuleAnalysisManager modules;
};

void rename_calls(llvm::Function& function, llvm::StringRef from, llvm::StringRef to) {
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(function)) {
    const llvm::Function* callee = call->getCalledFunction();
    if (llvm::StringRef type = callee != nullptr ? callee->getName() : ""; type.consume_front(from))
      call->setCalledFunction(function.getParent()->getOrInsertFunction(
          (to + type).str(), callee->getFunctionType(), callee->getAttributes()));
  }
}

/// InstCombine rounds the product of an `fmuladd` whose factors have become constants, so that versions of a
/// kernel would differ. It leaves an `fma` whole, so each passes for one, while the real ones hide.
void keeping_fusion(llvm::Function& function, llvm::function_ref<void()> run) {
  rename_calls(function, "llvm.fma.", "kiln.fma.");
  rename_calls(function, "llvm.fmuladd.", "llvm.fma.");
  run();
  rename_calls(function, "llvm.fma.", "llvm.fmuladd.");
  rename_calls(function, "kiln.fma.", "llvm.fma.");
}

}  // namespace

void run_passes(llvm::Function& function, llvm::StringRef pipeline, llvm::TargetMachine* machine) {
  thread_local std::map<llvm::TargetMachine*, Analyses> by_machine;
  Analyses& analyses = by_machine.try_emplace(machine, machine).first->second;
  llvm::FunctionPassManager passes;
  if (auto error = analyses.builder.parsePassPipeline(passes, pipeline))
    llvm::report_fatal_error(std::move(error));
  const auto run = [&] { passes.run(function, analyses.functions); };
  pipeline.contains("instcombine") ? keeping_fusion(function, run) : run();
  analyses.functions.clear();
}

void enable_ir_dump() { dumps_ir = true; }

void run_step(llvm::StringRef name, llvm::Function* const& function, llvm::function_ref<void()> step) {
  const auto start = std::chrono::steady_clock::now();
  step();
  if (dumps_ir) {
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    llvm::outs() << llvm::formatv("; ==== after {0} ({1:f2} ms)\n", name, time.count());
    if (function != nullptr) llvm::outs() << *function << "\n";
    llvm::outs().flush();
  }
  if (function != nullptr && llvm::verifyFunction(*function, &llvm::errs()))
    llvm::report_fatal_error("the step '" + name + "' left invalid IR in " + function->getName());
}

llvm::Function* append_arguments(llvm::Function& function, llvm::ArrayRef<llvm::Type*> types) {
  llvm::SmallVector<llvm::Type*> all(function.getFunctionType()->params());
  llvm::append_range(all, types);
  auto* longer = llvm::Function::Create(llvm::FunctionType::get(function.getReturnType(), all, false),
                                        function.getLinkage(), "", function.getParent());
  longer->takeName(&function);
  longer->setAttributes(function.getAttributes());
  longer->copyMetadata(&function, 0);
  longer->splice(longer->end(), &function);
  for (auto [old, moved] : llvm::zip_first(function.args(), longer->args())) {
    moved.takeName(&old);
    old.replaceAllUsesWith(&moved);
  }
  function.eraseFromParent();
  return longer;
}

}  // namespace kiln::gen
