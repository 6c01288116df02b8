#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>
#include <zstd.h>

#include <csignal>
#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include "cnode/recording/printer.h"
#include "cnode/recording/recorder.h"
#include "cnode/recording/replayer.h"
#include "monitor/compile/compiler.h"

namespace mcn {
namespace {

std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

Program calculator() {
  return compile_file(Source("calc.hml", contents_of(SOURCE_DIR "/specs/calc_server.hml"))).properties;
}

struct Findings final : Reporter, Writer {
  void on_gap(const GapReport& gap) override { gaps.push_back(gap.message); }
  void write(Bytes /*text*/) override {}
  void log(Bytes /*text*/) override {}
  void status(Bytes /*line*/) override {}
  void flush() override {}

  std::vector<std::string> gaps;
};

std::string fixture() { return contents_of(SOURCE_DIR "/test/live/version1.rec"); }

std::string entries_of(Bytes recording) {
  std::string entries;
  for (recording.remove_prefix(kRecordingMagic.size() + 1); !recording.empty();) {
    const Bytes frame = recording.substr(4, load32(recording.data()));
    std::string plain(ZSTD_getFrameContentSize(frame.data(), frame.size()), '\0');
    ZSTD_decompress(plain.data(), plain.size(), frame.data(), frame.size());
    entries += plain;
    recording.remove_prefix(4 + frame.size());
  }
  return entries;
}

std::string recording_of(const std::string& entries) {
  std::string frame(ZSTD_compressBound(entries.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), entries.data(), entries.size(), 1));
  Buffer file;
  file.append(kRecordingMagic);
  file.put8(kRecordingVersion);
  file.put32(frame.size());
  file.append(frame);
  return std::string(file.view());
}

TEST(RecordingReader, TakesItsInputByteByByte) {
  Findings findings;
  Replayer replayer(calculator(), findings, Syntax::kErlang);
  RecordingReader reader(replayer);
  for (const char byte : fixture()) {
    ASSERT_LT(reader.state(), RecordingReader::State::kEnded);
    reader.push({&byte, 1});
  }
  Summary summary;
  replayer.finish(summary);
  EXPECT_EQ(reader.state(), RecordingReader::State::kEnded);
  EXPECT_EQ(summary.total(&PropertyStats::violations), 2);
}

// The checksums are right, so only the reader's own checks stand between these and the engine.
TEST(RecordingReader, SurvivesWrongEntries) {
  const std::string entries = entries_of(fixture());
  const Program program = calculator();
  std::mt19937 random(1);
  std::map<RecordingReader::State, int> outcomes;
  for (int round = 0; round < 2000; ++round) {
    std::string changed = entries;
    for (int i = 0; i <= round % 3; ++i)
      changed[random() % changed.size()] = static_cast<char>(random() % (round % 2 == 0 ? kEventKinds : 256));
    Findings findings;
    Replayer replayer(program, findings, Syntax::kErlang);
    RecordingReader reader(replayer);
    reader.push(recording_of(changed));
    ++outcomes[reader.state()];
    TracePrinter printer(findings, "");
    RecordingReader(printer).push(recording_of(changed));
  }
  EXPECT_GT(outcomes[RecordingReader::State::kDamaged], 100);
  EXPECT_GT(outcomes[RecordingReader::State::kEnded], 100);
}

TEST(Recorder, GivesUpWithAGapRatherThanWaitForAStalledDisk) {
  std::array<int, 2> pipe_ends = {};
  ASSERT_EQ(pipe2(pipe_ends.data(), O_CLOEXEC), 0);
  Findings findings;
  Checker checker({}, findings, Syntax::kErlang);
  Recorder recorder("", pipe_ends[1], findings);
  recorder.follow(checker);
  std::string noise(size_t{1} << 20U, '\0');
  std::ranges::generate(noise, [random = std::mt19937(1)]() mutable { return static_cast<char>(random()); });
  for (int i = 0; i < 100; ++i) checker.hooks().event({.wire = noise});
  EXPECT_THAT(findings.gaps, testing::ElementsAre(testing::HasSubstr("the disk is too slow")));
  std::signal(SIGPIPE, SIG_IGN);
  close(pipe_ends[0]);
  Summary summary;
  recorder.amend(summary);
  EXPECT_EQ(summary.gaps, 1);
}

}  // namespace
}  // namespace mcn
