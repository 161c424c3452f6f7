#include "ways_in.hpp"

#include "kernels.hpp"

#include <kiln/kiln.hpp>

#include <cmath>
#include <cstdint>
#include <memory>

namespace bench {
namespace {

using Saxpy = kernels::SaxpyOperands;

Contestant way(const std::string& name, const std::function<Setting(Saxpy)>& set_up) {
  return {
      name, [=](const Problem&, Operands operands) {
        return std::vector{set_up({decode<float>(operands[0]), decode<std::span<const float>>(operands[1]),
                                   decode<std::span<float>>(operands[2])})};
      }};
}

Setting in_place(Launch launch) { return {"in place", std::move(launch)}; }

template <auto Kernel>
Setting by_type(Saxpy s) {
  return in_place([=] { kiln::launch<Kernel>(s.a, s.x, s.y); });
}

Setting by_name(Saxpy s) {
  return in_place([=] { kiln::launch("saxpy", s.a, s.x, s.y); });
}

Setting prepared(Saxpy s) {
  return in_place(
      [=, kernel = kiln::Device::current().prepare<kernels::saxpy>()] { kernel.launch(s.a, s.x, s.y); });
}

Setting on_stream(Saxpy s) {
  return in_place([=, stream = std::make_shared<kiln::Stream>(kiln::Device::current())] {
    stream->launch<kernels::saxpy>(s.a, s.x, s.y);
    stream->wait();
  });
}

Setting on_aggregate(Saxpy s) {
  return in_place([=] { kiln::launch<kernels::saxpy_on_aggregate>(s); });
}

/// Runs on copies of the arrays, which `copy_of` makes.
Setting on_copies(Saxpy s, auto copy_of) {
  using Array = decltype(copy_of(s.x));
  const auto x = std::make_shared<Array>(copy_of(s.x)), y = std::make_shared<Array>(copy_of(s.y));
  return {"on copies", [=] { kiln::launch<kernels::saxpy>(s.a, *x, *y); }, [=] { kiln::copy(*y, s.y); }};
}

Setting on_vectors(Saxpy s) {
  return on_copies(s,
                   [](std::span<const float> values) { return std::vector(values.begin(), values.end()); });
}

Setting on_buffers(Saxpy s) {
  return on_copies(
      s, [](std::span<const float> values) { return kiln::Buffer(kiln::Device::current(), values); });
}

Setting on_views(Saxpy s, std::size_t width) {
  return in_place([=, height = s.y.size() / width] {
    kiln::launch<kernels::saxpy_on_views>(s.a, kiln::View<const float, 2>(s.x, height, width),
                                          kiln::View<float, 2>(s.y, height, width));
  });
}

Setting on_squarest_views(Saxpy s) {
  auto width = static_cast<std::size_t>(std::sqrt(s.y.size()));
  while (s.y.size() % width != 0) ++width;
  return on_views(s, width);
}

}  // namespace

std::vector<Contestant> ways_in() {
  return {way("typed", by_type<kernels::saxpy>),
          way("by name", by_name),
          way("`prepare`", prepared),
          way("`Stream`, with a wait", on_stream),
          way("`std::vector`", on_vectors),
          way("`Buffer`", on_buffers),
          way("aggregate", on_aggregate),
          way("`std::int64_t` ids", by_type<kernels::saxpy_with_id<std::int64_t>>),
          way("`unsigned` ids", by_type<kernels::saxpy_with_id<unsigned>>),
          way("`std::size_t` ids", by_type<kernels::saxpy_with_id<std::size_t>>),
          way("`View`, about square", on_squarest_views),
          way("`View`, 1 high", [](Saxpy s) { return on_views(s, s.y.size()); }),
          way("`View`, 3 wide", [](Saxpy s) { return on_views(s, 3); }),
          way("`View`, 1 wide", [](Saxpy s) { return on_views(s, 1); })};
}

}  // namespace bench
