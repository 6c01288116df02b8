#include "test/verify/verify_run.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdio>
#include <filesystem>
#include <fstream>

namespace mcn::verify_test {

Output run(const Words& command) {
  std::string line;
  for (const std::string& word : command)
    absl::StrAppend(&line, "'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "' ");
  FILE* pipe = popen((line + "2>&1").c_str(), "r");
  Output output;
  for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;) output.text += static_cast<char>(byte);
  const int status = pclose(pipe);
  output.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  return output;
}

Report verify(const std::string& start, const Words& arguments) {
  Words command = {kProgram, "verify", "--json", "--pa", kBeams, "--start", start};
  command.insert(command.end(), arguments.begin(), arguments.end());
  Report report = {run(command)};
  for (const absl::string_view line : absl::StrSplit(report.text, '\n')) {
    if (!absl::StartsWith(line, R"({"type":"verdict")")) continue;
    const auto finding = nlohmann::json::parse(line);
    report.verdicts[finding.at("property")] = finding.at("verdict");
    report.findings[finding.at("property")] = finding;
  }
  return report;
}

std::string source(const std::string& path) { return SOURCE_DIR "/" + path; }

std::string system_spec(const std::string& name) { return source("test/verify/systems/" + name + ".hml"); }

std::string scratch_folder() {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  std::string folder = absl::StrCat(BINARY_DIR "/verify_scratch/", test.test_suite_name(), "/", test.name());
  static std::string emptied;
  if (std::exchange(emptied, folder) != folder) std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  return folder;
}

std::string write_file(const std::string& name, const std::string& text) {
  std::string path = scratch_folder() + "/" + name;
  std::ofstream(path) << text;
  return path;
}

}  // namespace mcn::verify_test
