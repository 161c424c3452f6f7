// The forms of a report for people. Both are made from its JSON form.
#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

namespace kiln::tool {

using Json = nlohmann::json;
using Row = std::vector<std::string>;

/// The heading, and then the rows. A table of facts has an empty heading.
using Table = std::vector<Row>;

std::string gpu_note_of(const Json& report);
Table facts_of(const Json& kernel);
Table accesses_of(const Json& kernel);
Table gpu_figures_of(const Json& kernel);

std::string as_text(const Json& report);
std::string as_html(const Json& report);

}  // namespace kiln::tool
