// Arrays of more than 2^31 and 2^32 bytes. They run only when asked for: ./dev test '[huge]'.
#include <unistd.h>

#include <algorithm>
#include <catch2/generators/catch_generators.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/philox.hpp"

namespace tests {
namespace {

using Byte = std::uint8_t;
using nd::NDArray;

void need_host_bytes(std::int64_t bytes) {
  if (sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < bytes) SKIP("it needs " << (bytes >> 30) << " GB of memory");
}

/// A period that no power of two has, so that an index that wraps shows; and one 0 and one 255, near the end.
struct Pattern {
  Byte operator()(std::int64_t i) const { return i == size - 3 ? 0 : i == size - 2 ? 255 : 1 + i % 251; }

  NDArray array() const {
    NDArray x = NDArray::empty({size}, DType::uint8);
    const auto guard = x.write<Byte>();
    constexpr std::int64_t kBlock = std::int64_t{251} << 10;
    Byte* data = guard.data();
    for (std::int64_t i = 0; i < kBlock; ++i) data[i] = (*this)(i);
    for (std::int64_t i = kBlock; i < size; i += kBlock) std::copy_n(data, std::min(kBlock, size - i), data + i);
    for (std::int64_t i = size - 3; i < size; ++i) data[i] = (*this)(i);
    return x;
  }
  std::array<std::int64_t, 256> counts() const {
    std::array<std::int64_t, 256> counts{};
    for (std::int64_t i = 0; i < size; ++i) ++counts[(*this)(i)];
    return counts;
  }
  /// Gives the next of the sorted elements at each call.
  auto in_order() const {
    return [left = counts(), value = 0](std::int64_t) mutable {
      while (left[value]-- == 0) ++value;
      return value;
    };
  }

  std::int64_t size;
};

/// The first position, in order, whose element is not `wanted(position)`; or -1.
template <class Wanted>
std::int64_t first_wrong(const NDArray& array, Wanted wanted) {
  const auto guard = array.read<Byte>();
  for (std::int64_t i = 0; const Byte element : guard.span()) {
    if (element != static_cast<Byte>(wanted(i++))) return i - 1;
  }
  return -1;
}

/// Runs `test(x, its pattern)` at both sizes, on each backend.
void at_huge_sizes(int copies, const std::function<void(const NDArray&, const Pattern&)>& test) {
  const Pattern pattern{GENERATE((std::int64_t{1} << 31) + 8, (std::int64_t{1} << 32) + 1)};
  INFO(pattern.size << " elements");
  on_each_backend([&] {
    need_host_bytes((copies + 1) * pattern.size);
    test(pattern.array(), pattern);
  });
}

TEST_CASE("elementwise ops, copies and joins are right past 32 bits", "[.][huge]") {
  at_huge_sizes(3, [](const NDArray& x, const Pattern& at) {
    const std::int64_t n = at.size;
    CHECK(first_wrong(x + x.flip(), [=](std::int64_t i) { return at(i) + at(n - 1 - i); }) == -1);
    CHECK(first_wrong(nd::roll(x, {.shift = -5}), [=](std::int64_t i) { return at(i + 5 - (i < n - 5 ? 0 : n)); }) ==
          -1);
    CHECK(first_wrong(nd::cast(x > 99, {DType::uint8}), [=](std::int64_t i) { return at(i) > 99; }) == -1);
    CHECK(first_wrong(nd::full({.shape = {n}, .value = 7, .dtype = DType::uint8}), [](std::int64_t) { return 7; }) ==
          -1);
    CHECK(ints(nd::take(x, NDArray::from<std::int64_t>({n - 2, -3, n - 7}))) == Ints{255, 0, at(n - 7)});
  });
}

TEST_CASE("random numbers, concat and scatter_add are right past 32 bits", "[.][huge]") {
  at_huge_sizes(2, [](const NDArray& x, const Pattern& at) {
    const std::int64_t n = at.size;
    const nd::Range tail{.start = -16};
    Ints draws, added;
    for (std::int64_t i = n - 16; i < n; ++i) {
      draws.push_back(static_cast<std::int64_t>(philox_fractions(i, 0, 3)[0] * 256));
      added.push_back(at(i) + (i == n - 3 ? 8 : 0));
    }
    const auto last_of = [&](const NDArray& array) { return ints(nd::copy(array[tail])); };
    CHECK(last_of(nd::random_integers({.shape = {n}, .seed = 3, .low = 0, .high = 256, .dtype = DType::uint8})) ==
          draws);
    CHECK(last_of(nd::scatter_add(x, NDArray::from<std::int64_t>({n - 3, -3}), 4)) == added);
    CHECK(first_wrong(nd::concat({x, x[tail]}), [=](std::int64_t i) { return at(i < n ? i : i - 16); }) == -1);
  });
}

TEST_CASE("a mean of 32-bit integers is right where their sum passes 64 bits", "[.][huge]") {
  on_each_backend([] {
    const auto mean_of = []<class T>(T first, T second) {
      const NDArray row = nd::tile(NDArray::from<T>({first, second}), {.repeats = {1 << 11}});
      return nd::reduce_mean(row.broadcast_to({(1 << 20) + (1 << 9), 1 << 12})).item<double>();
    };
    CHECK(mean_of(INT32_MIN, INT32_MIN + 70'001) == INT32_MIN + 35'000.5);
    CHECK(mean_of(UINT32_MAX, UINT32_MAX - 70'001) == UINT32_MAX - 35'000.5);
  });
}

TEST_CASE("softmax is right past 32 bits", "[.][huge]") {
  at_huge_sizes(8, [](const NDArray& x, const Pattern& at) {
    // All the weight goes to the one 255.
    const NDArray chances = nd::softmax(nd::cast(x, {DType::float16}) * 50);
    CHECK(ints(nd::nonzero(chances)) == Ints{at.size - 2});
    CHECK(chances[-2].item<float>() == 1);
  });
}

TEST_CASE("matmul is right where its result passes 32 bits", "[.][huge]") {
  on_each_backend([] {
    constexpr std::int64_t kRows = 65537, kColumns = 65536;
    need_host_bytes(9 * kRows * kColumns);
    const auto residues = [](std::int64_t n, int period) {
      return nd::cast(nd::arange({.stop = n}) % period, {DType::float16});
    };
    const NDArray product = nd::matmul(residues(kRows, 13).expand_dims(1), residues(kColumns, 11).expand_dims(0));
    const auto wanted = [](std::int64_t i) { return i / kColumns % 13 * (i % kColumns % 11); };
    CHECK(first_wrong(nd::cast(product, {DType::uint8}), wanted) == -1);
  });
}

TEST_CASE("scans, reductions and searches are right past 32 bits", "[.][huge]") {
  at_huge_sizes(2, [](const NDArray& x, const Pattern& at) {
    const std::int64_t n = at.size;
    std::int64_t total = 0;
    CHECK(first_wrong(nd::cumsum(x, {.dtype = DType::uint8}), [&](std::int64_t i) { return total += at(i); }) == -1);
    CHECK(first_wrong(nd::cummin(x, {.reverse = true}), [=](std::int64_t i) { return i < n - 2 ? 0 : at(n - 1); }) ==
          -1);
    CHECK(nd::reduce_sum(x).item<std::int64_t>() == total);
    CHECK(nd::count_nonzero(x).item<std::int64_t>() == n - 1);
    CHECK(nd::argmin(x).item<std::int64_t>() == n - 3);
    CHECK(first_wrong(nd::ismax(x), [=](std::int64_t i) { return i == n - 2; }) == -1);
    CHECK(ints(nd::nonzero(x == 255)) == Ints{n - 2});
    CHECK(nd::nonzero_bounded(x, {.capacity = 2}).count.item<std::int64_t>() == n - 1);
    CHECK(std::ranges::equal(ints(nd::bincount(x, {.length = 256})), at.counts()));
  });
}

TEST_CASE("sort, top_k and searchsorted are right past 32 bits", "[.][huge]") {
  at_huge_sizes(2, [](const NDArray& x, const Pattern& at) {
    const NDArray sorted = nd::sort(x);
    CHECK(first_wrong(sorted, at.in_order()) == -1);
    CHECK(ints(nd::searchsorted(sorted, NDArray::from<Byte>({1, 255}))) == Ints{1, at.size - 1});
    CHECK(ints(nd::top_k(x, {.k = 3}).indices) == Ints{at.size - 2, 250, 501});
  });
}

TEST_CASE("a sort of floats is right past 32 bits", "[.][huge]") {
  at_huge_sizes(14, [](const NDArray& x, const Pattern& at) {
    const NDArray floats = nd::cast(x, {DType::float32});
    nd::sort(floats, {}, {.out = {floats}});
    CHECK(first_wrong(nd::cast(floats, {DType::uint8}), at.in_order()) == -1);
  });
}

TEST_CASE("argsort is right past 32 bits", "[.][huge]") {
  at_huge_sizes(25, [](const NDArray& x, const Pattern& at) {
    const NDArray order = nd::argsort(x);
    const auto guard = order.read<std::int64_t>();
    const auto key = [&](std::int64_t i) { return std::pair(at(i), i); };
    CHECK(std::ranges::minmax(guard.span()).max == at.size - 1);
    CHECK(guard(0) == at.size - 3);
    CHECK((std::ranges::adjacent_find(guard.span(), std::greater_equal(), key) == guard.span().end()));
  });
}

TEST_CASE("a matrix is right where only the product of its extents passes 32 bits", "[.][huge]") {
  on_each_backend([] {
    constexpr std::int64_t kRows = 65537, kColumns = 65536;
    constexpr Pattern kAt{kRows * kColumns};
    need_host_bytes(5 * kAt.size);
    const NDArray x = kAt.array().reshape({kRows, kColumns});

    // A slice's result must be what the same op gives for that slice alone.
    const std::pair<std::string, nd::Attributes> calls[] = {{"sort", {}},
                                                            {"top_k", {{"k", 9}}},
                                                            {"cumsum", {{"dtype", "uint8"}}},
                                                            {"cummax", {}},
                                                            {"reduce_sum", {{"keep_dims", true}}},
                                                            {"argmax", {{"keep_dims", true}}},
                                                            {"ismax", {}}};
    for (const auto& [op, attributes] : calls) {
      for (const int axis : {0, 1}) {
        INFO(op << " along " << axis);
        nd::Attributes along = attributes;
        along.push_back({signature(nd::describe(op)).find("axes") != std::string::npos ? "axes" : "axis", axis});
        const NDArray result = nd::execute(op, {x}, along).back();
        for (const std::int64_t i : {0, 32769, -2, -1}) {
          const auto slice = [&](const NDArray& matrix) {
            return axis == 0 ? matrix.slice(nd::all, i, nd::new_axis) : matrix.slice(nd::new_axis, i);
          };
          CHECK((ints(slice(result)) == ints(nd::execute(op, {nd::copy(slice(x))}, along).back())));
        }
      }
      nd::Context::cpu().memory()->trim();
    }

    const auto element = [&](std::int64_t row, std::int64_t column) { return kAt(row * kColumns + column); };
    const auto first_wrong_by_place = [&](const NDArray& matrix, auto wanted) {
      return first_wrong(matrix, [&](std::int64_t i) { return wanted(i / kColumns, i % kColumns); });
    };
    CHECK(first_wrong(nd::copy(x.transpose()), [&](std::int64_t i) { return element(i % kRows, i / kRows); }) == -1);
    CHECK(first_wrong_by_place(nd::tril(x), [&](auto r, auto c) { return c <= r ? element(r, c) : 0; }) == -1);
    CHECK(first_wrong_by_place(nd::matrix_set_diag(x, x[7]),
                               [&](auto r, auto c) { return element(r == c ? 7 : r, c); }) == -1);
    CHECK(ints(nd::nonzero(x == 255)) == Ints{kRows - 1, kColumns - 2});
  });
}

}  // namespace
}  // namespace tests
