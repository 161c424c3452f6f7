#include "scan/spelling.hpp"

#include "support/text.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <llvm/ADT/StringExtras.h>

namespace kiln::gen {
namespace {

std::string print_real(const llvm::APFloat& value, bool is_float) {
  if (value.isFinite())
    return is_float ? literal_for(value.convertToFloat()) : literal_for(value.convertToDouble());
  const std::string sign = value.isNegative() ? "-" : "";
  if (value.isInfinity()) return sign + (is_float ? "__builtin_inff()" : "__builtin_inf()");
  // GCC tells the usual NaN from one with the same bits that was made by a cast.
  if (value.bitwiseIsEqual(llvm::APFloat::getQNaN(value.getSemantics(), value.isNegative())))
    return sign + (is_float ? "__builtin_nanf(\"\")" : "__builtin_nan(\"\")");
  return std::string("__builtin_bit_cast(") + (is_float ? "float" : "double") + ", 0x" +
         llvm::utohexstr(value.bitcastToAPInt().getZExtValue()) + "U)";
}

/// Clang's own printer rounds a floating-point number, which would name another specialisation.
std::string print_value(const clang::APValue& value, clang::QualType type, const clang::ASTContext& context,
                        const clang::PrintingPolicy& policy) {
  const bool is_float = type->isSpecificBuiltinType(clang::BuiltinType::Float);
  if (is_float || type->isSpecificBuiltinType(clang::BuiltinType::Double))
    return print_real(value.getFloat(), is_float);
  std::vector<std::string> parts;
  if (value.isStruct()) {
    const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
    for (const auto [index, base] : llvm::enumerate(record->bases()))
      parts.push_back(print_value(value.getStructBase(index), base.getType(), context, policy));
    for (const clang::FieldDecl* field : record->fields())
      if (!field->isUnnamedBitField())
        parts.push_back(
            print_value(value.getStructField(field->getFieldIndex()), field->getType(), context, policy));
  } else if (const clang::FieldDecl* active = value.isUnion() ? value.getUnionField() : nullptr) {
    parts.push_back((active->getName().empty() ? "" : "." + active->getName().str() + " = ") +
                    print_value(value.getUnionValue(), active->getType(), context, policy));
  } else if (value.isArray()) {
    const clang::QualType element = context.getAsArrayType(type)->getElementType();
    for (unsigned index = 0; index < value.getArraySize(); ++index) {
      const bool is_written = index < value.getArrayInitializedElts();
      parts.push_back(print_value(is_written ? value.getArrayInitializedElt(index) : value.getArrayFiller(),
                                  element, context, policy));
    }
  } else {
    std::string text;
    llvm::raw_string_ostream out(text);
    value.printPretty(out, policy, type, &context);
    return text;
  }
  return "{" + llvm::join(parts, ", ") + "}";
}

/// The variable at namespace scope through which a lambda's type can be named; null for any other type.
const clang::VarDecl* holder_of(clang::QualType type) {
  const clang::CXXRecordDecl* closure = type->getAsCXXRecordDecl();
  if (closure == nullptr || !closure->isLambda() || !closure->getDeclContext()->isFileContext())
    return nullptr;
  for (const clang::Decl* declaration : closure->getLexicalDeclContext()->decls()) {
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    if (variable != nullptr && variable->getType()->getAsCXXRecordDecl() == closure) return variable;
  }
  return nullptr;
}

std::string print_type(clang::QualType type, const clang::PrintingPolicy& policy) {
  const clang::VarDecl* holder = holder_of(type);
  if (holder == nullptr) return type.getAsString(policy);
  std::string declared = "decltype(" + print_name(*holder, policy, /*qualified=*/true) + ")";
  if (type.isConstQualified() == holder->getType().isConstQualified()) return declared;
  return type.isConstQualified() ? "const " + declared : "std::remove_const_t<" + declared + ">";
}

/// Clang's own printer leaves out the template arguments of a function that is itself an argument.
void print_arguments(llvm::ArrayRef<clang::TemplateArgument> arguments, const clang::ASTContext& context,
                     const clang::PrintingPolicy& policy, std::vector<std::string>& printed) {
  for (const clang::TemplateArgument& argument : arguments) {
    const clang::ValueDecl* declared =
        argument.getKind() == clang::TemplateArgument::Declaration ? argument.getAsDecl() : nullptr;
    if (argument.getKind() == clang::TemplateArgument::Pack) {
      print_arguments(argument.pack_elements(), context, policy, printed);
    } else if (argument.getKind() == clang::TemplateArgument::StructuralValue) {
      printed.push_back(
          print_value(argument.getAsStructuralValue(), argument.getStructuralValueType(), context, policy));
    } else if (const auto* object = llvm::dyn_cast_or_null<clang::TemplateParamObjectDecl>(declared)) {
      const clang::QualType type = object->getType().getUnqualifiedType();
      const clang::VarDecl* holder = holder_of(type);
      printed.push_back(holder != nullptr ? print_name(*holder, policy, true)
                                          : type.getAsString(policy) +
                                                print_value(object->getValue(), type, context, policy));
    } else if (argument.getKind() == clang::TemplateArgument::Type) {
      printed.push_back(print_type(argument.getAsType(), policy));
    } else if (llvm::isa_and_nonnull<clang::FunctionDecl>(declared)) {
      printed.push_back((argument.getParamTypeForDecl()->isReferenceType() ? "" : "&") +
                        print_name(*declared, policy, true));
    } else {
      llvm::raw_string_ostream out(printed.emplace_back());
      argument.print(policy, out, policy.AlwaysIncludeTypeForTemplateArgument);
    }
  }
}

/// Clang prints the arguments of a class, so a lambda among them has no name.
bool has_names(llvm::ArrayRef<clang::TemplateArgument> arguments, bool is_within_class) {
  return llvm::all_of(arguments, [&](const clang::TemplateArgument& argument) {
    if (argument.getKind() == clang::TemplateArgument::Pack)
      return has_names(argument.pack_elements(), is_within_class);
    const clang::QualType type = argument.getKind() == clang::TemplateArgument::Type
                                     ? argument.getAsType()
                                     : argument.getNonTypeTemplateArgumentType();
    const clang::TagDecl* tag = type.isNull() ? nullptr : type->getAsTagDecl();
    if (tag == nullptr || (!is_within_class && holder_of(type) != nullptr)) return true;
    const auto* specialisation = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(tag);
    return tag->getParentFunctionOrMethod() == nullptr && tag->hasNameForLinkage() &&
           (specialisation == nullptr ||
            has_names(specialisation->getTemplateArgs().asArray(), /*is_within_class=*/true));
  });
}

}  // namespace

clang::PrintingPolicy naming_policy(const clang::ASTContext& context) {
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.SuppressTagKeyword = true;
  return policy;
}

std::string print_name(const clang::NamedDecl& named, const clang::PrintingPolicy& policy, bool qualified) {
  std::string name = named.getNameAsString();
  const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&named);
  const auto* record = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&named);
  if (const auto* arguments = function != nullptr ? function->getTemplateSpecializationArgs()
                              : record != nullptr ? &record->getTemplateArgs()
                                                  : nullptr) {
    std::vector<std::string> printed;
    print_arguments(arguments->asArray(), named.getASTContext(), policy, printed);
    name += "<" + llvm::join(printed, ", ") + ">";
  }
  for (const clang::DeclContext* scope = named.getDeclContext(); qualified && scope != nullptr;
       scope = scope->getParent()) {
    const auto* outer = llvm::dyn_cast<clang::NamedDecl>(scope);
    if (outer != nullptr && outer->getDeclName() &&
        !(scope->isInlineNamespace() && policy.SuppressInlineNamespace))
      return print_name(*outer, policy, true) + "::" + name;
  }
  return name;
}

bool can_be_spelled(const clang::FunctionDecl& function) {
  for (const clang::DeclContext* scope = function.getDeclContext(); scope != nullptr;
       scope = scope->getParent()) {
    const auto* record = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(scope);
    if (scope->isFunctionOrMethod() ||
        (record != nullptr && !has_names(record->getTemplateArgs().asArray(), /*is_within_class=*/false)))
      return false;
  }
  const auto* arguments = function.getTemplateSpecializationArgs();
  return arguments == nullptr || has_names(arguments->asArray(), /*is_within_class=*/false);
}

}  // namespace kiln::gen
