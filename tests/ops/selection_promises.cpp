// The GPU's selections and searches at sizes that are too large for the naive references. Other ops check them.
#include "ops/sort/sampling.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace tests {
namespace {

using nd::NDArray;

constexpr DType kWidths[] = {DType::int8, DType::bfloat16, DType::float32, DType::uint32, DType::float64, DType::int64};

bool same(const NDArray& a, const NDArray& b) {
  return a.shape() == b.shape() && ints(nd::reduce_all(nd::where(a != a, b != b, a == b))) == Ints{1};
}

/// Elements that are drawn from a few thousand of one kind.
NDArray drawn(DType dtype, const nd::Shape& shape, Data data) {
  constexpr std::int64_t kKinds = 20000;
  const NDArray kinds = to_array(random_tensor(dtype, {kKinds}, data, 1));
  return nd::take(kinds, nd::random_integers({.shape = shape, .seed = 2, .low = 0, .high = kKinds}));
}

void check_top_k(const NDArray& x, std::int64_t k, bool largest, std::int64_t axis = -1) {
  INFO(x.dtype() << " " << x.shape() << ", k = " << k << ", largest = " << largest);
  const NDArray wanted = nd::take(nd::argsort(x, {axis, largest}), nd::arange({.stop = k}), {axis});
  const auto [values, indices] = nd::top_k(x, {k, axis, largest, k % 2 == 0 ? DType::int64 : DType::int32});
  CHECK(same(indices, wanted));
  CHECK(same(values, nd::take_along_axis(x, wanted, {axis})));
}

struct Size {
  nd::Shape shape;
  std::int64_t k, axis = -1;
};

TEST_CASE("top_k is the start of the stable sort, on every path", "[gpu][big]") {
  const nd::ContextScope scope(gpu());
  const Size sizes[] = {{{16411, 67}, 3},       {{16411, 67}, 8},       {{16411, 67}, 13},
                        {{67, 16411}, 5, 0},                                               // threads
                        {{2050, 1101}, 9},      {{3, 3001, 35}, 7, 1},  {{300, 9}, 1, 0},  // rounds
                        {{4300, 1101}, 77},     {{140, 20001}, 4000},   {{140, 20001}, 10000},
                        {{600, 1601}, 800},     {{3, 150001}, 2048},    {{9001, 3}, 500, 0},  // blocks
                        {{3, 700001}, 1},       {{3, 700001}, 30001},   {{140, 130001}, 30000},
                        {{1, 9000001}, 500001}, {{1, 9000001}, 1000001}};  // the grid
  bool largest = false;
  for (const auto& [shape, k, axis] : sizes) {
    for (const DType dtype : kWidths) {
      for (const Data data :
           {Data::spread, Data::rare_extremes, Data::extremes, Data::few_distinct, Data::narrow_range}) {
        const NDArray x = drawn(dtype, shape, data);
        check_top_k(x, k, largest = !largest, axis);
        if (data == Data::spread) check_top_k(nd::sort(x, {axis}), k, dtype != DType::float32, axis);
      }
    }
  }
}

/// Where the first few thousand draws of row 1 fall, counted from the start of row 0.
NDArray sampled_places(int length) {
  std::vector<std::int64_t> places(4096, length);
  for (int draw = 0; std::int64_t& place : places) place += nd::detail::selecting::drawn_position(1, draw++, length);
  return NDArray::from(places);
}

TEST_CASE("top_k is right when its sample misleads it", "[gpu][shared_memory]") {
  const nd::ContextScope scope(gpu());
  for (const auto& [length, k] : {std::pair{60001, 1000}, {270001, 9001}}) {
    // The middle row's sample holds only its largest elements, so a bound lets through too few, or too many.
    for (const DType dtype : {DType::float32, DType::int64}) {
      for (const std::int64_t kinds : {1, 100000}) {
        const NDArray rest = nd::random_integers({.shape = {3 * length}, .seed = 3, .low = 0, .high = kinds});
        const NDArray x = nd::scatter_add(nd::cast(rest, {dtype}), sampled_places(length), 1000000);
        for (const bool largest : {false, true}) check_top_k(x.reshape({3, length}), k, largest);
      }
    }
  }
}

TEST_CASE("top_k is right when more candidates pass than a block expects", "[gpu][shared_memory]") {
  const nd::ContextScope scope(gpu());
  constexpr int kLength = 270001;
  // The middle row's sample holds only ones, and misses the elements above them, which come at even steps.
  const NDArray places = counting({3 * kLength});
  for (const std::int64_t step : {100, 120, 135, 150, 200}) {
    const NDArray x = nd::put_along_axis(nd::where(places % step == 0, places, 0), sampled_places(kLength), 1);
    check_top_k(x.reshape({3, kLength}), 2, true);
  }
}

TEST_CASE("searchsorted gives many values what it gives a few", "[gpu][big]") {
  const nd::ContextScope scope(gpu());
  const NDArray pattern = nd::arange({.stop = 600001}) % 20000;
  for (const DType dtype : kWidths) {
    for (const Data data : {Data::rare_extremes, Data::extremes}) {
      const NDArray few = drawn(dtype, {20000}, data), many = nd::take(few, pattern);
      for (const std::int64_t length : {1, 255, 256, 1024, 2047, 2048, 78125, 1000003}) {
        const NDArray sorted = nd::sort(drawn(dtype, {length}, data));
        for (const bool right : {false, true}) {
          INFO(dtype << ", length " << length << ", right = " << right);
          CHECK(
              same(nd::searchsorted(sorted, many, {right}), nd::take(nd::searchsorted(sorted, few, {right}), pattern)));
        }
      }
    }
  }
}

}  // namespace
}  // namespace tests
