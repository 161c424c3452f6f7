#include "run/workshop.hpp"

#include "cuda/constants.hpp"
#include "run/launch.hpp"
#include "run/process.hpp"
#include "write/kernel.hpp"

#include <dlfcn.h>

#include <fstream>
#include <sstream>

namespace fuzz {
namespace {

std::string in_namespace(const std::string& name, std::string_view text) {
  return "namespace " + name + " {\n" + std::string(text) + "\n}\n";
}

/// The constants' macros reach no further, since all the sources of a batch share one file.
std::string with_constants(const kiln::KernelRegistrationInfo& info, std::string_view source) try {
  const auto constants = kiln::cuda::constants_of(Launch(info, Launch::with_constants).tested_call());
  std::string text = kiln::cuda::macros_for(constants) + std::string(source);
  for (const auto& constant : constants) text += "\n#undef KILN_CONSTANT_" + std::to_string(constant.index);
  return text;
} catch (const kiln::Error& refusal) {
  throw Failure{"launch", refusal.what()};
}

}  // namespace

Workshop::Workshop(const std::filesystem::path& generator) : generator_(absolute(generator)) {
  std::ofstream(folder_ / "flags") << "SHELL:" KILN_FUZZ_FLAGS "\n";
  std::ofstream(folder_ / "host.cpp") << "#include \"batch.cpp\"\n#include \"table.cpp\"\n";
}

std::string Workshop::name_prefix() const { return "batch" + std::to_string(batches_) + "_"; }

std::optional<std::size_t> Workshop::suspect(const Failure& failure) const {
  const std::size_t place = failure.detail.find(name_prefix());
  if (place == std::string::npos) return std::nullopt;
  return std::stoul(failure.detail.substr(place + name_prefix().size()));
}

void Workshop::run(const char* stage, const std::string& command) const {
  if (const auto trouble = trouble_in("cd '" + folder_.string() + "' && " + command))
    throw Failure{stage, *trouble};
}

std::shared_ptr<void> Workshop::compile(const char* stage, const std::string& command) const {
  // The loader knows a library by its path, and may not have unloaded the last one.
  const std::string library = folder_ / (stage + std::to_string(batches_) + ".so");
  run(stage, command + " -o '" + library + "'");
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  std::filesystem::remove(library);
  if (handle == nullptr) throw Failure{stage, dlerror()};
  return {handle, dlclose};
}

std::vector<Workshop::Kernel> Workshop::build(std::span<const std::string> sources) {
  ++batches_;
  std::vector<std::string> names;
  std::string text = preamble();
  for (const std::string& source : sources) {
    names.push_back(name_prefix() + std::to_string(names.size()));
    text += in_namespace(names.back(), source);
  }
  std::ofstream(folder_ / "kernels.hpp") << text;
  const std::string generator = "'" + generator_.string() + "'";
  run("generator", generator +
                       " file \"$PWD/kernels.hpp\" --header --name=fuzz --backends=cpu,cuda --flags=flags "
                       "--output=batch && " +
                       generator + " table --name=fuzz --output=table batch.manifest");
  const auto host =
      compile("host compiler", KILN_FUZZ_HOST_COMMAND " host.cpp batch.o " KILN_FUZZ_HOST_LIBRARIES);

  const kiln::Registry registry = kiln::registry();
  const auto info_of = [&](const std::string& name) -> auto& { return registry.at(name + "::kernel"); };
  const auto sources_of = [&](const std::string& name) {
    const auto& info = info_of(name);
    const auto variants = info.code->cuda_variants;
    std::vector<std::pair<std::string, std::string>> all = {{name, std::string(info.cuda_source)}};
    for (const auto& variant : variants)
      all.emplace_back(name + "_" + std::string(variant.name), variant.source);
    if (!variants.empty())
      all.emplace_back(name + "_constants", with_constants(info, variants.front().source));
    return all;
  };
  text.clear();
  for (const std::string& name : names) {
    // The sources of a kernel have one name for their entries, which no namespace keeps apart.
    const std::string entry(info_of(name).cuda_entry_point);
    for (const auto& [label, source] : sources_of(name)) {
      std::ostringstream part;
      part << "#define " << entry << " entry_" << label << "\n#define kiln_shim_launch launch_" << label
           << '\n'
           << source << "\nKILN_SHIM_ENTRY(" << entry << ")\n#undef kiln_shim_launch\n#undef " << entry;
      text += in_namespace(label, part.str());
    }
  }
  std::ofstream(folder_ / "printed.cpp") << text;
  const auto printed =
      compile("CUDA-C compiler", KILN_FUZZ_SHIM_COMMAND " printed.cpp " KILN_FUZZ_SHIM_LIBRARY);

  std::vector<Kernel> kernels;
  kernels.reserve(names.size());
  for (const std::string& name : names) {
    kernels.push_back({info_of(name), {}, host});
    for (const auto& [label, source] : sources_of(name))
      kernels.back().printed.emplace_back(kiln_shim::Dialect::cuda, printed, "launch_" + label);
  }
  return kernels;
}

}  // namespace fuzz
