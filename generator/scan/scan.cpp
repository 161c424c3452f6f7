#include "scan/scan.hpp"

#include "scan/command_line.hpp"
#include "scan/evaluation_order.hpp"
#include "scan/location.hpp"
#include "scan/read_kernel.hpp"
#include "support/diagnostic.hpp"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/Utils.h>
#include <clang/Sema/Sema.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/ADT/SetVector.h>

namespace kiln::gen {
namespace {

/// Visits each definition that is marked KILN_KERNEL, friends and templates included.
void for_each_marked(const clang::DeclContext& scope, llvm::function_ref<void(clang::FunctionDecl&)> visit) {
  for (clang::Decl* declaration : scope.decls()) {
    if (const auto* befriended = llvm::dyn_cast<clang::FriendDecl>(declaration))
      declaration = befriended->getFriendDecl();
    if (const auto* pattern = llvm::dyn_cast_or_null<clang::TemplateDecl>(declaration))
      declaration = pattern->getTemplatedDecl();
    if (auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(declaration)) {
      if (function->isThisDeclarationADefinition() && kernel_annotation(*function) != nullptr)
        visit(*function);
    } else if (const auto* inner = llvm::dyn_cast_or_null<clang::DeclContext>(declaration)) {
      for_each_marked(*inner, visit);
    }
  }
}

/// Finds the kernels of a parsed file, and has Clang emit `run_item` for each.
class KernelFinder {
 public:
  KernelFinder(clang::CompilerInstance& compiler, clang::CodeGenerator& code)
      : context_(compiler.getASTContext()), sema_(compiler.getSema()), code_(code) {}

  /// False if it has printed errors.
  bool find(Scan& result) {
    collect_defined();
    collect_launched();
    if (!is_of_use_) warn_of_no_kernel();
    bool is_right = true;
    for (clang::FunctionDecl* function : found_) {
      try {
        result.kernels.push_back(read(*function));
      } catch (const UserError& error) {
        error.print();
        is_right = false;
      }
    }
    warn_of_argument_order(found_.getArrayRef());
    return is_right;
  }

 private:
  template <class Kind>
  [[nodiscard]] Kind* find_in_kiln_detail(llvm::StringRef name) const {
    const clang::DeclContext* scope = context_.getTranslationUnitDecl();
    for (const char* part : {"kiln", "detail"}) {
      scope = scope->lookup(&context_.Idents.get(part)).template find_first<clang::NamespaceDecl>();
      if (scope == nullptr) return nullptr;
    }
    return scope->lookup(&context_.Idents.get(name)).template find_first<Kind>();
  }

  [[nodiscard]] bool is_in_scanned_file(const clang::Decl& declaration) const {
    const clang::SourceManager& sources = context_.getSourceManager();
    return sources.isWrittenInMainFile(sources.getExpansionLoc(declaration.getLocation()));
  }

  /// Templates count as marked, but are kernels only once they are specialised.
  void collect_defined() {
    for_each_marked(*context_.getTranslationUnitDecl(), [&](clang::FunctionDecl& function) {
      if (is_in_scanned_file(function)) {
        is_of_use_ = true;
        if (!function.isTemplated()) found_.insert(&function);
      } else if (included_kernel_ == nullptr) {
        included_kernel_ = &function;
      }
    });
  }

  void warn_of_no_kernel() const {
    const clang::SourceManager& sources = context_.getSourceManager();
    const Location file{sources.getFileEntryRefForID(sources.getMainFileID())->getName().str(), 0, 0};
    const std::string remedy = included_kernel_ != nullptr
                                   ? "its includes are not scanned, so list " +
                                         location_of(*included_kernel_).file + " in SOURCES in its place"
                                   : "mark a function KILN_KERNEL, or take the file out of SOURCES";
    warn(file, "this file defines no kernel and launches none by type; " + remedy);
  }

  /// No other file can supply a specialisation, or a kernel with internal linkage, that this one launches.
  void collect_launched() {
    const auto* entry = find_in_kiln_detail<clang::ClassTemplateDecl>("Entry");
    if (entry == nullptr) return;
    for (const auto* specialisation : entry->specializations()) {
      const clang::TemplateArgument& argument = specialisation->getTemplateArgs()[0];
      if (argument.getKind() != clang::TemplateArgument::Declaration) continue;
      auto* function = llvm::dyn_cast<clang::FunctionDecl>(argument.getAsDecl());
      if (function == nullptr) continue;
      is_of_use_ = true;
      if (function->isTemplateInstantiation())
        sema_.InstantiateFunctionDefinition(function->getLocation(), function, /*Recursive=*/true);
      if (kernel_annotation(*function) == nullptr || !function->isDefined() ||
          !function->isExternallyVisible() ||
          function->getTemplatedKind() != clang::FunctionDecl::TK_NonTemplate)
        found_.insert(function->isDefined() ? function->getDefinition() : function);
    }
  }

  Declaration read(clang::FunctionDecl& function) {
    if (kernel_annotation(function) == nullptr) {
      const Location place = location_of(function);
      throw std::move(
          UserError(place, "'" + function.getQualifiedNameAsString() + "' is launched, but is no kernel")
              .note(place, "put KILN_KERNEL in front of it"));
    }
    for (const clang::ParmVarDecl* parameter : function.parameters())
      complete(parameter->getType().getNonReferenceType(), parameter->getLocation());
    Declaration kernel = read_kernel(function);
    kernel.run_item_symbol = emit_run_item(function);
    return kernel;
  }

  /// Instantiates the element types that a kernel names but never uses.
  void complete(clang::QualType type, clang::SourceLocation place) {
    const auto* record = sema_.isCompleteType(place, type) ? type->getAsCXXRecordDecl() : nullptr;
    if (record == nullptr || !completed_.insert(record).second) return;
    for (const clang::CXXBaseSpecifier& base : record->bases()) complete(base.getType(), place);
    for (const clang::FieldDecl* field : record->fields()) {
      const clang::QualType member = context_.getBaseElementType(field->getType());
      complete(member->isPointerType() ? member->getPointeeType() : member, place);
    }
  }

  std::string emit_run_item(clang::FunctionDecl& function) {
    const clang::SourceLocation place = function.getLocation();
    const clang::TemplateArgument argument(function.getCanonicalDecl(),
                                           context_.getPointerType(function.getType()));
    clang::FunctionDecl* run_item = sema_.InstantiateFunctionDeclaration(
        find_in_kiln_detail<clang::FunctionTemplateDecl>("run_item"),
        clang::TemplateArgumentList::CreateCopy(context_, argument), place);
    sema_.MarkFunctionReferenced(place, run_item);
    sema_.PerformPendingInstantiations();
    if (context_.getDiagnostics().hasErrorOccurred()) return {};
    code_.GetAddrOfGlobal(run_item, /*isForDefinition=*/false);
    return code_.GetMangledName(run_item).str();
  }

  clang::ASTContext& context_;
  clang::Sema& sema_;
  clang::CodeGenerator& code_;
  llvm::SetVector<clang::FunctionDecl*> found_;
  bool is_of_use_ = false;  ///< The file defines a kernel, or launches one by type.
  const clang::FunctionDecl* included_kernel_ = nullptr;
  llvm::DenseSet<const clang::CXXRecordDecl*> completed_;
};

class ScanConsumer final : public clang::MultiplexConsumer {
 public:
  ScanConsumer(clang::CompilerInstance& compiler, clang::CodeGenerator* code, std::optional<Scan>& result)
      : MultiplexConsumer(only(code)), compiler_(compiler), code_(*code), result_(result) {}

  void HandleTranslationUnit(clang::ASTContext& context) override {
    if (context.getDiagnostics().hasErrorOccurred()) return;
    Scan scan;
    if (!KernelFinder(compiler_, code_).find(scan)) return;
    MultiplexConsumer::HandleTranslationUnit(context);
    scan.module.reset(code_.ReleaseModule());
    if (scan.module) result_ = std::move(scan);
  }

 private:
  static std::vector<std::unique_ptr<clang::ASTConsumer>> only(clang::ASTConsumer* consumer) {
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.emplace_back(consumer);
    return consumers;
  }

  clang::CompilerInstance& compiler_;
  clang::CodeGenerator& code_;
  std::optional<Scan>& result_;
};

struct IncludedFiles final : clang::DependencyCollector {
  bool needSystemDependencies() override { return true; }
};

class ScanAction final : public clang::ASTFrontendAction {
 public:
  ScanAction(llvm::LLVMContext& context, IncludedFiles& included, std::optional<Scan>& result)
      : context_(context), included_(included), result_(result) {}

 private:
  bool BeginSourceFileAction(clang::CompilerInstance& compiler) override {
    if (compiler.getLangOpts().CPlusPlus20) return true;
    UserError({getCurrentFile().str(), 0, 0},
              "kernels need C++20 or later; take the older -std= out of the target's compile options")
        .print();
    return false;
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    included_.attachToPreprocessor(compiler.getPreprocessor());
    clang::CodeGenOptions& options = compiler.getCodeGenOpts();
    options.CXXCtorDtorAliases = false;
    options.DiscardValueNames = false;
    return std::make_unique<ScanConsumer>(
        compiler,
        clang::CreateLLVMCodeGen(compiler.getDiagnostics(), file, &compiler.getVirtualFileSystem(),
                                 compiler.getHeaderSearchOpts(), compiler.getPreprocessorOpts(), options,
                                 context_),
        result_);
  }

  llvm::LLVMContext& context_;
  IncludedFiles& included_;
  std::optional<Scan>& result_;
};

}  // namespace

std::optional<Scan> scan(const SourceFile& file, llvm::LLVMContext& context) {
  std::optional<Scan> result;
  IncludedFiles included;
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions());
  clang::tooling::ToolInvocation invocation(
      clang_command_line(file), std::make_unique<ScanAction>(context, included, result), files.get());
  if (!invocation.run() || !result) return std::nullopt;
  for (const std::string& path : included.getDependencies())
    if (const auto entry = files->getOptionalFileRef(path))
      result->included_files.push_back(files->getCanonicalName(*entry).str());
  return result;
}

}  // namespace kiln::gen
