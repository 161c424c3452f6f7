#include "run/launch.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <sstream>

namespace fuzz {
namespace {

using kiln::detail::ParameterKind;
using kiln::detail::ParameterLayout;

/// How a View lies in memory. A Shared is its first member alone.
struct RawView {
  kiln::detail::RawSpan elements;
  std::array<int, 3> sizes;
};

std::array<int, 3> random_box(int dimensions, int number, Random& random) {
  constexpr std::array<std::array<std::array<int, 3>, Launch::per_kernel>, 3> largest = {{
      {{{9, 1, 1}, {70, 1, 1}, {300, 1, 1}, {1200, 1, 1}}},
      {{{5, 4, 1}, {20, 20, 1}, {75, 9, 1}, {180, 16, 1}}},
      {{{4, 3, 3}, {20, 7, 6}, {70, 6, 2}, {140, 10, 3}}},
  }};
  std::array<int, 3> box = largest.at(dimensions - 1).at(number);
  for (int& size : box) size = random.between(number == 0 ? 1 : (size + 1) / 2, size);
  // Whole gangs then reach the guard page.
  if (box[0] > 32 && random.one_in(4)) box[0] -= box[0] % 32;
  return box;
}

}  // namespace

Launch::Launch(const kiln::KernelRegistrationInfo& info, int number) : info_(info) {
  Random random(std::stoull(std::string(metadata("seed").value())) * per_kernel + number);
  choose_scalars(number, random);
  choose_extent(random);
  is_aliased_ = random.one_in(2) && has_parameter("out") && has_parameter("same");
  // Each array draws from a stream of its own, so that it stays the same while shrinking removes others.
  const std::uint64_t seed = random.bits();
  for (std::size_t index = 0; index < info.parameters.size(); ++index) {
    const std::string_view name = info.parameters[index].name;
    Random own(
        std::accumulate(name.begin(), name.end(), seed, [](auto sum, char c) { return sum * 31 + c; }));
    if (number == with_constants && scalars_.contains(name) && !own.one_in(3)) constants_.insert(name);
    add_array(name, info.code->layouts[index], own);
  }
}

std::optional<std::string_view> Launch::metadata(std::string_view key) const {
  const auto found = std::ranges::find(info_.metadata, key, &kiln::MetadataEntry::first);
  return found != info_.metadata.end() ? std::optional(found->second) : std::nullopt;
}

bool Launch::has_parameter(std::string_view name) const {
  return std::ranges::count(info_.parameters, name, &kiln::ParameterInfo::name) != 0;
}

void Launch::choose_scalars(int number, Random& random) {
  box_ = random_box(info_.dimensions, number, random);
  const auto [w, h, d] = box_;
  const int padding = random.pick({0, 1, 3, 16});
  const int pitch = has_parameter("pitch") ? w + padding : w;
  const std::uint32_t wraps_at = random.pick<std::uint32_t>({0, 0, 1U << 31, 1U << 15, 128});
  scalars_ = {{"w", w},
              {"h", h},
              {"d", d},
              {"pitch", pitch},
              {"n", (h * d - 1) * pitch + w},
              {"radius", random.between(0, 3)},
              {"shift", random.between(0, 40)},
              {"terms", random.between(0, 9)},
              {"salt", wraps_at - random.between(0, w)},
              {"gain", random.between(-20, 20) / 4.0}};
  table_size_ = random.between(1, 300);
}

void Launch::choose_extent(Random& random) {
  extent_ = kiln::Extent(box_[0], box_[1], box_[2]);
  is_inferred_ = !random.one_in(3) && metadata("inferred");
  if (is_inferred_) return;
  for (int axis = 0; axis < info_.dimensions; ++axis) {
    const int origin = random.one_in(4) ? random.between(0, box_.at(axis) / 2) : 0;
    const int excess = random.one_in(2) ? random.between(0, axis == 0 ? 40 : 3) : 0;
    extent_.origin.at(axis) = origin;
    extent_.size.at(axis) += (metadata("guarded") ? excess : 0) - origin;
  }
}

std::size_t Launch::count_of(std::string_view name, const ParameterLayout& layout) const {
  const auto [w, h, d] = box_;
  const auto scalar = [&](const char* key) { return static_cast<std::size_t>(scalars_.at(key)); };
  const std::array<int, 3>& group = info_.code->group;
  if (layout.kind == ParameterKind::reduction) return 1;
  if (layout.kind == ParameterKind::shared) return group[0] * group[1] * group[2];
  if (layout.kind == ParameterKind::view || name == "digest" || name == "order") return w * h * d;
  const std::map<std::string_view, std::size_t> counts = {{"image", scalar("n")},
                                                          {"left", h * scalar("terms")},
                                                          {"right", scalar("terms") * w},
                                                          {"table", table_size_},
                                                          {"lut", 256},
                                                          {"weights", 7 * 7},
                                                          {"bins", std::max({16, w, h})},
                                                          {"tickets", 5}};
  return counts.contains(name) ? counts.at(name)
                               : scalar("n") * std::stoi(std::string(metadata("stride").value()));
}

void Launch::add_array(std::string_view name, const ParameterLayout& layout, Random& random) {
  if (layout.kind == ParameterKind::scalar) return;
  using enum Memory::Floats;
  const Memory memory(layout.type, count_of(name, layout),
                      name == "bins"                     ? whole
                      : name == "table" || name == "lut" ? wild
                                                         : tame,
                      random);
  if (name == "order") {
    const std::span order(static_cast<int*>(memory.elements().data), memory.elements().size);
    for (int index = 0; index < std::ssize(order); ++index) {
      order[index] = index;
      std::swap(order[index], order[random.between(0, index)]);
    }
  }
  arrays_.emplace(name, Array{memory, memory.save(), {}});
}

kiln::detail::Call Launch::call(const kiln::Extent* extent) const {
  std::vector<kiln::detail::Argument> arguments;
  std::deque<RawView> objects;
  for (std::size_t index = 0; index < info_.parameters.size(); ++index) {
    const std::string_view name = info_.parameters[index].name;
    const ParameterLayout& layout = info_.code->layouts[index];
    if (layout.kind == ParameterKind::scalar) {
      arguments.push_back(constants_.contains(name)
                              ? kiln::detail::describe(kiln::constant(scalars_.at(name)))
                              : kiln::detail::describe(scalars_.at(name)));
      continue;
    }
    RawView& object = objects.emplace_back();
    object.elements = arrays_.at(is_aliased_ && name == "same" ? "out" : name).memory.elements();
    std::reverse_copy(box_.begin(), box_.begin() + layout.rank, object.sizes.begin());
    arguments.push_back({.object = &object,
                         .type = {},
                         .kind = layout.kind,
                         .elements = object.elements,
                         .element_type = layout.type,
                         .is_writable = true,
                         .rank = layout.rank});
  }
  return {info_, extent, arguments};
}

std::string Launch::describe() const {
  std::ostringstream text;
  text.precision(10);
  const auto& [size, origin] = extent_;
  text << (is_inferred_ ? "an inferred" : "an") << " extent of " << size[0] << " x " << size[1] << " x "
       << size[2] << " at (" << origin[0] << ", " << origin[1] << ", " << origin[2] << ")";
  for (const auto& [name, value] : scalars_)
    if (has_parameter(name))
      text << ", " << name << " = " << value << (constants_.contains(name) ? " (constant)" : "");
  if (is_aliased_) text << ", same = out";
  return text.str();
}

void Launch::keep_result_as_expected() {
  for (auto& [name, array] : arrays_) {
    array.expected = array.memory.save();
    array.memory.restore(array.initial);
  }
}

std::optional<std::string> Launch::check_result() {
  std::optional<std::string> first;
  for (const auto& [name, array] : arrays_) {
    const auto difference = array.memory.difference_from(array.expected);
    if (difference && !first) first = std::string(name) + *difference;
    array.memory.restore(array.initial);
  }
  return first;
}

}  // namespace fuzz
