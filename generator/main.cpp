// kiln-gen, which add_compute_kernels runs: `file` once for each scanned file, then `table` for the target.
#include "pipeline.hpp"
#include "registry/registry.hpp"
#include "support/diagnostic.hpp"
#include "support/files.hpp"
#include "support/passes.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/PrettyStackTrace.h>
#include <llvm/Support/thread.h>

namespace kiln::gen {
namespace {

namespace cl = llvm::cl;

cl::OptionCategory category("Kiln");
cl::SubCommand file_command("file", "Generate the code for the kernels of one C++ file");
cl::SubCommand table_command("table", "Generate a target's registry table from the manifests of its files");
cl::SubCommandGroup both_commands = {&file_command, &table_command};

cl::opt<std::string> target("name", cl::desc("The CMake target's name, as an identifier"), cl::Required,
                            cl::sub(both_commands), cl::cat(category));
cl::opt<std::string> output("output", cl::desc("The path of the outputs, less their extensions"),
                            cl::Required, cl::sub(both_commands), cl::cat(category));
cl::opt<std::string> source(cl::Positional, cl::desc("<source>"), cl::Required, cl::sub(file_command));
cl::opt<std::string> flags_file(
    "flags",
    cl::desc("A file with a compiler flag on each line, after SHELL: several, or after INCLUDE: a header"),
    cl::Required, cl::sub(file_command), cl::cat(category));
cl::opt<bool> is_header("header", cl::desc("The source is a header"), cl::sub(file_command),
                        cl::cat(category));
cl::opt<bool> dump_ir("dump-ir", cl::desc("Print the IR after each pass, with its time"),
                      cl::sub(file_command), cl::cat(category));
cl::list<Backend> backends("backends", cl::desc("For kernels that name none"), cl::CommaSeparated,
                           cl::OneOrMore,
                           cl::values(clEnumValN(Backend::cpu, "cpu", "SIMD object code"),
                                      clEnumValN(Backend::cuda, "cuda", "CUDA-C source"),
                                      clEnumValN(Backend::metal, "metal", "Metal source")),
                           cl::sub(file_command), cl::cat(category));
cl::list<std::string> manifests(cl::Positional, cl::desc("<manifests>"), cl::sub(table_command));

std::vector<std::string> read_flags() {
  const std::string text = read_file(flags_file);
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> flags;
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    if (line.consume_front("SHELL:")) {
      cl::TokenizeGNUCommandLine(line, saver, flags);
    } else if (line.consume_front("INCLUDE:")) {
      flags.append({"-include", saver.save(line.trim("<>\"")).data()});
    } else if (!line.empty()) {
      flags.push_back(saver.save(line).begin());
    }
  }
  return {flags.begin(), flags.end()};
}

std::string dependency_rule(llvm::StringRef made, llvm::ArrayRef<std::string> inputs) {
  const auto escape = [](llvm::StringRef path) {
    std::string escaped;
    for (const char c : path)
      escaped += c == '$' ? "$$" : c == ' ' || c == '#' ? std::string{'\\', c} : std::string{c};
    return escaped;
  };
  std::string rule = escape(made) + ":";
  for (const std::string& input : inputs) rule += " \\\n  " + escape(input);
  return rule + "\n";
}

/// The manifest is what the build system asks for. It goes first and comes back last, so that the outputs
/// of a run that failed or was killed are never trusted.
bool generate_file() {
  const std::string manifest = output + ".manifest";
  if (const auto error = llvm::sys::fs::remove(manifest))
    throw UserError({}, "cannot remove " + manifest + ": " + error.message());
  if (dump_ir) enable_ir_dump();
  FileJob job{{source, is_header, read_flags()}, target, Backend::none};
  for (const Backend backend : backends) job.backends = job.backends | backend;
  const auto outputs = generate(job);
  if (!outputs) return false;
  write_file(output + ".o", outputs->object);
  write_file(output + ".cpp", outputs->binding);
  write_file(output + ".json", outputs->report);
  write_file(output + ".d", dependency_rule(manifest, outputs->included_files));
  write_file(manifest, outputs->manifest);
  return true;
}

void generate_table() {
  std::vector<ManifestEntry> entries;
  for (const std::string& path : manifests) llvm::append_range(entries, read_manifest(path));
  if (entries.empty())
    throw UserError({}, "the SOURCES of target '" + target +
                            "' hold no kernel; mark a function KILN_KERNEL, or name a "
                            "template's specialisation in KILN_INSTANTIATE");
  // By its bare name, so that no output depends on the build folder.
  const TableFiles files = write_table(target, llvm::sys::path::filename(output + ".hpp"), entries);
  write_if_changed(output + ".hpp", files.header);
  write_file(output + ".cpp", files.source);
}

bool run_command() {
  try {
    if (file_command) return generate_file();
    if (!table_command) throw UserError({}, "name a command, `file` or `table`; see --help");
    generate_table();
    return true;
  } catch (const UserError& error) {
    error.print();
    return false;
  }
}

}  // namespace
}  // namespace kiln::gen

int main(int argc, char** argv) {
  const llvm::InitLLVM init(argc, argv);
  llvm::setBugReportMsg(
      "This is a bug in Kiln, not in your code. Please report it with the file that it was scanning.\n");
  llvm::cl::SetVersionPrinter([](llvm::raw_ostream& out) { out << "kiln-gen " KILN_VERSION "\n"; });
  llvm::cl::HideUnrelatedOptions(kiln::gen::category);
  llvm::cl::ParseCommandLineOptions(argc, argv, "Kiln's kernel generator\n");
  // Passes recurse as deep as a kernel's control flow nests.
  constexpr unsigned stack_bytes = 1U << 30;
  bool has_succeeded = false;
  llvm::thread(std::optional(stack_bytes), [&] { has_succeeded = kiln::gen::run_command(); }).join();
  return has_succeeded ? 0 : 1;
}
