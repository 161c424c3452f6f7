#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string_view>
#include <system_error>

namespace kiln::cuda {

inline constexpr std::string_view draft_extension = ".kiln-draft";

/// Writes a draft beside `file` and renames it, so that readers see the old file or the whole new one. The
/// umask applies to `mode`. A failure leaves nothing behind.
[[nodiscard]] std::error_code publish(const std::filesystem::path& file, std::string_view bytes, mode_t mode);

/// Removes a draft unless its writer is still at work.
void remove_if_abandoned(const std::filesystem::path& draft);

}  // namespace kiln::cuda
