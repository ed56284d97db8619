// What the table of cases cannot show of attention: masks over NaNs, its memory, and the GPU's kernel on the host.
#include <limits>

#include "ops/attention/block.hpp"
#include "tests/ops/cases.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/metered_memory.hpp"

namespace tests {
namespace {

using namespace nd::detail;

constexpr Tolerance kTolerance{16, 4};

/// q, k, v and a mask of bools. It hides every key from one query, and the keys that hold NaN from all.
Tensors masked_inputs(DType dtype, std::int64_t queries, std::int64_t keys, std::int64_t width, std::int64_t columns) {
  Tensors in{random_tensor(dtype, {2, 2, queries, width}, Data::fractions, 1),
             random_tensor(dtype, {2, 1, keys, width}, Data::summands, 2),
             random_tensor(dtype, {2, 1, keys, columns}, Data::summands, 3),
             Tensor::generate(DType::boolean, {2, 2, queries, keys}, [](const Extents& at) {
               return at[3] % 7 != 3 && at[2] != 1 && (at[0] + at[1] + at[2] + at[3]) % 3 != 0;
             })};
  for (std::int64_t key = 0; key < 2 * keys; ++key) {
    if (key % keys % 7 == 3) in[1].values[key * width] = in[2].values[key * columns] = NAN;
  }
  return in;
}

Tensor wanted_from(const Tensors& in, bool causal) {
  const nd::Attributes attributes{{"causal", causal}, {"scale", 0.25}};
  return cases_of("attention").reference(in, Settings(attributes))[0];
}

TEST_CASE("attention ignores masked keys and values, though they are NaN", "[attention]") {
  on_each_backend([] {
    for (const std::int64_t queries : {2, 70}) {
      const Tensors in = masked_inputs(DType::float32, queries, 150, 8, 5);
      for (const bool causal : {false, true}) {
        const nd::NDArray got =
            nd::attention(to_array(in[0]), to_array(in[1]), to_array(in[2]), to_array(in[3]), {causal, 0.25});
        CHECK(difference(to_tensor(got), wanted_from(in, causal), kTolerance) == "");
      }
    }
  });
}

TEST_CASE("attention's memory grows with the length, and not with its square", "[attention]") {
  on_each_backend([] {
    constexpr std::int64_t kLength = 2048;
    const auto memory = std::make_shared<MeteredMemory>(nd::Context::current());
    const nd::NDArray x = nd::ones({1, 1, kLength, 4});
    const nd::NDArray mask = nd::zeros({kLength}, DType::float16).broadcast_to({kLength, kLength});
    const nd::Call call{.context = nd::Context::current().with_memory(memory)};
    CHECK(nd::allclose(nd::attention(x, x, x, mask, {.causal = true}, call), x).item<bool>());
    CHECK(memory->peak < kLength * kLength / 2);
  });
}

/// Runs a block's threads one after another. A missing barrier shows in one of the two orders.
template <class Block>
struct SerialTeam {
  void step(const std::function<void(int, typename Block::Registers&)>& f) {
    for (int i = 0; i < Block::kThreads; ++i) {
      const int thread = backwards ? Block::kThreads - 1 - i : i;
      f(thread, registers[thread]);
    }
  }

  bool backwards;
  std::vector<typename Block::Registers> registers{Block::kThreads};
};

template <class Block>
void check_on_host(std::int64_t queries, std::int64_t keys, std::int64_t width, std::int64_t columns, bool causal) {
  INFO(queries << " queries, " << keys << " keys, widths " << width << " and " << columns << ", causal " << causal);
  const Tensors in = masked_inputs(DType::float32, queries, keys, width, columns);
  const Tensor wanted = wanted_from(in, causal);
  std::vector<float> q(in[0].values.begin(), in[0].values.end()), k(in[1].values.begin(), in[1].values.end()),
      v(in[2].values.begin(), in[2].values.end());
  std::vector<std::uint8_t> mask(in[3].values.begin(), in[3].values.end());
  const auto operand = [](const Tensor& like, auto& elements) {
    return nd::Operand{{like.dtype, nd::ShapeInfo(like.shape)}, elements.data()};
  };
  for (const bool backwards : {false, true}) {
    std::vector<float> out(wanted.values.size(), NAN);
    const attending::Problem<float> job({operand(wanted, out), operand(in[0], q), operand(in[1], k), operand(in[2], v),
                                         operand(in[3], mask), 0.25, causal});
    for (std::int64_t block = 0; block < Block::tiles_of(job); ++block) {
      // Shared memory starts as NaNs, so that reading what no thread has written spoils the result.
      std::array<float, sizeof(typename Block::Shared) / sizeof(float)> rubbish;
      rubbish.fill(NAN);
      auto shared = std::bit_cast<typename Block::Shared>(rubbish);
      SerialTeam<Block> team{backwards};
      Block(job, shared, block).run(team);
    }
    CHECK(difference({DType::float32, wanted.shape, {out.begin(), out.end()}}, wanted, kTolerance) == "");
  }
}

TEST_CASE("the GPU's kernel of attention is right when the host runs its threads", "[attention]") {
  check_on_host<attending::WideTiles<float>>(35, 70, 35, 130, false);
  check_on_host<attending::WideTiles<float>>(70, 5, 4, 70, true);
  check_on_host<attending::NarrowTiles<float>>(70, 135, 4, 3, true);
}

}  // namespace
}  // namespace tests
