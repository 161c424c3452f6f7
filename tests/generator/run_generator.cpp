#include "run_generator.hpp"

#include <sys/wait.h>

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

Generated::Generated(const std::string& source, const std::string& options, const std::string& flags,
                     const std::string& file_name) {
  std::ofstream(folder_.path() / file_name) << source;
  std::ofstream(folder_.path() / "flags") << "-I" KILN_INCLUDE_FOLDER "\n-include\nkiln/kernel.hpp\n"
                                          << flags;
  const std::string command = "cd '" + folder_.path().string() + "' && '" KILN_GENERATOR_PATH "' file '" +
                              file_name + "' --name=test --backends=cpu,cuda --flags=flags --output=out " +
                              options + " >out.log 2>&1";
  const int status = std::system(command.c_str());
  has_succeeded = status == 0;
  printed = output(".log");
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) <= 1) << "the generator crashed:\n" << printed;
}

std::string Generated::output(const std::string& extension) const {
  return read_file(folder_.path() / ("out" + extension));
}

std::string Generated::disassembly() const {
  const std::string command =
      "cd '" + folder_.path().string() + "' && '" KILN_OBJDUMP_PATH "' -d --symbolize-operands out.o >out.s";
  EXPECT_EQ(std::system(command.c_str()), 0);
  return output(".s");
}
