#include "run_generator.hpp"

#include <sys/wait.h>

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

Generated::Generated(const std::string& source, const std::string& options, const std::string& flags,
                     const std::string& file_name) {
  std::string pattern = std::filesystem::temp_directory_path() / "kiln-XXXXXX";
  folder_ = mkdtemp(pattern.data());
  std::ofstream(folder_ / file_name) << source;
  std::ofstream(folder_ / "flags") << "-I" KILN_INCLUDE_FOLDER "\n-include\nkiln/kernel.hpp\n" << flags;
  const std::string command = "cd '" + folder_.string() + "' && '" KILN_GENERATOR_PATH "' file '" +
                              file_name + "' --name=test --backends=cpu,cuda --flags=flags --output=out " +
                              options + " >out.log 2>&1";
  const int status = std::system(command.c_str());
  has_succeeded = status == 0;
  printed = output(".log");
  EXPECT_LE(WEXITSTATUS(status), 1) << "the generator crashed:\n" << printed;
}

Generated::~Generated() { std::filesystem::remove_all(folder_); }

std::string Generated::output(const std::string& extension) const {
  std::ostringstream text;
  text << std::ifstream(folder_ / ("out" + extension)).rdbuf();
  return text.str();
}
