#include "monitor/term/arena.h"

#include <algorithm>

#include "monitor/term/compare.h"
#include "monitor/term/indexed_map.h"
#include "monitor/term/limits.h"

namespace mcn {
namespace {

constexpr size_t kFirstArenaBlockBytes = 4096;
constexpr size_t kArenaBlockBytes = size_t{256} << 10U;
constexpr size_t kMaxArenaBytes = 4 * kMaxTermBytes;

}  // namespace

Term Arena::tuple(absl::Span<const Term> elements) {
  Buffer& out = draft();
  put_tuple_header(out, elements.size());
  return finish(std::ranges::all_of(elements, [&](Term element) {
    return encode(out, element, Form::kCanonical, 1) && out.size() <= kMaxTermBytes;
  }));
}

Term Arena::list(absl::Span<const Term> elements, Term tail) {
  Buffer& out = draft();
  ListWriter writer(out);
  writer.next(elements.size());
  const bool encoded = std::ranges::all_of(elements, [&](Term element) {
    return encode(out, element, Form::kCanonical, 1) && out.size() <= kMaxTermBytes;
  });
  return finish(encoded && writer.finish(tail));
}

Term Arena::map(absl::Span<MapEntry> entries) { return finish(encode_map(draft(), entries)); }

Term Arena::updated_map(Term base, absl::Span<const MapEntry> entries) {
  constexpr size_t kMostPutInTurn = 3;
  if (!is_indexed_map(base) || entries.size() > kMostPutInTurn) {
    std::vector<MapEntry> all = sorted_entries(base);
    all.insert(all.end(), entries.begin(), entries.end());
    return map(absl::MakeSpan(all));
  }
  for (const auto& [key, value] : entries) {
    if (base.is_value()) base = finish(put_in_indexed(draft(), base, key, value));
  }
  return base;
}

Term Arena::finish(bool encoded) {
  if (!encoded || draft_.size() > kMaxTermBytes || total_ > kMaxArenaBytes) {
    exhausted_ = true;
    return Term::error();
  }
  return read(keep(draft_.view()).data());
}

Bytes Arena::keep(Bytes bytes) {
  if (blocks_.empty() || used_ + bytes.size() > blocks_.back().size()) {
    const size_t doubled = blocks_.empty() ? kFirstArenaBlockBytes : 2 * blocks_.back().size();
    blocks_.emplace_back(std::max(std::min(doubled, kArenaBlockBytes), bytes.size()));
    used_ = 0;
  }
  char* at = blocks_.back().data() + used_;
  if (!bytes.empty()) std::memcpy(at, bytes.data(), bytes.size());
  used_ += bytes.size();
  total_ += bytes.size();
  return {at, bytes.size()};
}

void Arena::release() {
  if (blocks_.size() > 1) blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  used_ = total_ = 0;
  exhausted_ = false;
}

}  // namespace mcn
