#include "tests/support/checks.hpp"

namespace tests {
namespace {

TEST_CASE("a profiler sees an NVTX range for each op, closed even if the op throws") {
  const auto tool = std::filesystem::read_symlink("/proc/self/exe").replace_filename("../lib/libnvtx_printer.so");
  const auto ranges = [&](const std::string& arguments) {
    return run_program("ndops", "run --device cpu " + arguments, "NVTX_INJECTION64_PATH='" + tool.string() + "'")
        .errors;
  };
  CHECK(ranges("arange stop=3").starts_with("<arange>"));
  CHECK(ranges("arange").starts_with("<arange>ndops: arange: "));
}

}  // namespace
}  // namespace tests
