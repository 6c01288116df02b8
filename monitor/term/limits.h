#pragma once

#include <cstddef>

namespace mcn {

// Comparing, printing and copying a term recurse, so depth is refused where a term enters or is built.
inline constexpr int kMaxTermDepth = 2000;
inline constexpr size_t kMaxTermBytes = size_t{64} << 20U;
// Where the VM of OTP 25 raises system_limit.
inline constexpr size_t kMaxIntegerBits = size_t{1} << 25U;

}  // namespace mcn
