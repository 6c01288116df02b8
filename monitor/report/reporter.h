// What a run has to say, as plain text and numbers, and the interface of whatever passes it on.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "monitor/compile/property.h"
#include "monitor/engine/verdict.h"
#include "monitor/report/lazy.h"

namespace mcn {

enum class ExitStatus : uint8_t {
  kClean = 0,
  kViolation = 1,
  kBadInput = 2,
  kNotAttached = 3,
  kIncomplete = 4
};

// An event as a step of a sequence diagram. An end that is not known, such as the sender of a received
// message, is empty. What a process does alone goes from it to itself.
struct Arrow {
  Bytes kind;
  std::string from;
  std::string to;
  std::string label;
};

// Every string is safe to show in a terminal. Only `bindings`, `last_events` and `arrows` hold traced data.
struct VerdictReport {
  Verdict::Kind kind = Verdict::Kind::kNo;
  std::string node;
  std::string property;
  std::optional<std::string> pid;  // none under across
  std::string signature;
  uint64_t event = 0;
  Time time = 0;
  bool late = false;
  bool stopped = false;
  std::string cause;    // one word, for programs
  std::string message;  // the same for people
  std::string file;
  size_t line = 0;
  // In a flood, most reports are only counted.
  Lazy<std::string> excerpt;
  Lazy<std::vector<std::pair<std::string, std::string>>> bindings;
  Lazy<std::vector<std::string>> last_events;
  Lazy<std::vector<Arrow>> arrows;  // the same events
};

struct GapReport {
  std::string node;
  std::string reason;
  std::string message;
  std::optional<std::string> pid = {};  // none: not of one process
  std::optional<std::string> property = {};
};

struct Notice {
  std::string topic;  // one word, for programs
  std::string message;
  std::optional<std::string> property = {};
};

struct PropertySummary {
  std::string node;
  std::string name;
  PropertyStats stats;
};

struct NodeSummary {
  std::string name;
  bool connected = false;  // and tracing
  double lag = 0;          // seconds from an event on the node to its check
  uint64_t events = 0;
  uint64_t gaps = 0;
};

struct Summary {
  uint64_t events = 0;
  uint64_t gaps = 0;
  std::vector<PropertySummary> properties;
  std::vector<NodeSummary> nodes;  // of a live run

  uint64_t total(uint64_t PropertyStats::*counter) const;
  ExitStatus exit_status() const;
};

class Reporter {
 public:
  virtual ~Reporter() = default;
  // In a live run: at the start, and after each reload.
  virtual void on_program(const Program& /*program*/) {}
  virtual void on_attached(const std::string& /*node*/) {}
  virtual void on_verdict(const VerdictReport& /*verdict*/) {}
  virtual void on_gap(const GapReport& /*gap*/) {}
  virtual void on_notice(const Notice& /*notice*/) {}
  // Once a second, in a live run.
  virtual void on_status(const Summary& /*so_far*/) {}
  // Lets a reporter add what it lost itself, before anyone sees the summary.
  virtual void amend(Summary& /*summary*/) {}
  virtual void on_summary(const Summary& /*summary*/) {}
  // Nothing more is coming for now.
  virtual void flush() {}
};

// Where text goes. No call blocks in a live run.
class Writer {
 public:
  virtual ~Writer() = default;
  virtual void write(Bytes text) = 0;
  virtual void log(Bytes text) = 0;
  // Replaces the status line, where there is one.
  virtual void status(Bytes line) = 0;
  virtual void flush() = 0;
};

Bytes verdict_name(Verdict::Kind kind);

}  // namespace mcn
