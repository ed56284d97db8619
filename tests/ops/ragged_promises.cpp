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
