// Wrapped and exported GPU memory is ordered both ways, on a simulated GPU.
#include <dlpack/dlpack.h>

#include <thread>

#include "tests/support/simulation.hpp"

namespace tests {
namespace {

using nd::NDArray;

struct Wrapping : Simulation {
  Ints memory{1, 2};

  NDArray wrap(const nd::Context& context, const std::shared_ptr<void>& owner = nullptr) {
    return NDArray::wrap(memory.data(), nd::ShapeInfo({2}), DType::int64, context, owner);
  }
};

TEST_CASE_METHOD(Wrapping, "the default context is ordered with CUDA's default stream") {
  const NDArray x = wrap(first);
  SimulatedGpu::queue(nullptr, [&] { memory[0] = 10; });
  increment(x, first, {x});
  driver.run_all(nullptr);
  CHECK(memory == Ints{11, 3});
  SimulatedGpu::queue(nullptr, [&] { memory[0] = 20; });
  CHECK(ints(x) == Ints{20, 3});
}

TEST_CASE_METHOD(Wrapping, "the stream that wrapped an array sees what another did to it, after the array has gone") {
  const nd::StreamHandle stream = driver.create_stream();
  {
    const nd::Context own = first.with_stream(stream);
    const NDArray x = wrap(own);
    increment(x, second, {x});
  }
  CHECK(counts.host_waits == 0);
  driver.run_all(stream);
  CHECK(memory == Ints{2, 3});
}

TEST_CASE_METHOD(Wrapping, "a wrapped array may outlive its borrowed stream, and its writes are then done on return") {
  const nd::StreamHandle stream = driver.create_stream();
  SimulatedGpu::queue(stream, [&] { memory[0] = 10; });
  const NDArray x = wrap(first.with_stream(stream));
  driver.destroy_stream(stream);
  increment(x, second, {x});
  CHECK(memory == Ints{11, 3});
}

TEST_CASE_METHOD(Wrapping, "an owner is released once the work is done, and nothing waits for that") {
  const auto owner = std::make_shared<int>();
  const NDArray result = increment(wrap(first, owner), second);
  CHECK(counts.host_waits == 0);
  CHECK(owner.use_count() == 2);
  SECTION("by synchronize") { first.synchronize(); }
  SECTION("with no further call") {
    driver.run_all(first.stream());
    for (int i = 0; i < 5000 && owner.use_count() > 1; ++i) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  CHECK(owner.use_count() == 1);
  CHECK(ints(result) == Ints{2, 3});
}

TEST_CASE_METHOD(Simulation, "a receiver's queued write comes before the block's next use") {
  NDArray x = increment(counting({2}), first);
  DLManagedTensorVersioned* tensor = nd::to_dlpack(x, second);
  increment(x, first, {x});
  x = NDArray();
  std::int64_t seen = 0;
  SimulatedGpu::queue(second.stream(),
                      [&, data = static_cast<std::int64_t*>(tensor->dl_tensor.data)] { seen = *data; });
  tensor->deleter(tensor);
  driver.run_all(first.stream());
  driver.run_all(second.stream());
  CHECK(seen == 2);
}

TEST_CASE_METHOD(Wrapping, "a managed tensor can be imported on any GPU") {
  std::int64_t shape[] = {2};
  DLManagedTensorVersioned managed{
      {1, 0}, nullptr, nullptr, 0, {memory.data(), {kDLCUDAManaged, 0}, 1, {kDLInt, 64, 1}, shape, nullptr, 0}};
  const nd::Context other_gpu = driver.context(1);
  CHECK(ints(increment(nd::from_dlpack(&managed, other_gpu), other_gpu)) == Ints{2, 3});
  other_gpu.synchronize();  // this releases `managed`, while it still exists
}

}  // namespace
}  // namespace tests
