// Ragged rows and groups at sizes that are too large for the references, where the dense ops stand in for them.
#include "tests/support/checks.hpp"
#include "tests/support/metered_memory.hpp"

namespace tests {
namespace {

using nd::NDArray;

bool same(const NDArray& a, const NDArray& b) { return (a.flatten() == b.flatten()).all().item<bool>(); }

TEST_CASE("rows of one length give what the rows of a matrix do, however many tiles they span") {
  on_each_backend([] {
    // The longest rows span more tiles than one block scans.
    for (const nd::Shape& shape : {nd::Shape{2, 2100001}, {41, 15361}, {200003, 3}}) {
      INFO(shape);
      const NDArray matrix = nd::random_integers({.shape = shape, .seed = 1, .high = 1 << 20, .dtype = DType::int32});
      const NDArray x = matrix.flatten(), offsets = nd::arange({.stop = shape[0] + 1}) * shape[1];
      const NDArray starts = offsets[nd::Range{.stop = -1}].expand_dims(1), order = nd::argsort(matrix) + starts;
      CHECK(same(nd::ragged_reduce(x, offsets), matrix.sum(1)));
      CHECK(same(nd::ragged_scan(x, offsets, {.reverse = true}), nd::cumsum(matrix, {.reverse = true})));
      CHECK(same(nd::ragged_argsort(x, offsets), order));
      CHECK(same(nd::ragged_top_k(x, offsets, {.k = 3}).indices, nd::top_k(matrix, {.k = 3}).indices + starts));
      const NDArray pairs = nd::stack({x, x}, {.axis = 1});
      CHECK(same(nd::ragged_scan(pairs, offsets).slice(nd::all, 1), nd::cumsum(matrix)));
    }
  });
}

TEST_CASE("rows on both sides of each kernel's limits get what the dense ops give them", "[ragged_limits]") {
  on_each_backend([] {
    const NDArray lengths = NDArray::from<std::int64_t>(
        {0, 1, 8, 9, 15, 16, 32, 33, 64, 65, 0, 0, 513, 1025, 8192, 8193, 3, 2, 24577, 0, 4097, 7, 480, 2, 0});
    const NDArray offsets = nd::pad(nd::cumsum(lengths), {.before = nd::Dims{1}, .after = nd::Dims{0}});
    const NDArray rows = nd::repeat(nd::arange({.stop = lengths.size()}), lengths);
    const auto draw = [&](std::int64_t high) {
      return nd::random_integers({.shape = rows.shape(), .seed = 1, .high = high});
    };
    // Outliers make the leading digits of the other keys tie: a few at a time, or all of them.
    const NDArray is_outlier = nd::arange({.stop = rows.size()}) % 50 == 0;
    for (const NDArray& x : {nd::random_normal({.shape = rows.shape(), .seed = 2}), nd::cast(draw(3), {DType::uint32}),
                             nd::cast(nd::where(is_outlier, INT32_MIN, draw(1 << 26)), {DType::int32}),
                             nd::cast(nd::where(is_outlier, INT32_MIN, draw(999)), {DType::int32}),
                             nd::where(is_outlier, INT64_MAX, draw(999) * draw(1LL << 30))}) {
      INFO(x.dtype());
      const NDArray by_key = nd::argsort(x, {.descending = true}), order = by_key[nd::argsort(rows[by_key])];
      CHECK(same(nd::ragged_argsort(x, offsets, {.descending = true}), order));
      CHECK(same(nd::ragged_sort(x, offsets, {.descending = true}), x[order]));
      for (const std::int64_t k : {2, 32}) {
        const NDArray places = offsets[nd::Range{.stop = -1}].expand_dims(1) + nd::arange({.stop = k});
        const NDArray is_real = places < offsets[nd::Range{.start = 1}].expand_dims(1);
        CHECK(same(nd::ragged_top_k(x, offsets, {.k = k}).indices, nd::where(is_real, order[places * is_real], -1)));
      }
    }
    const NDArray x = draw(999), sums = nd::pad(nd::cumsum(x), {.before = nd::Dims{1}, .after = nd::Dims{0}}),
                  before = sums[offsets];
    CHECK(same(nd::ragged_scan(x, offsets), nd::cumsum(x) - before[rows]));
    CHECK(same(nd::ragged_reduce(x, offsets), before[nd::Range{.start = 1}] - before[nd::Range{.stop = -1}]));
  });
}

TEST_CASE("sums of rows and of groups repeat bit for bit") {
  on_each_backend([] {
    const NDArray x = nd::exp(nd::random_normal({.shape = {300000}, .seed = 1, .stdev = 5, .dtype = DType::float64}));
    const NDArray ids = nd::random_integers({.shape = x.shape(), .seed = 2, .high = 9});
    const NDArray offsets = nd::group(ids, {.count = 9}).offsets;
    const auto sums = [&] {
      return nd::concat({nd::ragged_reduce(x, offsets), nd::ragged_scan(x, offsets),
                         nd::group_reduce(x, ids, {.count = 9}),
                         nd::group_reduce(x, ids, {.count = 9, .reduction = nd::Aggregate::variance})});
    };
    const NDArray first = sums();
    for (int i = 0; i < 3; ++i) CHECK(same(sums(), first));
  });
}

TEST_CASE("a scan of 16-bit floats rounds once") {
  on_each_backend([] {
    const NDArray x = NDArray::from<float>({3}, {2048, 1, 0x1p-14F}).astype(DType::float16);
    CHECK(nd::ragged_scan(x, nd::arange(2) * 3)[2].item<float>() == 2050);
  });
}

TEST_CASE("wild offsets are reported by every op, and leave the context usable") {
  on_each_backend([] {
    const NDArray x = nd::ones(20000),
                  offsets = nd::random_integers({.shape = {9000}, .seed = 1, .low = INT64_MIN, .high = INT64_MAX});
    offsets[0].fill(0);
    offsets[-1].fill(x.size());
    const std::pair<const char*, nd::Attributes> ops[] = {
        {"ragged_sort", {}}, {"ragged_argsort", {}}, {"ragged_top_k", {{"k", 2}}}, {"ragged_top_k", {{"k", 40}}},
        {"ragged_scan", {}}, {"ragged_reduce", {}},  {"ragged_softmax", {}},       {"ragged_quantile", {{"q", {0.5}}}}};
    for (const auto& call : ops) {
      INFO(call.first);
      CHECK_THROWS_AS(nd::execute(call.first, {x, offsets}, call.second)[0].to_vector<double>(), nd::IndexError);
    }
    CHECK(x.sum().item<int>() == 20000);
  });
}

TEST_CASE("put in place takes scratch for its indices, and not for x") {
  on_each_backend([] {
    const NDArray x = nd::zeros({1 << 18, 4}), indices = nd::arange({.stop = 2}) + 7;
    const auto memory = std::make_shared<MeteredMemory>(nd::Context::current());
    nd::put(x, indices, 3, {}, {{x}, nd::Context::current().with_memory(memory)});
    CHECK(memory->peak < 1 << 16);
    CHECK(x.sum().item<int>() == 24);
  });
}

}  // namespace
}  // namespace tests
