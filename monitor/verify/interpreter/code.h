// The code of the system under test, as instructions on registers. A function is fetched and translated when
// it is first called.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "monitor/compile/property.h"
#include "monitor/term/builtin.h"
#include "monitor/verify/interpreter/request.h"

namespace mcn::verify {

using Register = uint32_t;
using Address = uint32_t;
using RoutineId = uint32_t;

inline constexpr uint32_t kNone = UINT32_MAX;

struct Operand {
  Register source = kNone;  // kNone for a constant
  Term constant = {};
};

// Jumps only go forward, and a loop is a tail call.
struct Instruction {
  enum class Op : uint8_t {
    kMove,
    kTest,  // jumps unless its two operands are equal
    kJump,
    kClosure,  // of `callee`, over the operands
    kCall,
    kApply,  // the first operand is the fun
    kReturn,
    kCatch,  // results: class, reason, class
  };

  Op op = Op::kMove;
  std::vector<Operand> operands = {};
  Register result = 0;
  uint32_t result_count = 0;
  Address jump = kNone;  // of a call: where an exception goes, or kNone to the caller
  RoutineId callee = kNone;
  bool remote = false;
  bool tail = false;
  uint32_t line = 0;  // 0 in library code
  RoutineId owner = kNone;
  std::vector<Register> saved = {};  // of a call: what is still needed afterwards
};

struct Routine {
  enum class Kind : uint8_t {
    kUnfetched,
    kCode,
    kUndefined,
    kUnsupported,
    kPure,      // `pure`
    kOrdering,  // `pure`, which compares its two arguments
    kRequest,
    kSilent,  // output, which nothing can observe
    kTuple,
    kSelf,
    kDictionary,
    kSetDictionary,
    kMapToList,
    kRaise,
    kApply,
    kIsExported,
    kTick,
    kGiveUp,
  };

  Function name;
  Kind kind = Kind::kUnfetched;
  bool exported = true;
  Address entry = 0;
  uint32_t registers = 0;  // first what a closure captured, then the arguments
  std::string file = {};
  std::string problem = {};  // of kUnsupported
  decltype(Builtin::call) pure = nullptr;
  Request request = Request::kBegin;
};

// Gives the front end's answer to a question, both in the external term format. Throws BadInput.
using FrontEnd = std::function<std::string(Bytes question)>;

class Code {
 public:
  // A call of one of `traced` makes the request kCalls.
  Code(FrontEnd front_end, std::vector<Function> traced);

  RoutineId find(Bytes module, Bytes name, size_t arity);
  const Routine& fetch(RoutineId id);
  const Routine& routine(RoutineId id) const { return routines_[id]; }
  const Instruction& at(Address address) const { return instructions_[address]; }

 private:
  friend class Translator;

  void define(RoutineId id, Term answer);

  FrontEnd front_end_;
  std::vector<Function> traced_;
  std::deque<Routine> routines_;
  std::deque<Instruction> instructions_;
  std::deque<OwnedTerm> constants_;
  absl::flat_hash_map<std::string, RoutineId> ids_;
  absl::flat_hash_map<RoutineId, Term> stand_ins_;
};

// module:name/arity
std::string spelled(const Function& function);

}  // namespace mcn::verify
