#include "analyse/structure.hpp"
#include "lower/lower.hpp"
#include "scan/scan.hpp"
#include "support/diagnostic.hpp"
#include "support/passes.hpp"
int main(int argc, char** argv) {
  using namespace kiln::gen;
  llvm::LLVMContext context;
  auto result = scan({argv[1], false, {argv + 2, argv + argc}}, context);
  if (!result) return 1;
  Inliner inliner;
  for (const auto& kernel : result->kernels) try {
      Item item = lower(kernel, *result->module, inliner);
      structure(*item.function);
      llvm::outs() << *item.function;
    } catch (const UserError& e) {
      e.print();
    }
}
