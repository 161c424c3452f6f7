// A GPU wants all threads of a group at each barrier, even those whose item has returned. Where that is not
// so already, the code is *masked*: it is cut into numbered pieces at the barriers, each thread notes which
// piece its item runs next, and all threads go through all pieces and barriers in one order:
//
//   if (next == 1) { ...; next = done ? 0 : 2; }
//   __syncthreads();
//   if (next == 2) { ... }
//
// A loop with a barrier goes round until no item is left in it.
#include "gpu/body.hpp"

#include "gpu/barriers.hpp"
#include "tune/variant.hpp"

namespace kiln::gen::gpu {
namespace {

bool only_returns(const llvm::BasicBlock* block) {
  return block != nullptr && llvm::isa<llvm::ReturnInst>(block->front());
}

/// Whether more of the function follows a way out of a loop.
bool goes_on(const Node* scope) {
  const llvm::BasicBlock* block = scope->block;
  return !only_returns(block) && !(block->hasNPredecessors(1) && only_returns(block->getSingleSuccessor()));
}

class BodyBuilder {
 public:
  BodyBuilder(const Values& values, Names& names, bool is_masked)
      : values_(values), names_(names), is_masked_(is_masked) {}

  Body build(const Node& tree) && {
    for (const auto& [value, variable] : values_.variables())
      if (!llvm::isa<llvm::Argument>(value)) body_.variables.push_back(variable);
    if (is_masked_) before_barriers_ = blocks_before_barriers(*tree.block->getParent());
    plan(&tree);
    if (is_masked_) {
      next_ = body_.variables.emplace_back("int", names_.local("next")).name;
      add_piece(tree, body_.statements);
    } else {
      add(tree, body_.statements);
    }
    return std::move(body_);
  }

 private:
  /// Finds the nodes with a barrier that is masked, and the followers of scopes that are written in place of
  /// the jumps to them. Returns whether `node` is one of the former.
  bool plan(const Node* node) {
    if (node == nullptr) return false;
    const bool first_waits = plan(node->first.get());
    if (node->kind == Node::Kind::scope) {
      // An item that is done with barriers runs to its end at once, so that the others see what it wrote.
      if (only_returns(node->block) || (first_waits && !before_barriers_.contains(node->block)))
        in_place_[node->block] = node->second.get();
    } else {
      plan_loop_exits(node->first.get());
      plan_loop_exits(node->second.get());
    }
    if (plan(node->second.get()) || first_waits || starts_with_barrier(*node)) waiting_.insert(node);
    return waiting_.contains(node);
  }

  /// Only one way out of a loop can be a plain `break`, so the code of the others moves into the loop.
  void plan_loop_exits(const Node* node) {
    llvm::SmallVector<const Node*> exits;
    for (; node != nullptr && node->kind == Node::Kind::scope; node = node->first.get())
      exits.push_back(node);
    if (exits.size() < 2 || node->kind != Node::Kind::loop) return;
    const auto going_on = llvm::count_if(exits, goes_on);
    for (const Node* exit : exits) {
      const llvm::BasicBlock* from = exit->block->getSinglePredecessor();
      const bool is_main = goes_on(exit) ? going_on == 1 : going_on == 0 && from == node->block;
      if (from != nullptr && !is_main && !before_barriers_.contains(exit->block))
        in_place_[exit->block] = exit->second.get();
    }
  }

  [[nodiscard]] bool starts_with_barrier(const Node& node) const {
    return is_masked_ && node.kind == Node::Kind::code && is_barrier(node.block->front());
  }

  void add(const Node& node, Statements& out) {
    switch (node.kind) {
      case Node::Kind::code:
        return starts_with_barrier(node) ? suspend_before(node, out) : add_code(node, out);
      case Node::Kind::branch: return add_branch(node, out);
      case Node::Kind::scope: return add_scope(node, out);
      case Node::Kind::jump: return add_jump(node, out);
      case Node::Kind::loop:
        add_copies(*node.target, *node.block, out);
        return waiting_.contains(&node) ? suspend_before(node, out)
                                        : add_labelled(Statement::Kind::loop, node, out);
    }
  }

  void add_code(const Node& node, Statements& out) {
    for (const llvm::Instruction& instruction :
         llvm::make_range(node.block->getFirstNonPHIIt(), node.block->end())) {
      if (instruction.isTerminator() || (is_masked_ && is_barrier(instruction))) continue;
      const llvm::DILocation* place = instruction.getDebugLoc().get();
      if (const Variable* variable = values_.variable(instruction)) {
        out.push_back(assign(Statement::Kind::simple, variable->name, values_.compute(instruction), place));
      } else if (std::string effect = values_.effect(instruction); !effect.empty()) {
        out.push_back({Statement::Kind::simple, std::move(effect), place});
      }
    }
    add(*node.first, out);
  }

  void add_branch(const Node& node, Statements& out) {
    const auto& branch = *llvm::cast<llvm::BranchInst>(node.block->getTerminator());
    Statement statement{.kind = Statement::Kind::branch,
                        .text = values_.of(*branch.getCondition()).text,
                        .place = branch.getDebugLoc().get(),
                        .opposite = values_.negation(*branch.getCondition()).text};
    add(*node.first, statement.body);
    add(*node.second, statement.otherwise);
    out.push_back(std::move(statement));
  }

  void add_scope(const Node& node, Statements& out) {
    if (in_place_.contains(node.block)) return add(*node.first, out);
    if (waiting_.contains(node.first.get())) {
      add(*node.first, out);
      later_pieces_.push_back(node.second.get());
      return;
    }
    add_labelled(Statement::Kind::scope, node, out);
    add(*node.second, out);
  }

  void add_labelled(Statement::Kind kind, const Node& node, Statements& out) {
    Statement statement{.kind = kind, .label = ++last_label_};
    if (const auto* hint = node.block->getTerminator()->getMetadata(unroll_hint);
        hint != nullptr && kind == Statement::Kind::loop)
      statement.unroll_if = llvm::cast<llvm::MDString>(hint->getOperand(0))->getString();
    labels_[node.block] = statement.label;
    add(*node.first, statement.body);
    labels_.erase(node.block);
    out.push_back(std::move(statement));
  }

  void add_jump(const Node& node, Statements& out) {
    if (node.target == nullptr)
      return is_masked_ ? leave_piece({"0"}, out) : out.push_back(jump_to(function_end));
    add_copies(*node.block, *node.target, out);
    if (const Node* follower = in_place_.lookup(node.target)) return add(*follower, out);
    if (!labels_.contains(node.target)) return leave_piece(number_of(node.target), out);
    out.push_back(jump_to(labels_[node.target]));
  }

  /// Phis take their values all at once, so each is set only when no other needs its old value.
  void add_copies(const llvm::BasicBlock& from, const llvm::BasicBlock& to, Statements& out) {
    struct Copy {
      const Variable* variable;
      Expression value;
      const llvm::DILocation* place;
    };
    std::vector<Copy> pending;
    for (const llvm::PHINode& phi : to.phis()) {
      const Variable* variable = values_.variable(phi);
      const auto* source = llvm::dyn_cast<llvm::Instruction>(phi.getIncomingValueForBlock(&from));
      const bool is_computed_here = source != nullptr && values_.variable(*source) == nullptr;
      if (variable != nullptr)
        pending.push_back({variable, values_.incoming(phi, from),
                           is_computed_here ? source->getDebugLoc().get() : nullptr});
    }
    std::erase_if(pending, [](const Copy& copy) { return copy.value.text == copy.variable->name; });
    // A loop's counter goes last, from where it can move to the head of a `for`.
    if (const auto* test = llvm::dyn_cast<llvm::BranchInst>(to.getTerminator());
        test != nullptr && test->isConditional()) {
      const std::string condition = values_.of(*test->getCondition()).text;
      const auto counter =
          llvm::find_if(pending, [&](const Copy& copy) { return mentions(condition, copy.variable->name); });
      if (counter != pending.end()) std::rotate(counter, std::next(counter), pending.end());
    }
    const auto is_needed = [&](const Copy& copy) {
      return llvm::any_of(pending, [&](const Copy& other) {
        return &other != &copy && mentions(other.value.text, copy.variable->name);
      });
    };
    while (!pending.empty()) {
      if (const auto ready = llvm::find_if_not(pending, is_needed); ready != pending.end()) {
        out.push_back(assign(Statement::Kind::copy, ready->variable->name, ready->value, ready->place));
        pending.erase(ready);
        continue;
      }
      Copy& first = pending.front();
      const std::string name =
          body_.variables.emplace_back(first.variable->type, names_.local("new_" + first.variable->name))
              .name;
      out.push_back(assign(Statement::Kind::copy, name, std::exchange(first.value, {name}),
                           std::exchange(first.place, nullptr)));
      std::ranges::rotate(pending, std::next(pending.begin()));
    }
  }

  Expression number_of(const llvm::BasicBlock* piece) {
    return {std::to_string(piece_numbers_.try_emplace(piece, piece_numbers_.size() + 1).first->second)};
  }

  void leave_piece(const Expression& next, Statements& out) {
    out.push_back(assign(Statement::Kind::simple, next_, next));
    out.push_back(jump_to(piece_end_));
  }

  void suspend_before(const Node& node, Statements& out) {
    leave_piece(number_of(node.block), out);
    later_pieces_.push_back(&node);
  }

  /// Adds the piece that starts at `node`, and then all other pieces of its subtree.
  void add_piece(const Node& node, Statements& out) {
    const bool is_entry = node.block->isEntryBlock();
    const Expression is_next = is_entry ? Expression{} : binary({next_}, "==", number_of(node.block));
    if (node.kind == Node::Kind::loop) {
      Statement loop{
          .kind = Statement::Kind::loop, .text = values_.any_in_group(is_next).text, .label = ++last_label_};
      add_piece(*node.first, loop.body);
      out.push_back(std::move(loop));
      return;
    }
    if (starts_with_barrier(node))
      out.push_back(masked_barrier(llvm::cast<llvm::CallInst>(node.block->front()), is_next));
    Statement piece{.kind = Statement::Kind::scope, .label = piece_end_ = ++last_label_};
    add_code(node, piece.body);
    if (!is_entry)
      piece = {.kind = Statement::Kind::branch, .text = is_next.text, .body = {std::move(piece)}};
    out.push_back(std::move(piece));
    for (const Node* later : std::exchange(later_pieces_, {})) add_piece(*later, out);
  }

  [[nodiscard]] Statement masked_barrier(const llvm::CallInst& barrier, const Expression& takes_part) const {
    const llvm::DILocation* place = barrier.getDebugLoc().get();
    if (barrier.getType()->isVoidTy()) return {Statement::Kind::simple, values_.effect(barrier), place};
    const Expression value = values_.collective(barrier, &takes_part);
    const Variable* result = values_.variable(barrier);
    return result != nullptr ? assign(Statement::Kind::simple, result->name, value, place)
                             : Statement{Statement::Kind::simple, cast("void", value).text, place};
  }

  const Values& values_;
  Names& names_;
  Body body_;
  llvm::DenseMap<const llvm::BasicBlock*, Label> labels_;  ///< Of the scopes and loops that are open.
  llvm::DenseMap<const llvm::BasicBlock*, const Node*> in_place_;
  Label last_label_ = function_end;

  bool is_masked_;
  BlockSet before_barriers_;
  llvm::DenseSet<const Node*> waiting_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> piece_numbers_;
  std::vector<const Node*> later_pieces_;
  std::string next_;
  Label piece_end_ = function_end;
};

}  // namespace

Body build_body(const Node& tree, const Values& values, Names& names, bool is_masked) {
  return BodyBuilder(values, names, is_masked).build(tree);
}

}  // namespace kiln::gen::gpu
