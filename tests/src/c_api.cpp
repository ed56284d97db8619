#include "tests/support/checks.hpp"

TEST_CASE("the C API works from C") {
  const tests::Outcome outcome = tests::run_program("ndops_c_tests", "");
  CHECK(outcome.out == "");
  CHECK(outcome.status == 0);
}
