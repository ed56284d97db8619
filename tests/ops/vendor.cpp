// What the wrappers of vendors' libraries share.
#include <cmath>

#include "ops/vendor/handle_pool.hpp"
#include "ops/vendor/library.hpp"
#include "ops/vendor/plan_cache.hpp"
#include "tests/support/checks.hpp"

namespace tests {

using namespace nd::detail;

namespace {

using namespace nd;

TEST_CASE("a vendor's library is the first file that loads, and a missing one names its remedies") {
  const VendorLibrary library({"libm", "NDOPS_TEST_LIBM", "libc6", {"libabsent.so", "libm.so.6"}});
  CHECK(library.require<double(double)>("cbrt")(8) == 2);
  CHECK(library.path().ends_with("libm.so.6"));
  CHECK(
      mentions(message_of<DeviceError>([&] { library.require<void()>("absent"); }), {"libm.so.6", "absent", "libc6"}));
  const auto load = [] { const VendorLibrary absent({"cuNone", "NDOPS_NONE", "none-dev", {"libnone.so.1"}}); };
  CHECK(mentions(message_of<DeviceError>(load), {"cuNone", "libnone.so.1", "none-dev", "NDOPS_NONE"}));
}

TEST_CASE("matmul never falls back from a BLAS that does not load") {
  const TemporaryFolder folder;
  save_npy(folder / "x.npy", eye({.rows = 20}));
  const Outcome outcome =
      run_program("ndops", "run matmul --device cpu " + folder / "x.npy " + folder / "x.npy", "NDOPS_CBLAS=libnone.so");
  CHECK(outcome.status == 1);
  CHECK(mentions(outcome.errors, {"matmul", "libnone.so", "libopenblas", "NDOPS_CBLAS"}));
}

TEST_CASE("a handle is lent to one call at a time, and stays with its device") {
  HandlePool<int> pool;
  int made = 0;
  const auto create = [&] { return ++made; };
  {
    const auto first = pool.borrow(0, create), second = pool.borrow(0, create);
    CHECK(*first != *second);
  }
  CHECK(*pool.borrow(0, create) <= 2);
  CHECK(*pool.borrow(1, create) == 3);
}

TEST_CASE("a plan cache evicts the plan that was used least recently, which its holders keep") {
  PlanCache<int, int> cache(2);
  int made = 0;
  const auto plan_for = [&](int key) { return cache.get(key, [&] { return std::make_shared<int>(++made); }); };
  plan_for(10);
  auto held = plan_for(20);
  CHECK(*plan_for(10) == 1);
  plan_for(30);
  CHECK((*held == 2 && held.use_count() == 1));
  CHECK(*plan_for(10) == 1);
  CHECK(*plan_for(20) == 4);

  const std::weak_ptr captured = held;
  cache.keep_for_good(std::move(held));
  CHECK(!captured.expired());
}

}  // namespace
}  // namespace tests
