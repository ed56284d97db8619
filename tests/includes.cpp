#include <fstream>
#include <regex>

#include "shape/fail.hpp"
#include "tests/support/checks.hpp"

namespace tests {
namespace {

void skip_without_sources() {
  if (!std::filesystem::exists(NDOPS_SOURCE_DIR "/ops")) SKIP("the sources are not here");
}

/// The #include lines, under `folder`, whose paths match `pattern`.
std::vector<std::string> includes_matching(const std::string& folder, const std::string& pattern) {
  const auto root = std::filesystem::path(NDOPS_SOURCE_DIR) / folder;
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
  skip_without_sources();
  const std::vector<std::string> none;
  CHECK(includes_matching("ops", "src/") != none);
  CHECK(includes_matching("ops", "tests/") == none);
  CHECK(includes_matching("src", "ops/|tests/|ndops/ops/") == none);
  CHECK(includes_matching("shape", "ops/|src/|tests/|cuda|ndops/(ndarray|context|op)") == none);
  CHECK(includes_matching("include", "ops/|src/|shape/|cuda|cub/|thrust/|fmt/") == none);
}

TEST_CASE("a family includes only the helpers of another, and what families share includes none") {
  skip_without_sources();
  const std::string shared = "declare|element|engine|vendor";
  const std::vector<std::string> none;
  CHECK(includes_matching("ops/sort", "ops/scan/helpers") != none);
  for (const auto& entry : std::filesystem::directory_iterator(NDOPS_SOURCE_DIR "/ops")) {
    const std::string name = entry.path().filename();
    if (!entry.is_directory()) continue;
    const bool is_shared = std::regex_match(name, std::regex(shared));
    const std::string own = name == "fusion" ? "fusion|elementwise" : name;  // NVRTC compiles the functors themselves
    CHECK(includes_matching("ops/" + name, ndops::detail::text(R"(ops/(?!({}|{})/{}))", shared, own,
                                                               is_shared ? "" : R"(|\w+/helpers\.hpp)")) == none);
  }
}

TEST_CASE("a header that both backends share includes each engine that it calls") {
  skip_without_sources();
  const std::pair<std::regex, std::string> engines[] = {{std::regex(R"(\bmap<.*\(launch)"), "ops/engine/map.hpp"},
                                                        {std::regex(R"(\breduce\(launch)"), "ops/engine/reduce.hpp"},
                                                        {std::regex(R"(\bvisit_all\()"), "ops/engine/visit.hpp"}};
  int callers = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(NDOPS_SOURCE_DIR "/ops")) {
    if (entry.path().extension() != ".hpp" || entry.path().parent_path().filename() == "cpu") continue;
    const std::string text = read_file(entry);
    for (const auto& [call, header] : engines) {
      if (!std::regex_search(text, call)) continue;
      INFO(entry.path() << " must include " << header);
      CHECK(text.find(header) != std::string::npos);
      ++callers;
    }
  }
  CHECK(callers > 0);
}

}  // namespace
}  // namespace tests
