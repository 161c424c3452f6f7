#include "gpu/statement.hpp"

#include <llvm/ADT/StringMap.h>

namespace kiln::gen::gpu {
namespace {

/// A statement, and the list that it stands in.
struct Nesting {
  const Statements* list;
  Statement* statement;
};

struct Lifetime {
  /// The way down to the first statement that mentions the variable, in the deepest list that holds them all.
  llvm::SmallVector<Nesting, 4> first;
  bool is_in_one_statement = true;
  int assignments = 0;
};

class LifetimeFinder {
 public:
  explicit LifetimeFinder(llvm::StringMap<Lifetime>& lifetimes) : lifetimes_(lifetimes) {}

  void visit(Statements& statements) {
    for (Statement& statement : statements) {
      here_.push_back({&statements, &statement});
      for (const std::string* text : {&statement.start, &statement.text, &statement.step})
        for (const llvm::StringRef name : identifiers_in(*text))
          if (const auto found = lifetimes_.find(name); found != lifetimes_.end()) extend(found->second);
      if (!statement.target.empty())
        lifetimes_[statement.target].assignments += statement.step.empty() ? 1 : 2;
      visit(statement.body);
      visit(statement.otherwise);
      here_.pop_back();
    }
  }

 private:
  void extend(Lifetime& lifetime) const {
    auto& first = lifetime.first;
    if (first.empty()) first.assign(here_);
    const auto apart = std::ranges::mismatch(first, here_, {}, &Nesting::list, &Nesting::list).in1;
    if (apart != first.end()) lifetime.is_in_one_statement = true;
    first.erase(apart, first.end());
    lifetime.is_in_one_statement &= first.back().statement == here_[first.size() - 1].statement;
  }

  llvm::StringMap<Lifetime>& lifetimes_;
  llvm::SmallVector<Nesting> here_;
};

}  // namespace

void declare_variables(Body& body) {
  llvm::StringMap<Lifetime> lifetimes;
  for (const Variable& variable : body.variables) lifetimes.try_emplace(variable.name);
  LifetimeFinder(lifetimes).visit(body.statements);

  for (const Variable& variable : body.variables) {
    const Lifetime& lifetime = lifetimes[variable.name];
    if (lifetime.first.empty()) continue;
    Statement& first = *lifetime.first.back().statement;
    const bool is_loop = first.is(Statement::Kind::loop);
    if (first.target != variable.name || (is_loop && !lifetime.is_in_one_statement)) {
      first.declarations.push_back(variable.type + " " + variable.name);
      continue;
    }
    const bool is_constant = lifetime.assignments == 1 && !variable.type.ends_with('*');
    (is_loop ? first.start : first.text).insert(0, (is_constant ? "const " : "") + variable.type + " ");
  }
}

}  // namespace kiln::gen::gpu
