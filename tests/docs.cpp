// Holds the manual to the product.
#include <map>
#include <regex>

#include "shape/fail.hpp"
#include "tests/support/checks.hpp"

namespace tests {
namespace {

namespace fs = std::filesystem;

fs::path source_root() {
  if (!fs::exists(NDOPS_SOURCE_DIR "/README.md")) SKIP("the sources are not here");
  return NDOPS_SOURCE_DIR;
}

std::vector<fs::path> pages() {
  std::vector<fs::path> pages{source_root() / "README.md"};
  for (const auto& entry : fs::directory_iterator(source_root() / "docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry);
  }
  return pages;
}

std::string unindented(const std::string& code) { return std::regex_replace('\n' + code, std::regex("\n +"), "\n"); }

TEST_CASE("every C and C++ snippet is part of an example") {
  std::string examples;
  for (const auto& entry : fs::recursive_directory_iterator(source_root() / "docs/examples")) {
    if (entry.is_regular_file()) examples += unindented(read_file(entry));
  }
  int snippets = 0;
  for (const fs::path& page : pages()) {
    const std::string text = read_file(page);
    const std::regex opening("```(c|cpp|cuda)\n");
    for (auto at = std::sregex_iterator(text.begin(), text.end(), opening); at != std::sregex_iterator(); ++at) {
      const std::size_t start = at->position() + at->length();
      const std::string snippet = text.substr(start, text.find("```", start) - start);
      INFO(page << ":\n" << snippet);
      CHECK(examples.find(unindented(snippet)) != std::string::npos);
      ++snippets;
    }
  }
  CHECK(snippets > 0);
}

TEST_CASE("the examples print what the pages say") {
  const std::pair<std::string, std::string> programs[] = {
      {"first", "README.md"},       {"fusion", "docs/fusion.md"},      {"guide", "docs/guide.md"},
      {"groups", "docs/groups.md"}, {"interop", "docs/interop.md"},    {"top_k", "docs/interop.md"},
      {"pca", "docs/linalg.md"},    {"spectrogram", "docs/complex.md"}};
  for (const auto& [name, page] : programs) {
    const std::string text = read_file(source_root() / page);
    const Outcome outcome = run_program("example_" + name, "", "NDOPS_DEVICE=cpu");
    INFO(name << ": " << outcome.errors);
    REQUIRE(outcome.status == 0);
    CHECK(outcome.out != "");
    std::istringstream lines(outcome.out);
    for (std::string line; std::getline(lines, line);) {
      INFO(line);
      CHECK(text.find(line) != std::string::npos);
    }
  }
}

TEST_CASE("the op reference is current") {
  INFO("run: build/bin/ndops reference > docs/ops.md");
  const std::string page = read_file(source_root() / "docs/ops.md");
  CHECK((page == run_program("ndops", "reference").out));
}

TEST_CASE("each op's prototype has a comment that starts with the registry's words, and says more") {
  std::string headers;
  for (const auto& entry : fs::directory_iterator(source_root() / "include/ndops/ops")) headers += read_file(entry);
  std::map<std::string, std::string> comments;
  const std::regex prototype(R"((?:inline )?(?:NDArray|Arrays|\w+Result) (\w+)\(.*)");
  std::istringstream lines(headers);
  std::string comment;
  for (std::string line; std::getline(lines, line);) {
    std::smatch match;
    if (std::regex_match(line, match, prototype)) comments.emplace(match[1], comment);
    comment = line.starts_with("/// ") ? comment.append(line.substr(3)) : "";
  }
  std::istringstream ops(run_program("ndops", "list").out);
  int count = 0;
  for (std::string line; std::getline(ops, line); ++count) {
    const std::string op = line.substr(0, line.find('('));
    INFO(op << ":" << comments[op]);
    CHECK(comments[op].starts_with(ndops::detail::text(" {} ", nd::describe(op).doc)));
  }
  CHECK(count > 100);
}

TEST_CASE("the pages' links lead somewhere") {
  const std::regex link(R"(\]\(([^)#:]+)[)#])");
  for (const fs::path& page : pages()) {
    const std::string text = read_file(page);
    for (auto at = std::sregex_iterator(text.begin(), text.end(), link); at != std::sregex_iterator(); ++at) {
      INFO(page << ": " << at->str(1));
      CHECK(fs::exists(page.parent_path() / at->str(1)));
    }
  }
}

}  // namespace
}  // namespace tests
