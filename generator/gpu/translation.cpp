#include "gpu/translation.hpp"

#include "gpu/barriers.hpp"
#include "gpu/body.hpp"
#include "gpu/prepare.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kiln::gen::gpu {
namespace {

llvm::Function* prepared_copy(const Item& item, const Dialect& dialect) {
  llvm::ValueToValueMapTy copies;
  llvm::Function* copy = llvm::CloneFunction(item.function, copies);
  prepare(*copy, item, dialect);
  return copy;
}

std::unique_ptr<Node> tree_for(llvm::Function& function, bool is_masked) {
  // An item that waits outside a masked loop needs its own copy of what the loop's variables were.
  if (is_masked) {
    split_at_barriers(function);
  } else {
    drop_exit_phis(function);
  }
  return structure(function);
}

std::vector<std::string> name_arguments(const Item& item, Names& names) {
  std::vector<std::string> result;
  for (const auto [argument, input] : llvm::zip_equal(item.function->args(), item.inputs)) {
    llvm::StringRef name = argument.getName();
    name.consume_front("thread_id.");
    result.push_back(names.local(name, input.kind == Input::Kind::variable ? "shared" : "argument"));
  }
  return result;
}

Context context_for(const Item& item, bool votes_through_memory, Names& names) {
  const bool combines = llvm::any_of(llvm::instructions(*item.function), [](const llvm::Instruction& each) {
    return is_barrier(each) && !each.getType()->isVoidTy();
  });
  return {combines || votes_through_memory ? names.local("group") : "",
          item.failures.empty() ? "" : names.local("reporter")};
}

std::string parameter_for(const Translation& translation, const llvm::Argument& argument) {
  if (const Variable* number = translation.values.variable(argument))
    return number->type + " " + number->name;
  const Object& object = translation.memory.object(argument);
  return translation.dialect.qualifiers(object.space, object.is_read_only) +
         Types::declare(object.type, (object.is_pointer ? "*" : "&") + object.name);
}

}  // namespace

Translation::Translation(const Item& source, File& file, llvm::StringRef name)
    : item(source),
      dialect(file.dialect),
      function(prepared_copy(item, dialect)),
      is_masked(may_miss_barriers(item, *function)),
      tree(tree_for(*function, is_masked)),
      names(file.names),
      item_name(names.global(name, "item")),
      argument_names(name_arguments(item, names)),
      context(context_for(item, is_masked && dialect.is_metal, names)),
      types(file.types),
      memory(item, *function, argument_names, dialect, types, names),
      values(item, *function, argument_names, context, dialect, types, names, memory) {}

bool Translation::passes(const llvm::Argument& argument) const {
  const Input::Kind kind = item.input_of(&argument)->kind;
  return kind == Input::Kind::value || kind == Input::Kind::address || !argument.use_empty();
}

std::string print_item(Translation& translation) {
  const Dialect& dialect = translation.dialect;
  std::string tables;
  std::string private_variables;
  for (const auto& [value, object] : translation.memory.objects()) {
    if (const auto* table = llvm::dyn_cast<llvm::GlobalVariable>(value)) {
      tables += declare_aligned(object, table->getAlign().valueOrOne().value(), dialect.table) + " = " +
                translation.values.table_initialiser(*table) + ";\n\n";
    } else if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(value)) {
      private_variables += "  " + declare_aligned(object, variable->getAlign().value(), "") + ";\n";
    }
  }

  std::vector<std::string> parameters;
  for (const llvm::Argument& argument : translation.function->args())
    if (translation.passes(argument)) parameters.push_back(parameter_for(translation, argument));
  if (!translation.context.group.empty()) parameters.push_back("kiln::Group " + translation.context.group);
  if (!translation.context.failure.empty())
    parameters.push_back("kiln::Reporter " + translation.context.failure);

  Body body = build_body(*translation.tree, translation.values, translation.names, translation.is_masked);
  resolve_jumps(body, translation.names);
  merge_variables(body);
  shape_loops(body.statements);
  declare_variables(body);
  return tables + wrapped_list(dialect.function.str() + "void " + translation.item_name, parameters) +
         " {\n" + private_variables + render(body.statements) + "}\n";
}

std::string declare_aligned(const Object& object, std::uint64_t alignment, llvm::StringRef qualifier) {
  const std::string attribute =
      alignment > object.type.alignment ? "alignas(" + std::to_string(alignment) + ") " : "";
  return attribute + qualifier.str() + Types::declare(object.type, object.name);
}

std::string wrapped_list(const std::string& opening, llvm::ArrayRef<std::string> parts) {
  constexpr std::size_t line_length = 106;
  const std::string indent(opening.find_first_not_of(' ') + 4, ' ');
  std::string text = opening + "(";
  for (const auto [index, part] : llvm::enumerate(parts)) {
    if (index != 0) text += ",";
    if (text.size() - (text.rfind('\n') + 1) + part.size() > line_length) {
      text += "\n" + indent;
    } else if (index != 0) {
      text += " ";
    }
    text += part;
  }
  return text + ")";
}

}  // namespace kiln::gen::gpu
