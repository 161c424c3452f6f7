#include "harness.hpp"
#include "kernels.hpp"

#include <runtime_tests.kernels.hpp>

#include <algorithm>

namespace {

constexpr const auto& table = kiln::generated::runtime_tests::kernels;
static_assert(table.size() == 11);
static_assert(table[0].name == "saxpy" && table[0].dimensions == 1 && table[0].cuda_needs_length);
static_assert(table[0].parameters[1].is_read_only && table[0].extent_param_indices[0] == 2);
static_assert(table[0].cuda_source.find(table[0].cuda_entry_point) != std::string_view::npos);
static_assert(std::ranges::forward_range<kiln::Registry>);

const std::size_t size_before_main = kiln::registry().size();

TEST(Registry, IsCompleteBeforeMain) {
  EXPECT_EQ(size_before_main, table.size());
  EXPECT_TRUE(
      std::ranges::equal(kiln::registry(), table, [](const auto& a, const auto& b) { return &a == &b; }));
}

TEST(Registry, AnEntryDescribesItsKernel) {
  const kiln::KernelRegistrationInfo& info = kiln::info<img::Filters::blur>();
  EXPECT_EQ(info.name, "blur");
  EXPECT_EQ(info.full_name, "img::Filters::blur");
  EXPECT_EQ(info.containing_type, "img::Filters");
  EXPECT_EQ(info.supported_backends, kiln::Backend::cpu);
  EXPECT_EQ(info.dimensions, 2);
  EXPECT_EQ(info.extent_param_indices, (std::array{3, 2, -1}));
  EXPECT_NE(info.cpu_invoker, nullptr);
  EXPECT_TRUE(info.cuda_source.empty() && info.cuda_entry_point.empty() && info.metal_source.empty());
  EXPECT_FALSE(info.is_parallel);
  EXPECT_EQ(info.vector_size, 4);
  EXPECT_TRUE(std::ranges::equal(info.metadata, std::array<kiln::MetadataEntry, 2>{
                                                    {{"kind", "a \"quoted\"\n?\?/ value"}, {"cost", ""}}}));

  const auto fields = [&](int index) {
    const kiln::ParameterInfo& p = info.parameters[index];
    return std::tuple(p.name, p.type, p.is_buffer, p.is_read_only, p.element_size, p.element_alignment);
  };
  ASSERT_EQ(info.parameters.size(), 4U);
  EXPECT_EQ(fields(0), std::tuple("pixels", "std::span<Tint>", true, false, 16U, 8U));
  EXPECT_EQ(fields(1), std::tuple("tint", "const Tint &", false, true, 16U, 8U));
  EXPECT_EQ(fields(3), std::tuple("width", "int", false, true, 4U, 4U));
}

TEST(Registry, DefaultsComeFromTheGenerator) {
  const kiln::KernelRegistrationInfo& info = kiln::info<store<float>>();
  EXPECT_EQ(info.name, "store<float>");
  EXPECT_EQ(info.containing_type, "");
  EXPECT_EQ(info.supported_backends, kiln::Backend::cpu | kiln::Backend::cuda);
  EXPECT_TRUE(info.is_parallel);
  EXPECT_GE(info.vector_size, 4);
  EXPECT_FALSE(info.cuda_needs_length);
  EXPECT_EQ(kiln::info<img::blur>().cpu_invoker, nullptr);
}

TEST(Registry, FindsByNameOrFullName) {
  EXPECT_EQ(kiln::registry().find("saxpy"), &kiln::info<saxpy>());
  EXPECT_EQ(kiln::registry().find("img::saxpy"), &kiln::info<img::saxpy>());
  EXPECT_EQ(kiln::registry().find("img::blur"), &kiln::info<img::blur>());
  EXPECT_EQ(kiln::registry().find("nothing"), nullptr);
  EXPECT_TRUE(fails_with({"ambiguous", "img::Filters::blur", "img::blur(std::span<int>)"},
                         [] { (void)kiln::registry().find("blur"); }));
}

}  // namespace
