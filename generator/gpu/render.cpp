#include "gpu/statement.hpp"
#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace kiln::gen::gpu {
namespace {

using namespace std::string_literals;

unsigned line_of(const Statement& statement) {
  const llvm::DILocation* place = user_frame(statement.place);
  return place != nullptr ? place->getLine() : 0;
}

bool fits_on_one_line(const Statement& branch) {
  constexpr std::size_t longest = 90;
  const Statement& only = branch.body.front();
  return branch.body.size() == 1 && branch.otherwise.empty() && only.body.empty() &&
         !only.is(Statement::Kind::loop) && only.declarations.empty() &&
         (line_of(only) == 0 || line_of(only) == line_of(branch)) &&
         branch.text.size() + only.text.size() <= longest;
}

class Renderer {
 public:
  void render(const Statements& statements, int depth) {
    for (const Statement& statement : statements) {
      for (const std::string& declaration : statement.declarations) write(depth, declaration + ";");
      follow(user_frame(statement.place));
      if (!statement.unroll_if.empty())
        for (const std::string& line : {"#if " + statement.unroll_if, "#pragma unroll"s, "#endif"s})
          write(0, line);
      switch (statement.kind) {
        case Statement::Kind::branch: render_branch(statement, "if (", depth); break;
        case Statement::Kind::loop: render_block(loop_head(statement), statement.body, "}", depth); break;
        case Statement::Kind::scope: render_block("do", statement.body, "} while (false);", depth); break;
        default: write(depth, statement.text + ";");
      }
    }
  }

  std::string text;

 private:
  static std::string loop_head(const Statement& loop) {
    if (!loop.step.empty()) return "for (" + loop.start + "; " + loop.text + "; " + loop.step + ")";
    return "while (" + (loop.text.empty() ? "true" : loop.text) + ")";
  }

  void render_block(const std::string& head, const Statements& body, const std::string& end, int depth) {
    write(depth, head + " {");
    render(body, depth + 1);
    write(depth, end);
  }

  void render_branch(const Statement& branch, llvm::StringRef opening, int depth) {
    const std::string head = opening.str() + branch.text + ")";
    if (opening.starts_with("if") && fits_on_one_line(branch))
      return write(depth, head + " " + branch.body.front().text + ";");
    write(depth, head + " {");
    render(branch.body, depth + 1);
    const Statements& rest = branch.otherwise;
    if (rest.empty()) return write(depth, "}");
    if (rest.size() != 1 || !rest.front().is(Statement::Kind::branch) || !rest.front().declarations.empty())
      return render_block("} else", rest, "}", depth);
    follow(user_frame(rest.front().place));
    render_branch(rest.front(), "} else if (", depth);
  }

  void follow(const llvm::DILocation* place) {
    if (place == nullptr || place->getLine() == 0) return;
    const bool is_same_file = place->getFilename() == file_;
    if (is_same_file && place->getLine() == line_) return;
    file_ = place->getFilename();
    line_ = place->getLine();
    text += "#line " + std::to_string(line_) + (is_same_file ? "" : " " + quoted(file_)) + "\n";
  }

  void write(int depth, const std::string& line) {
    text.append(2 * static_cast<std::size_t>(depth), ' ').append(line) += '\n';
    ++line_;
  }

  llvm::StringRef file_;
  unsigned line_ = 0;  ///< The number that the compiler gives the next line.
};

}  // namespace

std::string render(const Statements& statements) {
  Renderer renderer;
  renderer.render(statements, 1);
  return std::move(renderer.text);
}

}  // namespace kiln::gen::gpu
