#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace fuzz {

/// Runs an action in a child process, for at most `limit` of processor time.
/// If it throws, crashes or is stopped, returns what it printed and how it ended.
std::optional<std::string> trouble_in(std::chrono::seconds limit, const std::function<void()>& action);

/// The same for a shell command.
std::optional<std::string> trouble_in(const std::string& command);

}  // namespace fuzz
