// Random views, ops, streams and host accesses on the simulated GPU, against a plain model.
#include <algorithm>
#include <random>

#include "tests/support/checks.hpp"
#include "tests/support/simulated_gpu.hpp"

namespace tests {
namespace {

/// A vector, and the same in the model: positions in a list of values that its views share.
struct Twin {
  nd::NDArray array;
  std::shared_ptr<Ints> memory;
  Ints positions;

  static Twin of(const nd::NDArray& array, const Ints& values) {
    return {array, std::make_shared<Ints>(values), ints(counting({array.size()}))};
  }
  Ints values(std::int64_t added = 0) const {
    Ints result;
    for (const std::int64_t position : positions) result.push_back((*memory)[position] + added);
    return result;
  }
  void set(const Ints& values) const {
    for (std::size_t i = 0; i < positions.size(); ++i) (*memory)[positions[i]] = values[i];
  }
};

class Walk {
 public:
  Walk(SimulatedGpu& driver, std::uint64_t seed) : driver_(driver), random_(seed) {
    const nd::Context first = driver.context();
    gpus_ = {first, first.with_new_stream(), first.with_new_stream()};
    for (Twin& twin : twins_) twin = fresh();
  }

  void step() {
    switch (below(9)) {
      case 0: any() = fresh(); break;
      case 1: any() = view_of(any()); break;
      case 2: any() = incremented(any()); break;
      case 3:
      case 4: increment_into(any(), view_of(any())); break;
      case 5: write_on_host(view_of(any())); break;
      case 6: check(view_of(any())); break;
      case 7: driver_.run_all(any_gpu().stream()); break;
      default: gpus_[below(3)] = any_gpu().with_new_stream();
    }
  }

  void check_all() const { std::ranges::for_each(twins_, check); }

 private:
  std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(random_() % bound); }
  Twin& any() { return twins_[below(std::ssize(twins_))]; }
  nd::Context any_gpu() { return gpus_[below(3)]; }
  nd::Context any_context() { return below(4) == 0 ? nd::Context::cpu() : any_gpu(); }

  Twin fresh() {
    Ints values(1 + below(8));
    for (std::int64_t& value : values) value = 1000 * below(1000);
    return Twin::of(nd::NDArray::from(values), values);
  }

  Twin view_of(const Twin& whole) {
    if (below(2) == 0) return whole;
    const std::int64_t size = whole.array.size(), start = below(size), step = std::array{1, 2, -1}[below(3)];
    Twin view{whole.array[nd::Range{.start = start, .step = step}], whole.memory, {}};
    for (std::int64_t i = start; i >= 0 && i < size; i += step) view.positions.push_back(whole.positions[i]);
    return view;
  }

  Twin incremented(const Twin& x) {
    return Twin::of(SimulatedGpu::increment(x.array, {.context = any_context()}), x.values(1));
  }

  /// Overlap would be staged by a real kernel, so a target that shares memory with `x` is incremented in place.
  void increment_into(const Twin& x, const Twin& target) {
    const Twin& source = x.memory != target.memory && x.array.size() == target.array.size() ? x : target;
    SimulatedGpu::increment(source.array, {{target.array}, any_context()});
    target.set(source.values(1));
  }

  void write_on_host(const Twin& target) {
    const std::int64_t i = below(target.array.size()), value = -below(1000);
    if (below(2) == 0) target.array.write<std::int64_t>()(i) = value;
    else target.array[i].fill(value, nd::Context::cpu());
    (*target.memory)[target.positions[i]] = value;
  }

  static void check(const Twin& twin) { REQUIRE(ints(twin.array) == twin.values()); }

  SimulatedGpu& driver_;
  std::mt19937_64 random_;
  std::vector<nd::Context> gpus_;
  std::array<Twin, 5> twins_;
};

TEST_CASE("arrays agree with a plain model, whatever the order of views, ops, streams and host accesses") {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    INFO("seed " << seed);
    SimulatedGpu driver;
    {
      Walk walk(driver, seed);
      for (int i = 0; i < 200; ++i) walk.step();
      walk.check_all();
    }
    REQUIRE(driver.live_blocks == 0);
  }
}

}  // namespace
}  // namespace tests
