// A vectoriser can be right and slow. These read the IR of the gang that does most of a kernel's work.
#include "../common/text.hpp"
#include "run_generator.hpp"

#include <gmock/gmock.h>

#include <regex>

#ifdef __x86_64__
namespace {

constexpr std::string_view ir_block = "\n\n", assembly_label = "\n<L";

std::string dump_of(const std::string& kernel) {
  const Generated run(
      "#include <algorithm>\n#include <cmath>\nusing In = std::span<const float>;\nusing Out = "
      "std::span<float>;\n" +
          kernel,
      "--dump-ir");
  EXPECT_TRUE(run.has_succeeded) << run.printed.substr(run.printed.size() -
                                                       std::min<std::size_t>(run.printed.size(), 2000));
  return run.printed;
}

/// From the heading of the first step whose name starts so, to the next heading.
std::string after(const std::string& dump, const std::string& step) {
  const auto start = dump.find("; ==== after " + step);
  EXPECT_NE(start, std::string::npos) << step;
  return start == std::string::npos ? "" : dump.substr(start, dump.find("; ====", start + 1) - start);
}

std::string main_gang(const std::string& kernel) {
  return after(dump_of(kernel), "vectorise for avx512: whole");
}

MATCHER(HasOnlyWholeVectorAccesses, "") {
  return occurrences(arg, "llvm.masked") == 0 && occurrences(arg, "load <") > 0 &&
         occurrences(arg, "store <") > 0;
}

TEST(Code, TheDumpShowsEachPassWithItsTime) {
  const std::string dump = dump_of("KILN_KERNEL void k(Out out) { out[kiln::thread_id().x] += 1; }");
  for (const char* step : {"scan", "inline", "derive-extent", "print-cuda", "vectorise for baseline",
                           "clean-up for avx2", "compile"})
    EXPECT_THAT(after(dump, step), testing::ContainsRegex("\\([0-9.]+ ms\\)"));
}

TEST(Code, GuardsLeaveNoMasksForAnyTypeOfId) {
  for (const std::string id : {"int", "unsigned", "std::size_t"}) {
    EXPECT_THAT(main_gang("using Id = " + id + R"(;
      KILN_KERNEL void k(In in, Out out, Id width, Id height) {
        const auto [x, y, z] = kiln::thread_id<Id>();
        if (x < width && y < height) out[y * width + x] = in[y * width + x + 1] + in[width - 1 - x];
      })"),
                HasOnlyWholeVectorAccesses())
        << id;
  }
}

TEST(Code, ClampsAndBorderTestsLeaveNoGathers) {
  EXPECT_THAT(main_gang(R"(
    KILN_KERNEL void k(In in, Out out, int width, int height, int radius) {
      const auto [x, y, z] = kiln::thread_id();
      if (x >= width || y >= height) return;
      float sum = x == 0 || x == width - 1 ? 0 : in[y * width + x - 1];
      for (int dx = -radius; dx <= radius; ++dx) sum += in[y * width + std::clamp(x + dx, 0, width - 1)];
      out[y * width + x] = sum;
    })"),
              HasOnlyWholeVectorAccesses());
}

TEST(Code, ArraysOfStructsUseWideAccesses) {
  EXPECT_THAT(main_gang(R"(
    struct Point { float x, y, z; };
    KILN_KERNEL void k(std::span<Point> points) {
      Point& p = points[kiln::thread_id().x];
      p = {p.y, p.z, p.x * 2};
    })"),
              HasOnlyWholeVectorAccesses());
}

TEST(Code, PrivateArraysAtOneIndexUseWideAccesses) {
  EXPECT_THAT(main_gang(R"(
    KILN_KERNEL void k(Out out, int n) {
      const int i = kiln::thread_id().x;
      float cells[100];
      for (int k = 0; k < n; ++k) cells[k] = out[i] * k;
      out[i] = cells[n / 2];
    })"),
              HasOnlyWholeVectorAccesses());
}

TEST(Code, TheRowsOfAContractionShareTheirLoads) {
  const std::string gang = main_gang(R"(
    KILN_KERNEL void k(In a, In b, Out c, int n) {
      const auto [x, y, z] = kiln::thread_id();
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += a[y * n + k] * b[k * n + x];
      c[y * n + x] = sum;
    })");
  EXPECT_GE(occurrences(gang, "@llvm.fmuladd.v16f32"), 4 * occurrences(gang, "load float"));
  EXPECT_THAT(gang, HasOnlyWholeVectorAccesses());
  EXPECT_THAT(gang, testing::ContainsRegex("gang of [4-8] rows"));
}

TEST(Code, TheLoopOfAContractionDoesNotSpill) {
  const std::string code = Generated(R"(
    KILN_KERNEL void k(std::span<const float> a, std::span<const float> b, std::span<float> c, int n) {
      const auto [x, y, z] = kiln::thread_id();
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += a[y * n + k] * b[k * n + x];
      c[y * n + x] = sum;
    })")
                               .disassembly();
  for (const std::string set : {"_avx2>:", "_avx512>:"}) {
    const std::size_t start = code.find(set);
    const std::string block = block_richest_in(code.substr(start, code.find("Disassembly", start) - start),
                                               "vfmadd", assembly_label);
    const std::string loop = block.substr(0, block.find("\tj"));
    EXPECT_GE(occurrences(loop, "vfmadd"), 8) << set;
    EXPECT_THAT(loop, testing::Not(
                          testing::ContainsRegex("\\(%rsp\\), %[yz]mm|%[yz]mm[0-9]+, [-0-9a-fx]*\\(%rsp\\)")))
        << set;
  }
}

TEST(Code, MathIsInlined) {
  const std::string gang = main_gang(
      "KILN_KERNEL void k(Out v) { float& x = v[kiln::thread_id().x]; x = std::exp(x) + std::log(x); }");
  EXPECT_GT(occurrences(gang, "@llvm.fmuladd.v16f32"), 10);
  EXPECT_EQ(occurrences(gang, "Sleef"), 0);
}

TEST(Code, ALoopCounterStaysScalarWhenItemsLeaveAtDifferentTimes) {
  const std::string gang = main_gang(R"(
    KILN_KERNEL void k(In table, Out out, int n) {
      const int i = kiln::thread_id().x;
      float left = out[i];
      for (int k = 0; k < n && left > 0; ++k) left -= table[k];
      out[i] = left;
    })");
  EXPECT_THAT(gang, HasOnlyWholeVectorAccesses());
  EXPECT_EQ(occurrences(gang, "load float"), 1);
}

TEST(Code, UpdatesOfASmallBufferLockOnlyOncePerBox) {
  const std::string dump = dump_of(R"(
    KILN_KERNEL void k(std::span<const unsigned char> in, std::span<int> bins, std::span<float> total) {
      const int i = kiln::thread_id().x;
      kiln::atomic_add(bins[in[i]], 1);
      kiln::atomic_add(total[0], in[i]);
    })");
  const std::string gang = after(dump, "vectorise for avx512: whole");
  EXPECT_GT(occurrences(gang, "atomicrmw"), 0);
  EXPECT_EQ(occurrences(gang, "syncscope(\"singlethread\")"), occurrences(gang, "atomicrmw"));
  EXPECT_EQ(occurrences(after(dump, "clean-up for avx512"), "singlethread"), 0);
}

TEST(Code, ASumKeptInABufferStaysInRegistersDuringItsLoop) {
  const std::string lane = dump_of(R"(
    KILN_KERNEL void k(In in, Out out, int n) {
      const int i = kiln::thread_id().x;
      for (int k = 0; k < n; ++k) out[i] += in[k];
    })");
  EXPECT_GT(occurrences(after(lane.substr(lane.rfind("; ==== after assume-interior")), "assume-interior"),
                        "phi float"),
            0);
}

TEST(Code, TransposesHappenInRegisters) {
  const std::string gang = main_gang(R"(
    KILN_KERNEL void k(In in, Out out, int width, int height) {
      const auto [x, y, z] = kiln::thread_id();
      if (x < width && y < height) out[x * height + y] = in[y * width + x];
    })");
  EXPECT_THAT(gang, HasOnlyWholeVectorAccesses());
  EXPECT_THAT(gang, testing::HasSubstr("llvm.prefetch")) << "it does not go through a stage";
}

TEST(Code, NeighboursAreLoadedTogether) {
  const std::string gang = main_gang(R"(
    KILN_KERNEL_WITH(.vector_size = 16) void k(In table, std::span<const int> at, Out out) {
      const int i = kiln::thread_id().x;
      out[i] = table[at[i]] * table[at[i] + 1];
    })");
  EXPECT_EQ(occurrences(gang, "load double"), 16);
  EXPECT_EQ(occurrences(gang, "llvm.masked"), 0);
}

TEST(Code, ItemsThatWalkTheirOwnRowsLoadFourElementsAtOnce) {
  EXPECT_GE(occurrences(main_gang(R"(
    KILN_KERNEL void k(In matrix, In vector, Out out, int n) {
      const int i = kiln::thread_id().x;
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += matrix[i * n + k] * vector[k];
      out[i] = sum;
    })"),
                        "load <4 x i32>"),
            16);
}

TEST(Code, PeriodicBordersLeaveNoGathersAndDivisionNoScalars) {
  const std::string gang = main_gang(R"(
    KILN_KERNEL void k(std::span<const int> in, std::span<int> out, int n) {
      const int i = kiln::thread_id().x;
      if (i < n) out[i] = in[(i + 1) % n] / in[(i + n - 1) % n];
    })");
  EXPECT_THAT(gang, HasOnlyWholeVectorAccesses());
  EXPECT_EQ(occurrences(gang, "sdiv") + occurrences(gang, "srem"), 0);
}

TEST(Code, OutputsCanBypassTheCache) {
  EXPECT_GT(
      occurrences(
          main_gang(
              "KILN_KERNEL void k(In in, Out out) { const int i = kiln::thread_id().x; out[i] = in[i]; }"),
          "nontemporal"),
      0);
  EXPECT_EQ(
      occurrences(main_gang("KILN_KERNEL void k(Out out) { out[kiln::thread_id().x] += 1; }"), "nontemporal"),
      0);
}

TEST(Code, ArithmeticOnBytesStaysNarrow) {
  const std::string gang = main_gang(R"(
    KILN_KERNEL void k(std::span<const unsigned char> a, std::span<unsigned char> b) {
      const int i = kiln::thread_id().x;
      b[i] = (77 * a[i] + 179 * b[i]) >> 8;
    })");
  EXPECT_GT(occurrences(gang, "mul <64 x i16>"), 0);
  EXPECT_EQ(occurrences(gang, "x i32>"), 0);
}

TEST(Code, GathersAndScattersAreScalarAccesses) {
  const std::string gang = main_gang(R"(
    KILN_KERNEL_WITH(.vector_size = 16) void k(In table, std::span<const int> at, Out out) {
      const int i = kiln::thread_id().x;
      out[at[i] / 2] = table[at[i]];
    })");
  EXPECT_EQ(occurrences(gang, "llvm.masked"), 0);
  EXPECT_EQ(occurrences(gang, "store float"), 16);
}

TEST(Code, AWarpPrefetchesForLaterRows) {
  EXPECT_GT(occurrences(main_gang(R"(
    KILN_KERNEL_WITH(.vector_size = 16) void k(In in, Out out, float slope, int width) {
      const auto [x, y, z] = kiln::thread_id();
      out[y * width + x] = in[int(y + slope * x) * width + x];
    })"),
                        "llvm.prefetch"),
            0);
}

TEST(Code, FlatIndicesAndExchangesUseWideAccesses) {
  for (const std::string index : {"i % n", "i ^ n"}) {
    EXPECT_GT(occurrences(main_gang("KILN_KERNEL void k(In in, Out out, int n) { const int i = "
                                    "kiln::thread_id().x; out[i] = in[" +
                                    index + "]; }"),
                          "@llvm.masked.load.v16f32"),
              0)
        << index;
  }
}

TEST(Code, TwoRowsOfAWindowShareTheirLoads) {
  const std::string gang = main_gang(R"(
    KILN_KERNEL void k(In in, In weights, Out out, int width, int side) {
      const auto [x, y, z] = kiln::thread_id();
      float sum = 0;
      for (int dy = 0; dy < side; ++dy)
        for (int dx = 0; dx < side; ++dx) sum += weights[dy * side + dx] * in[(y + dy) * width + x + dx];
      out[y * width + x] = sum;
    })");
  // A load of a variable on the stack is aligned as a vector is.
  const std::regex from_buffer("load <16 x float>, ptr [^,]+, align 4\\b");
  const std::string repeat = block_richest_in(gang, "@llvm.fmuladd", ir_block);
  const auto loads = std::distance(std::sregex_iterator(repeat.begin(), repeat.end(), from_buffer), {});
  EXPECT_GT(loads, 0);
  EXPECT_EQ(occurrences(repeat, "call <16 x float> @llvm.fmuladd"), 2 * loads);
  EXPECT_THAT(gang, HasOnlyWholeVectorAccesses());
}

TEST(Code, AGangTakesItsTicketsAtOnce) {
  const std::string gang = main_gang(R"(
    KILN_KERNEL void k(In in, Out out, std::span<int> count) {
      const float value = in[kiln::thread_id().x];
      if (value > 0) out[kiln::atomic_add(count[0], 1)] = value;
    })");
  EXPECT_EQ(occurrences(gang, "atomicrmw"), 1);
  EXPECT_EQ(occurrences(gang, "cttz"), 0);
  EXPECT_GT(occurrences(gang, "x i32>"), 0);
}

TEST(Code, ShortLoopsUnroll) {
  const std::string gang = main_gang(R"(
    KILN_KERNEL void k(std::span<unsigned> out) {
      unsigned a = kiln::thread_id().x, b = 1, c = 2;
      for (int round = 0; round < 14; ++round) {
        a = (a ^ b) * 0x9E3779B9 + round, b = ((b << 7) ^ (c >> 3)) + a, c = ((c * 5) ^ (a >> 11)) - (b >> 2);
      }
      out[kiln::thread_id().x] = a ^ b ^ c;
    })");
  EXPECT_EQ(occurrences(gang, "icmp ult"), 0);
  EXPECT_GE(occurrences(gang, "mul <16 x i32>"), 14);
}

TEST(Code, ALoopsCommonLimitNeedsNoMask) {
  const std::string gang = main_gang(R"(
    KILN_KERNEL void k(Out out, int limit) {
      float& value = out[kiln::thread_id().x];
      for (int step = 0; step < limit && value < 4; ++step) value = value * value + 0.3f;
    })");
  EXPECT_GT(occurrences(gang, "fcmp"), 0);
  EXPECT_EQ(occurrences(gang, "insertelement <16 x i1>"), 0);
}

TEST(Code, ASmallGroupPassesValuesByShuffles) {
  const std::string entry = after(dump_of(R"(
    KILN_KERNEL_WITH(.group = {64}) void k(Out out) {
      auto& cells = kiln::shared<float[64]>();
      const int l = kiln::local_id().x;
      cells[l] = out[kiln::thread_id().x];
      kiln::barrier();
      out[kiln::thread_id().x] = l >= 3 ? cells[l - 3] : 0;
    })"),
                                  "clean-up for avx512");
  EXPECT_EQ(occurrences(entry, "load <16 x float>"), 4);
  EXPECT_EQ(occurrences(entry, "llvm.masked"), 0);
}

TEST(Code, GathersARowApartShareIndicesThatAreStoredFirst) {
  const std::string gang = main_gang(R"(
    KILN_KERNEL void k(In image, In places, Out out, int width) {
      const int i = kiln::thread_id().x;
      const int at = int(places[i]) * width + int(places[i] * 7);
      out[i] = (image[at + 1] - image[at]) * (image[at + width + 1] - image[at + width]);
    })");
  EXPECT_GT(occurrences(gang, "store volatile"), 1);
  EXPECT_EQ(occurrences(gang, "load double"), 2 * 16 * occurrences(gang, "store volatile"));
  EXPECT_LT(gang.rfind("store volatile"), gang.find("load double"));
}

TEST(Code, AGridStrideLoopTakesLongPiecesWithoutMasks) {
  const std::string gang = main_gang(R"(
    KILN_KERNEL void k(In in, Out out) {
      for (int i = kiln::thread_id().x; i < std::ssize(out); i += kiln::extent().x) out[i] += in[i];
    })");
  const std::string repeat = block_richest_in(gang, "load <16 x float>", ir_block);
  EXPECT_THAT(repeat, HasOnlyWholeVectorAccesses());
  EXPECT_EQ(occurrences(repeat, "store <16 x float>"), 8);
  EXPECT_EQ(occurrences(repeat, "bitcast <16 x i1>"), 0);
}

TEST(Code, ALoopStaysFastBeforeAnUpdateOfALargeBuffer) {
  const std::string gang = main_gang(R"(
    KILN_KERNEL void k(In in, Out totals, int n) {
      const int i = kiln::thread_id().x;
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += in[i + k];
      kiln::atomic_add(totals[i / 3], sum);
    })");
  EXPECT_GT(occurrences(gang, "atomicrmw"), 0);
  EXPECT_EQ(occurrences(gang, "singlethread"), 0);
  EXPECT_EQ(occurrences(gang, "llvm.masked"), 0);
}

TEST(Code, TheBordersOfAWindowRunSeveralRowsAtOnce) {
  EXPECT_THAT(dump_of(R"(
    KILN_KERNEL void k(In in, Out out, int width, int radius) {
      const auto [x, y, z] = kiln::thread_id();
      float sum = 0;
      for (int dx = -radius; dx <= radius; ++dx) sum += in[y * width + std::clamp(x + dx, 0, width - 1)];
      out[y * width + x] = sum;
    })"),
              testing::HasSubstr("avx512: whole gang of 4 rows of 1 vectors of 1 "));
}

TEST(Code, ASparseRowUnrollsWithoutALoopForItsRemainder) {
  const std::string entry = after(dump_of(R"(
    KILN_KERNEL_WITH(.vector_size = 1) void k(std::span<const int> starts, std::span<const int> columns, In x, Out y) {
      const int row = kiln::thread_id().x;
      float sum = 0;
      for (int k = starts[row]; k < starts[row + 1]; ++k) sum += x[columns[k]];
      y[row] = sum;
    })"),
                                  "clean-up for avx512");
  EXPECT_EQ(occurrences(entry, "fadd float"), 4);
}

}  // namespace
#endif
