#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "monitor/compile/property.h"

namespace mcn {

struct CompiledFile {
  std::shared_ptr<const SourceFile> file;
  Program properties;                   // those without errors
  std::vector<Diagnostic> diagnostics;  // errors and warnings, in the order of the file

  bool has_errors() const;
};

CompiledFile compile_file(Source source);

// `source` is one selector. The result has one property, with that selector and the formula tt.
CompiledFile compile_selector(Source source);

}  // namespace mcn
