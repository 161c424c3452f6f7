#include "run/memory.hpp"

#include "rounding.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <sstream>
#include <system_error>

namespace fuzz {
namespace {

using kiln::detail::Number;
using kiln::detail::round_up;

/// Whether an integer is signed makes no difference here.
std::span<const Scalar> members_of(const kiln::detail::TypeId& element) {
  for (const Record& record : records)
    if (element.number == Number::none && element.mangled.ends_with(record.name)) return record.members;
  for (const Scalar& scalar : scalars)
    if (scalar.size == element.size && scalar.is_float == (element.number == Number::floating))
      return {&scalar, 1};
  throw std::runtime_error("the fuzzer has no data of the type " + std::string(element.mangled));
}

double random_float(Memory::Floats floats, Random& random) {
  if (floats == Memory::Floats::whole) return random.between(-4, 4);
  if (floats == Memory::Floats::wild && random.one_in(4))
    return random.pick<double>({-0.0, NAN, INFINITY, -INFINITY, 1e-40, 3e38, 0.1, 2147483648.0, -1e10, 2.5});
  return random.between(-200, 200) / 8.0;
}

std::uint64_t random_bits(const Scalar& type, Memory::Floats floats, Random& random) {
  if (type == f32) return std::bit_cast<std::uint32_t>(static_cast<float>(random_float(floats, random)));
  if (type == f64) return std::bit_cast<std::uint64_t>(random_float(floats, random));
  if (random.one_in(2)) return random.between(-3, 12);
  const std::uint64_t sign = std::uint64_t{1} << (8 * type.size - 1);
  return random.one_in(4) ? sign + random.between(-2, 1) : random.bits();
}

struct Value {
  Value(const Scalar& type, const std::byte* place) : type(type) { std::memcpy(&bits, place, type.size); }

  [[nodiscard]] double as_float() const {
    return type == f32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
  }
  [[nodiscard]] bool is_nan() const { return type.is_float && std::isnan(as_float()); }
  bool operator==(const Value& other) const { return bits == other.bits || (is_nan() && other.is_nan()); }

  Scalar type;
  std::uint64_t bits = 0;
};

std::ostream& operator<<(std::ostream& out, const Value& value) {
  if (value.type.is_float) out << value.as_float() << " = ";
  return out << "0x" << std::hex << value.bits << std::dec;
}

}  // namespace

Memory::Memory(const kiln::detail::TypeId& element, std::size_t count, Floats floats, Random& random)
    : element_size_(element.size), count_(count) {
  for (std::size_t end = 0; const Scalar& type : members_of(element)) {
    const std::size_t offset = round_up(end, type.size);
    members_.push_back({type, offset});
    end = offset + type.size;
  }
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t bytes = count * element_size_;
  const std::size_t usable = round_up(bytes, page);
  const std::size_t mapped = usable + 2 * page;
  void* start = mmap(nullptr, mapped, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  mapping_.reset(start, [mapped](void* address) { munmap(address, mapped); });
  pages_ = {static_cast<std::byte*>(start) + page, usable};
  if (mprotect(pages_.data(), usable, PROT_READ | PROT_WRITE) != 0)
    throw std::system_error(errno, std::generic_category(), "mprotect");
  std::memset(pages_.data(), 0xa5, usable);
  first_ = pages_.data() + (random.one_in(3) ? 0 : usable - bytes);

  for (std::size_t index = 0; index < count; ++index) {
    for (const auto& [type, offset] : members_) {
      const std::uint64_t bits = random_bits(type, floats, random);
      std::memcpy(first_ + index * element_size_ + offset, &bits, type.size);
    }
  }
}

void Memory::restore(std::span<const std::byte> saved) const { std::ranges::copy(saved, pages_.begin()); }

std::optional<std::string> Memory::difference_from(std::span<const std::byte> saved) const {
  const auto is_same = [&](std::size_t begin, std::size_t end) {
    return std::memcmp(pages_.data() + begin, saved.data() + begin, end - begin) == 0;
  };
  if (pages_.empty() || is_same(0, pages_.size())) return std::nullopt;
  const std::size_t start = first_ - pages_.data();
  if (!is_same(0, start) || !is_same(start + count_ * element_size_, pages_.size()))
    return " was written out of bounds";
  for (std::size_t index = 0; index < count_; ++index) {
    for (const auto& [type, offset] : members_) {
      const std::size_t place = start + index * element_size_ + offset;
      const Value got(type, &pages_[place]);
      const Value wanted(type, &saved[place]);
      if (got == wanted) continue;
      std::ostringstream text;
      text << '[' << index << ']';
      if (members_.size() > 1) text << ", at byte " << offset << ',';
      text << " is " << got << ", not " << wanted;
      return text.str();
    }
  }
  return std::nullopt;
}

}  // namespace fuzz
