#include "binary.hpp"
#include "commands.hpp"

#include <kiln/cuda/compile_ahead.hpp>

#include "fail.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>

namespace kiln::tool {
namespace {

/// What `ldd` says, which knows the loader's rules and runs none of the program.
std::vector<std::string> linked_libraries(const std::string& binary) {
  // Through the environment, so that the shell reads nothing into the name.
  setenv("KILN_BINARY", std::filesystem::canonical(binary).c_str(), 1);
  std::FILE* listing = popen("LC_ALL=C ldd \"$KILN_BINARY\" 2>/dev/null", "r");
  std::vector<std::string> libraries;
  for (std::array<char, 8192> text{};
       listing != nullptr && std::fgets(text.data(), text.size(), listing) != nullptr;) {
    // "name => path (address)", "path (address)" or "name => not found", after a tab.
    const std::string line = text.data() + 1;
    const std::size_t arrow = line.find(" => ");
    const std::size_t start = arrow == std::string::npos ? 0 : arrow + 4;
    const std::string path = line.substr(start, line.rfind(" (") - start);
    if (line.ends_with("=> not found\n")) {
      std::fprintf(stderr, "kiln: warning: %s is not found, so any kernels in it are left out\n",
                   line.substr(0, arrow).c_str());
    } else if (path.find('/') != std::string::npos && std::filesystem::exists(path)) {
      libraries.push_back(path);
    }
  }
  if (listing == nullptr || pclose(listing) != 0)
    std::fprintf(stderr,
                 "kiln: warning: ldd cannot list the libraries of '%s'; compile each that has kernels\n",
                 binary.c_str());
  return libraries;
}

void print_image(const KernelRegistrationInfo& info, const CompiledKernel& image) {
  std::string name(info.full_name);
  for (const detail::CudaVariant& variant : info.code->cuda_variants)
    if (variant.source == info.cuda_source) name += detail::concatenate(" (", variant.name, ')');
  std::printf("%-12s %8zu bytes  %s\n", image.architecture.c_str(), image.binary().size(), name.c_str());
  std::fflush(stdout);
}

}  // namespace

void compile(const CompileArguments& arguments) {
  std::vector<Binary> binaries = {Binary(arguments.binary)};
  for (const std::string& library : linked_libraries(arguments.binary))
    if (Binary binary(library); !binary.kernels().empty()) binaries.push_back(std::move(binary));

  cuda::AheadOfTime job{{}, arguments.architectures, arguments.options, print_image};
  for (const Binary& binary : binaries)
    job.kernels.insert(job.kernels.end(), binary.kernels().begin(), binary.kernels().end());
  if (job.kernels.empty())
    detail::fail("there is no kernel in '", arguments.binary, "' or in the libraries that it links");

  const std::string output =
      arguments.output.empty() ? cuda::cubins_beside(arguments.binary).string() : arguments.output;
  const std::size_t images = cuda::compile_ahead(job, output);
  std::printf("Wrote %zu %s to %s\n", images, images == 1 ? "image" : "images", output.c_str());
}

}  // namespace kiln::tool
