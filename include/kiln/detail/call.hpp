#pragma once

#include <kiln/detail/argument.hpp>
#include <kiln/detail/signature.hpp>
#include <kiln/extent.hpp>
#include <kiln/registry.hpp>

#include <array>
#include <cstddef>
#include <cstring>
#include <new>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln::detail {

template <class... Arguments>
constexpr bool starts_with_extent = false;
template <class First, class... Rest>
constexpr bool starts_with_extent<First, Rest...> = std::is_same_v<std::remove_cvref_t<First>, Extent>;

template <class T>
constexpr bool is_span = false;
template <class T>
constexpr bool is_span<std::span<T>> = true;

template <class T>
constexpr bool is_reduction_parameter = requires { typename T::is_kiln_reduction; };

[[noreturn, gnu::visibility("default")]] void refuse_reduction_buffer(std::size_t size);

/// Turns what the host passed into the object that the kernel declares.
template <class Declared, class Given>
Declared convert(Given&& given) {
  if constexpr (is_span<Declared> && BufferLike<Given>) {
    static_assert(std::is_convertible_v<decltype(as_span(std::forward<Given>(given))), Declared>,
                  "this buffer has another element type than the kernel's parameter, or the kernel writes "
                  "to it and it is const or a temporary");
    return as_span(std::forward<Given>(given));
  } else if constexpr (is_reduction_parameter<Declared> && BufferLike<Given>) {
    const std::span<typename Declared::value_type> result = as_span(std::forward<Given>(given));
    if (result.size() != 1) refuse_reduction_buffer(result.size());
    return Declared(*result.data());
  } else {
    static_assert(std::is_convertible_v<Given, Declared>,
                  "this argument does not convert to the kernel's parameter");
    return static_cast<Declared>(std::forward<Given>(given));
  }
}

/// A launch that is ready to run: its arguments are packed and its extent is known and checked.
class [[gnu::visibility("default")]] Call {
 public:
  /// Checks the arguments at compile time. The first may be an Extent.
  template <auto Kernel, class... Arguments>
  [[gnu::visibility("hidden")]] static Call typed(Arguments&&... arguments) {
    static_assert(sizeof...(Arguments) - starts_with_extent<Arguments...> == arity<Kernel>,
                  "the kernel takes another number of arguments");
    Call call(kiln::info<Kernel>());
    const auto pack = [&]<std::size_t... Index>(std::index_sequence<Index...>, auto&&... values) {
      (call.place<Parameter<Kernel, Index>>(Index, std::forward<decltype(values)>(values)), ...);
    };
    call.settle(split_extent(
        [&](auto&&... values) {
          pack(std::make_index_sequence<arity<Kernel>>(), std::forward<decltype(values)>(values)...);
        },
        std::forward<Arguments>(arguments)...));
    return call;
  }

  /// Checks the arguments at run time. The first may be an Extent.
  template <class... Arguments>
  static Call checked(const KernelRegistrationInfo& info, Arguments&&... arguments) {
    Call call(info);
    call.settle(split_extent(
        [&](auto&&... values) {
          call.pack(
              std::array<Argument, sizeof...(values)>{describe(std::forward<decltype(values)>(values))...});
        },
        std::forward<Arguments>(arguments)...));
    return call;
  }

  /// For arguments whose number and types are known only at run time. Infers the extent if it is null.
  Call(const KernelRegistrationInfo& info, const Extent* extent, std::span<const Argument> arguments)
      : Call(info) {
    pack(arguments);
    settle(extent);
  }

  [[nodiscard]] const KernelRegistrationInfo& info() const { return *info_; }
  [[nodiscard]] const KernelCode& code() const { return *info_->code; }
  /// Rounded up to whole groups, for a kernel that uses groups.
  [[nodiscard]] const Extent& extent() const { return extent_; }
  /// A bit for each parameter that was given as `kiln::constant`.
  [[nodiscard]] std::uint64_t constants() const { return constants_; }
  /// The whole launch, in items or in groups.
  [[nodiscard]] Box box() const;

  [[nodiscard]] const std::byte* block() const {
    return reinterpret_cast<const std::byte*>(large_.empty() ? small_.data() : large_.data());
  }
  [[nodiscard]] std::byte* block() { return const_cast<std::byte*>(std::as_const(*this).block()); }

  /// What the block holds for a slot: a RawSpan, or a reduction's pointer.
  template <class T>
  [[nodiscard]] T read(const Slot& slot) const {
    T value;
    std::memcpy(&value, block() + slot.offset, sizeof value);
    return value;
  }

 private:
  struct alignas(block_alignment) Line {
    std::array<std::byte, block_alignment> bytes;
  };

  explicit Call(const KernelRegistrationInfo& info);

  template <class Pack, class... Arguments>
  static const Extent* split_extent(const Pack& pack, Arguments&&... arguments) {
    if constexpr (starts_with_extent<Arguments...>) {
      return [&](const Extent& extent, auto&&... rest) {
        pack(std::forward<decltype(rest)>(rest)...);
        return &extent;
      }(std::forward<Arguments>(arguments)...);
    } else {
      pack(std::forward<Arguments>(arguments)...);
      return nullptr;
    }
  }

  template <class Declared, class Given>
  void place(std::size_t index, Given&& given) {
    std::byte* object = block() + code().layouts[index].offset;
    if constexpr (is_constant<std::remove_cvref_t<Given>>) {
      static_assert(std::is_scalar_v<Declared>, "kiln::constant is for a parameter that is a number");
      mark_constant(index);
      place<Declared>(index, given.value);
    } else if constexpr (std::is_array_v<Declared>) {
      const Declared& elements = given;
      std::memcpy(object, static_cast<const void*>(elements), sizeof elements);
    } else {
      ::new (object) Declared(convert<Declared>(std::forward<Given>(given)));
    }
  }

  void mark_constant(std::size_t index) { constants_ |= index < 64 ? std::uint64_t{1} << index : 0; }
  void pack(std::span<const Argument> arguments);
  /// Takes the given extent or infers one, and refuses a launch that cannot be right.
  void settle(const Extent* given);

  std::array<Line, 4> small_;
  std::vector<Line> large_;
  const KernelRegistrationInfo* info_;
  Extent extent_{0};
  std::uint64_t constants_ = 0;
};

}  // namespace kiln::detail
