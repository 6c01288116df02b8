// A term of the model is a shape, which is stored once, and the pids and references that fill its holes.
// So renaming them touches a few bytes, and what is computed for one filling holds for all that are alike.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>
#include <absl/types/span.h>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "monitor/term/arena.h"

namespace mcn::verify {

// A pid, which is its process's index in a state, or from kFirstRef on a reference.
using Name = uint8_t;
using ShapeId = uint32_t;

inline constexpr Name kFirstRef = 64;
inline constexpr Name kNobody = 255;
inline constexpr size_t kMostNamesInValue = 43;

// Thrown where a step cannot be taken. The search goes on elsewhere, but cannot pass any more.
struct Bound {
  std::string message;
};

struct Value {
  ShapeId shape = 0;  // []
  uint8_t count = 0;
  std::array<Name, kMostNamesInValue> names = {};  // in the order of their first occurrence

  absl::Span<const Name> used() const { return {names.data(), count}; }
  friend bool operator==(const Value&, const Value&) = default;
};

template <typename Result>
using Memo = absl::flat_hash_map<std::string, Result>;

class Values {
 public:
  // `ordered`: the order of names matters, so every renaming keeps it.
  Values(bool ordered, size_t most_bytes);

  bool ordered() const { return ordered_; }
  size_t bytes() const { return bytes_; }
  void charge(size_t bytes);

  // In the bytes, the number of a pid or reference is its Name plus 1.
  Value capture(Bytes term);
  Value capture(Bytes bytes, const std::vector<const char*>& numbers);
  Bytes spell(const Value& value, absl::FunctionRef<uint32_t(Name)> number, Arena& arena) const;

  // The value with placeholders for names.
  Bytes shape_bytes(ShapeId shape) const { return shapes_[shape]->bytes; }
  Term outline(const Value& value) const { return read(shape_bytes(value.shape).data()); }
  uint8_t name_count(ShapeId shape) const { return name_counts_[shape]; }

  Value of(Term nameless) { return capture(OwnedTerm(nameless).bytes()); }
  Value atom(Bytes name) { return of(Term::atom(name)); }
  Value named(Name name) const { return {name < kFirstRef ? pid_shape_ : ref_shape_, 1, {name}}; }
  bool is_pid(const Value& value) const { return value.shape == pid_shape_; }
  bool is_ref(const Value& value) const { return value.shape == ref_shape_; }
  Value element(const Value& tuple, size_t index);
  Value tuple(absl::Span<const Value> elements);

 private:
  struct Hole {
    uint32_t offset;
    uint8_t index;
  };
  struct Shape {
    std::string bytes;
    std::vector<Hole> holes;
    std::vector<std::optional<Value>> elements = {};
  };

  bool ordered_;
  size_t most_bytes_;
  size_t bytes_ = 0;
  std::vector<std::unique_ptr<Shape>> shapes_;
  std::vector<uint8_t> name_counts_;
  absl::flat_hash_map<Bytes, ShapeId> ids_;
  Memo<Value> tuples_;
  Arena arena_;
  ShapeId pid_shape_ = 0;
  ShapeId ref_shape_ = 0;
};

// Some values with their names numbered afresh. Questions with equal keys have equal answers.
class Question {
 public:
  static constexpr size_t kMostValues = 7;

  Question(const Values& values, uint8_t topic, absl::Span<const Value> asked);

  Bytes key() const { return {key_.data(), key_size_}; }
  // `reversed` turns the order of the names round.
  Bytes spell(size_t index, Arena& arena, bool reversed = false) const;
  // Turns the names in an answer round again.
  Value unreversed(Value answer) const;
  // An answer with the names of those who asked.
  Value answer(Value local) const {
    for (size_t i = 0; i < local.count; ++i) local.names[i] = names_[local.names[i]];
    return local;
  }

 private:
  uint8_t index_of(Name name) const;

  const Values& values_;
  absl::Span<const Value> asked_;
  size_t key_size_ = 0;
  uint8_t name_count_ = 0;
  std::array<Name, kNobody> names_;
  std::array<char, 1 + kMostValues * (sizeof(ShapeId) + kMostNamesInValue)> key_;
};

}  // namespace mcn::verify
