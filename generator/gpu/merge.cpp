// Turns `if (c) b = a + 1; else b = a; a = b;` back into `if (c) ++a;`.
#include "gpu/statement.hpp"

#include <llvm/ADT/StringMap.h>

namespace kiln::gen::gpu {
namespace {

/// How far back from a copy its source may be set, which keeps the search linear.
constexpr std::ptrdiff_t longest_reach = 32;

template <class List, class Visit>
void for_each_statement(List&& statements, const Visit& visit) {
  for (auto& statement : statements) {
    visit(statement);
    for_each_statement(statement.body, visit);
    for_each_statement(statement.otherwise, visit);
  }
}

void rename_in(std::string& text, const std::string& from, const std::string& to) {
  const auto words = identifiers_in(text);
  std::string renamed = text;
  for (const llvm::StringRef word : llvm::reverse(words))
    if (word == from) renamed.replace(word.data() - text.data(), word.size(), to);
  text = std::move(renamed);
}

/// Follows the statements before a copy `kept = merged`, to see whether the two can share one place.
struct Interference {
  const std::string& kept;
  const std::string& merged;
  bool have_parted = false;  ///< The place may no longer hold the value of `kept`.

  bool occurs_in(llvm::ArrayRef<Statement> statements, bool can_break) {
    return llvm::any_of(statements, [&](const Statement& each) { return occurs_in(each, can_break); });
  }

  bool occurs_in(const Statement& statement, bool can_break) {
    if (statement.target == kept || (have_parted && mentions(statement.text, kept))) return true;
    have_parted |= statement.target == merged && statement.value.text != kept;
    switch (statement.kind) {
      case Statement::Kind::jump: return have_parted && !can_break && statement.text != "return";
      case Statement::Kind::scope: return occurs_in_rounds(statement);
      case Statement::Kind::loop:
        return occurs_in_rounds(statement) || (have_parted && mentions(statement.text, kept));
      default: break;
    }
    Interference other_side = *this;
    const bool occurs =
        occurs_in(statement.body, can_break) || other_side.occurs_in(statement.otherwise, can_break);
    have_parted |= other_side.have_parted;
    return occurs;
  }

  bool occurs_in_rounds(const Statement& loop) {
    const bool had_parted = have_parted;
    return occurs_in(loop.body, true) ||
           (have_parted != had_parted && loop.is(Statement::Kind::loop) && occurs_in(loop.body, true));
  }
};

class Merger {
 public:
  explicit Merger(const Body& body) {
    for (const Variable& variable : body.variables) types_[variable.name] = variable.type;
    for_each_statement(body.statements, [&](const Statement& statement) {
      for (const llvm::StringRef name : identifiers_in(statement.text)) ++mention_counts_[name];
    });
  }

  void merge_in(Statements& statements) {
    for (auto at = statements.begin(); at != statements.end(); ++at) {
      if (at->is(Statement::Kind::copy)) try_merging(llvm::MutableArrayRef(statements.data(), &*at + 1));
      merge_in(at->body);
      merge_in(at->otherwise);
    }
  }

 private:
  static std::ptrdiff_t count_mentions(llvm::ArrayRef<Statement> statements, const std::string& name) {
    std::ptrdiff_t count = 0;
    for_each_statement(statements,
                       [&](const Statement& each) { count += llvm::count(identifiers_in(each.text), name); });
    return count;
  }

  /// `statements` ends with the copy.
  void try_merging(llvm::MutableArrayRef<Statement> statements) {
    const std::string kept = statements.back().target;
    const std::string merged = statements.back().value.text;
    if (kept == merged || types_.lookup(merged) != types_.lookup(kept)) return;
    std::ptrdiff_t length = 0;
    for (std::ptrdiff_t unseen = mention_counts_[merged]; unseen > 0;
         unseen -= count_mentions(statements.take_back(length).front(), merged))
      if (++length > std::min(longest_reach, std::ssize(statements))) return;
    const auto lifetime = statements.take_back(length);
    if (Interference{kept, merged}.occurs_in(lifetime.drop_back(), false)) return;

    mention_counts_[kept] -= count_mentions(lifetime, kept);
    for_each_statement(lifetime, [&](Statement& each) {
      for (std::string* text :
           {&each.text, &each.opposite, &each.target, &each.value.text, &each.value.left, &each.value.right})
        rename_in(*text, merged, kept);
      if (!each.target.empty()) each.text = assignment(each.target, each.value);
    });
    mention_counts_[kept] += count_mentions(lifetime, kept);
  }

  llvm::StringMap<std::string> types_;
  llvm::StringMap<std::ptrdiff_t> mention_counts_;
};

void drop_idle_copies(Statements& statements) {
  llvm::erase_if(statements, [](const Statement& each) {
    return !each.target.empty() && each.value.text == each.target;
  });
  for (Statement& statement : statements) {
    drop_idle_copies(statement.body);
    drop_idle_copies(statement.otherwise);
    if (statement.is(Statement::Kind::branch)) order_sides(statement);
  }
  llvm::erase_if(statements,
                 [](const Statement& each) { return each.is(Statement::Kind::branch) && each.body.empty(); });
}

}  // namespace

void merge_variables(Body& body) {
  Merger(body).merge_in(body.statements);
  drop_idle_copies(body.statements);
}

}  // namespace kiln::gen::gpu
