#include "monitor/engine/history.h"

#include <algorithm>

#include "monitor/term/print.h"

namespace mcn {

std::vector<Event> History::recent(Link last, size_t count, Term subject) const {
  std::vector<Event> events;
  events.reserve(count);
  while (last != 0 && end_ - last <= kRingBytes && events.size() < count) {
    const char* at = ring_->data() + last % kRingBytes;
    Header header{};
    std::memcpy(&header, at, sizeof header);
    Event& event = events.emplace_back();
    event.kind = header.kind();
    event.number = header.number;
    event.subject = header.subject_size() == 0 ? subject : read(at + sizeof header);
    event.wire = {at + sizeof header + header.subject_size(), header.wire_size()};
    event.fields.fill(Term::atom(kElided));
    if (header.whole()) read_fields(event);
    last = header.previous;
  }
  std::ranges::reverse(events);
  return events;
}

}  // namespace mcn
