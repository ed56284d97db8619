// A transfer follows the view: on a simulated GPU, which counts the bytes, and then on a real one.
#include <thread>

#include "tests/support/metered_memory.hpp"
#include "tests/support/simulation.hpp"

namespace tests {
namespace {

using nd::NDArray;
using nd::Range;
constexpr std::int64_t kSize = 1 << 20;

struct Large : Simulation {
  NDArray on_gpu = increment(counting({kSize}), first);
  /// The bytes that have moved since the last call.
  std::size_t moved() { return counts.moved_bytes.exchange(0); }
  Large() { moved(); }
};

TEST_CASE_METHOD(Large, "reading or printing a few elements moves only those") {
  CHECK(on_gpu[5].item<int>() == 6);
  CHECK(moved() == 8);
  CHECK(ints(on_gpu[Range{.step = kSize / 2}]) == Ints{1, kSize / 2 + 1});
  CHECK(moved() == 16);
  CHECK(to_string(on_gpu) == "[      1       2       3 ... 1048574 1048575 1048576]");
  CHECK(moved() == 48);
  CHECK(on_gpu[Range{2, 4}].read<std::int64_t>()(1) == 4);
  CHECK(moved() == 16);
}

TEST_CASE_METHOD(Large, "writing a few elements on the host moves only those") {
  on_gpu[7].fill(70, nd::Context::cpu());
  on_gpu[8].write<std::int64_t>()() = 80;
  const NDArray next = increment(on_gpu, first);
  CHECK(moved() == 24);
  CHECK(ints(next[Range{6, 10}]) == Ints{8, 71, 81, 11});
}

TEST_CASE_METHOD(Large, "reading every element in turn soon fetches the array, and then moves nothing") {
  counts.transfers = 0;
  for (std::int64_t i = 0; i < 5000; ++i) REQUIRE(on_gpu[i].item<std::int64_t>() == i + 1);
  CHECK(counts.transfers < 300);
  CHECK(moved() < 9 * kSize);
}

TEST_CASE_METHOD(Simulation, "a slice of a host array takes GPU memory for itself, until it has been used often") {
  const NDArray x = counting({kSize}), slice = x[Range{0, kSize / 4}];
  CHECK(increment(slice, first)[3].item<int>() == 4);
  CHECK(counts.peak_bytes == 2 * 8 * kSize / 4);
  for (int i = 0; i < 40; ++i) increment(slice, first);
  CHECK(counts.moved_bytes < 4 * 8 * kSize);
}

TEST_CASE("a host array that is larger than the GPU can be worked through in slices") {
  Simulation small(8 * kSize / 4);
  const NDArray x = counting({kSize}), out = NDArray::empty({kSize}, DType::int64);
  for (int pass = 0; pass < 3; ++pass) {
    for (std::int64_t start = 0; start < kSize; start += kSize / 16) {
      const Range part{start, start + kSize / 16};
      Simulation::increment(x[part], small.first, {x[part]});
      Simulation::increment(x[part], small.first, {out[part]});
    }
  }
  CHECK(ints(out) == ints(counting({kSize + 4})[Range{4}]));
  CHECK_THROWS_AS(Simulation::increment(x, small.first), nd::OutOfMemoryError);
}

TEST_CASE_METHOD(Simulation, "threads may write interleaved elements on both sides at once", "[threads]") {
  constexpr int kRounds = 300;
  const NDArray x = NDArray::from(Ints(12));
  const nd::Context contexts[] = {first, nd::Context::cpu(), second};
  {
    std::vector<std::jthread> threads;
    for (std::int64_t part = 0; part < 3; ++part) {
      threads.emplace_back([&, own = x[Range{part, 12, 3}], part] {
        for (int i = 0; i < kRounds; ++i) increment(own, contexts[part], {own});
      });
    }
  }
  CHECK(ints(x) == Ints(12, kRounds));
}

TEST_CASE("printing shows both ends of every axis, at any rank") {
  const NDArray ramp = counting({7});
  const nd::Shape shape{7, 7, 7, 7, 1, 1, 1, 1, 1, 1, 1, 1, 1, 7};
  const std::string text = to_string(ramp.broadcast_to(shape));
  std::size_t rows = 0;
  for (std::size_t at = 0; (at = text.find("[0 1 2 ... 4 5 6]", at)) != std::string::npos; ++at) ++rows;
  CHECK(rows == 6 * 6 * 6 * 6);
}

TEST_CASE("every size of transfer arrives whole, in both directions", "[gpu]") {
  const nd::ContextScope scope(gpu());
  for (const std::int64_t size : {1, 8192, 8193, 32769, 262144, 262145, 524289, 5000001}) {
    INFO(size);
    const NDArray x = counting({size}), y = x + 1;
    x.fill(0, nd::Context::cpu());
    CHECK(nd::reduce_all(y == nd::arange({.start = 1, .stop = size + 1})).item<bool>());
    const bool arrived = ints(y) == ints(counting({size + 1})[Range{1}]);
    CHECK(arrived);
  }
}

TEST_CASE("a column moves without its matrix, from either side", "[gpu]") {
  const auto memory = std::make_shared<MeteredMemory>(gpu());
  const nd::ContextScope scope(gpu().with_memory(memory));
  const Range all;
  const NDArray on_host = counting({1000, 1000});
  on_host.slice(all, 3) += 5;
  CHECK(nd::reduce_sum(on_host.slice(all, 3)).item<std::int64_t>() == 499500000 + 8000);
  CHECK(memory->peak < 100000);

  const NDArray on_gpu = nd::arange({.stop = 1000000}).reshape({1000, 1000});
  nd::add(on_gpu.slice(all, 3), 5, {}, {{on_gpu.slice(all, 3)}, nd::Context::cpu()});
  CHECK(ints(on_gpu.slice(all, 3)) == ints(on_host.slice(all, 3)));
  CHECK(to_string(on_gpu.reshape({100, 100, 100})) == to_string(on_host.reshape({100, 100, 100})));
  CHECK(nd::reduce_all(on_gpu == on_host).item<bool>());
}

}  // namespace
}  // namespace tests
