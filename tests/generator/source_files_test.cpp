#include "run_generator.hpp"

#include <gmock/gmock.h>

#include <regex>

namespace {

constexpr const char* plain_kernel =
    "KILN_KERNEL void twice(std::span<float> v) {\n  v[kiln::thread_id().x] *= 2;\n}\n";

/// The registry entry, less what depends on the file's path.
std::string entry_of(const Generated& run) {
  EXPECT_TRUE(run.has_succeeded) << run.printed;
  return std::regex_replace(run.output(".manifest"),
                            std::regex("[0-9a-f]{16}|column: +[0-9]+|[^ \"']*kernels\\.[a-zA-Z+]+"), "");
}

TEST(SourceFiles, GiveTheSameKernelHoweverTheyAreSaved) {
  const std::string wanted = entry_of(Generated(plain_kernel));
  EXPECT_THAT(wanted, testing::HasSubstr("__global__"));
  const std::string windows = "\xEF\xBB\xBF" + std::regex_replace(plain_kernel, std::regex("\n"),
                                                                  " // gr\xF6\xDF"
                                                                  "er\r\n");
  EXPECT_EQ(entry_of(Generated(windows)), wanted);
  EXPECT_EQ(entry_of(Generated(plain_kernel, "--header", "", "kernels.H")), wanted);
}

TEST(SourceFiles, KernelsMayComeFromMacrosAndHaveAnyName) {
  const Generated run(R"(
    #define SCALE(name, factor) KILN_KERNEL void name(std::span<float> größe) { größe[kiln::thread_id().x] *= factor; }
    SCALE(verdoppeln, 2) SCALE(减半, 0.5f))",
                      "", "", "größe und maß.cc");
  EXPECT_THAT(entry_of(run), testing::AllOf(testing::HasSubstr("verdoppeln"), testing::HasSubstr("减半")));
}

TEST(SourceFiles, NeedNoExceptions) {
  const Generated run(R"(
    KILN_KERNEL void corner(std::span<int> cells, int width) { kiln::View<int, 2>(cells, 2, width)(1, 1) = 1; })",
                      "", "-fno-exceptions\n");
  EXPECT_TRUE(run.has_succeeded) << run.printed;
}

TEST(SourceFiles, MayRelyOnPrecompiledHeaders) {
  const Generated run("KILN_KERNEL void root(std::span<std::complex<float>> z) { z[0] = std::sqrt(z[1]); }",
                      "", "INCLUDE:<complex>\n");
  EXPECT_TRUE(run.has_succeeded) << run.printed;
}

TEST(SourceFiles, FlagsThatOnlyGccKnowsAreLeftOut) {
  const Generated run("static_assert(WANTED == 3 && char(-1) > 0);\n" + std::string(plain_kernel), "",
                      "SHELL:-fipa-pta -D WANTED=3 -Wduplicated-cond -funsigned-char\n");
  EXPECT_TRUE(run.has_succeeded) << run.printed;
}

TEST(SourceFiles, ABaseMayBeTheFirstToNameAnElementType) {
  const Generated run(R"(
    template <class T> struct Point { T x; };
    struct Base { std::span<Point<int>> points; };
    struct Derived : Base {};
    KILN_KERNEL void k(Derived all) {})");
  EXPECT_TRUE(run.has_succeeded) << run.printed;
}

TEST(SourceFiles, APrefixMapRenamesTheFileForItsKernels) {
  const Generated run("static_assert(__FILE__[0] == '@');\n" + std::string(plain_kernel), "",
                      "-ffile-prefix-map=kernels=@\n");
  EXPECT_TRUE(run.has_succeeded) << run.printed;
}

}  // namespace
