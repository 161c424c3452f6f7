#include "write/plan.hpp"

namespace fuzz {
namespace {

using Size = std::array<int, 3>;

Size group_size(Random& random, int dimensions) {
  if (dimensions == 1) return {random.pick({4, 7, 16, 24, 32, 64, 64, 100, 128, 256}), 1, 1};
  if (dimensions == 2)
    return random.pick<Size>(
        {{16, 16, 1}, {8, 8, 1}, {32, 4, 1}, {16, 2, 1}, {5, 3, 1}, {1, 8, 1}, {24, 4, 1}});
  return random.pick<Size>({{8, 4, 2}, {16, 2, 2}, {4, 4, 4}, {3, 2, 3}});
}

void plan_launch(Plan& plan, Random& random) {
  plan.dimensions = random.pick({1, 1, 1, 2, 2, 2, 2, 3});
  plan.id = random.pick({i32, i32, i32, i32, i32, u32, u32, i64, u64, i16});
  plan.uses_groups = random.one_in(4);
  plan.group = group_size(random, plan.dimensions);
  plan.is_pointwise = !plan.uses_groups && random.one_in(4);
  plan.is_serial = !plan.uses_groups && random.one_in(30);
  using enum Guard;
  plan.guard = plan.uses_groups
                   ? random.pick({returns, waits, waits})
                   : random.pick({none, none, returns, returns, returns, encloses, encloses, counts});
  plan.margin = plan.guard != none && random.one_in(6) ? random.between(1, 2) : 0;
  plan.infers_extent = plan.guard != counts && random.one_in(3);
}

void plan_data(Plan& plan, Random& random) {
  plan.is_image_a_view = plan.dimensions > 1 && random.one_in(4);
  plan.is_pitched = plan.dimensions > 1 && random.one_in(4);
  plan.is_tile_a_parameter = random.one_in(4);
  plan.stride = random.pick({1, 1, 1, 2, 3, 4, 5});
  plan.is_planar = random.one_in(4);
  plan.array_size = random.pick({2, 3, 4, 8, 13});

  // Most of a kernel is in one type, as real ones are.
  const Scalar usual = random.one_in(2) ? random.pick({f32, i32}) : random.pick(scalars);
  const auto any = [&] { return random.one_in(3) ? random.pick(scalars) : usual; };
  for (Scalar& variable : plan.variables) variable = any();
  for (Scalar* type : {&plan.wide, &plan.table, &plan.lut, &plan.factors, &plan.other, &plan.array,
                       &plan.reduced, &plan.tile})
    *type = any();
  const Record* record = &records.at(random.bits() % records.size());
  for (Element* element : {&plan.image, &plan.out}) *element = {any(), random.one_in(4) ? record : nullptr};

  plan.bins = random.pick({i32, i32, u32, i64, u64, f32, f64});
  plan.bin_update = random.one_in(2) ? "kiln::atomic_add"
                    : plan.bins.is_float || random.one_in(2)
                        ? random.pick({"kiln::atomic_min", "kiln::atomic_max", "add_by_exchange"})
                        : random.pick({"kiln::atomic_and", "kiln::atomic_or", "kiln::atomic_xor"});
}

}  // namespace

Plan make_plan(Random& random) {
  Plan plan{};
  plan.is_large = random.one_in(25);
  plan_launch(plan, random);
  plan_data(plan, random);
  plan.stores_once = plan.dimensions == 2 && !plan.uses_groups && !plan.is_serial &&
                     plan.guard != Guard::none && plan.guard != Guard::counts && random.one_in(4);
  plan.infers_extent &= !plan.stores_once;
  return plan;
}

}  // namespace fuzz
