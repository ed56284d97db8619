// NDOPS_TEST_TARGET=SSE4 and the like hold the CPU backend to one of Highway's targets. `list` prints those that this
// machine has, other than the best.
#include <hwy/targets.h>

#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#include <iostream>
#include <ndops/cpu.hpp>

namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): there is one thread yet
class VectorTarget : public Catch::EventListenerBase {
 public:
  using EventListenerBase::EventListenerBase;

  void testRunStarting(const Catch::TestRunInfo& /*run*/) override {
    const char* wanted = std::getenv("NDOPS_TEST_TARGET");
    if (wanted == nullptr) return;
    const bool lists = wanted == std::string_view("list");
    const std::string_view best = ndops::cpu_vector_target();
    for (std::int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
      hwy::SetSupportedTargetsForTest(left & -left);
      const std::string_view name = ndops::cpu_vector_target();
      if (name != hwy::TargetName(left & -left)) continue;  // it was not compiled
      if (name == wanted) return;
      if (lists && name != best) std::cout << name << '\n';
    }
    if (!lists) std::cerr << "NDOPS_TEST_TARGET: this machine has no target " << wanted << '\n';
    std::exit(lists ? 0 : 1);
  }
};
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

CATCH_REGISTER_LISTENER(VectorTarget)
