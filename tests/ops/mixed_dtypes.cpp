// Operands of different dtypes, and bools that others wrote.
#include <algorithm>
#include <array>
#include <cmath>

#include "tests/ops/cases.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/metered_memory.hpp"

namespace tests {
namespace {

/// The values of a dtype at which rounding to another could go wrong, rising.
Tensor edges_of(DType dtype) {
  std::vector<Number> values;
  for (const int power : {0, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64}) {
    for (const Number step : {-1.0L, -0.5L, 0.0L, 1.0L}) {
      for (const int sign : {-1, 1})
        values.push_back(converted(sign * (std::ldexp(1.0L, power) + step), DType::float64, dtype));
    }
  }
  for (const Number special : {Number{INFINITY}, -Number{INFINITY}, Number{NAN}})
    values.push_back(converted(special, DType::float64, dtype));
  std::ranges::sort(values, precedes);
  return tensor(dtype, values);
}

TEST_CASE("comparisons and searches go by exact value for every pair of dtypes") {
  on_each_backend([] {
    for (const DType first : nd::kRealDTypes) {
      for (const DType second : nd::kRealDTypes) {
        const Tensor a = edges_of(first), b = edges_of(second), column = tensor(first, a.values, {{a.shape[0], 1}});
        const auto check = [](const std::string& op, const Tensors& in, const nd::Attributes& attributes) {
          INFO(op << " " << in[0].dtype << " " << in[1].dtype);
          CHECK(difference(to_tensor(nd::execute(op, {to_array(in[0]), to_array(in[1])}, attributes)[0]),
                           cases_of(op).reference(in, Settings(attributes))[0]) == "");
        };
        for (const char* op : {"less", "not_equal"}) check(op, {column, b}, {});
        for (const bool right : {false, true}) check("searchsorted", {a, b}, {{"right", right}});
      }
    }
  });
}

TEST_CASE("a number that is compared keeps its value, but a float rounds to the array's dtype") {
  on_each_backend([] {
    const nd::NDArray floats = nd::NDArray::from<float>({0, 0.1F, 16777216, INFINITY});
    CHECK(ints(floats == 16777217) == Ints{0, 0, 0, 0});
    CHECK(ints(floats < 16777217) == Ints{1, 1, 1, 0});
    CHECK(ints(floats == 0.1) == Ints{0, 1, 0, 0});
    CHECK(ints((floats == 1e300) | (floats == 1e-300)) == Ints{0, 0, 0, 0});
    CHECK(ints(nd::NDArray::from<std::int64_t>({(1LL << 53) + 1}) > 0x1p53) == Ints{1});
    CHECK(ints(nd::searchsorted(counting({5}), 2.5)) == Ints{3});
    CHECK(ints(nd::searchsorted(floats, 16777217)) == Ints{3});
    CHECK(ints(nd::searchsorted(floats, 0.1)) == Ints{1});
  });
}

TEST_CASE("a number compares as an array of it does, on either side") {
  on_each_backend([] {
    const auto check = [](const nd::NDArray& x, auto number, DType held_as) {
      INFO(x.dtype() << " " << number);
      const nd::NDArray array = nd::NDArray::scalar(number).astype(held_as).broadcast_to(x.shape());
      for (const auto op : {nd::less, nd::less_equal, nd::equal, nd::not_equal, nd::greater, nd::greater_equal}) {
        CHECK(ints(op(x, number, {}, {})) == ints(op(x, array, {}, {})));
        CHECK(ints(op(number, x, {}, {})) == ints(op(array, x, {}, {})));
      }
    };
    constexpr double kInfinity = INFINITY, kNan = NAN;
    for (const DType dtype : nd::kRealDTypes) {
      const nd::NDArray x = to_array(edges_of(dtype));
      for (const double number : {0.0, -0.0, 0.5, -0.5, 1.0, -128.0, 127.5, 256.0, kInfinity, -kInfinity, kNan})
        check(x, number, DType::float64);
      if (nd::is_floating(dtype)) continue;
      for (const double number : {-128.5, 255.5, 0x1p32 - 0.5, 0x1p63, -0x1p63, 0x1p64, 1e300})
        check(x, number, DType::float64);
      for (const std::int64_t number : {INT64_MIN, -1L, 0L, 255L, INT64_MAX}) check(x, number, DType::int64);
      check(x, UINT64_MAX, DType::uint64);
    }
  });
}

TEST_CASE("joining promotes as NumPy does, and an empty input has no say") {
  on_each_backend([] {
    const auto joined = [](const std::vector<DType>& dtypes) {
      nd::Arrays parts;
      for (const DType dtype : dtypes) parts.push_back(nd::ones(1, dtype));
      return nd::stack(parts).dtype();
    };
    using enum DType;
    CHECK(joined({int8, float16}) == float16);
    CHECK(joined({int8, uint8, float16}) == float16);
    CHECK(joined({int16, float16}) == float32);
    CHECK(joined({float32, uint32}) == float64);
    CHECK(joined({int64, uint64, float32}) == float64);
    CHECK(joined({boolean, int8}) == int8);
    CHECK(ints(nd::concat({nd::full({1}, 100001), nd::ones(1, float16)})) == Ints{100001, 1});
    CHECK(nd::concat({nd::NDArray(), counting({2})}).dtype() == int64);
  });
}

TEST_CASE("mixed dtypes are converted as they load, with no copy") {
  on_each_backend([] {
    const nd::NDArray bytes = nd::ones(1 << 20, DType::uint8), floats = nd::ones(1 << 20), mask = floats > 0;
    const nd::NDArray halves = floats.astype(DType::float16);
    const auto check = [](const std::function<nd::NDArray()>& call, int wanted) {
      const auto memory = std::make_shared<MeteredMemory>(nd::Context::current());
      const nd::ContextScope scope(nd::Context::current().with_memory(memory));
      const nd::NDArray result = call();
      CHECK(std::cmp_less(memory->peak, result.size() * size_of(result.dtype()) + 4096));
      CHECK(result[-1].item<int>() == wanted);
    };
    check([&] { return bytes > 0.5; }, 1);
    check([&] { return floats + halves; }, 2);
    check([&] { return halves * mask; }, 1);
    check([&] { return nd::sqrt(bytes); }, 1);
    check([&] { return nd::where(mask, bytes, floats); }, 1);
    check([&] { return nd::concat({bytes, floats}); }, 1);
  });
}

TEST_CASE("compound assignment casts within a kind") {
  on_each_backend([] {
    using enum DType;
    for (const auto& [own, other] : {std::pair(float16, float32), {float32, float64}, {int32, int64}, {int8, uint32}}) {
      const nd::NDArray x = nd::ones({2, 3}, own);
      x[1] += nd::full({3}, 2, other);
      x *= nd::full({}, 2, other);
      CHECK((x.dtype() == own && ints(x) == Ints{2, 2, 2, 6, 6, 6}));
      CHECK_THROWS_AS(x[0] += nd::ones({2, 3}, other), nd::Error);
    }
    // Rounding the right side to float16 first would make this a tie, which rounds down.
    const nd::NDArray half = nd::full({}, 2048, float16);
    half += nd::NDArray::scalar(1.0002F);
    CHECK(half.item<int>() == 2050);
    CHECK_THROWS_AS(counting({2}) += nd::ones(2), nd::DTypeError);
    CHECK_THROWS_AS(nd::ones(2, uint8) += counting({2}), nd::DTypeError);

    const nd::NDArray matrix = counting({2, 3});
    matrix[0].assign(matrix[nd::Range{1}]);
    CHECK(ints(matrix) == Ints{3, 4, 5, 3, 4, 5});
    CHECK_THROWS_AS(matrix[0].assign(matrix), nd::ShapeError);
  });
}

TEST_CASE("every op takes any nonzero byte of a wrapped bool as true") {
  on_each_backend([] {
    const nd::NDArray bytes =
        nd::NDArray::from<std::uint8_t>({2, 3}, {128, 0, 7, 1, 2, 255}).to(nd::Context::current());
    const nd::NDArray strict = bytes != 0;
    const auto* data = bytes.read<std::uint8_t>(nd::Context::current()).data();
    const nd::NDArray loose = nd::NDArray::wrap(data, bytes.shape_info(), DType::boolean, nd::Context::current());
    int ran = 0;
    for (const std::string& op : nd::list_ops()) {
      const nd::OpInfo& info = nd::describe(op);
      const auto takes_bool = [](const nd::InputInfo& input) { return input.dtypes.contains(DType::boolean); };
      if (info.inputs.empty() || info.needs_out || op.starts_with("test_") ||
          !std::ranges::all_of(info.inputs, takes_bool) ||
          std::ranges::any_of(info.options, &nd::OptionInfo::required) || cases_of(op).needs_numbers) {
        continue;
      }
      // These need inputs of other shapes, or in order.
      if (op == "matrix_set_diag" || op == "searchsorted" || op == "runs" || op == "index_of" || op == "inner_join")
        continue;
      INFO(op);
      const nd::Arrays got = nd::execute(op, nd::Arrays(info.inputs.size(), loose));
      const nd::Arrays wanted = nd::execute(op, nd::Arrays(info.inputs.size(), strict));
      for (std::size_t i = 0; i < got.size(); ++i) CHECK(nd::to_string(got[i]) == nd::to_string(wanted[i]));
      ++ran;
    }
    CHECK(ran > 80);
    CHECK(loose.sum().item<int>() == 5);
    CHECK(ints(loose.astype(DType::int8)) == Ints{1, 0, 1, 1, 1, 1});
    CHECK(ints(nd::bincount(loose, {2})) == Ints{1, 5});
    CHECK(ints(loose == strict) == Ints(6, 1));

    const TemporaryFolder folder;
    nd::save_npy(folder / "x.npy", loose);
    CHECK(read_file(folder / "x.npy").ends_with(std::string("\1\0\1\1\1\1", 6)));
  });
}

}  // namespace
}  // namespace tests
