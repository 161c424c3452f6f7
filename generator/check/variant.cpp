#include "check/variant.hpp"

#include "support/diagnostic.hpp"
#include "support/passes.hpp"

#include <llvm/IR/Module.h>

namespace kiln::gen {

detail::TextOffset CheckedVariant::intern(llvm::StringRef string) {
  const auto [place, is_new] = text_offsets.try_emplace(string, text.size());
  if (is_new) text.append(string).push_back('\0');
  return place->second;
}

detail::SourceLine CheckedVariant::source_of(const llvm::Instruction& instruction) {
  const Location place = nearest_line(instruction, *item.declaration);
  return {intern(place.file), place.line};
}

llvm::Value* CheckedVariant::call(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::Type* result,
                                  llvm::ArrayRef<llvm::Value*> arguments) const {
  llvm::SmallVector<llvm::Value*> all = {argument(Argument::checker)};
  llvm::append_range(all, arguments);
  const auto types = llvm::to_vector(llvm::map_range(all, std::mem_fn(&llvm::Value::getType)));
  return builder.CreateCall(entry->getParent()->getOrInsertFunction(
                                ("kiln_check_" + name).str(), llvm::FunctionType::get(result, types, false)),
                            all);
}

std::pair<std::uint64_t, llvm::Value*> CheckedVariant::move_to_frame(llvm::AllocaInst& variable) {
  const std::uint64_t offset = llvm::alignTo(frame_bytes, variable.getAlign());
  frame_bytes = offset + variable.getAllocationSize(entry->getDataLayout()).value();
  llvm::IRBuilder<> prologue(entry->front().getTerminator());
  llvm::Value* address = prologue.CreatePtrAdd(argument(Argument::frame), prologue.getInt64(offset));
  replace_and_erase(variable, address);
  return {offset, address};
}

}  // namespace kiln::gen
