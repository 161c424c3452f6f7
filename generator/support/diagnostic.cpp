#include "support/diagnostic.hpp"

#include <llvm/ADT/SmallString.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>

#include <set>
#include <tuple>

namespace kiln::gen {
namespace {

Location location_of(const llvm::DILocation& place) {
  // Line 0 marks code that the optimiser merged from several lines.
  const unsigned line = place.getLine() != 0 ? place.getLine() : place.getScope()->getSubprogram()->getLine();
  return {place.getFilename().str(), line, std::max(place.getColumn(), 1U)};
}

llvm::StringRef function_name(const llvm::DILocation& place) {
  return place.getScope()->getSubprogram()->getName();
}

void print_at(const Location& location, llvm::SourceMgr::DiagKind kind, const std::string& message) {
  const auto& [file, line, column] = location;
  llvm::SourceMgr sources;
  std::string found;
  const unsigned buffer = line == 0 ? 0 : sources.AddIncludeFile(file, {}, found);
  const llvm::SMLoc place =
      buffer == 0 ? llvm::SMLoc() : sources.FindLocForLineAndColumn(buffer, line, column);
  if (place.isValid()) return sources.PrintMessage(llvm::errs(), place, kind, message);
  const std::string where = line == 0 ? file : file + ":" + std::to_string(line);
  llvm::SMDiagnostic(where, kind, message).print(file.empty() ? "kiln-gen" : nullptr, llvm::errs());
}

}  // namespace

UserError& UserError::note(Location location, const llvm::Twine& message) {
  parts_.push_back({std::move(location), message.str()});
  return *this;
}

void UserError::print() const {
  for (const Part& part : parts_)
    print_at(part.location, &part == &parts_.front() ? llvm::SourceMgr::DK_Error : llvm::SourceMgr::DK_Note,
             part.message);
}

void warn(const Location& location, const llvm::Twine& message) {
  print_at(location, llvm::SourceMgr::DK_Warning, message.str());
}

bool is_library_file(llvm::StringRef path) {
  llvm::SmallString<256> plain(path);
  llvm::sys::path::remove_dots(plain, /*remove_dot_dot=*/true);
  const llvm::StringRef name = plain;
  return name.empty() || name.starts_with("/usr/include/") || name.starts_with("/usr/lib/") ||
         name.starts_with("/usr/local/include/") || name.contains("/include/c++/") ||
         name.contains("/include/kiln/");
}

const llvm::DILocation* user_frame(const llvm::DILocation* location) {
  while (location != nullptr && is_library_file(location->getFilename())) location = location->getInlinedAt();
  return location;
}

std::optional<Location> own_line(const llvm::Value& instruction) {
  const auto* source = llvm::dyn_cast<llvm::Instruction>(&instruction);
  const llvm::DILocation* frame = source != nullptr ? user_frame(source->getDebugLoc().get()) : nullptr;
  if (frame == nullptr || frame->getLine() == 0) return std::nullopt;
  return Location{frame->getFilename().str(), frame->getLine()};
}

Location nearest_line(const llvm::Instruction& instruction, const Declaration& kernel) {
  llvm::SmallVector<const llvm::Value*> candidates = {&instruction};
  // An access is written where its address is, and a comparison where its result is tested.
  if (!llvm::isa<llvm::CmpInst>(instruction))
    llvm::append_range(candidates, llvm::reverse(instruction.operands()));
  llvm::append_range(candidates, instruction.users());
  for (const llvm::Value* candidate : candidates)
    if (const auto line = own_line(*candidate)) return *line;
  return kernel.location;
}

std::string name_of_table(llvm::StringRef symbol) {
  // Clang's names for a string and a local array's first values are `.str` and `__const.function.array`.
  if (symbol.starts_with("__const.")) return symbol.rsplit('.').second.str();
  return symbol.starts_with(".") ? "" : llvm::demangle(symbol);
}

void refuse(const Declaration& kernel, const llvm::Instruction& culprit, const llvm::Twine& problem,
            const llvm::Twine& remedy) {
  const llvm::DILocation* frame = user_frame(culprit.getDebugLoc().get());
  if (frame == nullptr) refuse(kernel, problem, remedy);
  const Location place = location_of(*frame);
  UserError error(place, "kernel '" + kernel.full_name + "' " + problem);
  // A recursion that was partly inlined passes through the same calls again and again.
  std::set<std::tuple<llvm::StringRef, unsigned, unsigned>> shown;
  for (const llvm::DILocation* caller = nullptr; (caller = user_frame(frame->getInlinedAt())) != nullptr;
       frame = caller)
    if (shown.emplace(caller->getFilename(), caller->getLine(), caller->getColumn()).second)
      error.note(location_of(*caller), "reached through this call to '" + function_name(*frame) + "'");
  throw std::move(error.note(place, remedy));
}

void refuse(const Declaration& kernel, const llvm::Twine& problem, const llvm::Twine& remedy) {
  throw std::move(UserError(kernel.location, "kernel '" + kernel.full_name + "' " + problem)
                      .note(kernel.location, remedy));
}

}  // namespace kiln::gen
