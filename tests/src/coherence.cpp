// The rules of docs/memory.md: on a simulated GPU, and then on a real one.
#include "tests/support/checks.hpp"
#include "tests/support/simulated_gpu.hpp"

namespace tests {
namespace {

struct Simulation {
  SimulatedGpu driver;
  nd::Context first = driver.context(), second = first.with_new_stream();

  static nd::NDArray increment(const nd::NDArray& x, const nd::Context& context, const nd::Arrays& out = {}) {
    return SimulatedGpu::increment(x, {out, context});
  }
};

TEST_CASE_METHOD(Simulation, "a chain of GPU ops makes no transfer and no host wait") {
  const nd::NDArray x = counting({3});
  const nd::NDArray result = increment(increment(increment(x, first), first), first);
  CHECK(driver.transfers == 1);
  CHECK(driver.host_waits == 0);
  CHECK(ints(result) == Ints{3, 4, 5});
  CHECK(ints(result) == Ints{3, 4, 5});
  CHECK(ints(x) == Ints{0, 1, 2});
  CHECK(driver.transfers == 2);
}

TEST_CASE_METHOD(Simulation, "a write skips the transfer only if it covers the whole buffer") {
  const nd::NDArray x = increment(counting({4}), first), whole = counting({4}), partly = counting({8});
  driver.transfers = 0;
  increment(x, first, {whole});
  CHECK(driver.transfers == 0);
  increment(x, first, {partly[nd::Range{.step = 2}]});
  CHECK(driver.transfers == 1);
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
  CHECK(driver.host_waits == 1);
  CHECK(ints(y) == Ints{1, 2});
}

TEST_CASE_METHOD(Simulation, "a free comes after every stream that used the buffer") {
  nd::NDArray x = increment(counting({2}), first);
  const nd::NDArray y = increment(x, second);
  x = nd::NDArray();
  driver.run_all(first.stream());
  CHECK(ints(y) == Ints{2, 3});
  CHECK(driver.live_blocks == 1);
}

TEST_CASE_METHOD(Simulation, "a borrowed stream need only outlive its context") {
  const nd::StreamHandle borrowed = driver.create_stream();
  const nd::NDArray x = counting({2});
  const nd::NDArray y = increment(x, first.with_stream(borrowed));
  driver.release_stream(borrowed, true);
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
