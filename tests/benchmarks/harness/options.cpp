#include "harness/options.hpp"

#include <getopt.h>

#include <algorithm>
#include <iostream>
#include <sstream>
#include <stdexcept>

namespace bench {
namespace {

constexpr std::string_view help = R"(usage: ./dev bench [options]
Times Kiln's CPU code beside its peers, and prints Markdown tables.

  -w, --workload NAMES    rows to run; `launch` and `ways-in` name the last two tables
  -s, --size NAMES        small, large
  -c, --contestant NAMES  kiln, ispc, openmp-gcc, openmp-clang, opencl-intel, opencl-pocl, limit
  -t, --time SECONDS      how long to time each contestant on each row (default 0.14)
      --avx2              hold every contestant to AVX2
      --chart FILE        draw the ratios at the large sizes, as SVG
  -h, --help              print this
NAMES are parts of names, with commas between: -w matmul,blur -c kiln,openmp.

Method
  Kiln runs the obvious one-item kernel, untuned. A peer runs the same algorithm, without fast math
  or manual tiling. It tries each of its settings (ISPC's targets, the vector widths of OpenMP, the
  group sizes of OpenCL, and other spellings of the loop) and competes with the fastest.

  Each contestant is a process with its own copy of the data, aligned and paged like the others, and
  may use every core. The results of each of its settings are first checked against scalar code.
  Then the contestants take turns, for seven rounds, each stopped by a signal outside its turn. A turn
  is a batch of launches after shorter ones that warm up, and a time is the median over the rounds.

  The limit is one more contestant. For a workload bound by memory, it streams through the same
  arrays and computes nothing; for one bound by arithmetic, it does as many multiply-adds in
  registers. Kiln's share is the limit's time over Kiln's.

  Run it on an idle machine: threads that spin lose far more than their share to other work. The
  last line says how much of the cores other work took.

The exit status is 1 if a contestant crashes or gives a wrong result. One that is absent is skipped.
)";

Filter parse_filter(const char* text) {
  Filter filter;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, ',');) filter.parts.push_back(part);
  return filter;
}

Seconds parse_seconds(const std::string& text) {
  std::istringstream stream(text);
  double seconds = 0;
  if (!(stream >> seconds) || !stream.eof() || seconds < 0)
    throw std::invalid_argument("--time takes a number of seconds, not '" + text + "'");
  return Seconds(seconds);
}

}  // namespace

bool Filter::passes(std::string_view name) const {
  return parts.empty() ||
         std::ranges::any_of(parts, [&](const std::string& part) { return name.find(part) != name.npos; });
}

std::optional<Options> parse_options(int count, char** words) {
  static constexpr option known[] = {{"workload", required_argument, nullptr, 'w'},
                                     {"size", required_argument, nullptr, 's'},
                                     {"contestant", required_argument, nullptr, 'c'},
                                     {"time", required_argument, nullptr, 't'},
                                     {"avx2", no_argument, nullptr, 'a'},
                                     {"chart", required_argument, nullptr, 'p'},
                                     {"help", no_argument, nullptr, 'h'},
                                     {}};
  Options options;
  options.command.assign(words, words + count);
  for (int letter = 0; (letter = getopt_long(count, words, "w:s:c:t:h", known, nullptr)) != -1;) {
    switch (letter) {
      case 'w': options.workloads = parse_filter(optarg); break;
      case 's': options.sizes = parse_filter(optarg); break;
      case 'c': options.contestants = parse_filter(optarg); break;
      case 't': options.duration = parse_seconds(optarg); break;
      case 'a': options.instruction_set = InstructionSet::avx2; break;
      case 'p': options.chart = optarg; break;
      case 'h': std::cout << help; return std::nullopt;
      default: throw std::invalid_argument("--help lists the options");
    }
  }
  if (optind < count)
    throw std::invalid_argument(std::string("'") + words[optind] + "' is no option; see --help");
  return options;
}

}  // namespace bench
