// What a process can ask of the rest of the system. erlang/mcn_kernel.erl has the arguments and results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace mcn::verify {

enum class Request : uint8_t {
  kBegin,    // Fun: the process has not run yet
  kPreempt,  // Count: it has computed for a long time
  kPeek,     // wants a message, or kNoMessage
  kReject,   // no clause takes that message
  kCalls,    // Module, Function, Args
  kMakeRef,
  kUnsupported,  // Text
  kStartFailed,
  kExit,
  kChoose,
  kExpire,
  kSpawn,
  kSend,
  kCall,
  kEndCall,
  kReply,
  kHandlesCall,
  kHandlesCast,
  kHandlesInfo,
  kLink,
  kUnlink,
  kMonitor,
  kDemonitor,
  kSignal,
  kTrapExits,
  kIsAlive,
  kRegister,
  kUnregister,
  kWhereis,
  kAddTimer,
  kRemoveTimer,
  kReadTable,
  kWriteTable,
  kForgetChild,
  kRecallChildren,
};

// A suspended process is a tuple with these elements, followed by the arguments of its request.
inline constexpr size_t kRequestAt = 0, kSelfAt = 1, kDictionaryAt = 2, kStackAt = 3, kArgumentsAt = 4;

inline constexpr const char* kNoMessage = "$mcn_no_message";

// The search first assumes that these details do not matter. Throwing this starts it again with one of them.
struct Precision {
  bool name_order = false;  // how pids and references compare
  bool children = false;    // which temporary children a supervisor has
};

// Thrown where the user's input keeps any search from being of use.
struct BadInput {
  std::string message;
};

}  // namespace mcn::verify
