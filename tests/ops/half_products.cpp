// The GPU's products of 16-bit floats in the layouts that cuBLAS does not take as they are. On small integers they are
// exact.
#include <cmath>
#include <random>

#include "tests/support/arrays.hpp"
#include "tests/support/checks.hpp"

namespace tests {
namespace {

using nd::NDArray;

/// A view with NaNs after each row, which no kernel may take in.
NDArray signs(const nd::Shape& shape, int seed, DType dtype, std::int64_t gap = 2) {
  const NDArray wider =
      (nd::random_integers({.shape = shape.with(-1, shape[-1] + gap), .seed = seed, .high = 3}) - 1).astype(dtype);
  wider.slice({nd::ellipsis, nd::Range{.start = shape[-1]}}).fill(NAN);
  return wider.slice({nd::ellipsis, nd::Range{.stop = shape[-1]}});
}

NDArray exact_product(const NDArray& a, const NDArray& b) {
  return nd::matmul(a.astype(DType::float32), b.astype(DType::float32)).astype(a.dtype());
}

TEST_CASE("large products of unaligned 16-bit matrices are exact for small integers", "[gpu][matmul]") {
  const nd::ContextScope scope(gpu());
  const auto by_columns = [](const NDArray& x) { return x.transpose(-1, -2).contiguous().transpose(-1, -2); };
  for (const auto& [left, right] : {std::pair<nd::Shape, nd::Shape>{{1301, 1303}, {1303, 1305}},
                                    {{2, 3, 1000, 512}, {3, 512, 1003}},
                                    {{301, 120001}, {120001, 1}},
                                    {{1, 120001}, {120001, 301}},
                                    {{3, 100001, 131}, {131, 1}},
                                    {{3, 50001, 131}, {131, 67}},
                                    {{67, 131}, {131, 150001}},
                                    {{2, 2, 40001, 99}, {2, 1, 99, 47}},
                                    {{5001, 101}, {101, 5003}},
                                    {{1, 5}, {5, 7000001}}}) {
    for (const DType dtype : {DType::float16, DType::bfloat16}) {
      INFO(left << " " << right << " " << dtype);
      const NDArray a = signs(left, 1, dtype), b = signs(right, 2, dtype);
      const NDArray wanted = exact_product(a, b);
      CHECK(nd::reduce_all(nd::matmul(a, b) == wanted).item<bool>());
      const NDArray out = by_columns(signs(wanted.shape(), 3, dtype));
      nd::matmul(by_columns(a), by_columns(b), {}, {.out = {out}});
      CHECK(nd::reduce_all(out == wanted).item<bool>());
    }
  }
}

TEST_CASE("batches of 16-bit matrices multiply exactly in any layout, and write only their result",
          "[gpu][matmul][shared_memory]") {
  const nd::ContextScope scope(gpu());
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto pick = [&](std::initializer_list<std::int64_t> choices) {
    return choices.begin()[random() % choices.size()];
  };
  for (int trial = 0; trial < 200; ++trial) {
    const DType dtype = trial % 2 == 0 ? DType::float16 : DType::bfloat16;
    const std::int64_t rows = pick({1, 7, 33, 64, 65, 136}), columns = pick({1, 9, 40, 64, 71, 128, 129, 263}),
                       depth = pick({1, 15, 64, 72, 131});
    const auto factor = [&](std::int64_t height, std::int64_t width) {
      const bool by_columns = pick({0, 1}) == 1;
      if (by_columns) std::swap(height, width);
      const std::int64_t gap = pick({0, 1, 2, 8 - width % 8, 8 - width % 8});
      const NDArray x = signs({pick({1, 5, 5}), 6, height, width}, trial + static_cast<int>(width), dtype, gap);
      const NDArray reordered = pick({0, 1}) == 1 ? x.flip(1) : x;
      return by_columns ? reordered.transpose(-1, -2) : reordered;
    };
    const NDArray a = factor(rows, depth), b = factor(depth, columns), wanted = exact_product(a, b);
    INFO(dtype << ' ' << a.shape() << ' ' << a.strides() << ' ' << b.shape() << ' ' << b.strides());
    const Fenced out(dtype, {wanted.extent(0), 6, rows, columns},
                     std::array{Layout::c, Layout::padded, Layout::misaligned}[trial % 3]);
    nd::matmul(a, b, {}, {.out = {out.array()}});
    CHECK(nd::reduce_all(out.array() == wanted).item<bool>());
    CHECK(out.fence_is_intact());
  }
}

TEST_CASE("16-bit matrices that share a factor multiply as one tall one", "[gpu][matmul]") {
  const nd::ContextScope scope(gpu());
  const NDArray a = signs({50, 9, 37}, 1, DType::bfloat16), b = signs({37, 45}, 2, DType::bfloat16);
  CHECK(nd::reduce_all(nd::matmul(a, b) == exact_product(a, b)).item<bool>());
}

}  // namespace
}  // namespace tests
