// Calls the printers directly, for what no kernel of a program that builds can show.
#include "gpu/gpu.hpp"
#include "lower/lower.hpp"
#include "scan/scan.hpp"
#include "shim_kernel.hpp"
#include "support/diagnostic.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/IRBuilder.h>

namespace kiln::gen {
namespace {

using kiln_shim::Argument;
using kiln_shim::Dialect;
using llvm::APInt;
using llvm::Instruction;
using llvm::Value;

/// What the printer that is to refuse the kernel writes to the user.
std::string refusal_of(const Item& item) {
  testing::internal::CaptureStderr();
  try {
    item.declaration->containing_type == "by_metal" ? print_metal(item) : print_cuda(item).text;
  } catch (const UserError& error) {
    error.print();
  }
  return testing::internal::GetCapturedStderr();
}

TEST(GpuPrinter, RefusesWhatALanguageLacksAtTheUsersLine) {
  llvm::LLVMContext context;
  const auto scanned =
      scan({KILN_REFUSED_KERNELS, true, {"-std=c++20", "-w", "-I" KILN_INCLUDE_FOLDER}}, context);
  ASSERT_TRUE(scanned);
  ASSERT_EQ(scanned->kernels.size(), 14);
  Inliner inliner;
  for (const Declaration& kernel : scanned->kernels) {
    const std::string refusal = refusal_of(lower(kernel, *scanned->module, inliner));
    const auto [message, rest] = llvm::StringRef(refusal).split('\n');
    const llvm::StringRef expected = rest.split('\n').first.split("  // ").second;
    EXPECT_FALSE(expected.empty()) << kernel.full_name << " is not refused at a marked line:\n" << refusal;
    EXPECT_THAT(message.str(), testing::HasSubstr(expected));
  }
}

/// Every operation on integers that an item can hold, applied to `a` and `b` so that none is undefined.
std::vector<Value*> all_operations(llvm::IRBuilder<>& builder, Value* a, Value* b) {
  namespace intrinsic = llvm::Intrinsic;
  llvm::Type* type = a->getType();
  const unsigned bits = type->getIntegerBitWidth();
  Value* one = llvm::ConstantInt::get(type, 1);
  Value* amount = builder.CreateURem(b, llvm::ConstantInt::get(type, bits));
  Value* divisor = builder.CreateSelect(builder.CreateICmpULE(builder.CreateAdd(b, one), one), one, b);
  std::vector<Value*> results = {builder.CreateNeg(a), builder.CreateNot(a),
                                 builder.CreateSelect(builder.CreateICmpSLT(a, b), a, one)};
  for (Value* right :
       {b, static_cast<Value*>(builder.getInt(APInt::getSignedMinValue(bits))), builder.CreateNeg(one)})
    for (const auto opcode : {Instruction::Add, Instruction::Sub, Instruction::Mul, Instruction::And,
                              Instruction::Or, Instruction::Xor})
      results.push_back(builder.CreateBinOp(opcode, a, right));
  for (const auto opcode : {Instruction::UDiv, Instruction::URem, Instruction::SDiv, Instruction::SRem})
    if (bits > 1) results.push_back(builder.CreateBinOp(opcode, a, divisor));
  for (const auto opcode : {Instruction::Shl, Instruction::LShr, Instruction::AShr})
    results.push_back(builder.CreateBinOp(opcode, a, amount));
  for (unsigned predicate = llvm::CmpInst::FIRST_ICMP_PREDICATE;
       predicate <= llvm::CmpInst::LAST_ICMP_PREDICATE; ++predicate)
    results.push_back(
        builder.CreateICmp(static_cast<llvm::CmpInst::Predicate>(predicate), builder.CreateXor(a, one), b));
  for (const auto id : {intrinsic::smin, intrinsic::smax, intrinsic::umin, intrinsic::umax,
                        intrinsic::sadd_sat, intrinsic::ssub_sat, intrinsic::uadd_sat, intrinsic::usub_sat})
    results.push_back(builder.CreateBinaryIntrinsic(id, builder.CreateAnd(a, builder.CreateNot(one)), b));
  for (const auto id : {intrinsic::abs, intrinsic::ctlz, intrinsic::cttz})
    results.push_back(builder.CreateIntrinsic(id, type, {a, builder.getFalse()}));
  for (const auto id : {intrinsic::ctpop, intrinsic::bitreverse})
    results.push_back(builder.CreateUnaryIntrinsic(id, a));
  for (const auto id : {intrinsic::fshl, intrinsic::fshr})
    results.push_back(builder.CreateIntrinsic(id, type, {a, builder.CreateNot(b), b}));
  if (bits % 16 == 0) results.push_back(builder.CreateUnaryIntrinsic(intrinsic::bswap, a));
  for (const unsigned other : {1, 8, 21, 32, 47, 64}) {
    results.push_back(builder.CreateSExtOrTrunc(a, builder.getIntNTy(other)));
    results.push_back(builder.CreateZExtOrTrunc(a, builder.getIntNTy(other)));
  }
  for (const auto opcode : {Instruction::SIToFP, Instruction::UIToFP})
    results.push_back(
        builder.CreateBitCast(builder.CreateCast(opcode, a, builder.getFloatTy()), builder.getInt32Ty()));

  // The same bits as floats, for the comparisons and classes that C has no operator for.
  const auto as_float = [&](Value* value) {
    return builder.CreateBitCast(builder.CreateZExtOrTrunc(value, builder.getInt32Ty()),
                                 builder.getFloatTy());
  };
  for (unsigned predicate = 0; bits == 32 && predicate <= llvm::CmpInst::LAST_FCMP_PREDICATE; ++predicate)
    results.push_back(
        builder.CreateFCmp(static_cast<llvm::CmpInst::Predicate>(predicate), as_float(a), as_float(b)));
  for (unsigned classes = 1; bits == 32 && classes < llvm::fcAllFlags; classes *= 2)
    results.push_back(builder.createIsFPClass(as_float(a), classes));
  return results;
}

/// An item that reads two integers of some width from `words`, and writes each operation's result after them.
class IntegerItem {
 public:
  explicit IntegerItem(unsigned bits) {
    llvm::IRBuilder<> builder(context_);
    llvm::Type* word = builder.getInt64Ty();
    llvm::Type* whole = builder.getIntNTy(bits > 64 ? 128 : 64);
    kernel_.name = kernel_.full_name = "integers";
    kernel_.slots.push_back(
        {"words", SlotKind::buffer, 0, 0, {"", 8, 8, Number::unsigned_integer, 0, {}, {}, {}, {}}, false});
    item.declaration = &kernel_;
    item.inputs = {{Input::Kind::address, 0}};
    item.function =
        llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, false),
                               llvm::Function::ExternalLinkage, "item", module_);
    builder.SetInsertPoint(llvm::BasicBlock::Create(context_, "", item.function));
    const auto next_place = [&] {
      return builder.CreateConstGEP1_64(word, item.function->getArg(0), word_count++);
    };
    const auto read = [&] {
      Value* low = builder.CreateZExt(builder.CreateLoad(word, next_place()), whole);
      Value* high = builder.CreateZExt(builder.CreateLoad(word, next_place()), whole);
      return builder.CreateTrunc(bits > 64 ? builder.CreateOr(builder.CreateShl(high, 64), low) : low,
                                 builder.getIntNTy(bits));
    };
    Value* a = read();
    for (Value* result : all_operations(builder, a, read())) {
      result = builder.CreateZExt(result, whole);
      builder.CreateStore(builder.CreateTrunc(result, word), next_place());
      if (bits > 64)
        builder.CreateStore(builder.CreateTrunc(builder.CreateLShr(result, 64), word), next_place());
    }
    builder.CreateRetVoid();
  }

  /// What LLVM's own constant folder says that the item leaves in `words`.
  [[nodiscard]] std::vector<std::uint64_t> evaluate(std::vector<std::uint64_t> words) const {
    llvm::DenseMap<const Value*, llvm::Constant*> known;
    const auto constant = [&](Value* value) {
      return known.contains(value) ? known[value] : llvm::cast<llvm::Constant>(value);
    };
    auto word = words.begin();
    for (Instruction& instruction : item.function->front()) {
      if (llvm::isa<llvm::LoadInst>(instruction)) {
        known[&instruction] = llvm::ConstantInt::get(instruction.getType(), *word++);
      } else if (llvm::isa<llvm::StoreInst>(instruction)) {
        *word++ = constant(instruction.getOperand(0))->getUniqueInteger().getZExtValue();
      } else if (!llvm::isa<llvm::GetElementPtrInst, llvm::ReturnInst>(instruction)) {
        llvm::SmallVector<llvm::Constant*> operands(llvm::map_range(instruction.operand_values(), constant));
        known[&instruction] = llvm::ConstantFoldInstOperands(&instruction, operands, module_.getDataLayout());
      }
    }
    return words;
  }

  Item item;
  unsigned word_count = 0;

 private:
  llvm::LLVMContext context_;
  llvm::Module module_{"integers", context_};
  Declaration kernel_;
};

std::vector<APInt> edge_values(unsigned bits) {
  std::vector<APInt> values = {APInt::getSignedMinValue(bits), APInt::getSignedMaxValue(bits),
                               APInt::getAllOnes(bits)};
  for (const std::uint64_t low :
       {0ULL, 1ULL, 2ULL, 0x7f800000ULL, 0xff800000ULL, 0x7f800001ULL, 0x80000001ULL, 0x9e3779b97f4a7c15ULL})
    values.push_back(APInt(128, {low, low * low}).trunc(bits));
  return values;
}

class IntegerWidth : public testing::TestWithParam<unsigned> {};
INSTANTIATE_TEST_SUITE_P(GpuPrinter, IntegerWidth,
                         testing::Values(1, 3, 8, 13, 16, 24, 32, 33, 48, 64, 65, 128),
                         testing::PrintToStringParamName());

TEST_P(IntegerWidth, EveryOperationMeansWhatItDoesInLlvm) {
  const unsigned bits = GetParam();
  const IntegerItem integers(bits);
  const CudaSource cuda = print_cuda(integers.item);
  for (const Dialect dialect : {Dialect::cuda, Dialect::metal}) {
    if (dialect == Dialect::metal && bits > 64) continue;
    const std::string source = dialect == Dialect::cuda ? cuda.text : print_metal(integers.item);
    const kiln_shim::ShimKernel kernel(dialect, source, cuda.entry_point);
    for (const APInt& a : edge_values(bits)) {
      for (const APInt& b : edge_values(bits)) {
        std::vector<std::uint64_t> words(integers.word_count);
        std::copy_n(a.getRawData(), a.getNumWords(), words.begin());
        std::copy_n(b.getRawData(), b.getNumWords(), words.begin() + 2);
        const std::vector<std::uint64_t> wanted = integers.evaluate(words);
        std::uint64_t* const address = words.data();
        const std::int64_t extent = 1;
        const std::int64_t zero = 0;
        kernel.launch(
            {1, 1, 1}, {32, 1, 1}, 0,
            std::array{Argument::of(address), Argument::of(extent), Argument::of(zero), Argument::of(zero)});
        const auto at = std::ranges::mismatch(words, wanted).in1 - words.begin();
        ASSERT_EQ(at, std::ssize(words)) << "for " << words[0] << " and " << words[2] << ", in\n" << source;
      }
    }
  }
}

}  // namespace
}  // namespace kiln::gen
