// Ops on many small arrays at once, and at ten times the size.
#include "tests/support/checks.hpp"
#include "tests/support/metered_memory.hpp"

namespace tests {
namespace {

using nd::NDArray;

/// Each takes an array of rank 3, and works on it along an axis.
const std::pair<std::string, NDArray (*)(const NDArray&, std::int64_t)> kAlongAnAxis[] = {
    {"sort", [](auto x, auto axis) { return nd::sort(x, {.axis = axis}); }},
    {"argsort", [](auto x, auto axis) { return nd::argsort(x, {.axis = axis}); }},
    {"top_k", [](auto x, auto axis) { return nd::top_k(x, {.k = 2, .axis = axis}).indices; }},
    {"cumsum", [](auto x, auto axis) { return nd::cumsum(x, {.axis = axis}); }},
    {"reduce_sum", [](auto x, auto axis) { return nd::reduce_sum(x, {.axes = axis, .keep_dims = true}); }},
    {"ismax", [](auto x, auto axis) { return nd::ismax(x, {.axes = axis}); }},
    {"softmax", [](auto x, auto axis) { return nd::softmax(x * 200, {axis}) > 0; }},
    {"roll", [](auto x, auto axis) { return nd::roll(x, {.shift = 1, .axis = axis}); }},
    {"take_along_axis", [](auto x, auto axis) { return nd::take_along_axis(x, nd::argsort(x, {axis}), {axis}); }},
    {"median", [](auto x, auto axis) { return nd::median(x, {.axis = axis, .keep_dims = true}); }},
    {"rankdata", [](auto x, auto axis) { return nd::rankdata(x, {.axis = axis}); }},
    {"rolling", [](auto x, auto axis) { return nd::rolling(x, {.window = 3, .axis = axis}); }},
    {"scatter_add", [](auto x, auto axis) { return nd::scatter_add(x, NDArray::from<int>({1, 1}), 1, {axis}); }},
};

/// Small whole numbers, whose sums are exact in any order.
NDArray digits(const nd::Shape& shape) {
  return nd::cast(nd::random_integers({.shape = shape, .seed = 1, .low = 0, .high = 10}), {DType::float32});
}

TEST_CASE("more than 65,535 batches, rows or columns each get what a few do") {
  on_each_backend([] {
    const NDArray few = digits({7, 7, 7});
    const NDArray pattern = nd::arange({.stop = 70001}) % 7;
    const auto repeated = [&](const NDArray& x, std::int64_t axis) { return nd::take(x, pattern, {axis}); };
    for (const auto& [name, op] : kAlongAnAxis) {
      for (const std::int64_t many : {0, 1, 2}) {
        const std::int64_t axis = many == 1 ? 2 : 1;
        INFO(name << " along " << axis << ", with many along " << many);
        CHECK((ints(op(repeated(few, many), axis)) == ints(repeated(op(few, axis), many))));
      }
    }
    const NDArray many = repeated(few, 0);
    CHECK((ints(nd::tril(many)) == ints(repeated(nd::tril(few), 0))));
    CHECK((ints(nd::matrix_diag(many.diagonal())) == ints(repeated(nd::matrix_diag(few.diagonal()), 0))));
    CHECK((ints(nd::copy(many.transpose())) == ints(repeated(few.transpose(), 2))));
    CHECK(ints(nd::nonzero(many + 1)[-1]) == Ints{70000, 6, 6});
    skip_without_blas();
    CHECK((ints(nd::matmul(many, many)) == ints(repeated(nd::matmul(few, few), 0))));
  });
}

TEST_CASE("ten times the elements take no more than ten times the memory") {
  on_each_backend([] {
    for (const auto& [name, op] : kAlongAnAxis) {
      for (const int growing : {0, 1, 2}) {
        const auto peak_at = [&, op = op](std::int64_t factor) {
          const nd::Shape usual{2, 40000, 3};
          const NDArray x = digits(usual.with(growing, usual[growing] * factor));
          const auto memory = std::make_shared<MeteredMemory>(nd::Context::current());
          const nd::ContextScope scope(nd::Context::current().with_memory(memory));
          op(x, 1);
          return memory->peak;
        };
        INFO(name << ", growing along " << growing);
        // Partial results, and the threads' shares, are small but come in steps.
        CHECK(peak_at(10) <= 10 * peak_at(1) + (1 << 20));
      }
    }
  });
}

/// Each takes a vector and its offsets.
const std::pair<std::string, NDArray (*)(const NDArray&, const NDArray&)> kOnRaggedRows[] = {
    {"ragged_sort", [](auto x, auto offsets) { return nd::ragged_sort(x, offsets); }},
    {"ragged_argsort", [](auto x, auto offsets) { return nd::ragged_argsort(x, offsets); }},
    {"ragged_scan", [](auto x, auto offsets) { return nd::ragged_scan(x, offsets); }},
    {"ragged_softmax", [](auto x, auto offsets) { return nd::ragged_softmax(x, offsets) * 1e9; }},
    {"ragged_reduce", [](auto x, auto offsets) { return nd::ragged_reduce(x, offsets); }},
    {"ragged_top_k", [](auto x, auto offsets) { return nd::ragged_top_k(x, offsets, {.k = 2}).indices; }},
    {"ragged_quantile", [](auto x, auto offsets) { return nd::ragged_quantile(x, offsets, {.q = {0.5}})[0]; }},
};

TEST_CASE("a giant row among a million empty ones gets what it does alone, with scratch of twice the operands") {
  on_each_backend([] {
    constexpr std::int64_t kLength = 300000, kRows = 1000001, kGiant = 654321;
    const NDArray x = digits({kLength}), offsets = (nd::arange({.stop = kRows + 1}) > kGiant) * kLength;
    const auto bytes = [](const NDArray& array) { return array.size() * size_of(array.dtype()); };
    for (const auto& [name, op] : kOnRaggedRows) {
      INFO(name);
      const NDArray alone = op(x, NDArray::from<std::int64_t>({0, kLength}));
      const auto memory = std::make_shared<MeteredMemory>(nd::Context::current());
      const nd::ContextScope scope(nd::Context::current().with_memory(memory));
      const NDArray among = op(x, offsets);
      CHECK(std::cmp_less_equal(memory->peak, bytes(among) + 2 * (bytes(x) + bytes(offsets) + bytes(among))));
      CHECK(nd::allclose(among.extent(0) == kRows ? among[kGiant] : among, alone).item<bool>());
    }
  });
}

}  // namespace
}  // namespace tests
