// One libFuzzer program for all targets; FUZZ_TARGET names the one to run.
#include <cstdlib>

#include "test/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  mcn::fuzz::run(absl::NullSafeStringView(std::getenv("FUZZ_TARGET")), {data, size});
  return 0;
}
