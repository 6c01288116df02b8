#include "cnode/cli/options.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include <CLI/CLI.hpp>
#include <cstring>
#include <span>

#include "monitor/term/utf8.h"

namespace mcn {
namespace {

// What ps shows is this very memory.
std::vector<std::string> take_arguments(std::span<char*> argv) {
  constexpr Bytes kJoined = "--cookie=";
  std::vector<std::string> arguments(argv.begin() + 1, argv.end());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const bool joined = absl::StartsWith(arguments[i], kJoined);
    if (!joined && (i == 0 || arguments[i - 1] != "--cookie")) continue;
    const size_t kept = joined ? kJoined.size() : 0;
    std::memset(argv[i + 1] + kept, 0, arguments[i].size() - kept);
  }
  return arguments;
}

absl::Duration parse_duration(const std::string& text) {
  absl::Duration duration;
  double seconds = 0;
  if (absl::SimpleAtod(text, &seconds)) {
    duration = absl::Seconds(seconds);
  } else if (!absl::ParseDuration(absl::StrReplaceAll(text, {{"min", "m"}}), &duration)) {
    duration = absl::ZeroDuration();
  }
  if (duration <= absl::ZeroDuration() || duration > absl::Hours(24 * 3650)) {
    throw CLI::ValidationError("--duration",
                               "expected a time such as 500ms, 30s, 10min or 2h, found " + text);
  }
  return duration;
}

void add_specs(CLI::App& app, Options& options) {
  app.add_option("SPEC", options.specs, "Property files, or folders whose own *.hml files are read [./specs]")
      ->type_name("");
}

void add_report_options(CLI::App& app, Options& options) {
  app.add_flag("--json", options.json, "Write one JSON object a line");
  app.add_option_function<std::string>(
         "--syntax",
         [&](const std::string& name) {
           options.syntax = name == "elixir" ? Syntax::kElixir : Syntax::kErlang;
         },
         "Print terms as this language does [erlang]")
      ->check(CLI::IsMember({"erlang", "elixir"}))
      ->type_name("");
}

void add_watch_options(CLI::App& app, Options& options) {
  app.add_option("--node", options.node,
                 "The node: name, name@host or name@host:port [the only one in the local epmd]")
      ->type_name("NAME");
  app.add_option("--port", options.port, "The node's distribution port, for a node without epmd")
      ->type_name("PORT");
  CLI::Option* cookie =
      app.add_option("--cookie", options.cookie,
                     "The node's cookie [$MONITOR_CNODE_COOKIE, $RELEASE_COOKIE, ~/.erlang.cookie]")
          ->type_name("COOKIE");
  app.add_option("--cookie-file", options.cookie_file, "Read the cookie from a file")
      ->type_name("FILE")
      ->excludes(cookie);
  app.add_option_function<std::string>(
         "--duration", [&](const std::string& text) { options.duration = parse_duration(text); },
         "Detach after this long, such as 30s or 10min")
      ->type_name("TIME");
  app.add_option("--notify", options.notify,
                 "Send each verdict, as a map, to the process registered under this name")
      ->type_name("NAME");
  app.add_option("--node-memory", options.node_memory, "The shim's memory budget on the node [64MB]")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(size_t{8} << 20U, size_t{64} << 30U).description(""))
      ->type_name("SIZE");
  app.add_flag("--unfiltered", options.unfiltered, "Forward the events that no property can match too");
  add_report_options(app, options);
  add_specs(app, options);
}

void add_verify_options(CLI::App& app, Options& options) {
  VerifyOptions& verify = options.verify;
  app.add_option("--start", verify.start, "An Erlang expression that starts the system")
      ->required()
      ->type_name("EXPR");
  app.add_option("--pa", verify.folders, "A folder of modules compiled with debug_info; may be repeated")
      ->allow_extra_args(false)
      ->check(CLI::Validator(CLI::ExistingDirectory).description(""))
      ->type_name("DIR");
  CLI::Option* crash =
      app.add_option("--crash", verify.crash, "Processes that may die at any point; may be repeated")
          ->allow_extra_args(false)
          ->type_name("SELECTOR");
  app.add_option("--max-crashes", verify.most_crashes, "At most this many crashes in a run [any number]")
      ->needs(crash)
      ->type_name("N");
  app.add_option("--timeouts", verify.timeouts, "Timeouts fire at any moment, or only when all is idle [any]")
      ->check(CLI::IsMember({"any", "idle"}))
      ->type_name("");
  app.add_option("--save-traces", verify.traces, "Write each counterexample to DIR/PROPERTY.trace")
      ->type_name("DIR");
  app.add_option("--max-states", verify.most_states, "Give up a search past this many states")
      ->check(CLI::Range(size_t{1}, size_t{4'000'000'000}).description(""))
      ->type_name("N");
  app.add_option("--max-memory", verify.most_bytes, "Give up a search past this much memory [4GB]")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(size_t{8} << 20U, size_t{1} << 40U).description(""))
      ->type_name("SIZE");
  app.add_option("--max-mailbox", verify.most_messages,
                 "Give up a run past this many messages in a mailbox [32]")
      ->check(CLI::Range(size_t{1}, size_t{10'000}).description(""))
      ->type_name("N");
  app.add_flag("--no-symmetry", verify.no_symmetry,
               "Tell apart states that differ only in which process is which");
  add_report_options(app, options);
  add_specs(app, options);
}

CLI::App& add_command(CLI::App& app, Options& options, Options::Command command, const char* name,
                      const char* description) {
  return *app.add_subcommand(name, description)->callback([&options, command] { options.command = command; });
}

}  // namespace

std::variant<Options, ExitStatus> parse_options(int argc, char** argv) {
  Options options;
  CLI::App app("Attaches to a running Erlang or Elixir node and checks properties of its processes.",
               "monitor_cnode");
  app.set_version_flag("--version", "monitor_cnode " MONITOR_CNODE_VERSION);
  app.footer("Exit status: 0 clean, 1 a violation, 2 bad input, 3 could not attach, 4 incomplete.");
  app.require_subcommand(0, 1);
  add_watch_options(app, options);

  CLI::App& check =
      add_command(app, options, Options::Command::kCheck, "check", "Check property files for mistakes");
  check.add_flag("--dot", options.dot, "Draw each property's monitor, for Graphviz");
  add_specs(check, options);

  CLI::App& replay = add_command(app, options, Options::Command::kReplay, "replay", "Check a trace");
  replay.add_option("--trace", options.trace, "A text trace; - is standard input")
      ->required()
      ->type_name("FILE");
  add_report_options(replay, options);
  add_specs(replay, options);

  add_verify_options(add_command(app, options, Options::Command::kVerify, "verify",
                                 "Check every interleaving and crash of a small system"),
                     options);

  std::vector<std::string> arguments = take_arguments({argv, static_cast<size_t>(argc)});
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::kClean;
  } catch (const CLI::ParseError& error) {
    std::cerr << "monitor_cnode: " << safe_text(error.what())
              << "\nRun monitor_cnode --help for the options.\n";
    return ExitStatus::kBadInput;
  }
  if (options.specs.empty()) options.specs = {"specs"};
  return options;
}

}  // namespace mcn
