// The layout of a recording; docs/recordings.md describes it.
#pragma once

#include <cstdint>

#include "monitor/term/term.h"

namespace mcn {

// No text trace starts like this, since it is not UTF-8.
inline constexpr Bytes kRecordingMagic = "\x89MCNREC";
inline constexpr uint8_t kRecordingVersion = 1;
inline constexpr size_t kMostBlockBytes = size_t{256} << 20U;

// Each entry starts with its type, its node and the size of the rest. A lower type is an EventKind.
enum class EntryType : uint8_t {
  kNode = 128,       // its name; empty while it is not known
  kHolds = 129,      // what is recorded from here on, as a list of binaries
  kUnwatched = 130,  // the reason of a gap that is no event
  kEnd = 131,
};

inline constexpr size_t kEntryHeadBytes = 9;
// Slot, number and time. The subject, if any, and the fields follow.
inline constexpr size_t kEventHeadBytes = 20;

}  // namespace mcn
