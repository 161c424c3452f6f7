#include "scan/evaluation_order.hpp"

#include "scan/location.hpp"
#include "support/diagnostic.hpp"

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/DenseSet.h>

#include <map>
#include <set>

namespace kiln::gen {
namespace {

/// Variables, with null for `*this`.
using Variables = std::set<const clang::ValueDecl*>;

void for_each_statement(const clang::Stmt* statement, llvm::function_ref<void(const clang::Stmt&)> visit) {
  // The body of a lambda runs when it is called, not where it is written.
  if (statement == nullptr || llvm::isa<clang::LambdaExpr, clang::UnaryExprOrTypeTraitExpr>(statement))
    return;
  visit(*statement);
  for (const clang::Stmt* child : statement->children()) for_each_statement(child, visit);
}

struct CallSite {
  const clang::FunctionDecl* callee = nullptr;
  const clang::Expr* object = nullptr;
  llvm::ArrayRef<const clang::Expr*> arguments = {};
  bool is_ordered = false;
};

CallSite as_call(const clang::Stmt& statement) {
  if (const auto* construction = llvm::dyn_cast<clang::CXXConstructExpr>(&statement))
    return {construction->getConstructor(),
            nullptr,
            {construction->getArgs(), construction->getNumArgs()},
            construction->isListInitialization()};
  const auto* call = llvm::dyn_cast<clang::CallExpr>(&statement);
  if (call == nullptr) return {};
  CallSite site{call->getDirectCallee(), nullptr, {call->getArgs(), call->getNumArgs()}};
  if (const auto* member = llvm::dyn_cast<clang::CXXMemberCallExpr>(call))
    site.object = member->getImplicitObjectArgument();
  if (const auto* operation = llvm::dyn_cast<clang::CXXOperatorCallExpr>(call)) {
    site.is_ordered = operation->isAssignmentOp() ||
                      llvm::is_contained({clang::OO_LessLess, clang::OO_GreaterGreater, clang::OO_AmpAmp,
                                          clang::OO_PipePipe, clang::OO_Comma},
                                         operation->getOperator());
    if (llvm::isa_and_nonnull<clang::CXXMethodDecl>(site.callee)) {
      site.object = site.arguments.front();
      site.arguments = site.arguments.drop_front();
    }
  }
  return site;
}

/// Adds the variable that an expression is a part of, or points into.
void add_root(const clang::Expr* place, Variables& variables) {
  while (place != nullptr) {
    place = place->IgnoreParenCasts();
    if (llvm::isa<clang::CXXThisExpr>(place)) variables.insert(nullptr);
    if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(place)) variables.insert(name->getDecl());
    const bool is_part = llvm::isa<clang::MemberExpr, clang::ArraySubscriptExpr, clang::UnaryOperator>(place);
    place = is_part              ? llvm::cast<clang::Expr>(*place->child_begin())
            : place->isGLValue() ? as_call(*place).object
                                 : nullptr;
  }
}

class OrderChecker {
 public:
  void check(const clang::FunctionDecl& function) {
    const clang::FunctionDecl* definition = function.getDefinition();
    if (definition == nullptr || !checked_.insert(definition).second) return;
    if (is_library_file(location_of(*definition).file)) return;
    for_each_statement(definition->getBody(), [&](const clang::Stmt& statement) {
      const CallSite call = as_call(statement);
      if (call.callee == nullptr) return;
      if (!call.is_ordered && depends_on_order(call.arguments))
        warn(location_of(function.getASTContext(), statement.getBeginLoc()),
             "one argument of this call changes what another uses, and GCC and Clang evaluate them in "
             "different orders; give each a variable of its own first");
      check(*call.callee);
    });
  }

 private:
  bool depends_on_order(llvm::ArrayRef<const clang::Expr*> arguments) {
    if (arguments.size() < 2) return false;
    return llvm::any_of(arguments, [&](const clang::Expr* argument) {
      const Variables changed = changed_by(argument);
      return llvm::any_of(arguments, [&](const clang::Expr* other) {
        // Binding a reference reads nothing.
        if (other == argument || changed.empty() ||
            (other->isLValue() && llvm::isa<clang::DeclRefExpr>(other->IgnoreParenImpCasts())))
          return false;
        Variables used = changed_by(other);
        for_each_statement(other, [&](const clang::Stmt& part) {
          if (llvm::isa<clang::DeclRefExpr, clang::CXXThisExpr>(part))
            add_root(llvm::cast<clang::Expr>(&part), used);
        });
        return llvm::any_of(changed, [&](const auto* variable) { return used.contains(variable); });
      });
    });
  }

  Variables changed_by(const clang::Stmt* code) {
    Variables changed;
    for_each_statement(code, [&](const clang::Stmt& statement) {
      if (const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(&statement);
          binary != nullptr && binary->isAssignmentOp())
        add_root(binary->getLHS(), changed);
      if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(&statement);
          unary != nullptr && unary->isIncrementDecrementOp())
        add_root(unary->getSubExpr(), changed);
      add_effects(as_call(statement), changed);
    });
    return changed;
  }

  void add_effects(const CallSite& call, Variables& changed) {
    const clang::FunctionDecl* definition = call.callee != nullptr ? call.callee->getDefinition() : nullptr;
    if (definition == nullptr) return;
    const auto [known, is_new] = effects_.try_emplace(definition);
    if (is_new) known->second = changed_by(definition->getBody());
    for (const clang::ValueDecl* variable : known->second) {
      const auto* parameter = llvm::dyn_cast_or_null<clang::ParmVarDecl>(variable);
      if (variable == nullptr) {
        add_root(call.object, changed);
      } else if (variable->getDeclContext() != definition) {
        changed.insert(variable);  // A lambda's capture.
      } else if (parameter != nullptr && parameter->getFunctionScopeIndex() < call.arguments.size() &&
                 (parameter->getType()->isLValueReferenceType() || parameter->getType()->isPointerType())) {
        add_root(call.arguments[parameter->getFunctionScopeIndex()], changed);
      }
    }
  }

  llvm::DenseSet<const clang::FunctionDecl*> checked_;
  std::map<const clang::FunctionDecl*, Variables> effects_;
};

}  // namespace

void warn_of_argument_order(llvm::ArrayRef<clang::FunctionDecl*> kernels) {
  OrderChecker checker;
  for (const clang::FunctionDecl* kernel : kernels) checker.check(*kernel);
}

}  // namespace kiln::gen
