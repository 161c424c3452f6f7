#include "support/files.hpp"

#include "support/diagnostic.hpp"

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

namespace kiln::gen {

std::string read_file(llvm::StringRef path) {
  const auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) throw UserError({}, "cannot read " + path + ": " + file.getError().message());
  return (*file)->getBuffer().str();
}

void write_file(llvm::StringRef path, llvm::StringRef contents) {
  auto error = llvm::writeToOutput(path, [&](llvm::raw_ostream& out) {
    out << contents;
    return llvm::Error::success();
  });
  if (error) throw UserError({}, "cannot write " + llvm::toString(std::move(error)));
}

void write_if_changed(llvm::StringRef path, llvm::StringRef contents) {
  const auto old = llvm::MemoryBuffer::getFile(path);
  if (!old || (*old)->getBuffer() != contents) write_file(path, contents);
}

}  // namespace kiln::gen
