#include "monitor/compile/compiler.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <filesystem>

#include "monitor/compile/lowering.h"
#include "monitor/compile/scope.h"
#include "monitor/compile/warnings.h"
#include "monitor/spec/parser.h"

namespace mcn {
namespace {

void add_property(CompiledFile& compiled, const ast::Property& written, std::string name, Arena& constants) {
  const size_t known = compiled.diagnostics.size();
  auto property = std::make_shared<Property>(lower(written, constants, compiled.diagnostics));
  if (compiled.diagnostics.size() > known || known >= kMaxDiagnostics) return;
  property->name = std::move(name);
  property->file = compiled.file;
  compiled.properties.push_back(std::move(property));
}

}  // namespace

bool CompiledFile::has_errors() const { return std::ranges::any_of(diagnostics, &Diagnostic::is_error); }

CompiledFile compile_file(Source source) {
  auto file = std::make_shared<SourceFile>(SourceFile{std::move(source)});
  CompiledFile compiled = {file, {}, {}};
  const std::string stem = std::filesystem::path(file->source.name()).stem().string();
  absl::flat_hash_set<std::string> names;
  size_t unnamed = 0;
  for (const ast::Property& written : parse_properties(file->source, file->constants, compiled.diagnostics)) {
    std::string name(written.name.value_or(stem));
    if (!written.name && ++unnamed > 1) absl::StrAppend(&name, "#", unnamed);
    if (!names.insert(name).second) {
      compiled.diagnostics.push_back({written.span, absl::StrCat("another property is named ", name),
                                      "a verdict names its property: rename one"});
    }
    add_property(compiled, written, std::move(name), file->constants);
  }
  for (const auto& property : compiled.properties) add_warnings(*property, compiled.diagnostics);
  auto& diagnostics = compiled.diagnostics;
  if (diagnostics.size() > kMaxDiagnostics) {
    std::ranges::stable_partition(diagnostics, &Diagnostic::is_error);
    diagnostics.resize(kMaxDiagnostics);
  }
  std::ranges::stable_sort(diagnostics, {},
                           [](const Diagnostic& diagnostic) { return diagnostic.span.offset; });
  return compiled;
}

CompiledFile compile_selector(Source source) {
  auto file = std::make_shared<SourceFile>(SourceFile{std::move(source)});
  CompiledFile compiled = {file, {}, {}};
  if (auto selector = parse_selector(file->source, file->constants, compiled.diagnostics)) {
    ast::Property written;
    written.span = selector->span;
    written.selectors.push_back(*std::move(selector));
    add_property(compiled, written, std::string(file->source.text()), file->constants);
  }
  return compiled;
}

}  // namespace mcn
