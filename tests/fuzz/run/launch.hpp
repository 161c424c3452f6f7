// Makes random arguments for a kernel from its registry entry alone. A parameter's name says what it is:
//
//   w, h, d      the box of items that have work; `pitch`, if there is one, is the length of a stored row
//   n            the elements that the box covers in such rows
//   digest       one element for each item of the box; `order` is a permutation of as many
//   image        n elements, or a View of the box
//   wide, out,   n times the `stride` of the metadata; `same` is `out` in some launches
//   same, other
//   left, right  h by `terms`, and `terms` by w
//   radius       from 0 to 3; `shift` is at most 40, and `salt` is often about to wrap
//
// The other buffers have the sizes that `count_of` gives them.
#pragma once

#include "run/memory.hpp"

#include <kiln/detail/call.hpp>

#include <map>
#include <set>

namespace fuzz {

class Launch {
 public:
  /// The launches of one kernel go from a few items to several of the largest gangs.
  static constexpr int per_kernel = 4;
  /// This one passes some scalars as `kiln::constant`.
  static constexpr int with_constants = 3;

  Launch(const kiln::KernelRegistrationInfo& info, int number);

  /// With an explicit extent, so that the reference does not share a mistake in inferring it.
  [[nodiscard]] kiln::detail::Call reference_call() const { return call(&extent_); }
  [[nodiscard]] kiln::detail::Call tested_call() const { return call(is_inferred_ ? nullptr : &extent_); }
  [[nodiscard]] std::string describe() const;

  /// Each of these two also puts back what the memory held at first.
  void keep_result_as_expected();
  std::optional<std::string> check_result();

 private:
  struct Array {
    Memory memory;
    std::vector<std::byte> initial, expected;
  };

  [[nodiscard]] std::optional<std::string_view> metadata(std::string_view key) const;
  [[nodiscard]] bool has_parameter(std::string_view name) const;
  [[nodiscard]] std::size_t count_of(std::string_view name,
                                     const kiln::detail::ParameterLayout& layout) const;
  [[nodiscard]] kiln::detail::Call call(const kiln::Extent* extent) const;
  void choose_scalars(int number, Random& random);
  void choose_extent(Random& random);
  void add_array(std::string_view name, const kiln::detail::ParameterLayout& layout, Random& random);

  const kiln::KernelRegistrationInfo& info_;
  std::array<int, 3> box_ = {1, 1, 1};
  kiln::Extent extent_{0};
  bool is_inferred_ = false, is_aliased_ = false;
  std::size_t table_size_ = 0;
  std::map<std::string_view, double> scalars_;
  std::set<std::string_view> constants_;
  std::map<std::string_view, Array> arrays_;
};

}  // namespace fuzz
