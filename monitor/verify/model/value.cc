#include "monitor/verify/model/value.h"

#include <absl/strings/str_cat.h>

#include "monitor/verify/interpreter/names.h"

namespace mcn::verify {
namespace {

constexpr size_t kBytesAroundShape = 512;

}  // namespace

Values::Values(bool ordered, size_t most_bytes) : ordered_(ordered), most_bytes_(most_bytes) {
  of(Term::nil());
  for (const Kind kind : {Kind::kPid, Kind::kRef}) {
    Buffer name;
    put_name(name, kind, 1);
    (kind == Kind::kPid ? pid_shape_ : ref_shape_) = capture(name.view()).shape;
  }
}

void Values::charge(size_t bytes) {
  bytes_ += bytes;
  if (bytes_ > most_bytes_)
    throw Bound{absl::StrCat("the terms outgrew ", most_bytes_ >> 20U, " MiB (--max-memory)")};
}

Value Values::capture(Bytes term) {
  std::vector<const char*> numbers;
  for_each_name(term, [&](const char* at) { numbers.push_back(at); });
  return capture(term, numbers);
}

Value Values::capture(Bytes bytes, const std::vector<const char*>& numbers) {
  Value value;
  std::vector<Hole> holes;
  Buffer& shape = arena_.draft();
  shape.append(bytes);
  for (const char* at : numbers) {
    const auto name = static_cast<Name>(load32(at) - 1);
    uint8_t index = 0;
    while (index < value.count && value.names[index] != name) ++index;
    if (index == kMostNamesInValue)
      throw Bound{
          absl::StrCat("a process or a term holds more than ", kMostNamesInValue, " pids and references")};
    if (index == value.count) value.names[value.count++] = name;
    holes.push_back({static_cast<uint32_t>(at - bytes.data()), index});
    shape.patch32(holes.back().offset, index + 1U);
  }
  auto found = ids_.find(shape.view());
  if (found == ids_.end()) {
    charge(bytes.size() + kBytesAroundShape);
    shapes_.push_back(std::make_unique<Shape>(Shape{std::string(shape.view()), std::move(holes)}));
    name_counts_.push_back(value.count);
    found = ids_.emplace(shapes_.back()->bytes, static_cast<ShapeId>(shapes_.size() - 1)).first;
  }
  value.shape = found->second;
  return value;
}

Bytes Values::spell(const Value& value, absl::FunctionRef<uint32_t(Name)> number, Arena& arena) const {
  const Shape& shape = *shapes_[value.shape];
  Buffer& out = arena.draft();
  out.append(shape.bytes);
  for (const Hole& hole : shape.holes) out.patch32(hole.offset, number(value.names[hole.index]));
  return arena.keep(out.view());
}

Value Values::element(const Value& tuple, size_t index) {
  std::vector<std::optional<Value>>& known = shapes_[tuple.shape]->elements;
  if (index >= known.size()) known.resize(index + 1);
  if (!known[index]) known[index] = capture(OwnedTerm(outline(tuple).element(index)).bytes());
  Value value = *known[index];
  for (size_t i = 0; i < value.count; ++i) value.names[i] = tuple.names[value.names[i]];
  return value;
}

Value Values::tuple(absl::Span<const Value> elements) {
  const Question question(*this, 0, elements);
  auto found = tuples_.find(question.key());
  if (found == tuples_.end()) {
    arena_.reset();
    Buffer out;
    put_tuple_header(out, elements.size());
    for (size_t i = 0; i < elements.size(); ++i) out.append(question.spell(i, arena_));
    found = tuples_.emplace(question.key(), capture(out.view())).first;
  }
  return question.answer(found->second);
}

Question::Question(const Values& values, uint8_t topic, absl::Span<const Value> asked)
    : values_(values), asked_(asked) {
  if (values.ordered()) {
    for (const Value& value : asked) {
      for (const Name name : value.used()) {
        if (index_of(name) == name_count_) names_[name_count_++] = name;
      }
    }
    std::sort(names_.begin(), names_.begin() + name_count_);
  }
  char* at = key_.data();
  *at++ = static_cast<char>(topic);
  for (const Value& value : asked) {
    std::memcpy(at, &value.shape, sizeof value.shape);
    at += sizeof value.shape;
    for (const Name name : value.used()) {
      const uint8_t index = index_of(name);
      if (index == name_count_) names_[name_count_++] = name;
      *at++ = static_cast<char>(index);
    }
  }
  key_size_ = static_cast<size_t>(at - key_.data());
}

uint8_t Question::index_of(Name name) const {
  uint8_t index = 0;
  while (index < name_count_ && names_[index] != name) ++index;
  return index;
}

Bytes Question::spell(size_t index, Arena& arena, bool reversed) const {
  const auto number = [&](Name name) {
    return reversed ? 0U + name_count_ - index_of(name) : index_of(name) + 1U;
  };
  return values_.spell(asked_[index], number, arena);
}

Value Question::unreversed(Value answer) const {
  for (size_t i = 0; i < answer.count; ++i)
    answer.names[i] = static_cast<Name>(name_count_ - 1 - answer.names[i]);
  return answer;
}

}  // namespace mcn::verify
