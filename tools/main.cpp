#include "commands.hpp"

#include <CLI/CLI.hpp>

#include <iostream>

namespace {

using namespace kiln::tool;

void add_compile(CLI::App& app, CompileArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("compile", "Compile a program's kernels ahead, so that it needs no NVRTC");
  command.add_option("program", arguments.binary, "A program or shared library. It is read, and not run")
      ->required();
  command
      .add_option("-a,--arch", arguments.architectures, "As sm_80,sm_90; compute_90 gives PTX for later GPUs")
      ->required()
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("-o,--output", arguments.output, "By default <program>.cubins, which the program finds");

  kiln::CompilationOptions& options = arguments.options;
  command.option_defaults()->group("Also compile for a prepare() with these CompilationOptions");
  command.add_flag("--no-optimize{false}", options.optimize);
  command.add_flag("--debug-info", options.debug_info);
  command.add_flag("--line-info", options.line_info);
  command.add_flag("--fast-math", options.fast_math);
  command.add_option("--max-registers", options.max_registers);
  command.add_option("--extra-flag", options.extra_flags, "May be repeated")->allow_extra_args(false);
  command.callback([&] { compile(arguments); });
}

void add_report(CLI::App& app, ReportArguments& arguments) {
  CLI::App& command = *app.add_subcommand(
      "report", "Say what Kiln made of each kernel; the CMake target <target>_kernel_report runs this");
  command.add_option("inputs", arguments.inputs, "The generator's JSON files")
      ->required()
      ->check(CLI::ExistingFile);
  command.add_option("-a,--arch", arguments.architecture, "The GPU architecture")->capture_default_str();
  command
      .add_option("-o,--output", arguments.output,
                  "The path of the .txt, .json and .html files, less the extension")
      ->required();
  command.callback([&] { report(arguments); });
}

/// The library would start a trace when it is loaded, and so replace that of the user's last run.
void ignore_trace(int /*argc*/, char** /*argv*/, char** variables) {
  constexpr std::string_view name = "KILN_TRACE=";
  for (; *variables != nullptr; ++variables)
    if (std::string_view(*variables).starts_with(name)) (*variables)[name.size()] = '\0';
}
[[gnu::used, gnu::section(".preinit_array")]] auto* const before_the_library = ignore_trace;

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Shows what Kiln finds on this machine, and prepares programs for others.", "kiln");
  app.set_version_flag("--version", KILN_VERSION);
  app.require_subcommand(0, 1);
  app.add_subcommand("devices", "List the devices, and say why one is unusable")->callback(list_devices);
  CLI::App& cache = *app.add_subcommand("cache", "List or clear the cache of compiled kernels");
  cache.require_subcommand(0, 1);
  cache.add_subcommand("list", "List its entries, as `kiln cache` does");
  const CLI::App& clear = *cache.add_subcommand("clear", "Remove its entries");
  cache.callback([&] { clear.parsed() ? clear_cache() : list_cache(); });
  CompileArguments arguments;
  add_compile(app, arguments);
  ReportArguments report_arguments;
  add_report(app, report_arguments);

  CLI11_PARSE(app, argc, argv);
  if (app.get_subcommands().empty()) std::cout << app.help();
} catch (const std::exception& error) {
  std::cerr << "kiln: error: " << error.what() << '\n';
  return 1;
}
