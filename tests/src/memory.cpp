// The default memory resources.
#include <malloc.h>

#include <random>

#include "tests/support/checks.hpp"

namespace tests {
namespace {

TEST_CASE("a large block is counted, kept for the next array, and given back by trim") {
  on_each_backend([] {
    constexpr std::int64_t kBytes = 64 << 20;
    nd::MemoryResource& memory = *nd::Context::current().memory();
    const auto address_of_new_array = [&] {
      const std::size_t before = memory.statistics().used_bytes;
      const nd::NDArray x = nd::zeros({.shape = {kBytes}, .dtype = DType::int8});
      CHECK(memory.statistics().used_bytes == before + kBytes);
      return reinterpret_cast<std::uintptr_t>(x.read<std::int8_t>(nd::Context::current()).data());
    };
    const std::uintptr_t first = address_of_new_array();
    CHECK(memory.statistics().peak_bytes >= kBytes);
    CHECK(memory.statistics().cached_bytes >= kBytes);
    CHECK(address_of_new_array() == first);
    memory.trim();
    CHECK(memory.statistics().cached_bytes < kBytes);
  });
}

TEST_CASE("more memory than there is gets an error with the size, and leaves the context usable", "[cuda_errors]") {
  skip_if_sanitized("a sanitizer's malloc aborts");
  on_each_backend([] {
    const auto too_much = [] { nd::zeros({.shape = {std::int64_t{1} << 50}, .dtype = DType::int8}); };
    CHECK(mentions(message_of<nd::OutOfMemoryError>(too_much), {"zeros", "1125899906842624"}));
    CHECK(ints(nd::cumsum(counting({3}))) == Ints{0, 1, 3});
  });
}

TEST_CASE("a million ops on changing shapes leave memory flat") {
  skip_if_sanitized("a sanitizer has a heap of its own");
  on_each_backend([] {
    const nd::NDArray all = nd::random_normal({.shape = {300, 300}, .seed = 1});
    const char* const ops[] = {"sort", "argsort", "cumsum", "nonzero", "ismax", "softmax", "unique", "reduce_sum"};
    std::mt19937_64 random(5);
    nd::MemoryResource& memory = *nd::Context::current().memory();
    // What a cache holds depends on the last few shapes, so that is bounded apart from the rest.
    const auto held_after = [&](int calls) {
      for (int i = 0; i < calls; ++i) {
        const auto side = [&] { return nd::Range{.stop = 1 + random() % (i % 1000 == 0 ? 300 : 9)}; };
        nd::execute(ops[random() % std::size(ops)], {all.slice(side(), side())});
      }
      CHECK(memory.statistics().cached_bytes < 128 << 20);
      memory.trim();
      return mallinfo2().uordblks + mallinfo2().hblkhd + memory.statistics().used_bytes;
    };
    memory.trim();
    const std::size_t warm = held_after(200000);
    CHECK(held_after(800000) < warm + (1 << 20));  // far less than the smallest leak in each call would add
  });
}

}  // namespace
}  // namespace tests
