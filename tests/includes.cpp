#include <fstream>
#include <regex>

#include "tests/support/checks.hpp"

namespace tests {
namespace {

/// The #include lines, under `folder`, whose paths match `pattern`.
std::vector<std::string> includes_matching(const std::string& folder, const std::string& pattern) {
  const auto root = std::filesystem::path(NDOPS_SOURCE_DIR) / folder;
  if (!exists(root)) SKIP("the sources are not here");
  const std::regex include("#include [<\"](" + pattern + ")");
  std::vector<std::string> found;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    std::ifstream file(entry.path());
    for (std::string line; entry.is_regular_file() && std::getline(file, line);) {
      if (std::regex_search(line, include)) found.push_back(entry.path().string() + ": " + line);
    }
  }
  return found;
}

TEST_CASE("includes run one way, from ops to src to shape") {
  const std::vector<std::string> none;
  CHECK(includes_matching("ops", "src/") != none);
  CHECK(includes_matching("ops", "tests/") == none);
  CHECK(includes_matching("src", "ops/|tests/|ndops/ops/") == none);
  CHECK(includes_matching("shape", "ops/|src/|tests/|cuda|ndops/(ndarray|context|op)") == none);
  CHECK(includes_matching("include", "ops/|src/|shape/|cuda|cub/|thrust/|fmt/") == none);
}

}  // namespace
}  // namespace tests
