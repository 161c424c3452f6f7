// Checks the arguments of a launch by name against the kernel's parameters, and packs them.
#include <kiln/detail/call.hpp>

#include "fail.hpp"
#include "number.hpp"

#include <boost/core/demangle.hpp>

#include <cmath>
#include <iomanip>
#include <limits>

namespace kiln::detail {
namespace {

bool is_same(const TypeId& a, const TypeId& b) {
  return a.number == b.number && a.size == b.size && (a.number != Number::none || a.mangled == b.mangled);
}

std::string spell(const TypeId& type) {
  const std::size_t bits = type.size * 8;
  switch (type.number) {
    case Number::boolean: return "bool";
    case Number::signed_integer: return concatenate("int", bits, "_t");
    case Number::unsigned_integer: return concatenate("uint", bits, "_t");
    case Number::floating: return bits == 32 ? "float" : bits == 64 ? "double" : concatenate("_Float", bits);
    case Number::none: break;
  }
  if (type.mangled.empty()) return "a class that cannot be identified without RTTI";
  return boost::core::demangle(std::string(type.mangled).c_str());
}

std::string spell(const Argument& argument) {
  const std::string element = spell(argument.element_type);
  switch (argument.kind) {
    case ParameterKind::buffer:
      return concatenate(argument.is_writable ? "a" : "a const or temporary", " buffer of ",
                         argument.elements.size, " ", element);
    case ParameterKind::view:
      return concatenate("kiln::View<", argument.is_writable ? "" : "const ", element, ", ", argument.rank,
                         ">");
    case ParameterKind::shared: return concatenate("kiln::Shared<", element, ">");
    default: return spell(argument.type);
  }
}

/// False if a fraction or range would be lost.
bool store_number(long double value, const TypeId& type, std::byte* place) {
  return visit_number(type.number, type.size, [&]<class T>(T converted) {
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      if (value != std::trunc(value) || value < Limits::min() || value > Limits::max()) return false;
      converted = static_cast<T>(value);
    } else {
      converted = static_cast<T>(value);
      const auto kept = static_cast<long double>(converted);
      if (std::isinf(kept) != std::isinf(value) || (kept == 0) != (value == 0)) return false;
    }
    std::memcpy(place, &converted, sizeof converted);
    return true;
  });
}

/// False if the argument is of the wrong type.
bool store(const Argument& argument, const ParameterInfo& parameter, const ParameterLayout& layout,
           std::byte* place) {
  const bool has_elements =
      is_same(argument.element_type, layout.type) && (argument.is_writable || parameter.is_read_only);
  const auto put = [&](bool matches, const void* bytes) {
    if (matches) std::memcpy(place, bytes, layout.size);
    return matches;
  };
  switch (layout.kind) {
    case ParameterKind::scalar:
    case ParameterKind::aggregate: return put(is_same(argument.type, layout.type), argument.object);
    case ParameterKind::buffer: return put(has_elements && argument.kind == layout.kind, &argument.elements);
    case ParameterKind::view:
    case ParameterKind::shared:
      return put(has_elements && argument.kind == layout.kind && argument.rank == layout.rank,
                 argument.object);
    case ParameterKind::reduction: break;
  }
  return put(has_elements && argument.elements.size == 1 && argument.kind != ParameterKind::view,
             &argument.elements.data);
}

}  // namespace

void Call::pack(std::span<const Argument> arguments) {
  const auto parameters = info().parameters;
  if (arguments.size() != parameters.size())
    fail("cannot launch '", info().full_name, "': it takes ", parameters.size(), " arguments, but was given ",
         arguments.size());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Argument& argument = arguments[index];
    if (argument.is_constant) mark_constant(index);
    const ParameterInfo& parameter = parameters[index];
    const ParameterLayout& layout = code().layouts[index];
    const auto refuse = [&](const auto&... given) {
      fail("cannot launch '", info().full_name, "': parameter ", index + 1, ", '", parameter.name, "', is ",
           parameter.type, ", but was given ", given...);
    };
    if (layout.kind == ParameterKind::scalar && layout.type.number != Number::none &&
        argument.type.number != Number::none) {
      if (!store_number(argument.number, layout.type, block() + layout.offset))
        refuse(std::setprecision(20), argument.number, ", which it cannot hold");
    } else if (!store(argument, parameter, layout, block() + layout.offset)) {
      refuse(spell(argument));
    }
  }
}

}  // namespace kiln::detail
