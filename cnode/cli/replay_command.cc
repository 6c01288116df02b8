#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "cnode/cli/commands.h"
#include "cnode/output/console.h"
#include "monitor/report/checker.h"
#include "monitor/term/utf8.h"
#include "monitor/trace/text_reader.h"

namespace mcn {

ExitStatus run_replay(const Options& options, const Program& program) {
  constexpr size_t kPieceBytes = size_t{256} << 10U;
  Console console(options.json, Console::WhenFull::kWait);
  const bool piped = options.trace == "-";
  const int input = piped ? dup(STDIN_FILENO) : open(options.trace.c_str(), O_RDONLY | O_CLOEXEC);
  const absl::Cleanup close_input = [input] { close(input); };
  Checker checker(program, console, options.syntax);
  TextReader reader(piped ? "<stdin>" : options.trace,
                    [&](const Event& event, size_t /*line*/) { checker.feed(event); });
  std::string piece(kPieceBytes, '\0');
  for (ssize_t size = 1; size > 0 && reader.error().empty() && !console.broken(); console.flush()) {
    size = input < 0 ? -1 : ::read(input, piece.data(), piece.size());
    if (size < 0) {
      console.log(absl::StrCat("monitor_cnode: cannot read ", safe_text(options.trace), ": ",
                               std::generic_category().message(errno), "\n"));
      return ExitStatus::kBadInput;
    }
    size > 0 ? reader.push({piece.data(), static_cast<size_t>(size)}) : reader.finish();
  }
  if (!reader.error().empty()) {
    console.log(reader.error());
    return ExitStatus::kBadInput;
  }
  checker.report_unmatched();
  Summary summary;
  checker.add_to(summary);
  console.amend(summary);
  console.on_summary(summary);
  return summary.exit_status();
}

}  // namespace mcn
