// Runs `monitor_cnode verify` as a user would, on the systems in test/verify/systems and the demo lockers.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace mcn::verify_test {

using Words = std::vector<std::string>;
using Verdicts = std::map<std::string, std::string>;

inline constexpr const char* kProgram = BINARY_DIR "/monitor_cnode";
inline constexpr const char* kBeams = BINARY_DIR "/verify_systems";

struct Output {
  int status = 0;
  std::string text;  // standard output and standard error
};

struct Report : Output {
  Verdicts verdicts;
  std::map<std::string, nlohmann::json> findings;

  Words run_of(const std::string& property) const { return findings.at(property).at("run"); }
};

Output run(const Words& command);
// `arguments` are options and property files.
Report verify(const std::string& start, const Words& arguments);

std::string source(const std::string& path);
std::string system_spec(const std::string& name);
// A fresh folder for the running test.
std::string scratch_folder();
std::string write_file(const std::string& name, const std::string& text);

}  // namespace mcn::verify_test
