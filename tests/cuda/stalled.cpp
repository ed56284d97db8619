// The rules of docs/memory.md on a real GPU, with a stream held up so that a missing wait gives a wrong value.
#include <cuda_runtime_api.h>

#include <cstring>
#include <thread>

#include "src/memory/cuda/allocators.hpp"
#include "tests/support/checks.hpp"

namespace tests {
namespace {

using nd::NDArray;
constexpr std::int64_t kSize = 1 << 16;

/// An upload from ordinary memory is over, for the host, when the call returns. One from this is not.
class PinnedMemory final : public nd::MemoryResource {
 public:
  PinnedMemory() { REQUIRE(cudaMallocHost(&block_, kSize * 8) == cudaSuccess); }
  ~PinnedMemory() override { cudaFreeHost(block_); }
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;

  void* allocate(std::size_t /*bytes*/, nd::StreamHandle /*stream*/) override { return block_; }
  void deallocate(void* block, std::size_t bytes, nd::StreamHandle /*stream*/) noexcept override {
    std::memset(block, 0xDD, bytes);
  }

 private:
  void* block_ = nullptr;
};

struct Stalled {
  nd::Context quick = gpu().with_new_stream(), slow = quick.with_new_stream();

  /// Loading a kernel, or growing the pool, may wait for the whole GPU. So those are done first.
  Stalled() {
    for (const nd::Context& context : {quick, slow}) {
      const nd::Arrays warm{plus_one(filled(0, context), context), filled(0, context), filled(0, context)};
      context.synchronize();
    }
  }
  void stall() const {
    const auto sleep = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(500)); };
    REQUIRE(cudaLaunchHostFunc(slow.stream(), sleep, nullptr) == cudaSuccess);
  }
  bool is_stalled() const { return cudaStreamQuery(slow.stream()) == cudaErrorNotReady; }

  static NDArray filled(std::int64_t value, const nd::Context& context) {
    return nd::full({.shape = {kSize}, .value = value, .dtype = DType::int64}, {.context = context});
  }
  static NDArray plus_one(const NDArray& x, const nd::Context& context) {
    return nd::add(x, 1, {}, {.context = context});
  }
  static bool holds_only(const NDArray& x, std::int64_t value) { return ints(x) == Ints(x.size(), value); }
};

TEST_CASE_METHOD(Stalled, "a host write or free waits for a stalled upload", "[gpu][stalled]") {
  const auto pinned = std::make_shared<PinnedMemory>();
  NDArray x = filled(5, nd::Context::cpu().with_memory(pinned));
  stall();
  const NDArray y = plus_one(x, slow);
  CHECK(is_stalled());
  SECTION("write") { x.fill(9, nd::Context::cpu()); }
  SECTION("free") { x = NDArray(); }
  CHECK(holds_only(y, 6));
}

TEST_CASE_METHOD(Stalled, "an array can be dropped or overwritten while a stalled stream reads it", "[gpu][stalled]") {
  NDArray x = filled(5, quick);
  stall();
  const NDArray y = plus_one(x, slow);
  SECTION("dropped") {
    x = NDArray();
    x = filled(9, quick);
  }
  SECTION("overwritten") { nd::full({.shape = {kSize}, .value = 9, .dtype = DType::int64}, {{x}, quick}); }
  CHECK(is_stalled());
  CHECK(holds_only(x, 9));
  CHECK(holds_only(y, 6));
}

TEST_CASE_METHOD(Stalled, "a write to part of a buffer keeps what a stalled stream has yet to write",
                 "[gpu][stalled]") {
  const NDArray x = filled(5, nd::Context::cpu());
  plus_one(x, quick);
  stall();
  nd::add(x, 1, {}, {{x}, slow});
  CHECK(is_stalled());
  SECTION("on the host") { x[0].fill(9, nd::Context::cpu()); }
  SECTION("on another stream") { x[0].fill(9, quick); }
  CHECK(x[0].item<int>() == 9);
  CHECK(holds_only(x[nd::Range{.start = 1}], 6));
}

TEST_CASE_METHOD(Stalled, "a finished array does not wait for a stalled stream, nor a launch for a read",
                 "[gpu][stalled]") {
  const NDArray x = filled(5, slow);
  ints(plus_one(x, slow));
  stall();
  const std::jthread reader([&] { ints(plus_one(x, slow)); });
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  plus_one(x, slow);
  CHECK(holds_only(plus_one(x, quick), 6));
  CHECK(holds_only(x, 5));
  CHECK(is_stalled());
}

TEST_CASE_METHOD(Stalled, "wrapped memory is ordered with its own stream and with the default one", "[gpu][stalled]") {
  void* memory = nullptr;
  REQUIRE(cudaMalloc(&memory, kSize * 8) == cudaSuccess);
  std::shared_ptr<void> owner(memory, cudaFree);
  const std::weak_ptr<void> watched = owner;
  {
    const NDArray x = NDArray::wrap(memory, nd::ShapeInfo({kSize}), DType::int64, gpu(), std::move(owner));
    stall();
    x.assign(filled(5, slow), slow);
    std::int64_t last = 0;
    REQUIRE(cudaMemcpy(&last, static_cast<std::int64_t*>(memory) + kSize - 1, 8, cudaMemcpyDefault) == cudaSuccess);
    CHECK(last == 5);
    REQUIRE(cudaMemsetAsync(memory, 0, kSize * 8) == cudaSuccess);
    CHECK(holds_only(plus_one(x, quick), 1));
    stall();
    plus_one(x, slow);
  }
  CHECK((is_stalled() && !watched.expired()));
  gpu().synchronize();
  CHECK(watched.expired());
}

TEST_CASE_METHOD(Stalled, "the cache for a GPU without pools keeps a block from other streams until it is free",
                 "[gpu][stalled]") {
  const std::shared_ptr<nd::MemoryResource> memory = nd::detail::make_malloc_cache();
  const nd::Context on_slow = slow.with_memory(memory), on_quick = quick.with_memory(memory);
  {
    const nd::Arrays warm{filled(0, on_slow), filled(0, on_slow), filled(0, on_slow)};
  }
  slow.synchronize();
  stall();
  const NDArray y = plus_one(filled(5, on_slow), on_slow);
  CHECK(holds_only(filled(9, on_quick), 9));
  CHECK(is_stalled());
  CHECK(holds_only(y, 6));
  CHECK(memory->statistics().peak_bytes == 3 * kSize * 8);
  memory->trim();
  CHECK(memory->statistics().cached_bytes == 0);
}

TEST_CASE("a failed allocation leaves the pool empty", "[gpu][cuda_errors]") {
  const nd::ContextScope scope(gpu());
  std::size_t free = 0, total = 0;
  REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
  CHECK_THROWS_AS(nd::zeros({.shape = {static_cast<std::int64_t>(total)}, .dtype = DType::int8}), nd::OutOfMemoryError);
  CHECK(gpu().memory()->statistics().cached_bytes < 256 << 20);
}

}  // namespace
}  // namespace tests
