#include "cnode/session/shim.h"

#include <absl/strings/str_cat.h>

#include "cnode/session/protocol.h"
#include "cnode/session/shim_code.h"
#include "monitor/term/print.h"

namespace mcn {
namespace {

std::string keeper_module() { return absl::StrCat("monitor_cnode_keeper_", shim_digest()); }

absl::Status shim_failure(Bytes step, Term answer) {
  return absl::FailedPreconditionError(
      absl::StrCat("the node could not ", step, " the shim: ", to_string(answer, {.limit = 300}),
                   ". It needs OTP 25 or later, and no older than the OTP that built monitor_cnode"));
}

void load_if_absent(Link& link, std::function<void(absl::Status)> loaded) {
  link.call("erlang", "module_loaded", Message().list(1).atom(keeper_module()).nil(),
            [&link, loaded = std::move(loaded)](Term present) {
              if (present.is_atom("true")) return loaded(absl::OkStatus());
              const std::vector<ShimModule> modules = shim_modules();
              Message arguments;
              arguments.list(1).list(modules.size());
              for (const auto& [name, beam] : modules)
                arguments.tuple(3).atom(name).term(Term::string("monitor_cnode")).binary(beam);
              // Unlike load_binary, this never purges, so it cannot kill another monitor's processes.
              link.call("code", "atomic_load", arguments.nil().nil(), [loaded](Term answer) {
                const Term problems = answer.is_tuple(2) ? answer.element(1) : Term::nil();
                const bool raced = problems.is_cons() && problems.head().is_tuple(2) &&
                                   problems.head().element(1).is_atom("not_purged");
                loaded(answer.is_atom("ok") || raced ? absl::OkStatus() : shim_failure("load", answer));
              });
            });
}

}  // namespace

void start_shim(Link& link, const Program& program, const PlanOptions& options,
                std::function<void(std::string)> named,
                std::function<void(absl::StatusOr<OwnedTerm>)> started) {
  const auto start = [&link, program, options, started = std::move(started)](const absl::Status& loaded) {
    if (!loaded.ok()) return started(loaded);
    Message arguments;
    write_plan(arguments.list(3).integer(kProtocolVersion).term(link.self()), program, options);
    link.call(keeper_module(), "start", arguments.nil(), [started](Term keeper) {
      started(keeper.is(Kind::kPid) ? absl::StatusOr<OwnedTerm>(OwnedTerm(keeper))
                                    : shim_failure("start", keeper));
    });
  };
  link.call("erlang", "node", Message().nil(), [&link, named = std::move(named), start](Term node) {
    named(std::string(node.is(Kind::kAtom) ? node.bytes() : ""));
    load_if_absent(link, start);
  });
}

}  // namespace mcn
