// A fault travels with the data: on a simulated GPU, and then with real ops.
#include <thread>

#include "tests/support/simulation.hpp"

namespace tests {
namespace {

using nd::NDArray;
using nd::Range;

NDArray bad_result(const nd::Context& context, const nd::Arrays& out = {}) {
  Ints values(out.empty() ? 3 : out[0].size());
  values.back() = -7;
  return SimulatedGpu::as_indices(NDArray::from(values), {out, context});
}

bool throws(const NDArray& x) {
  return message_of<nd::IndexError>([&] { ints(x); }) != "nothing was thrown";
}

TEST_CASE_METHOD(Simulation, "a bad result throws at every kind of read, and no other array does") {
  const NDArray innocent = increment(counting({3}), first), bad = bad_result(first);
  CHECK(ints(innocent) == Ints{1, 2, 3});
  CHECK(mentions(message_of<nd::IndexError>([&] { ints(bad); }), {"test_indices", "got -7"}));
  CHECK_THROWS_AS(bad[0].item<int>(), nd::IndexError);
  CHECK_THROWS_AS(to_string(bad), nd::IndexError);
  CHECK_THROWS_AS(bad.read<std::int64_t>(), nd::IndexError);
  CHECK_THROWS_AS(nd::to_dlpack(bad, nd::Context::cpu()), nd::IndexError);
  CHECK_THROWS_AS(increment(bad, nd::Context::cpu()), nd::IndexError);
  CHECK(throws(increment(increment(bad, second), first)));
  CHECK_NOTHROW(first.synchronize());
}

TEST_CASE_METHOD(Simulation, "check_indices throws for a bad result, and passes any other") {
  const NDArray good = SimulatedGpu::as_indices(counting({2}), {.context = first});
  CHECK_THROWS_AS(nd::check_indices(increment(bad_result(first), second)), nd::IndexError);
  CHECK_NOTHROW(nd::check_indices(good));
  CHECK_NOTHROW(nd::check_indices(counting({2})));
}

TEST_CASE_METHOD(Simulation, "a fault stays in its own elements until each is overwritten") {
  const NDArray x = counting({8}), evens = x[Range{.step = 2}];
  bad_result(first, {evens});
  CHECK(ints(increment(x[Range{1, 8, 2}], second)) == Ints{2, 4, 6, 8});
  increment(counting({2}), second, {x[Range{0, 8, 4}]});
  CHECK(ints(increment(x[Range{0, 2}], first)) == Ints{2, 2});
  CHECK(throws(increment(x, first)));
  x[2].fill(9, nd::Context::cpu());
  CHECK(throws(x));
  increment(counting({1}), first, {x[Range{6, 7}]});
  CHECK(ints(increment(x, second)) == Ints{2, 2, 10, 4, 3, 6, 2, 8});
}

TEST_CASE_METHOD(Simulation, "synchronize reports, once, a fault of this thread's that no read has") {
  bad_result(first);
  std::thread([&] { CHECK_NOTHROW(first.synchronize()); }).join();
  CHECK_THROWS_AS(first.synchronize(), nd::IndexError);
  CHECK_NOTHROW(first.synchronize());
  std::thread([&] { bad_result(first); }).join();
  CHECK_THROWS_AS(first.synchronize(), nd::IndexError);
}

TEST_CASE_METHOD(Simulation, "a fault's slot is not reused while its kernel is queued") {
  const nd::StreamHandle stream = driver.create_stream();
  bad_result(first.with_stream(stream));
  const NDArray good = SimulatedGpu::as_indices(counting({2}), {.context = first});
  driver.run_all(stream);
  CHECK(ints(good) == Ints{0, 1});
}

TEST_CASE_METHOD(Simulation, "a long chain of checks costs no recursion") {
  NDArray x = bad_result(first);
  for (int i = 0; i < 30000; ++i) x = SimulatedGpu::as_indices(x, {.context = first});
  CHECK(throws(x));
}

TEST_CASE_METHOD(Simulation, "each replay has its own faults, in the results that depend on them") {
  const NDArray indices = counting({2}), other = counting({2});
  const auto work = [&] {
    return nd::Arrays{SimulatedGpu::increment(SimulatedGpu::as_indices(indices, {}), {}),
                      SimulatedGpu::as_indices(other, {})};
  };
  nd::Graph graph(work, first);
  nd::Arrays kept;
  for (const std::int64_t value : {1, -5, 3}) {
    increment(NDArray::from<std::int64_t>({0, value - 1}), first, {indices});
    for (const NDArray& result : graph.replay()) kept.push_back(increment(result, first));
  }
  CHECK(ints(kept[4]) == Ints{3, 5});
  CHECK(throws(kept[2]));
  CHECK(ints(kept[3]) == Ints{1, 2});
  CHECK(ints(kept[0]) == Ints{3, 3});
}

TEST_CASE_METHOD(Simulation, "in the caller's graph, a result throws while its last launch was bad") {
  const NDArray indices = increment(counting({2}), first);
  driver.begin_capture(first.stream());
  const NDArray result = SimulatedGpu::increment(SimulatedGpu::as_indices(indices, {.context = first}), {{}, first});
  const auto launch = driver.end_capture(first.stream());
  for (const std::int64_t value : {1, -5, 3}) {
    increment(NDArray::from<std::int64_t>({0, value - 1}), first, {indices});
    launch();
    if (value < 0) CHECK_THROWS_AS(first.synchronize(), nd::IndexError);
    if (value < 0) CHECK(throws(result));
    else CHECK(ints(result) == Ints{2, value + 1});
  }
}

TEST_CASE("a real op's bad index reaches its own results, through streams, graphs and sizes", "[gpu]") {
  const nd::ContextScope scope(gpu());
  const NDArray x = NDArray::from<float>({10, 20, 30}), indices = NDArray::from<int>({0, 99, 2});
  const NDArray innocent = x + 1, bad = nd::take(x, indices, {}, {.context = gpu().with_new_stream()});
  CHECK(ints(innocent) == Ints{11, 21, 31});
  CHECK((throws(bad) && throws(bad) && throws(nd::sort(bad + 1))));
  CHECK_THROWS_AS(nd::nonzero(bad), nd::IndexError);

  nd::Graph graph([=] { return nd::Arrays{nd::take(x, indices) * 2, x * 2}; });
  const NDArray from_bad_replay = nd::copy(graph.replay()[0]);
  CHECK(ints(graph.replay()[1]) == Ints{20, 40, 60});
  indices[1].fill(1);
  CHECK(ints(graph.replay()[0]) == Ints{20, 40, 60});
  CHECK(throws(from_bad_replay));
  CHECK_THROWS_AS(gpu().synchronize(), nd::IndexError);  // nothing read the second replay's fault

  bad.fill(4);
  CHECK(ints(bad) == Ints{4, 4, 4});
}

}  // namespace
}  // namespace tests
