// The frame around the random statements: options, parameters, ids, the guard and the locals.
#include "write/kernel.hpp"

#include "write/grammar.hpp"

namespace fuzz {
namespace {

Code options(const Scope& scope, std::uint64_t seed) {
  Random& random = scope.random;
  const Plan& plan = scope.plan;
  const auto entry = [](const char* key, const Code& text) {
    return fill("{\"$0\", \"$1\"}, ", {key, text});
  };
  Code all = plan.is_serial ? ".parallel = false, " : "";
  if (!plan.is_serial && random.one_in(3))
    all += Code{".vector_size = ", random.pick({1, 1, 2, 2, 4, 4, 4, 8, 8, 8, 16, 16, 32, 64}), ", "}
               .or_nothing();
  if (plan.uses_groups) all += fill(".group = {$0, $1, $2}, ", {plan.group[0], plan.group[1], plan.group[2]});
  all += {".metadata = {", entry("seed", std::to_string(seed)), entry("stride", plan.stride)};
  if (plan.guard != Guard::none) all += entry("guarded", "yes");
  if (plan.infers_extent) all += entry("inferred", "yes");
  if (plan.dimensions > 1 && random.one_in(3))
    all += entry("kiln.gang_rows", random.pick({1, 2, 2, 4, 4, 8})).or_nothing();
  return {all, "}"};
}

Code parameters(const Plan& plan) {
  Code all;
  const auto add = [&](const Code& type, const char* name) {
    all += Code{type, " ", name, ", "}.if_used(name);
  };
  const auto output = [&](const Code& type, const char* name) { add({"std::span<", type, ">"}, name); };
  const auto input = [&](const Code& type, const char* name) { output({"const ", type}, name); };
  // An unguarded kernel takes its extent from the first writable buffer, or from the last scalars.
  output(u32, "digest");
  if (plan.is_image_a_view) {
    add(fill("kiln::View<const $0, $1>", {plan.image.name(), plan.dimensions}), "image");
  } else {
    input(plan.image.name(), "image");
  }
  input(plan.wide, "wide");
  input(plan.table, "table");
  input(plan.lut, "lut");
  for (const char* name : {"weights", "left", "right"}) input(plan.factors, name);
  input(i32, "order");
  for (const char* name : {"out", "same"}) output(plan.out.name(), name);
  output(plan.other, "other");
  output(plan.bins, "bins");
  output(u32, "tickets");
  add({"kiln::Sum<", plan.reduced, ">"}, "total");
  add({"kiln::Min<", plan.reduced, ">"}, "least");
  add({"kiln::Max<", plan.reduced, ">"}, "most");
  if (plan.is_tile_a_parameter) add({"kiln::Shared<", plan.tile, ">"}, "tile");
  add(f32, "gain");
  add(u32, "salt");
  for (const char* name : {"radius", "shift", "terms", "pitch", "n"}) add("int", name);
  if (plan.dimensions > 2) all += "int d, ";
  if (plan.dimensions > 1) {
    all += "int h, ";
  } else {
    add("int", "h");
  }
  return {all, "int w"};
}

Code declare(const Code& type, std::string_view name, const Code& initialiser) {
  return fill("$0 $1 = $2;\n", {type, name, initialiser}).if_used(name);
}

Code ids(const Plan& plan) {
  Code all;
  for (int axis = 0; axis < 3; ++axis) {
    const char* name = id_names.at(axis);
    all += declare({"const ", plan.id}, name,
                   axis < plan.dimensions ? Code{"kiln::thread_id<", plan.id, ">().", name} : 0);
  }
  const auto local = [&](int axis) { return Code{"kiln::local_id().", id_names.at(axis)}; };
  Code place = local(plan.dimensions - 1);
  for (int axis = plan.dimensions - 2; axis >= 0; --axis)
    place = fill("($0) * $1 + $2", {place, plan.group.at(axis), local(axis)});
  return {all, declare("const int", "l", place), declare("const int", "g", "kiln::group_id().x")};
}

/// Every item fills its element before any can return.
Code tile(const Scope& scope) {
  const Plan& plan = scope.plan;
  const Code declaration = plan.is_tile_a_parameter ? ""
                                                    : fill("auto& tile = kiln::shared<$0[$1]>();\n",
                                                           {plan.tile, plan.group_items()});
  return Code{declaration, "tile[l] = ", value(scope, plan.tile), ";\nkiln::barrier();\n"}.if_used("tile");
}

Code inside_test(const Scope& scope) {
  const Plan& plan = scope.plan;
  Code all;
  for (int axis = 0; axis < plan.dimensions; ++axis) {
    const Code id = id_names.at(axis);
    const Code size =
        plan.dimensions == 1 && scope.random.one_in(3) ? "std::ssize(digest)" : size_names.at(axis);
    if (axis > 0) all += " && ";
    all += plan.margin > 0 ? fill("$0 >= $1 && $0 + $1 < $2", {id, plan.margin, size})
                           : scope.random.pick<Code>({{id, " < ", size},
                                                      {id, " < ", size},
                                                      {size, " > ", id},
                                                      {id, " + 1 <= ", size},
                                                      {id, " <= ", size, " - 1"},
                                                      fill("u32($0) < u32($1)", {id, size})});
  }
  return all;
}

Code locals(const Scope& scope) {
  const Plan& plan = scope.plan;
  const Scope operand = scope.operand();
  Code all = declare("const auto", "own", own_index(scope));
  for (std::size_t index = 0; index < plan.variables.size(); ++index) {
    const Scalar& type = plan.variables.at(index);
    all += declare(type, "v" + std::to_string(index), value(operand, type));
  }
  all += fill("$0 array[$1] = {$2, 5};\n", {plan.array, plan.array_size, value(operand, plan.array)})
             .if_used("array");
  return {all, declare(plan.out.name(), "record", "{1, 2}")};
}

/// Makes the last value of each local count.
Code digest(const Plan& plan) {
  Code sum = 0;
  int factor = 29;
  const auto add = [&](const std::string& name, const Code& member) {
    sum += fill(" + $0 * fingerprint($1$2)", {factor += 2, name, member}).or_nothing().if_used(name);
  };
  for (std::size_t index = 0; index < plan.variables.size(); ++index) add("v" + std::to_string(index), "");
  add("array", {"[u32(x) % ", plan.array_size, "]"});
  add("record", ".m1");
  return fill("digest[$0] += $1;\n", {item_index(plan, "w"), sum});
}

Code body(Scope scope) {
  const Plan& plan = scope.plan;
  const Code shared = plan.uses_groups ? tile(scope) : "";
  scope.can_read_tile = plan.uses_groups && !scope.random.one_in(4);
  const Code test = inside_test(scope);
  scope.is_inside = plan.guard != Guard::waits;
  const auto if_inside = [&](const Code& code) {
    return scope.is_inside ? code : Code{"if (is_inside) ", code};
  };

  // With this first, no later test can be taken for a guard, and the extent can always be inferred.
  Code work = plan.infers_extent ? if_inside({"digest[", item_index(plan, "w"), "] += 1;\n"}) : "";
  if (plan.stores_once) {
    work += filter(scope);
  } else {
    work += locals(scope);
    scope.has_locals = true;
    work += (plan.uses_groups ? group_statements : statements)(scope, plan.is_large ? 4 : 2);
    work += if_inside(digest(plan)).or_nothing();
  }
  switch (plan.guard) {
    case Guard::none: return work;
    case Guard::returns: return fill("$0if (!($1)) return;\n$2", {shared, test, work});
    case Guard::encloses: return fill("if ($0) {\n$1}\n", {test, work});
    case Guard::counts: return {"if (!(", test, ")) {\nkiln::atomic_add(tickets[4], 1);\nreturn;\n}\n", work};
    case Guard::waits: break;
  }
  return {shared, declare("const bool", "is_inside", test), work};
}

}  // namespace

Code write_kernel(std::uint64_t seed) {
  Random random(seed);
  const Plan plan = make_plan(random);
  int names_given = 0;
  Scope scope{random, plan, names_given};
  scope.depth = plan.is_large ? random.between(1, 2) : random.between(0, 1);
  scope.nesting = plan.is_large ? 4 : random.between(1, 3);
  return fill("KILN_KERNEL_WITH($0)\nvoid kernel($1) {\n$2$3}\n",
              {options(scope, seed), parameters(plan), ids(plan), body(scope)});
}

std::string preamble() {
  Code text = "#include \"prelude.hpp\"\n\n";
  for (const Record& record : records) {
    text += {"struct ", record.name, " { "};
    for (int index = 0; const Scalar& member : record.members) text += {member, " m", index++, "; "};
    text += "};\n";
  }
  return text.print();
}

}  // namespace fuzz
