#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "monitor/compile/property.h"

namespace mcn {

// The first `most` bytes of a file.
absl::StatusOr<std::string> read_file(const std::string& path, size_t most);

// Compiles files and folders of properties. Appends errors and warnings to `messages`; nothing if there are
// errors.
std::optional<Program> load_specs(const std::vector<std::string>& paths, std::string& messages);

}  // namespace mcn
