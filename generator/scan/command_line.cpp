#include "scan/command_line.hpp"

#include <clang/Driver/Options.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Option/OptTable.h>

namespace kiln::gen {
namespace {

namespace flag = clang::driver::options;

constexpr std::array kept_flags = {flag::OPT_D,
                                   flag::OPT_U,
                                   flag::OPT_I,
                                   flag::OPT_isystem,
                                   flag::OPT_iquote,
                                   flag::OPT_idirafter,
                                   flag::OPT_include,
                                   flag::OPT_imacros,
                                   flag::OPT_std_EQ,
                                   flag::OPT_stdlib_EQ,
                                   flag::OPT_target,
                                   flag::OPT__sysroot_EQ,
                                   flag::OPT_fsigned_char,
                                   flag::OPT_funsigned_char,
                                   flag::OPT_fno_signed_char,
                                   flag::OPT_fshort_enums,
                                   flag::OPT_fshort_wchar,
                                   flag::OPT_fpack_struct,
                                   flag::OPT_fpack_struct_EQ,
                                   flag::OPT_fwrapv,
                                   flag::OPT_fno_strict_overflow,
                                   flag::OPT_fchar8__t,
                                   flag::OPT_fno_char8__t,
                                   flag::OPT_fms_extensions,
                                   flag::OPT_fno_exceptions,
                                   flag::OPT_fno_rtti,
                                   flag::OPT_ftemplate_depth_EQ,
                                   flag::OPT_fmacro_prefix_map_EQ,
                                   flag::OPT_pthread,
                                   flag::OPT_march_EQ,
                                   flag::OPT_m_x86_Features_Group,
                                   flag::OPT_fconstexpr_depth_EQ,
                                   flag::OPT_fconstexpr_steps_EQ};

constexpr std::array own_flags = {
    "-fsyntax-only", "-w", "-fPIC", "-DKILN_GENERATOR", "-U_FORTIFY_SOURCE",
    // Gives the bodies of extern templates. The scan takes the module before any pass has run.
    "-O2",
    // Lines for messages, and variable names for the printed source.
    "-g", "-fdebug-compilation-dir=.",
    // Fusion is decided once, here, so that every back end gives the same bits.
    "-ffp-contract=on",
    // Each _Float16 operation rounds, which would otherwise depend on the target and -march.
    "-Xclang", "-ffloat16-excess-precision=none", "-fno-math-errno", "-fno-strict-aliasing",
    "-fno-builtin-printf"};

}  // namespace

std::vector<std::string> clang_command_line(const SourceFile& file) {
  llvm::SmallVector<const char*> given;
  for (const std::string& word : file.compiler_flags) given.push_back(word.c_str());
  unsigned missing_index = 0;
  unsigned missing_count = 0;
  const llvm::opt::InputArgList parsed = clang::driver::getDriverOptTable().ParseArgs(
      given, missing_index, missing_count, llvm::opt::Visibility(flag::ClangOption));

  // Ahead of the user's own forced includes, which may hold the libraries that it configures.
  llvm::opt::ArgStringList words = {KILN_CLANG_PATH, "-std=gnu++20", "-include",
                                    "kiln/detail/lowered_library.hpp"};
  for (const llvm::opt::Arg* argument : parsed) {
    const auto matches = [&](flag::ID id) { return argument->getOption().matches(id); };
    if (llvm::any_of(kept_flags, matches)) argument->render(parsed, words);
    // Only its half for __FILE__: messages and reports open the files that the debug information names.
    if (matches(flag::OPT_ffile_prefix_map_EQ))
      words.push_back(parsed.MakeArgString(llvm::Twine("-fmacro-prefix-map=") + argument->getValue()));
  }
  llvm::append_range(words, own_flags);
  words.append({"-x", file.is_header ? "c++-header" : "c++", file.path.c_str()});
  return {words.begin(), words.end()};
}

}  // namespace kiln::gen
