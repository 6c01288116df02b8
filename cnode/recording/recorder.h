#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

#include "cnode/output/background_writer.h"
#include "cnode/recording/format.h"
#include "monitor/report/checker.h"
#include "monitor/term/buffer.h"

namespace mcn {

// Writes what checkers are fed to a file. Another thread compresses and writes. If that fails or falls far
// behind, the recording ends there, with a gap in the live run, and checking goes on.
class Recorder final : public Reporter {
 public:
  // The file must not exist. The gap goes to `reporter`.
  static absl::StatusOr<std::unique_ptr<Recorder>> create(const std::string& path, Reporter& reporter);
  Recorder(std::string path, int descriptor, Reporter& reporter);
  ~Recorder() override;

  void follow(Checker& checker);

  void on_verdict(const VerdictReport& verdict) override { urgent_ |= verdict.kind == Verdict::Kind::kNo; }
  void on_gap(const GapReport& gap) override;
  void on_status(const Summary& /*so_far*/) override { hand_over(); }
  void amend(Summary& summary) override;
  void flush() override;

 private:
  void put_head(uint8_t type, uint32_t node, size_t size);
  void put_entry(EntryType type, uint32_t node, Bytes body);
  void put_event(uint32_t node, const Event& event);
  void put_coverage(uint32_t node, const Program& program);
  void hand_over();
  void check_writer();

  std::string path_;
  int descriptor_;
  Reporter& reporter_;
  std::unique_ptr<BackgroundWriter> writer_;
  Buffer entries_;
  uint32_t nodes_ = 0;
  bool has_events_ = false;
  bool urgent_ = false;
  bool failed_ = false;
};

}  // namespace mcn
