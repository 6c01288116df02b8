#include "cnode/cli/spec_files.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "monitor/compile/compiler.h"
#include "monitor/term/utf8.h"

namespace mcn {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::vector<std::string>> files_at(const std::string& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return std::vector{path};
  std::vector<std::string> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    // Editors and archivers leave hidden companions, such as ._sums.hml.
    const bool hidden = absl::StartsWith(entry.path().filename().string(), ".");
    if (!hidden && absl::EqualsIgnoreCase(entry.path().extension().string(), ".hml"))
      files.push_back(entry.path());
  }
  if (error) return absl::NotFoundError(absl::StrCat("cannot read ", path, ": ", error.message()));
  if (files.empty())
    return absl::NotFoundError(absl::StrCat("the folder ", path, " has no *.hml file of its own"));
  std::ranges::sort(files);
  return files;
}

class SpecLoader {
 public:
  explicit SpecLoader(std::string& messages) : messages_(messages) {}

  void add_path(const std::string& path) {
    const absl::StatusOr<std::vector<std::string>> files = files_at(path);
    if (!files.ok()) return fail(files.status());
    for (const std::string& file : *files) add_file(file);
  }

  std::optional<Program> finish() && { return failed_ ? std::nullopt : std::optional(std::move(program_)); }

 private:
  void fail(const absl::Status& status) {
    absl::StrAppend(&messages_, "monitor_cnode: ", safe_text(status.message()), "\n");
    failed_ = true;
  }

  void add_file(const std::string& path) {
    std::error_code error;
    const fs::path real = fs::canonical(path, error);
    if (!error && !loaded_.insert(real).second) return;
    // Past the limit by more than a byte-order mark, so that the parser refuses it.
    absl::StatusOr<std::string> text = read_file(path, kMaxSpecBytes + 4);
    if (!text.ok()) return fail(text.status());
    CompiledFile compiled = compile_file(Source(path, *std::move(text)));
    for (const auto& property : compiled.properties) {
      const std::string& owner = owners_.try_emplace(property->name, path).first->second;
      if (owner != path) {
        compiled.diagnostics.push_back(
            {property->span, absl::StrCat(owner, " has a property named ", property->name, " too"),
             "a verdict names its property: rename one, with `property NAME` in front"});
      }
      program_.push_back(property);
    }
    for (const Diagnostic& diagnostic : compiled.diagnostics)
      messages_ += compiled.file->source.render(diagnostic);
    failed_ = failed_ || compiled.has_errors();
  }

  std::string& messages_;
  Program program_;
  absl::flat_hash_set<std::string> loaded_;
  absl::flat_hash_map<std::string, std::string> owners_;
  bool failed_ = false;
};

}  // namespace

absl::StatusOr<std::string> read_file(const std::string& path, size_t most) {
  constexpr size_t kPiece = size_t{64} << 10U;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  while (file && text.size() < most) {
    const size_t size = text.size();
    text.resize(std::min(size + kPiece, most));
    file.read(&text[size], static_cast<std::streamsize>(text.size() - size));
    text.resize(size + static_cast<size_t>(file.gcount()));
  }
  if (file.is_open() && !file.bad()) return text;
  return absl::NotFoundError(
      absl::StrCat("cannot read ", path, ": ", std::generic_category().message(errno)));
}

std::optional<Program> load_specs(const std::vector<std::string>& paths, std::string& messages) {
  SpecLoader loader(messages);
  for (const std::string& path : paths) loader.add_path(path);
  return std::move(loader).finish();
}

}  // namespace mcn
