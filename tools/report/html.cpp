#include "pages.hpp"

#include <sstream>

namespace kiln::tool {
namespace {

constexpr const char* head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>Kiln kernels</title>
<style>
  :root { color-scheme: light dark; --faint: #8883; }
  body { font: 15px/1.45 system-ui, sans-serif; margin: 2em; }
  nav a { margin-right: 1em; white-space: nowrap; }
  h2 { border-top: 1px solid var(--faint); margin-top: 1.5em; padding-top: 1em; }
  h3, summary { font-size: 1em; font-weight: 600; margin: .5em 0; overflow-wrap: anywhere; }
  table { border-collapse: collapse; margin: 1em 0; }
  td, th { border-bottom: 1px solid var(--faint); padding: .2em 1.5em .2em 0; text-align: left; vertical-align: top; }
  .beside { display: grid; gap: 1.5em; grid-template-columns: repeat(auto-fit, minmax(min(28em, 100%), 1fr)); }
  .beside > div { min-width: 0; }
  pre { background: #8881; font-size: 13px; margin: 0; max-height: 40em; overflow: auto; padding: .7em; }
  pre i { color: #888; display: inline-block; font-style: normal; user-select: none; width: 3.5em; }
  mark { background: #f904; color: inherit; }
</style>
<h1>Kiln kernels</h1>
)";

std::string escaped(const std::string& text) {
  std::string result;
  for (const char c : text)
    result += c == '<'   ? "&lt;"
              : c == '>' ? "&gt;"
              : c == '&' ? "&amp;"
              : c == '"' ? "&quot;"
                         : std::string(1, c);
  return result;
}

std::string element(const std::string& tag, const std::string& text) {
  return "<" + tag + ">" + escaped(text) + "</" + tag + ">";
}

void write_table(std::ostream& page, const Table& table) {
  if (table.size() < 2) return;
  page << "<table>\n";
  for (const Row& row : table) {
    if (row.empty()) continue;
    page << "<tr>";
    for (const std::string& cell : row) page << element(&row == &table.front() ? "th" : "td", cell);
    page << "</tr>\n";
  }
  page << "</table>\n";
}

/// Marks the lines that have a slow access.
void write_listing(std::ostream& page, const Json& listing, const Json& accesses) {
  page << element("h3", listing["file"]) << "<pre>";
  for (int number = listing["first_line"]; const Json& line : listing["lines"]) {
    const auto is_slow_here = [&](const Json& access) {
      return access["file"] == listing["file"] && access["line"] == number &&
             !access["advice"].get<std::string>().empty();
    };
    page << "<i>" << number << "</i>"
         << (std::ranges::any_of(accesses, is_slow_here) ? element("mark", line) : escaped(line)) << '\n';
    ++number;
  }
  page << "</pre>\n";
}

std::string without_line_directives(const std::string& source) {
  std::istringstream lines(source);
  std::string text;
  for (std::string line; std::getline(lines, line);)
    if (!line.starts_with("#line ")) text += line + '\n';
  return text;
}

void write_kernel(std::ostream& page, const Json& kernel) {
  for (const Table& table : {facts_of(kernel), accesses_of(kernel), gpu_figures_of(kernel)})
    write_table(page, table);
  page << "<div class=\"beside\"><div>\n";
  for (const Json& listing : kernel["listings"]) write_listing(page, listing, kernel["accesses"]);
  page << "</div><div>\n";
  for (const Json& source : kernel["cuda"]) {
    page << (source["name"] == "plain" ? "<details open>" : "<details>")
         << element("summary", "CUDA-C, " + source["name"].get<std::string>())
         << element("pre", without_line_directives(source["source"])) << "</details>\n";
  }
  page << "</div></div>\n";
}

}  // namespace

std::string as_html(const Json& report) {
  std::ostringstream page;
  page << head << element("p", gpu_note_of(report)) << "\n<nav>\n";
  for (int index = 0; const Json& kernel : report["kernels"])
    page << "<a href=\"#k" << index++ << "\">" << escaped(kernel["name"]) << "</a>\n";
  page << "</nav>\n";
  for (int index = 0; const Json& kernel : report["kernels"]) {
    page << "<h2 id=\"k" << index++ << "\">" << escaped(kernel["name"]) << "</h2>\n";
    write_kernel(page, kernel);
  }
  return page.str();
}

}  // namespace kiln::tool
