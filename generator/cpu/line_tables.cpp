#include "cpu/line_tables.hpp"

#include "support/diagnostic.hpp"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>

namespace kiln::gen {
namespace {

constexpr llvm::StringLiteral name_key = "kiln.name", file_key = "kiln.file", line_key = "kiln.line";

}  // namespace

void mark_as_code_of(llvm::Function& entry, const Declaration& kernel) {
  entry.addFnAttr(name_key, kernel.full_name);
  entry.addFnAttr(file_key, kernel.location.file);
  entry.addFnAttr(line_key, std::to_string(kernel.location.line));
}

void keep_only_line_tables(llvm::Module& module) {
  llvm::DenseMap<const llvm::Instruction*, const llvm::DILocation*> places;
  for (llvm::Function& function : module)
    for (const llvm::Instruction& instruction : llvm::instructions(function))
      places[&instruction] = user_frame(instruction.getDebugLoc().get());
  llvm::StripDebugInfo(module);

  llvm::DIBuilder builder(module);
  llvm::DICompileUnit* unit = nullptr;
  for (llvm::Function& function : module) {
    if (!function.hasFnAttribute(name_key)) continue;
    llvm::DIFile* file = builder.createFile(function.getFnAttribute(file_key).getValueAsString(), "");
    const unsigned first_line = function.getFnAttributeAsParsedInteger(line_key);
    if (unit == nullptr)
      unit = builder.createCompileUnit(llvm::dwarf::DW_LANG_C_plus_plus_14, file, "Kiln",
                                       /*isOptimized=*/true, "", 0);
    llvm::DISubprogram* kernel = builder.createFunction(
        file, function.getFnAttribute(name_key).getValueAsString(), "", file, first_line,
        builder.createSubroutineType(builder.getOrCreateTypeArray({nullptr})), first_line,
        llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition | llvm::DISubprogram::SPFlagOptimized);
    function.setSubprogram(kernel);
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      const llvm::DILocation* place = places.lookup(&instruction);
      // The loops over a box stand for the kernel as a whole.
      const bool has_line = place != nullptr && place->getLine() != 0;
      llvm::DIScope* scope = kernel;
      if (has_line && place->getFilename() != file->getFilename())
        scope = builder.createLexicalBlockFile(kernel, builder.createFile(place->getFilename(), ""));
      instruction.setDebugLoc(
          llvm::DILocation::get(module.getContext(), has_line ? place->getLine() : first_line, 0, scope));
    }
  }
  builder.finalize();
}

}  // namespace kiln::gen
