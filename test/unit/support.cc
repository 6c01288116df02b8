#include "test/unit/support.h"

#include <absl/strings/str_replace.h>

#include <cstdio>
#include <fstream>
#include <sstream>

#include "monitor/trace/text_reader.h"

namespace mcn::test {

Lines Transcript::verdicts() const {
  Lines lines;
  for (const VerdictReport& report : reports) {
    const std::string cause = report.kind == Verdict::Kind::kEnd ? "(" + report.cause + ")" : "";
    lines.push_back(absl::StrCat(verdict_name(report.kind), cause, "@", report.event));
  }
  return lines;
}

CompiledFile compile(Bytes spec) { return compile_file(Source("p.hml", std::string(spec))); }

std::string diagnostics(Bytes spec) {
  const CompiledFile compiled = compile(spec);
  std::string text;
  for (const Diagnostic& diagnostic : compiled.diagnostics) text += compiled.file->source.render(diagnostic);
  return text;
}

Program program(Bytes spec) {
  const CompiledFile compiled = compile(spec);
  EXPECT_FALSE(compiled.has_errors()) << diagnostics(spec);
  return compiled.properties;
}

std::string replay_into(Reporter& reporter, const Program& properties, Bytes trace, EngineLimits limits,
                        Syntax syntax) {
  Checker checker(properties, reporter, syntax, limits);
  TextReader reader("p.trace", [&](const Event& event, size_t /*line*/) { checker.feed(event); });
  reader.push(trace);
  reader.finish();
  checker.report_unmatched();
  Summary summary;
  checker.add_to(summary);
  reporter.on_summary(summary);
  return reader.error();
}

Transcript replay(Bytes spec, Bytes trace, EngineLimits limits) {
  std::vector<std::pair<std::string, std::string>> pids;
  for (int i = 1; i <= 9; ++i) pids.emplace_back(absl::StrCat("$", i), absl::StrCat("<0.", i, ".0>"));
  Transcript transcript;
  transcript.error = replay_into(transcript, program(spec), absl::StrReplaceAll(trace, pids), limits);
  return transcript;
}

Lines verdicts(Bytes spec, Bytes trace) {
  const Transcript transcript = replay(spec, trace);
  EXPECT_EQ(transcript.error, "");
  return transcript.verdicts();
}

std::string repeat(Bytes text, size_t count) {
  std::string out;
  for (size_t i = 0; i < count; ++i) out.append(text.data(), text.size());
  return out;
}

std::string numbered(Bytes text, size_t count) {
  std::string out;
  for (size_t i = 1; i <= count; ++i) out += absl::StrReplaceAll(text, {{"@", absl::StrCat(i)}});
  return out;
}

std::string contents(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

std::string output_of(const std::string& command) {
  std::FILE* pipe = popen(command.c_str(), "r");
  std::string text;
  std::array<char, 4096> piece{};
  while (const size_t size = std::fread(piece.data(), 1, piece.size(), pipe)) text.append(piece.data(), size);
  EXPECT_EQ(pclose(pipe), 0) << command << "\n"
                             << text.substr(text.size() - std::min<size_t>(text.size(), 800));
  return text;
}

}  // namespace mcn::test
