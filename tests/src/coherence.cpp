// The rules of docs/memory.md: on a simulated GPU, and then on a real one.
#include <thread>

#include "tests/support/simulation.hpp"

namespace tests {
namespace {

TEST_CASE_METHOD(Simulation, "a chain of GPU ops makes no transfer and no host wait") {
  const nd::NDArray x = counting({3});
  const nd::NDArray result = increment(increment(increment(x, first), first), first);
  CHECK(counts.transfers == 1);
  CHECK(counts.host_waits == 0);
  CHECK(ints(result) == Ints{3, 4, 5});
  CHECK(ints(result) == Ints{3, 4, 5});
  CHECK(ints(x) == Ints{0, 1, 2});
  CHECK(counts.transfers == 2);
}

TEST_CASE_METHOD(Simulation, "a write skips the transfer only if it leaves no gaps") {
  const nd::NDArray x = increment(counting({4}), first), whole = counting({4}), partly = counting({8});
  counts.transfers = 0;
  increment(x, first, {whole});
  CHECK(counts.transfers == 0);
  increment(x, first, {partly[nd::Range{.step = 2}]});
  CHECK(counts.transfers == 1);
  CHECK(ints(partly) == Ints{2, 1, 3, 3, 4, 5, 5, 7});

  whole[1].fill(9, nd::Context::cpu());
  CHECK(ints(whole) == Ints{2, 9, 4, 5});
}

TEST_CASE_METHOD(Simulation, "a read waits for the writer, or the upload, on another stream") {
  const nd::NDArray x = counting({2});
  const nd::NDArray y = increment(x, first);
  SECTION("upload") { CHECK(ints(increment(x, second)) == Ints{1, 2}); }
  SECTION("writer") { CHECK(ints(increment(y, second)) == Ints{2, 3}); }
}

TEST_CASE_METHOD(Simulation, "a write waits for readers on other streams") {
  const nd::NDArray x = increment(counting({2}), first);
  const nd::NDArray read_earlier = increment(x, second);
  increment(x, first, {x});
  CHECK(ints(x) == Ints{2, 3});
  CHECK(ints(read_earlier) == Ints{2, 3});
}

TEST_CASE_METHOD(Simulation, "a host write, or a host free, waits for a pending upload") {
  nd::NDArray x = counting({2});
  const nd::NDArray y = increment(x, first);
  SECTION("write") { x.write<std::int64_t>()(0) = 50; }
  SECTION("free") { x = nd::NDArray(); }
  CHECK(counts.host_waits == 1);
  CHECK(ints(y) == Ints{1, 2});
}

TEST_CASE_METHOD(Simulation, "a free comes after every stream that used the buffer") {
  nd::NDArray x = increment(counting({2}), first);
  const nd::NDArray y = increment(x, second);
  x = nd::NDArray();
  driver.run_all(first.stream());
  CHECK(ints(y) == Ints{2, 3});
  CHECK(counts.live_blocks == 1);
}

TEST_CASE_METHOD(Simulation, "a borrowed stream need only outlive its context") {
  const nd::StreamHandle borrowed = driver.create_stream();
  const nd::NDArray x = counting({2});
  const nd::NDArray y = increment(x, first.with_stream(borrowed));
  driver.destroy_stream(borrowed);
  CHECK(ints(increment(y, second)) == Ints{2, 3});
}

TEST_CASE_METHOD(Simulation, "wrapped memory is the only truth, and only a view's elements are written back") {
  Ints memory{0, 10, 20, 30};
  const auto every_other = nd::NDArray::wrap(memory.data(), {{2}, {2}}, DType::int64, nd::Context::cpu());
  increment(every_other, first, {every_other});
  CHECK(memory == Ints{1, 10, 21, 30});
  memory[0] = 7;
  CHECK(ints(increment(every_other, first)) == Ints{8, 22});
}

TEST_CASE_METHOD(Simulation, "an op that conflicts with a guard is refused") {
  const nd::NDArray x = counting({2});
  {
    const auto reading = x.read<std::int64_t>();
    CHECK(ints(increment(x, first)) == Ints{1, 2});
    CHECK_THROWS_AS(increment(x, first, {x}), nd::AccessError);
  }
  {
    const auto writing = x[1].write<std::int64_t>();
    CHECK_THROWS_AS(increment(x, nd::Context::cpu()), nd::AccessError);
  }
  CHECK(ints(increment(x, first, {x})) == Ints{1, 2});
}

TEST_CASE_METHOD(Simulation, "a guard conflicts only with the elements that it covers") {
  const nd::NDArray x = counting({6}), evens = x[nd::Range{.step = 2}], odds = x[nd::Range{1, 6, 2}];
  {
    const auto reading = x[0].read<std::int64_t>();
    increment(x[nd::Range{1}], first, {x[nd::Range{1}]});
  }
  {
    const auto writing = evens.write<std::int64_t>();
    writing(0) = 10;
    increment(odds, first, {odds});
    writing(1) = 20;
    CHECK_THROWS_AS(increment(x[nd::Range{1, 3}], first), nd::AccessError);
  }
  CHECK(ints(increment(x, second)) == Ints{11, 4, 21, 6, 6, 8});
}

TEST_CASE_METHOD(Simulation, "work under a guard is waited for, though its context was a temporary") {
  const nd::NDArray x = counting({2});
  const nd::StreamHandle stream = driver.create_stream();
  {
    const auto guard = x.write<std::int64_t>(first.with_stream(stream));
    SimulatedGpu::queue(stream, [data = guard.data()] { *data = 9; });
  }
  CHECK(ints(x) == Ints{9, 1});
}

TEST_CASE_METHOD(Simulation, "a finished array is used without waiting for later work on its stream") {
  const nd::NDArray x = increment(counting({2}), first);
  std::shared_ptr<bool> later;
  SECTION("after a synchronize") {
    nd::StreamHandle stream = first.stream();
    first.synchronize();
    later = unrelated_work(stream);
  }
  SECTION("before work of the caller's") { later = unrelated_work(first.stream()); }
  SECTION("before many ops") {
    nd::StreamHandle stream = first.stream();
    const nd::NDArray other = increment(counting({2}), first);
    increment(counting({2}), first, {x});
    for (int i = 0; i < 200; ++i) increment(other, first);
    later = unrelated_work(stream);
  }
  CHECK(ints(increment(x, second)) == Ints{2, 3});
  CHECK(ints(x) == Ints{1, 2});
  CHECK_FALSE(*later);
}

TEST_CASE_METHOD(Simulation, "work on one part of an array does not hold up another part, nor does a free") {
  const nd::NDArray x = increment(counting({4}), first), left = x[nd::Range{0, 2}], right = x[nd::Range{2}];
  std::optional<nd::NDArray> dropped = increment(left, first);
  first.synchronize();
  const auto stalled = unrelated_work(second.stream());
  increment(*dropped, second, {right});
  increment(*dropped, first, {left});
  dropped.reset();
  CHECK(ints(increment(left, first)) == Ints{4, 5});
  CHECK(ints(left) == Ints{3, 4});
  CHECK_FALSE(*stalled);
  CHECK(ints(x) == Ints{3, 4, 3, 4});
}

TEST_CASE_METHOD(Simulation, "borrowing a stream for each call makes no stream, however many results are kept") {
  const nd::StreamHandle stream = driver.create_stream();
  const int streams = counts.streams;
  nd::Arrays kept{counting({1})};
  for (int i = 0; i < 100; ++i) kept.push_back(increment(kept.back(), first.with_stream(stream)));
  CHECK(counts.streams == streams);
  CHECK(counts.host_waits == 0);
  CHECK(ints(kept.back()) == Ints{100});
}

TEST_CASE_METHOD(Simulation, "a context can be used after a move, and scopes may end in any order, on any thread") {
  const nd::Context moved = std::move(second);               // NOLINT(performance-move-const-arg)
  CHECK(ints(increment(counting({1}), second)) == Ints{1});  // NOLINT(bugprone-use-after-move)

  const nd::ContextScope outermost(nd::Context::cpu());
  auto outer = std::make_unique<nd::ContextScope>(first), inner = std::make_unique<nd::ContextScope>(moved);
  outer.reset();
  CHECK(nd::Context::current().stream() == moved.stream());
  std::thread([&] { inner.reset(); }).join();
  CHECK(nd::Context::current().device() == nd::Device::cpu());
}

TEST_CASE("the CPU is the default only if there is no GPU, and not if CUDA fails to start") {
  CHECK(SimulatedGpu::default_device_without_gpus(true) == nd::Device::cpu());
  CHECK_THROWS_AS(SimulatedGpu::default_device_without_gpus(false), nd::DeviceError);
}

TEST_CASE_METHOD(Simulation, "one GPU's array is refused on another") {
  const nd::NDArray x = increment(counting({2}), first);
  CHECK(mentions(message_of<nd::DeviceError>([&] { increment(x, driver.context(1)); }), {"cuda:0", "cuda:1", "to"}));
  CHECK(ints(x) == Ints{1, 2});
}

TEST_CASE("an output stays coherent as the host and the GPU take turns", "[gpu]") {
  const nd::ContextScope scope(gpu());
  const nd::NDArray x = counting({2, 3}), out = nd::NDArray::empty({2, 3}, DType::int64);
  nd::cumsum(x, {}, {.out = {out}});
  CHECK(ints(out) == Ints{0, 1, 3, 3, 7, 12});
  nd::cumsum(x, {.axis = 0}, {.out = {out}});
  CHECK(ints(out.transpose()[2]) == Ints{2, 7});
  out.write<std::int64_t>()(0, 0) = 100;
  out[1] += 1;
  nd::sort(out[0], {}, {.out = {out[0]}, .context = nd::Context::cpu()});
  CHECK(ints(out * 1) == Ints{1, 2, 100, 4, 6, 8});
}

TEST_CASE("arrays pass between real streams without the caller's help", "[gpu]") {
  const nd::Context first = gpu(), second = first.with_new_stream();
  const nd::NDArray total = nd::NDArray::empty({1 << 22}, DType::int32);
  total.fill(0, first);
  for (int i = 0; i < 40; ++i) {
    const nd::NDArray next = nd::add(total, 1, {}, {.context = i % 2 == 0 ? first : second});
    total.assign(next, i % 3 == 0 ? first : second);
  }
  CHECK(total.to_vector<int>() == std::vector<int>(1 << 22, 40));
}

}  // namespace
}  // namespace tests
