#include "shrink.hpp"
#include "write/kernel.hpp"

#include <getopt.h>

#include <charconv>
#include <fstream>
#include <iostream>
#include <random>
#include <sstream>

namespace fuzz {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view help = R"(usage: ./dev fuzz [options] [files]
Writes random kernels, and compares each way of running them with the reference device.
A kernel that fails is shrunk and saved as failure-<seed>.hpp. Given such files, tests those instead.

  --seed N            the first kernel's seed, from which the others count up (default: random)
  --count N           stop after this many kernels
  --seconds N         start no batch after this long (default: 60, unless there is a count)
  --shrink-seconds N  how long to shrink each failure (default: 120)
  --failures FOLDER   where to save them (default: the current folder)
  --generator PATH    test another kiln-gen than this build's
  --plant-faults      only of ./dev fuzz: show that faults in a copy of the generator are found

The exit status is 1 if a kernel fails.
)";

constexpr std::uint64_t kernels_per_batch = 100;

struct Options {
  std::uint64_t seed = std::random_device()();
  std::optional<std::uint64_t> count;
  std::optional<std::chrono::seconds> time;
  std::chrono::seconds shrink_time{120};
  std::filesystem::path failures = ".", generator = KILN_FUZZ_GENERATOR;
  std::vector<std::string> files;
};

std::uint32_t parse_number(std::string_view text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end())
    throw std::invalid_argument("'" + std::string(text) + "' is not a whole number of up to 32 bits");
  return number;
}

Options parse_options(int argc, char** argv) {
  constexpr auto known = std::to_array<option>({{"seed", required_argument, nullptr, 's'},
                                                {"count", required_argument, nullptr, 'c'},
                                                {"seconds", required_argument, nullptr, 't'},
                                                {"shrink-seconds", required_argument, nullptr, 'r'},
                                                {"failures", required_argument, nullptr, 'f'},
                                                {"generator", required_argument, nullptr, 'g'},
                                                {"help", no_argument, nullptr, 'h'},
                                                {}});
  Options options;
  for (int key = 0; (key = getopt_long(argc, argv, "h", known.data(), nullptr)) != -1;) {
    switch (key) {
      case 's': options.seed = parse_number(optarg); break;
      case 'c': options.count = parse_number(optarg); break;
      case 't': options.time = std::chrono::seconds(parse_number(optarg)); break;
      case 'r': options.shrink_time = std::chrono::seconds(parse_number(optarg)); break;
      case 'f': options.failures = optarg; break;
      case 'g': options.generator = optarg; break;
      case 'h': std::cout << help; std::exit(0);
      default: throw std::invalid_argument("see --help");
    }
  }
  if (!options.count && !options.time) options.time = std::chrono::minutes(1);
  options.files.assign(argv + optind, argv + argc);
  return options;
}

std::string as_comment(const Failure& failure) {
  std::string comment = "// Failed: " + failure.stage + "\n";
  std::istringstream lines(failure.detail);
  for (std::string line; std::getline(lines, line);) comment += "// " + line + "\n";
  return comment;
}

void report(std::uint64_t seed, const Failure& failure, Tester& tester, const Options& options) {
  std::cout << "Seed " << seed << " failed: " << failure.stage << '\n';
  const FailingKernel small = shrink(write_kernel(seed), failure, tester, options.shrink_time);
  const std::string text = as_comment(small.failure) + small.source;
  create_directories(options.failures);
  const std::filesystem::path path = options.failures / ("failure-" + std::to_string(seed) + ".hpp");
  std::ofstream(path) << text;
  std::cout << text << "Saved as " << path.string() << "\n\n";
}

bool test_random_kernels(Tester& tester, const Options& options) {
  const auto start = Clock::now();
  const std::uint64_t count = options.count.value_or(UINT64_MAX);
  std::uint64_t tested = 0;
  std::uint64_t failed = 0;
  while (tested < count && (!options.time || Clock::now() - start < *options.time)) {
    std::vector<std::string> sources;
    while (sources.size() < std::min(kernels_per_batch, count - tested))
      sources.push_back(write_kernel(options.seed + tested + sources.size()).print());
    for (const auto& verdict : tester.test(sources)) {
      if (verdict) report(options.seed + tested, *verdict, tester, options);
      failed += verdict ? 1 : 0;
      ++tested;
    }
    std::cout << tested << " kernels from seed " << options.seed << " in "
              << (Clock::now() - start) / std::chrono::seconds(1) << " s; " << failed << " failed\n"
              << std::flush;
  }
  return failed == 0;
}

bool test_files(Tester& tester, std::span<const std::string> files) {
  std::vector<std::string> sources;
  for (const std::string& path : files) {
    std::ifstream file(path);
    if (!file) throw std::invalid_argument("cannot read " + path);
    sources.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  }
  const Verdicts verdicts = tester.test(sources);
  for (std::size_t index = 0; index < files.size(); ++index)
    std::cout << files[index] << '\n' << (verdicts[index] ? as_comment(*verdicts[index]) : "// Passed\n");
  return std::ranges::none_of(verdicts, &std::optional<Failure>::has_value);
}

bool run(const Options& options) {
  Tester tester(options.generator);
  std::cout << "Comparing reference";
  for (const Tester::Device& device : tester.devices()) std::cout << ", " << device.name;
  std::cout << '\n';
  return options.files.empty() ? test_random_kernels(tester, options) : test_files(tester, options.files);
}

}  // namespace
}  // namespace fuzz

int main(int argc, char** argv) {
  try {
    return fuzz::run(fuzz::parse_options(argc, argv)) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "kiln_fuzz: " << error.what() << '\n';
    return 2;
  }
}
