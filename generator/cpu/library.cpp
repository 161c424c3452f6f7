#include "cpu/library.hpp"

#include "lower/math.hpp"
#include "support/passes.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kiln::gen {

/// Defined in a file that the build writes.
extern const std::string_view library_bitcode;

namespace {

/// The rest of the name is the function and its accuracy, as in `kiln_sleef_pow_u10_f`.
constexpr llvm::StringLiteral sleef_prefix = "kiln_sleef_";

}  // namespace

void link_library(llvm::Module& module) {
  auto library = llvm::cantFail(llvm::parseBitcodeFile({library_bitcode, "library"}, module.getContext()));
  // It passes only scalars and pointers, so it suits every architecture.
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  library->eraseNamedMetadata(library->getOrInsertModuleFlagsMetadata());
  for (llvm::Function& function : *library)
    for (const char* attribute : {"target-cpu", "target-features", "tune-cpu"})
      function.removeFnAttr(attribute);
  if (llvm::Linker::linkModules(module, std::move(library)))
    llvm::report_fatal_error("cannot link Kiln's own library");
}

void use_vector_math(llvm::Function& function, const Shapes& shapes) {
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(function)) {
    if (!find_math_function(*call) || shapes[call].is_same_in_row()) continue;
    if (llvm::Function* own =
            function.getParent()->getFunction(("kiln_math_" + call->getCalledFunction()->getName()).str()))
      call->setCalledFunction(own);
  }
}

void use_reentrant_math(llvm::Module& module) {
  for (llvm::Function& own : module)
    if (llvm::StringRef name = own.getName(); name.consume_front("kiln_reentrant_"))
      module.getFunction(name)->replaceAllUsesWith(&own);
}

void inline_all(llvm::Function& function) {
  std::vector<llvm::CallBase*> pending = instructions_of<llvm::CallBase>(function);
  while (!pending.empty()) {
    llvm::CallBase* call = pending.back();
    pending.pop_back();
    const llvm::Function* callee = call->getCalledFunction();
    if (callee->isDeclaration() || callee->hasFnAttribute(llvm::Attribute::NoInline)) continue;
    llvm::InlineFunctionInfo information;
    llvm::InlineFunction(*call, information, /*MergeAttributes=*/false, nullptr, /*InsertLifetime=*/false);
    llvm::append_range(pending, information.InlinedCallSites);
  }
}

bool is_vector_math(const llvm::CallInst& call) {
  return call.getCalledOperand()->getName().starts_with(sleef_prefix);
}

llvm::Value* call_vector_math(llvm::IRBuilder<>& builder, const llvm::CallInst& stand_in,
                              llvm::ArrayRef<llvm::Value*> vectors, const Target& target) {
  const int lanes =
      static_cast<int>(llvm::cast<llvm::FixedVectorType>(vectors.front()->getType())->getNumElements());
  const int native = target.vector_bits / static_cast<int>(stand_in.getType()->getScalarSizeInBits());
  llvm::SmallVector<llvm::StringRef> words;
  stand_in.getCalledOperand()->getName().drop_front(sleef_prefix.size()).split(words, '_');
  llvm::Type* type = llvm::FixedVectorType::get(stand_in.getType(), native);
  llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      llvm::formatv("Sleef_{0}{1}{2}_{3}{4}", words[0], words[2], native, words[1], target.sleef_suffix)
          .str(),
      llvm::FunctionType::get(type, llvm::SmallVector<llvm::Type*>(vectors.size(), type), false));
  auto& declaration = *llvm::cast<llvm::Function>(callee.getCallee());
  target.apply_to(declaration);
  declaration.setDoesNotAccessMemory();
  declaration.setWillReturn();

  llvm::SmallVector<llvm::Value*> results;
  for (int first = 0; first < lanes; first += native) {
    llvm::SmallVector<int> taken;
    for (int lane = 0; lane < native; ++lane) taken.push_back((first + lane) % lanes);
    llvm::SmallVector<llvm::Value*> arguments;
    for (llvm::Value* vector : vectors) arguments.push_back(builder.CreateShuffleVector(vector, taken));
    results.push_back(builder.CreateCall(callee, arguments));
  }
  llvm::Value* all = results.size() == 1 ? results.front() : llvm::concatenateVectors(builder, results);
  return builder.CreateShuffleVector(all, llvm::createSequentialMask(0, lanes, 0));
}

}  // namespace kiln::gen
