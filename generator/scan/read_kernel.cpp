#include "scan/read_kernel.hpp"

#include "scan/location.hpp"
#include "scan/parameters.hpp"
#include "scan/spelling.hpp"
#include "support/diagnostic.hpp"
#include "support/text.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Mangle.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

namespace kiln::gen {
namespace {

constexpr int most_group_items = 1024;
constexpr int most_lanes = 64;

/// A constant struct whose members are read by name.
struct Record {
  const clang::APValue& value;
  clang::QualType type;

  Record operator[](llvm::StringRef name) const {
    const auto fields = type->getAsRecordDecl()->fields();
    const auto field = llvm::find_if(fields, [&](const clang::FieldDecl* f) { return f->getName() == name; });
    return {value.getStructField(field->getFieldIndex()), field->getType()};
  }
  [[nodiscard]] int integer() const { return static_cast<int>(value.getInt().getExtValue()); }
};

std::string read_text(const Declaration& kernel, const clang::APValue& pointer) {
  const auto* literal =
      llvm::dyn_cast_or_null<clang::StringLiteral>(pointer.getLValueBase().dyn_cast<const clang::Expr*>());
  if (literal == nullptr)
    refuse(kernel, "has metadata that is not a pair of string literals", "write {\"key\", \"value\"}");
  return literal->getString().substr(pointer.getLValueOffset().getQuantity()).str();
}

Options read_options(const clang::AnnotateAttr& annotation, const Declaration& kernel) {
  const auto& argument = *llvm::cast<clang::ConstantExpr>(*annotation.args_begin());
  const clang::APValue value = argument.getAPValueResult();
  const Record given{value, argument.getType()};

  Options options;
  options.backends = static_cast<Backend>(given["backends"].integer());
  options.parallel = given["parallel"].integer() != 0;
  options.fast_math = given["fast_math"].integer() != 0;
  options.vector_size = given["vector_size"].integer();
  if (options.vector_size != 0 && (options.vector_size > most_lanes ||
                                   !llvm::isPowerOf2_32(options.vector_size) || options.vector_size < 0))
    refuse(kernel, "has .vector_size = " + llvm::Twine(options.vector_size),
           "use a power of two from 1 to 64");

  const std::array group = {given["group"]["x"].integer(), given["group"]["y"].integer(),
                            given["group"]["z"].integer()};
  if (group != std::array{0, 1, 1}) {
    if (!llvm::all_of(group, [](int size) { return size >= 1 && size <= most_group_items; }) ||
        group[0] * group[1] * group[2] > most_group_items)
      refuse(kernel, "has a .group that is empty or past the limit of 1024 items", "choose a smaller group");
    options.group = group;
  }

  const Record metadata = given["metadata"];
  const clang::QualType pair_type(metadata.type->getArrayElementTypeNoTypeQual(), 0);
  for (unsigned index = 0; index < metadata.value.getArrayInitializedElts(); ++index) {
    const Record pair{metadata.value.getArrayInitializedElt(index), pair_type};
    if (pair["key"].value.isNullPointer()) continue;
    options.metadata.emplace_back(read_text(kernel, pair["key"].value),
                                  read_text(kernel, pair["value"].value));
  }
  for (const auto& [key, text] : options.metadata)
    if (key == "kiln.gang_rows") llvm::to_integer(text, options.gang_rows);
  return options;
}

bool is_hidden_friend(const clang::FunctionDecl& function) {
  const clang::Decl* named = function.getPrimaryTemplate();
  return (named != nullptr ? named : &function)->getMostRecentDecl()->getFriendObjectKind() ==
         clang::Decl::FOK_Undeclared;
}

std::string address_of(const clang::FunctionDecl& function, const Declaration& kernel) {
  if (!can_be_spelled(function))
    refuse(kernel, "involves a lambda or a class that has no name outside its function",
           "generated code must name it: move the class, or a constexpr variable that holds the lambda, to "
           "namespace scope");
  if (is_hidden_friend(function))
    refuse(kernel, "is a friend that has no name outside its class",
           "declare it in the enclosing namespace too, or make it a static member");
  const clang::ASTContext& context = function.getASTContext();
  clang::PrintingPolicy policy = naming_policy(context);
  policy.AlwaysIncludeTypeForTemplateArgument = true;
  policy.SuppressInlineNamespace = false;
  std::string address = "&::" + print_name(function, policy, /*qualified=*/true);
  if (function.getDeclContext()->getRedeclContext()->lookup(function.getDeclName()).isSingleResult())
    return address;
  const clang::QualType pointer = context.getPointerType(function.getType().getCanonicalType());
  return "static_cast<" + pointer.getAsString(policy) + ">(" + address + ")";
}

void read_names(const clang::FunctionDecl& function, Declaration& kernel) {
  clang::ASTContext& context = function.getASTContext();
  const clang::PrintingPolicy policy = naming_policy(context);
  kernel.name = print_name(function, policy, /*qualified=*/false);
  kernel.full_name = print_name(function, policy, /*qualified=*/true);
  llvm::StringRef scope = llvm::StringRef(kernel.full_name).drop_back(kernel.name.size());
  scope.consume_back("::");
  kernel.containing_type = scope;
  kernel.location = location_of(function);

  const clang::SourceManager& sources = context.getSourceManager();
  const clang::FileID file = sources.getFileID(sources.getExpansionLoc(function.getLocation()));
  const std::string symbol = clang::ASTNameGenerator(context).getName(&function);
  const bool is_external = function.isExternallyVisible();
  if (is_external) kernel.linker_name = symbol;
  // A specialisation with internal linkage may have arguments that only the scanned file knows.
  const bool is_specialisation = function.getTemplatedKind() != clang::FunctionDecl::TK_NonTemplate;
  const clang::FileID home = is_specialisation && !is_external ? sources.getMainFileID() : file;
  const auto entry = sources.getFileEntryRefForID(home);
  kernel.identity =
      hash_of(symbol + "@" + (entry ? sources.getFileManager().getCanonicalName(*entry).str() : ""));
}

}  // namespace

const clang::AnnotateAttr* kernel_annotation(const clang::FunctionDecl& function) {
  for (const auto* annotation : function.getMostRecentDecl()->specific_attrs<clang::AnnotateAttr>())
    if (annotation->getAnnotation() == "kiln") return annotation;
  return nullptr;
}

Declaration read_kernel(const clang::FunctionDecl& function) {
  Declaration kernel;
  read_names(function, kernel);
  if (const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
      method != nullptr && !method->isStatic())
    refuse(kernel, "is a member function that needs an object",
           "make it static, and pass the data as parameters");
  if (!function.getReturnType()->isVoidType())
    refuse(kernel, "returns a value, which has nowhere to go",
           "return void, and write the result to a buffer");
  if (function.isVariadic()) refuse(kernel, "takes a variable number of arguments", "name each parameter");
  if (!function.isDefined())
    refuse(kernel, "is declared but not defined", "put its body in sight of this file");
  kernel.address = address_of(function, kernel);
  kernel.options = read_options(*kernel_annotation(function), kernel);
  read_parameters(function, kernel);
  return kernel;
}

}  // namespace kiln::gen
