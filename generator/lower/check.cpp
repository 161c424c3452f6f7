#include "lower/math.hpp"
#include "lower/steps.hpp"
#include "support/diagnostic.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>

namespace kiln::gen {
namespace {

/// CUDA's limit for a thread, which every back end keeps so that a kernel runs on all or on none.
constexpr std::uint64_t most_private_bytes = std::uint64_t{500} << 10;

constexpr const char* avoid_function_pointers =
    "use a template parameter, a switch or std::variant in place of the pointer or virtual function";
constexpr const char* avoid_variables = "make it constexpr, or pass its value as a parameter";

struct Explanation {
  const char* pattern;
  const char* problem;
  const char* remedy;
};

constexpr std::array explanations = {
    Explanation{
        "^(operator "
        "(new|delete)|(malloc|calloc|realloc|aligned_alloc|posix_memalign|free)$)|^std::.*basic_string<",
        "allocates memory on the heap", "use std::array, or pass a buffer"},
    Explanation{"^__cxa_begin_catch$", "catches exceptions",
                "a throw ends the launch: test for the problem with `if`"},
    Explanation{"^__cxa_guard_", "has a static variable that is initialised at run time", avoid_variables},
    Explanation{
        "^std::.*stream|^std::.*ctype<|^(f?open|f?close|f?read|f?write|f?puts|f?putc|putchar|fprintf|fflush|"
        "f?getc|fgets|getchar|(__isoc99_)?f?scanf)$",
        "does input or output", "printf is the one way to print from a kernel"}};

class Checker {
 public:
  explicit Checker(const Item& item) : kernel_(*item.declaration) {}

  /// Calls come first: what they drag in, such as std::cout, explains the problem less well.
  void check(llvm::Function& function) {
    for (const llvm::Instruction& instruction : llvm::instructions(function))
      if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) check_call(*call);
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      check_kind(instruction);
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      for (const llvm::Value* operand : call != nullptr ? call->args() : instruction.operands()) {
        check_type(instruction, *operand);
        if (const auto* constant = llvm::dyn_cast<llvm::Constant>(operand))
          check_constant(instruction, *constant);
      }
    }
  }

 private:
  void check_print(const llvm::CallBase& call) const {
    if (llvm::StringRef format; !llvm::getConstantStringInfo(call.getArgOperand(0), format))
      refuse(kernel_, call, "calls printf with a format that is not a literal",
             "write the format in the call");
  }

  void check_call(const llvm::CallBase& call) const {
    if (call.isInlineAsm()) refuse(kernel_, call, "uses inline assembly", "write it in plain C++");
    const llvm::Function* callee = call.getCalledFunction();
    if (callee == nullptr)
      refuse(kernel_, call, "makes an indirect call whose target is not known at build time",
             avoid_function_pointers);
    if (calls(call, hook::print)) return check_print(call);
    if (is_native(callee->getIntrinsicID()) || find_math_function(llvm::cast<llvm::CallInst>(call)) ||
        calls(call, hook::fail) || calls(call, hook::overrun) || is_barrier(call))
      return;
    for (const llvm::Value* argument : call.args())
      if (argument->getType()->isFloatingPointTy()) check_type(call, *argument);
    const std::string name = llvm::demangle(callee->getName());
    for (const Explanation& explanation : explanations)
      if (llvm::Regex(explanation.pattern).match(name))
        refuse(kernel_, call, explanation.problem, explanation.remedy);
    if (callee->getIntrinsicID() == llvm::Intrinsic::threadlocal_address)
      refuse_global(call, *llvm::cast<llvm::GlobalValue>(call.getArgOperand(0)), "is thread_local");
    if (callee->isIntrinsic())
      refuse(kernel_, call, "uses the builtin '" + name + "'", "write it in plain C++");
    if (callee->isDeclaration())
      refuse(kernel_, call, "calls '" + name + "', whose definition is not visible",
             "define it in this file, or inline in a header");
    if (callee->isVarArg())
      refuse(kernel_, call, "calls '" + name + "', which takes C varargs", "use a parameter pack");
    refuse(kernel_, call, "calls '" + name + "', which is recursive",
           "use a loop, with a std::array as its stack");
  }

  [[noreturn]] void refuse_global(const llvm::Instruction& user, const llvm::GlobalValue& global,
                                  const llvm::Twine& problem) const {
    refuse(kernel_, user, "uses the variable '" + llvm::demangle(global.getName()) + "', which " + problem,
           avoid_variables);
  }

  void check_kind(const llvm::Instruction& instruction) {
    if (llvm::isa<llvm::IndirectBrInst, llvm::VAArgInst>(instruction))
      refuse(kernel_, instruction, "uses a computed goto or C varargs", "write it in standard C++");
    const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable == nullptr) return;
    const auto size = variable->getAllocationSize(variable->getDataLayout());
    if (!variable->isStaticAlloca() || !size)
      refuse(kernel_, instruction, "has an array whose size is known only at run time",
             "give it a constant size");
    private_bytes_ += *size;
    if (private_bytes_ > most_private_bytes)
      refuse(kernel_, "has more than the limit of 500 KiB of private arrays for each item",
             "pass a buffer with a part for each item");
  }

  void check_type(const llvm::Instruction& user, const llvm::Value& value) const {
    const llvm::Type& type = *value.getType();
    if (type.isPointerTy() || type.isLabelTy() || type.isHalfTy() || type.isFloatTy() || type.isDoubleTy() ||
        (type.isIntegerTy() && type.getIntegerBitWidth() <= 128) || llvm::isa<llvm::AtomicCmpXchgInst>(value))
      return;
    if (type.isFloatingPointTy())
      refuse(kernel_, user, "computes in long double, or another type that GPUs and SIMD lack", "use double");
    refuse(kernel_, user, "computes in a type that Kiln cannot split into scalars", "use the standard types");
  }

  void check_constant(const llvm::Instruction& user, const llvm::Constant& constant) {
    if (!seen_.insert(&constant).second) return;
    if (llvm::isa<llvm::Function>(constant))
      refuse(kernel_, user, "keeps the address of the function '" + llvm::demangle(constant.getName()) + "'",
             avoid_function_pointers);
    if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&constant)) {
      if (global->isDeclaration()) refuse_global(user, *global, "is defined in another file");
      if (!global->isConstant()) refuse_global(user, *global, "is mutable or initialised at run time");
    }
    for (const llvm::Value* operand : constant.operands())
      if (const auto* inner = llvm::dyn_cast<llvm::Constant>(operand)) check_constant(user, *inner);
  }

  const Declaration& kernel_;
  llvm::DenseSet<const llvm::Constant*> seen_;
  std::uint64_t private_bytes_ = 0;
};

}  // namespace

void check_can_run(const Item& item) { Checker(item).check(*item.function); }

}  // namespace kiln::gen
