#include "monitor/term/indexed_map.h"

#include "monitor/term/compare.h"
#include "monitor/term/encode.h"

namespace mcn {
namespace {

constexpr size_t kPlainMapHeader = 5;
constexpr size_t kIndexedMapHeader = 9;
constexpr size_t kEndBytes = sizeof(uint32_t);

const char* ends_of(Term map) { return map.data() - kEndBytes * map.size(); }

uint32_t start_of_entry(Term map, size_t index) {
  uint32_t start = 0;
  if (index > 0) std::memcpy(&start, ends_of(map) + kEndBytes * (index - 1), kEndBytes);
  return start;
}

void put_end(char* at, size_t end) {
  const auto narrow = static_cast<uint32_t>(end);
  std::memcpy(at, &narrow, kEndBytes);
}

struct KeyPlace {
  size_t index;
  bool found;
};

KeyPlace place_of_key(Term map, Term key) {
  const auto key_at = [&](size_t index) { return read(map.data() + start_of_entry(map, index)); };
  size_t low = 0;
  for (size_t high = map.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    const int side = compare_exact(key_at(middle), key);
    if (side == 0) return {middle, true};
    if (side < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  // `verify` renames pids and references in place, which can put the keys that hold them out of order.
  if (key.kind() > Kind::kAtom && !key.is(Kind::kBits)) {
    for (size_t index = 0; index < map.size(); ++index) {
      if (equal(key_at(index), key)) return {index, true};
    }
  }
  return {low, false};
}

}  // namespace

bool index_map(Buffer& out, size_t start) {
  const size_t count = load32(out.data() + start + 1);
  const size_t size = out.size() - start - kPlainMapHeader;
  out.extend(kIndexedMapHeader - kPlainMapHeader + kEndBytes * count);
  char* header = out.data() + start;
  char* entries = header + kIndexedMapHeader + kEndBytes * count;
  std::memmove(entries, header + kPlainMapHeader, size);
  *header = tag::kIndexedMap;
  out.patch32(start + kPlainMapHeader, size);
  const char* at = entries;
  for (size_t index = 0; index < count; ++index) {
    at = skip(skip(at));
    put_end(header + kIndexedMapHeader + kEndBytes * index, static_cast<size_t>(at - entries));
  }
  return size <= Term::kExtraMask;
}

Bytes bytes_of_indexed(Term map) {
  return {ends_of(map) - kIndexedMapHeader, kIndexedMapHeader + kEndBytes * map.size() + map.extra()};
}

Term find_in_indexed(Term map, Term key) {
  const auto [index, found] = place_of_key(map, key);
  return found ? read(skip(map.data() + start_of_entry(map, index))) : Term::error();
}

bool put_in_indexed(Buffer& out, Term map, Term key, Term value) {
  const auto [index, found] = place_of_key(map, key);
  const size_t next = index + (found ? 1 : 0);
  const size_t count = map.size() + (found ? 0 : 1);
  const size_t start = out.size();
  out.put8(tag::kIndexedMap);
  out.put32(count);
  out.extend(kEndBytes + kEndBytes * count);
  const size_t entries = out.size();
  const Bytes old(map.data(), map.extra());
  out.append(old.substr(0, start_of_entry(map, index)));
  if (!encode(out, key, Form::kCanonical, 1) || !encode(out, value, Form::kCanonical, 1)) return false;
  const size_t shift = out.size() - entries - start_of_entry(map, next);
  out.append(old.substr(start_of_entry(map, next)));
  out.patch32(start + kPlainMapHeader, out.size() - entries);
  char* ends = out.data() + start + kIndexedMapHeader;
  std::memcpy(ends, ends_of(map), kEndBytes * index);
  for (size_t i = 0; index + i < count; ++i)
    put_end(ends + kEndBytes * (index + i), start_of_entry(map, next + i) + shift);
  return out.size() - entries <= Term::kExtraMask;
}

}  // namespace mcn
