// Runs the programs in docs/examples.
#include "tests/support/checks.hpp"

namespace tests {
namespace {

TEST_CASE("the tour says where it runs, and takes any .npy file") {
  const Outcome plain = run_program("example_tour", "");
  CHECK(plain.status == 0);
  CHECK(mentions(plain.out, {"Running on the ", "[[0. 2. 3. 9.]", "argmax: int64 [3]\n[3 2 3]"}));

  const TemporaryFolder folder;
  for (const nd::Shape& shape : {nd::Shape{}, {5}, {2, 0}, {2, 3, 4}}) {
    nd::save_npy(folder / "x.npy", counting(shape));
    CHECK(mentions(run_program("example_tour", folder / "x.npy").out, {"matrix_set_diag"}));
  }
  CHECK(run_program("example_tour", folder / "absent.npy").status == 1);
}

TEST_CASE("the README's program is an example, and prints what the README says") {
  const std::filesystem::path root = NDOPS_SOURCE_DIR;
  if (!exists(root / "README.md")) SKIP("the sources are not here");
  const Outcome outcome = run_program("example_first", "");
  CHECK(outcome.out.starts_with("[[0 2]"));
  CHECK(mentions(read_file(root / "README.md"), {read_file(root / "docs/examples/first.cpp"), outcome.out}));
}

}  // namespace
}  // namespace tests
