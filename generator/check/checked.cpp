#include "check/checked.hpp"

#include "analyse/evaluator.hpp"
#include "check/variant.hpp"
#include "support/passes.hpp"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kiln::gen {
namespace {

void write_prologue(CheckedVariant& variant, llvm::IRBuilder<>& builder) {
  const Item& item = variant.item;
  variant.inputs = load_inputs(builder, item, variant.argument(CheckedVariant::Argument::block), nullptr);
  for (const auto [input, argument, value] :
       llvm::zip_equal(item.inputs, item.function->args(), variant.inputs)) {
    if (input.kind == Input::Kind::position) {
      value = builder.CreateTrunc(
          variant.call(builder, "position", builder.getInt64Ty(),
                       {builder.getInt32(static_cast<int>(input.position)), builder.getInt32(input.index)}),
          argument.getType());
    } else if (input.kind == Input::Kind::variable) {
      const SharedVariable& variable = item.shared_variables[input.index];
      const std::uint64_t offset = llvm::alignTo(variant.shared_bytes, variable.alignment);
      variant.shared_bytes = offset + variable.size;
      value =
          builder.CreatePtrAdd(variant.argument(CheckedVariant::Argument::shared), builder.getInt64(offset));
    }
  }
}

/// Block by block, since cloning the function would clone all its debug information too.
void copy_item(CheckedVariant& variant, const llvm::Twine& symbol) {
  llvm::Function& original = *variant.item.function;
  llvm::IRBuilder<> builder(original.getContext());
  llvm::SmallVector<llvm::Type*> parameters(static_cast<unsigned>(CheckedVariant::Argument::barrier),
                                            builder.getPtrTy());
  parameters.push_back(builder.getInt32Ty());
  variant.entry = llvm::Function::Create(llvm::FunctionType::get(builder.getInt32Ty(), parameters, false),
                                         llvm::Function::InternalLinkage, symbol, original.getParent());
  builder.SetInsertPoint(llvm::BasicBlock::Create(builder.getContext(), "", variant.entry));
  write_prologue(variant, builder);

  llvm::ValueToValueMapTy copies;
  for (const auto [argument, value] : llvm::zip_equal(original.args(), variant.inputs))
    copies[&argument] = value;
  llvm::SmallVector<llvm::BasicBlock*> blocks;
  for (llvm::BasicBlock& block : original)
    copies[&block] = blocks.emplace_back(llvm::CloneBasicBlock(&block, copies, "", variant.entry));
  llvm::remapInstructionsInBlocks(blocks, copies);
  builder.CreateBr(blocks.front());
  for (llvm::ReturnInst* end : instructions_of<llvm::ReturnInst>(*variant.entry)) {
    llvm::IRBuilder<>(end).CreateRet(builder.getInt32(0));
    end->eraseFromParent();
  }
}

void report_failures(CheckedVariant& variant) {
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(*variant.entry)) {
    llvm::IRBuilder<> builder(call);
    if (calls(*call, hook::fail)) {
      replace_and_erase(*call, variant.call(builder, "fail", builder.getVoidTy(), call->getArgOperand(0)));
    } else if (calls(*call, hook::overrun)) {
      const auto [file, line] = variant.source_of(*call);
      const detail::TextOffset report = variant.intern(call->getFnAttr(hook::overrun).getValueAsString());
      replace_and_erase(
          *call, variant.call(builder, "overrun", builder.getVoidTy(),
                              {builder.getInt32(file), builder.getInt32(line), builder.getInt32(report)}));
    }
  }
}

/// The one variant is built for the narrowest instruction set, but must round as the one in use does.
void defer_fusion(llvm::Function& entry) {
  for (llvm::IntrinsicInst* call : instructions_of<llvm::IntrinsicInst>(entry)) {
    if (call->getIntrinsicID() != llvm::Intrinsic::fmuladd) continue;
    call->setCalledFunction(entry.getParent()->getOrInsertFunction(
        "kiln_check_multiply_add" + std::to_string(call->getType()->getScalarSizeInBits()),
        call->getFunctionType()));
  }
}

llvm::GlobalVariable* define(llvm::Module& module, llvm::Constant* value) {
  auto* global = new llvm::GlobalVariable(module, value->getType(), /*isConstant=*/true,
                                          llvm::GlobalValue::PrivateLinkage, value, "checked");
  global->setAlignment(llvm::Align(alignof(std::uint64_t)));
  return global;
}

template <class Records>
llvm::Constant* define_records(llvm::Module& module, const Records& records) {
  static_assert(std::has_unique_object_representations_v<typename Records::value_type>);
  if (records.empty()) return llvm::ConstantPointerNull::get(llvm::PointerType::get(module.getContext(), 0));
  const llvm::StringRef bytes(reinterpret_cast<const char*>(records.data()), std::span(records).size_bytes());
  return define(module, llvm::ConstantDataArray::getString(module.getContext(), bytes, /*AddNull=*/false));
}

llvm::GlobalVariable* write_description(const CheckedVariant& variant, const llvm::Twine& symbol) {
  llvm::Module& module = *variant.entry->getParent();
  llvm::IRBuilder<> builder(module.getContext());
  const std::array<llvm::Constant*, sizeof(detail::CheckedCode) / sizeof(std::uint64_t)> fields = {
      variant.entry,
      define_records(module, variant.text),
      define_records(module, variant.objects),
      define_records(module, variant.accesses),
      define_records(module, variant.barriers),
      define(module, llvm::ConstantStruct::getAnon(module.getContext(), variant.tables)),
      builder.getInt64(variant.objects.size()),
      builder.getInt64(variant.shared_bytes),
      builder.getInt64(variant.frame_bytes)};
  llvm::GlobalVariable* description = define(module, llvm::ConstantStruct::getAnon(fields));
  description->setName(symbol);
  description->setLinkage(llvm::GlobalValue::ExternalLinkage);
  return description;
}

}  // namespace

llvm::GlobalVariable* generate_checked(const Item& item, const Machine& machine, const llvm::Twine& symbol) {
  CheckedVariant variant(item);
  run_step("instrument", variant.entry, [&] {
    copy_item(variant, symbol + "_entry");
    list_objects(variant);
    instrument_accesses(variant);
    report_failures(variant);
    if (machine.targets().size() > 1) defer_fusion(*variant.entry);
    make_resumable(variant);
    llvm::stripDebugInfo(*variant.entry);
  });
  // Its time goes into the runtime, so optimising it would only slow the build.
  variant.entry->addFnAttr(llvm::Attribute::OptimizeNone);
  variant.entry->addFnAttr(llvm::Attribute::NoInline);
  variant.entry->setUWTableKind(llvm::UWTableKind::Default);
  return write_description(variant, symbol);
}

}  // namespace kiln::gen
