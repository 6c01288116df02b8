// The entries of a text trace, for reading and for writing.
#pragma once

#include <array>
#include <string>

#include "monitor/event/event.h"
#include "monitor/term/print.h"

namespace mcn {

// One letter for each argument: P the process whose event it is, t a term, s a signature {M,F,Args}, and -
// for a field that is not written. A capital T is a term that may be left out, and then is `fallback`.
struct EntryFormat {
  Bytes name;
  EventKind kind;
  Bytes arguments;
  Bytes fallback;  // an atom; empty for []
};

inline constexpr auto kEntryFormats = std::to_array<EntryFormat>({
    {"fork", EventKind::kFork, "Pts", ""},
    {"init", EventKind::kInit, "PtsT", ""},
    {"exit", EventKind::kExit, "Pt", ""},
    {"send", EventKind::kSend, "Ptt", ""},
    {"recv", EventKind::kRecv, "Pt", ""},
    {"calls", EventKind::kCalls, "Ps", ""},
    {"call", EventKind::kCall, "PttT", "undefined"},
    {"reply", EventKind::kReply, "ttPT", "undefined"},
    {"cast", EventKind::kCast, "Pt", ""},
    {"info", EventKind::kInfo, "Pt", ""},
    {"timeout", EventKind::kTimeout, "P", ""},
    {"found", EventKind::kFound, "P-sT", ""},
    {"idle", EventKind::kIdle, "P", ""},
    {"adopt", EventKind::kAdopt, "P-sT", ""},
    {"gap", EventKind::kGap, "PT", "trace"},
    {"forget", EventKind::kForget, "P", ""},
    {"tick", EventKind::kTick, "", ""},
    {"reset", EventKind::kReset, "T", ""},
    {"ready", EventKind::kReady, "", ""},
    {"lost", EventKind::kLoss, "T", "trace"},
});
static_assert(kEntryFormats.size() == kEventKinds);

// The event as one line of a text trace, without the line's end.
std::string as_entry(const Event& event, bool with_time, const PrintStyle& style = {});

}  // namespace mcn
