#include "lower/lower.hpp"
#include "lower/steps.hpp"

#include <llvm/IR/Module.h>

namespace kiln::gen {

void forbid_speculative_loads(llvm::Module& module) {
  // LLVM loads early from what is sure to exist: a variable, unless it is weak, or what a reference names.
  for (llvm::GlobalVariable& global : module.globals()) {
    if (global.getSection() != shared_section) continue;
    global.setInitializer(nullptr);
    global.setComdat(nullptr);
    global.setLinkage(llvm::GlobalValue::ExternalWeakLinkage);
  }
  for (llvm::Function& function : module)
    for (llvm::Argument& argument : function.args()) argument.removeAttr(llvm::Attribute::Dereferenceable);
}

}  // namespace kiln::gen
