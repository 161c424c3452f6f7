#include "lower/steps.hpp"
#include "support/diagnostic.hpp"
#include "support/passes.hpp"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>

#include <map>

namespace kiln::gen {
namespace {

constexpr std::array<std::array<int, 3>, 3> default_groups = {{{256, 1, 1}, {16, 16, 1}, {8, 8, 4}}};
constexpr std::array position_names = {"thread_id", "extent", "local_id", "group_id"};
constexpr std::array axis_suffixes = {".x", ".y", ".z"};

struct Request {
  Position position;
  int axis;
  unsigned bits;
  auto operator<=>(const Request&) const = default;
};

struct Uses {
  std::vector<llvm::CallInst*> calls;
  std::int64_t largest = INT64_MAX;
};

std::map<Request, Uses> find_requests(llvm::Function& function) {
  std::map<Request, Uses> requests;
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(function)) {
    if (!calls(*call, "kiln_position32") && !calls(*call, "kiln_position64")) continue;
    Uses& uses =
        requests[{static_cast<Position>(constant_argument(*call, 0)),
                  static_cast<int>(constant_argument(*call, 1)), call->getType()->getIntegerBitWidth()}];
    uses.calls.push_back(call);
    uses.largest = std::min(uses.largest, constant_argument(*call, 2));
  }
  return requests;
}

void choose_group(Item& item, const std::map<Request, Uses>& requests) {
  const Declaration& kernel = *item.declaration;
  item.uses_groups = !find_shared_variables(*item.function).empty() || kernel.has_shared_parameter() ||
                     llvm::any_of(llvm::instructions(*item.function), is_barrier);
  for (const auto& [request, uses] : requests) {
    if (request.position != Position::group_size)
      item.dimensions = std::max(item.dimensions, request.axis + 1);
    item.uses_groups |= request.position == Position::local_id || request.position == Position::group_id;
  }
  item.group = kernel.options.group.value_or(default_groups[item.dimensions - 1]);
  for (int axis = item.dimensions; axis < 3; ++axis) {
    if (item.uses_groups && item.group[axis] > 1)
      refuse(kernel, "is " + llvm::Twine(item.dimensions) + "-dimensional, but its .group is not",
             "give the group one size for each axis whose id the kernel uses");
    item.group[axis] = 1;
  }
  if (item.uses_groups && !kernel.options.parallel)
    refuse(kernel, "uses groups, whose items run together, but has .parallel = false", "drop one of the two");
}

/// Notes what the launch must check, and returns the largest value that the kernel can then see.
std::int64_t limit(Item& item, const Request& request, std::int64_t largest) {
  if (request.position == Position::local_id || request.position == Position::group_size) {
    const int needed = item.group[request.axis] - (request.position == Position::local_id ? 1 : 0);
    if (needed > largest)
      refuse(*item.declaration, "asks for a local id or group size in a type too small for its group",
             "use int");
    return needed;
  }
  auto& limits = request.position == Position::thread_id ? item.largest_id
                 : request.position == Position::extent  ? item.largest_extent
                                                         : item.largest_group_id;
  limits[request.axis] = std::min(limits[request.axis], largest);
  return largest;
}

}  // namespace

void bind_positions(Item& item) {
  const auto requests = find_requests(*item.function);
  choose_group(item, requests);
  item.largest_id = item.largest_extent = item.largest_group_id = {INT64_MAX, INT64_MAX, INT64_MAX};
  for (const auto& [request, uses] : requests) {
    llvm::Type* type = uses.calls.front()->getType();
    const auto largest = static_cast<std::uint64_t>(limit(item, request, uses.largest));
    llvm::Value* value = llvm::ConstantInt::get(type, largest);
    if (request.position != Position::group_size && largest != 0) {
      item.function = append_arguments(*item.function, type);
      item.inputs.push_back({Input::Kind::position, request.axis, request.position});
      llvm::Argument& argument = *std::prev(item.function->arg_end());
      argument.setName(llvm::Twine(position_names[static_cast<int>(request.position)]) +
                       axis_suffixes[request.axis]);
      argument.addAttr(llvm::Attribute::NoUndef);
      const auto range = llvm::ConstantRange::getNonEmpty(llvm::APInt(request.bits, 0),
                                                          llvm::APInt(request.bits, largest) + 1);
      if (!range.isFullSet())
        argument.addAttr(llvm::Attribute::get(type->getContext(), llvm::Attribute::Range, range));
      value = &argument;
    }
    for (llvm::CallInst* call : uses.calls) replace_and_erase(*call, value);
  }
}

}  // namespace kiln::gen
