#include "cnode/cli/options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <CLI/CLI.hpp>
#include <cstring>
#include <map>
#include <set>
#include <span>
#include <sstream>

#include "cnode/cli/spec_files.h"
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

absl::Duration parse_duration(const char* option, const std::string& text) {
  absl::Duration duration;
  double seconds = 0;
  if (absl::SimpleAtod(text, &seconds)) {
    duration = absl::Seconds(seconds);
  } else if (!absl::ParseDuration(absl::StrReplaceAll(text, {{"min", "m"}}), &duration)) {
    duration = absl::ZeroDuration();
  }
  if (duration <= absl::ZeroDuration() || duration > absl::Hours(24 * 3650)) {
    throw CLI::ValidationError(option, "expected a time such as 500ms, 30s, 10min or 2h, found " + text);
  }
  return duration;
}

void add_specs(CLI::App& app, Options& options) {
  app.add_option("SPEC", options.specs, "Property files, or folders whose own *.hml files are read [./specs]")
      ->type_name("");
}

void add_syntax(CLI::App& app, Options& options) {
  app.add_option_function<std::string>(
         "--syntax",
         [&](const std::string& name) {
           options.syntax = name == "elixir" ? Syntax::kElixir : Syntax::kErlang;
         },
         "Print terms as this language does [erlang]")
      ->check(CLI::IsMember({"erlang", "elixir"}))
      ->type_name("");
}

void add_report_options(CLI::App& app, Options& options) {
  app.add_flag("--json", options.json, "Write one JSON object a line");
  add_syntax(app, options);
}

void add_duration(CLI::App& app, Options& options, const char* description) {
  app.add_option_function<std::string>(
         "--duration",
         [&](const std::string& text) { options.duration = parse_duration("--duration", text); }, description)
      ->type_name("TIME");
}

void add_junit(CLI::App& app, Options& options) {
  app.add_option("--junit", options.junit, "Write a JUnit XML report")->type_name("FILE");
}

void add_config(CLI::App& app, Options& options) {
  app.add_option("--config", options.config, "Read the options that flags and $MONITOR_CNODE_* leave open")
      ->type_name("FILE");
}

void add_node_options(CLI::App& app, Options& options) {
  app.add_option("--node", options.nodes,
                 "A node: name, name@host or name@host:port [the only one in the local epmd]")
      ->allow_extra_args(false)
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
}

void add_service_options(CLI::App& app, ServiceOptions& service) {
  app.add_option("--listen", service.listen,
                 "Serve the live page and /metrics here; a bare port is on 127.0.0.1")
      ->type_name("HOST:PORT");
  app.add_option("--token-file", service.token_file,
                 "The token that --listen asks for; needed off loopback [$MONITOR_CNODE_TOKEN]")
      ->type_name("FILE");
  const auto add_repeatable = [&](const char* name, std::vector<std::string>& values, const char* type,
                                  const char* description) {
    app.add_option(name, values, description)->allow_extra_args(false)->type_name(type);
  };
  add_repeatable("--allow-host", service.allowed_hosts, "NAME", "Another name by which --listen is reached");
  add_repeatable("--alertmanager", service.alertmanagers, "URL", "Post alerts to this Alertmanager");
  add_repeatable("--webhook", service.webhooks, "URL", "Post alerts to this Slack-style hook");
  app.add_flag("--alert-payloads", service.alert_payloads,
               "Put traced data, which can hold secrets, in alerts");
  app.add_option_function<std::string>(
         "--alert-hold",
         [&](const std::string& text) { service.alert_hold = parse_duration("--alert-hold", text); },
         "How long an alert fires after its last violation [15min]")
      ->type_name("TIME");
}

void add_watch_options(CLI::App& app, Options& options) {
  add_node_options(app, options);
  app.add_flag("--cluster", options.cluster, "Watch the nodes that they are connected to as well");
  add_duration(app, options, "Detach after this long, such as 30s or 10min");
  app.add_option("--record", options.record, "Record the events in a new file, for replay")
      ->type_name("FILE");
  add_junit(app, options);
  app.add_option("--notify", options.notify,
                 "Send each violation, as a map, to the process registered under this name")
      ->type_name("NAME");
  app.add_option("--node-memory", options.node_memory, "The shim's memory budget on the node [64MB]")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(size_t{8} << 20U, size_t{64} << 30U).description(""))
      ->type_name("SIZE");
  app.add_flag("--unfiltered", options.unfiltered, "Forward the events that no property can match too");
  add_service_options(app, options.service);
  add_report_options(app, options);
  add_config(app, options);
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

void add_replay_options(CLI::App& app, Options& options) {
  app.add_option("--trace", options.trace, "A recording or a text trace; - is standard input")
      ->required()
      ->type_name("FILE");
  CLI::Option* follow = app.add_flag("--follow", options.follow, "Go on reading as the file grows");
  add_duration(app, options, "Stop following after this long");
  app.get_option("--duration")->needs(follow);
  CLI::Option* print =
      app.add_flag("--print", options.print, "Print a recording as a text trace, and check nothing");
  app.add_option("--only", options.only, "The node to print, if the recording has several")
      ->type_name("NODE")
      ->needs(print);
  add_junit(app, options);
  add_report_options(app, options);
  add_config(app, options);
  add_specs(app, options);
}

void add_discover_options(CLI::App& app, Options& options) {
  app.add_option("SIGNATURE", options.signature, "Show events of these processes, such as calc_server:loop/1")
      ->type_name("");
  add_node_options(app, options);
  app.add_option("--count", options.count, "Show at most this many events [20]")
      ->check(CLI::Range(1, 10'000).description(""))
      ->type_name("N");
  add_duration(app, options, "Wait for them at most this long [10s]");
  app.add_flag("--messages", options.messages,
               "Show a behaviour's messages, not its calls, replies and casts");
  add_syntax(app, options);
  add_config(app, options);
}

using Settings = std::map<std::string, std::vector<std::string>>;

// Its key in a config file; in capitals, the end of its environment variable's name.
std::string key_of(const CLI::Option& option) {
  return option.get_lnames().empty() ? (option.get_name() == "SPEC" ? "specs" : "")
                                     : option.get_lnames().front();
}

// Of the watching command's options, these are settings.
std::set<std::string> setting_keys(const CLI::App& app) {
  std::set<std::string> keys;
  for (const CLI::Option* option : app.get_options()) keys.insert(key_of(*option));
  for (const char* key : {"help", "version"}) keys.erase(key);
  return keys;
}

std::string variable_of(const std::string& key) {
  return "MONITOR_CNODE_" + absl::AsciiStrToUpper(absl::StrReplaceAll(key, {{"-", "_"}}));
}

Settings read_config(const std::string& path, const std::set<std::string>& keys) {
  constexpr size_t kLongestConfig = size_t{1} << 20U;
  const absl::StatusOr<std::string> text = read_file(path, kLongestConfig + 1);
  if (!text.ok()) throw CLI::ValidationError(std::string(text.status().message()));
  if (text->size() > kLongestConfig) throw CLI::ValidationError(path, "a config file has at most 1 MiB");
  Settings settings;
  size_t number = 0;
  // Line by line, so that an error can point at one without quoting what may be a cookie.
  for (const Bytes line : absl::StrSplit(without_byte_order_mark(*text), '\n')) {
    std::istringstream stream{std::string(line)};
    ++number;
    for (const CLI::ConfigItem& item : CLI::ConfigTOML().from_config(stream)) {
      const std::string key = absl::StrReplaceAll(item.fullname(), {{"_", "-"}});
      if (!keys.contains(key) || key == "config" || !absl::StrContains(line, '=') ||
          std::ranges::count(line, '[') > std::ranges::count(line, ']')) {
        throw CLI::ConfigError(absl::StrCat(path, ":", number,
                                            ":1: error: expected KEY = VALUE on one line, where KEY is specs "
                                            "or a long option without its --"));
      }
      settings[key].insert(settings[key].end(), item.inputs.begin(), item.inputs.end());
    }
  }
  return settings;
}

void apply(CLI::Option& option, const std::vector<std::string>& values, const std::string& origin) {
  try {
    option.add_result(values)->run_callback();
  } catch (const CLI::ParseError& error) {
    // CLI11 quotes the values.
    throw CLI::ValidationError(origin,
                               key_of(option) == "cookie" ? "the cookie must be one value" : error.what());
  }
}

// Fills in what the flags left open: from the environment, then from the config file. CLI11's own order is
// the reverse. find_cookie() reads the cookie's variables.
void apply_settings(CLI::App& command, const std::set<std::string>& keys, Options& options) {
  const auto is_cookie = [](const std::string& key) { return absl::StartsWith(key, "cookie"); };
  const auto is_open = [&](CLI::Option* option) {
    // A flag may also stand in front of its subcommand.
    const CLI::App& top = command.get_parent() != nullptr ? *command.get_parent() : command;
    return option->count() == 0 && keys.contains(key_of(*option)) && top.count(option->get_name()) == 0;
  };
  for (CLI::Option* option : command.get_options(is_open)) {
    const std::string variable = variable_of(key_of(*option));
    const std::string value(absl::NullSafeStringView(std::getenv(variable.c_str())));
    if (value.empty() || is_cookie(key_of(*option))) continue;
    const bool repeats = option->get_items_expected_max() > 1;
    apply(*option,
          repeats ? std::vector<std::string>(absl::StrSplit(value, ',', absl::SkipEmpty()))
                  : std::vector{value},
          "$" + variable);
  }
  if (options.config.empty()) return;
  options.cookie_from_config = options.cookie.empty() && options.cookie_file.empty();
  const Settings settings = read_config(options.config, keys);
  for (CLI::Option* option : command.get_options(is_open)) {
    const auto found = settings.find(key_of(*option));
    if (found != settings.end() && (options.cookie_from_config || !is_cookie(found->first)))
      apply(*option, found->second, options.config);
  }
}

// CLI11 would take the command's words for specs.
void take_child(std::vector<std::string>& arguments, Options& options) {
  const auto mark = std::ranges::find(arguments, "--");
  if (mark == arguments.end()) return;
  options.child.assign(mark + 1, arguments.end());
  arguments.erase(mark, arguments.end());
  if (options.child.empty()) throw CLI::ValidationError("--", "expected a command to run");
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
  app.footer(
      "After the options, -- COMMAND watches while COMMAND runs, and fails if either fails.\n"
      "Exit status: 0 clean, 1 a violation, 2 bad input, 3 could not attach, 4 incomplete.");
  app.require_subcommand(0, 1);
  add_watch_options(app, options);

  CLI::App& check =
      add_command(app, options, Options::Command::kCheck, "check", "Check property files for mistakes");
  check.add_flag("--dot", options.dot, "Draw each property's monitor, for Graphviz");
  add_config(check, options);
  add_specs(check, options);

  add_replay_options(
      add_command(app, options, Options::Command::kReplay, "replay", "Check a recording or a text trace"),
      options);
  add_discover_options(add_command(app, options, Options::Command::kDiscover, "discover",
                                   "List a node's processes by signature, or show some of their events"),
                       options);

  add_verify_options(add_command(app, options, Options::Command::kVerify, "verify",
                                 "Check every interleaving and crash of a small system"),
                     options);

  std::vector<std::string> arguments = take_arguments({argv, static_cast<size_t>(argc)});
  // CLI11 quotes an argument that it does not expect.
  std::vector<std::pair<std::string, std::string>> hidden;
  for (const std::string& argument : arguments) {
    if (absl::StartsWith(argument, "--cookie=")) hidden.emplace_back(argument, "--cookie");
  }
  try {
    take_child(arguments, options);
    std::ranges::reverse(arguments);
    app.parse(arguments);
    const bool watching = app.get_subcommands().empty();
    if (!watching && !options.child.empty()) throw CLI::ValidationError("--", "only watching runs a command");
    apply_settings(watching ? app : *app.get_subcommands().front(), setting_keys(app), options);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::kClean;
  } catch (const CLI::ConfigError& error) {
    std::cerr << safe_text(error.what()) << "\n";
    return ExitStatus::kBadInput;
  } catch (const CLI::ParseError& error) {
    std::cerr << "monitor_cnode: " << safe_text(absl::StrReplaceAll(error.what(), hidden))
              << "\nRun monitor_cnode --help for the options.\n";
    return ExitStatus::kBadInput;
  }
  if (options.specs.empty()) options.specs = {"specs"};
  return options;
}

}  // namespace mcn
