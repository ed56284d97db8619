// What people type first: the short spellings, and the slips that must not pass in silence.
#include <array>
#include <iomanip>
#include <numeric>
#include <sstream>

#include "tests/support/checks.hpp"

namespace tests {
namespace {

using nd::NDArray;

template <class I>
concept Subscripts = requires(NDArray x, I i) { x[i]; };
static_assert(Subscripts<int> && Subscripts<std::size_t> && !Subscripts<bool> && !Subscripts<double>);

template <class Keep>
concept SumsWith = requires(NDArray x, Keep keep) { nd::reduce_sum(x, {0, keep}); };
static_assert(SumsWith<bool> && !SumsWith<int>);

/// How many ways of writing through `x[i]` compile.
template <class I>
constexpr int kWrites =
    int{requires(NDArray x, I i) { x[i] += 1; }} + int{requires(NDArray x, I i) { x[i].fill(0); }} +
    int{requires(NDArray x, I i) { x[i].assign(x); }} + int{requires(NDArray x, I i) { x[i][0].fill(0); }} +
    int{requires(NDArray x, I i) { x[i].template write<float>(); }} +
    int{requires(NDArray x, I i) { nd::Outputs{x[i]}; }} + int{requires(NDArray x, I i) { x[i] = x; }} +
    int{requires(NDArray x, I i) { x[i].real().fill(0); }} + int{requires(NDArray x, I i) { x[i].imag().fill(0); }};
static_assert(kWrites<int> == 8 && kWrites<NDArray> == 0);

TEST_CASE("the members of NDArray forward to their ops") {
  on_each_backend([] {
    const NDArray x = counting({2, 3});
    CHECK(ints(x.sum(1)) == Ints{3, 12});
    CHECK(x.mean().item<double>() == 2.5);
    CHECK(x.max({0, 1}, true).shape() == nd::Shape{1, 1});
    CHECK(ints(x.min(-1)) == Ints{0, 3});
    CHECK(ints(x.prod(0)) == Ints{0, 4, 10});
    CHECK(ints(x.argmax(-1)) == Ints{2, 2});
    CHECK(ints(x.argmin()) == Ints{0});
    CHECK((x.any().item<bool>() && !x.all().item<bool>()));
    CHECK(x.astype(DType::float16).dtype() == DType::float16);
    CHECK(ints(x.transpose(-1, -2).flatten()) == Ints{0, 3, 1, 4, 2, 5});
    CHECK(x.contiguous().shares_buffer_with(x));
    CHECK(x.transpose().contiguous().shape_info().is_dense());
    CHECK(ints(x[NDArray::from<int>({-1})]) == Ints{3, 4, 5});
    CHECK(ints(x[x > 3]) == Ints{4, 5});
    CHECK(ints(x[x > 3] + 1) == Ints{5, 6});
  });
}

TEST_CASE("shapes, counts and axes may be plain arguments") {
  on_each_backend([] {
    const NDArray x = counting({2, 3});
    CHECK((nd::zeros({2, 3}).shape() == x.shape() && nd::zeros({2, 3}).dtype() == DType::float32));
    CHECK(nd::zeros({4}).shape() == nd::Shape{4});
    CHECK(ints(nd::ones(x.shape())) == Ints(6, 1));
    CHECK((nd::zeros_like(x).dtype() == x.dtype() && ints(nd::ones_like(x)) == Ints(6, 1)));
    CHECK(ints(nd::full_like(x, 7)) == Ints(6, 7));
    CHECK(ints(nd::arange(3)) == Ints{0, 1, 2});
    CHECK(ints(nd::top_k(x, 1).values) == Ints{2, 5});
    CHECK(nd::concat({x, x}, 1).shape() == nd::Shape{2, 6});
    CHECK(nd::stack({x, x}, -1).shape() == nd::Shape{2, 3, 2});
    CHECK(nd::softmax(nd::zeros({4, 2}), 0)[0][0].item<float>() == 0.25F);
    CHECK(ints(nd::take(x, 1, 1)) == Ints{1, 4});
    CHECK(ints(nd::matrix_set_diag(x, 9)) == Ints{9, 1, 2, 3, 9, 5});
    CHECK(ints(nd::cumsum(x, 0)) == Ints{0, 1, 2, 3, 5, 7});
  });
}

TEST_CASE("arrays come from any contiguous range, and guards are ranges") {
  const std::array<short, 6> values{0, 1, 2, 3, 4, 5};
  const NDArray x = NDArray::from({2, 3}, values);
  Ints seen;
  for (const short value : x.transpose().flip(0).read<short>()) seen.push_back(value);
  CHECK(seen == Ints{2, 5, 1, 4, 0, 3});
  for (short& value : x.slice(nd::all, 1).write<short>()) value = 9;
  CHECK(ints(x) == Ints{0, 9, 2, 3, 9, 5});
  for (const NDArray& view : {x[0][2], x[nd::Range{0, 0}]}) {
    const auto guard = view.read<short>();
    CHECK(std::accumulate(guard.begin(), guard.end(), 0) == 2 * view.size());
  }
}

TEST_CASE("positions and conversions that would change their meaning are errors") {
  const NDArray x = counting({2, 3});
  CHECK(x.shape()[-1] == 3);
  CHECK(x.shape().with(-2, 5).without(-1) == nd::Shape{5});
  CHECK_THROWS_AS(x.shape()[2], nd::AxisError);
  CHECK_THROWS_AS(x.shape().with(-3, 1), nd::AxisError);
  CHECK_THROWS_AS(nd::Shape().without(0), nd::AxisError);
  CHECK_THROWS_AS(x[SIZE_MAX], nd::IndexError);
  CHECK_THROWS_AS((x[nd::Range{0, SIZE_MAX}]), nd::IndexError);
  CHECK_THROWS_AS(x.read<std::int64_t>()(0, SIZE_MAX), nd::IndexError);

  CHECK(mentions(message_of<nd::DTypeError>([] { NDArray::scalar(3'000'000'000).item<int>(); }),
                 {"int32", "3000000000"}));
  CHECK_THROWS_AS(NDArray::scalar(std::nan("")).item<int>(), nd::DTypeError);
  CHECK_THROWS_AS(NDArray::from<int>({1, -1}).to_vector<unsigned>(), nd::DTypeError);
  CHECK(NDArray::scalar(-128.9).item<std::int8_t>() == -128);
}

TEST_CASE("a name that a NamedArrays lacks can be assigned, but not read") {
  nd::NamedArrays table;
  table["weights"] = counting({3});
  table["bias"] = table["weights"];
  CHECK(table["bias"].sum().item<int>() == 3);
  const auto names_the_slip = [](const std::function<void()>& f) {
    return mentions(message_of<nd::ArgumentError>(f), {"'wieghts'", "'weights'"});
  };
  CHECK(names_the_slip([&] { nd::reduce_sum(table["wieghts"]); }));
  CHECK(names_the_slip([&] { table["wieghts"].size(); }));
  CHECK(names_the_slip([&] { table["copy"] = table["wieghts"]; }));
  CHECK(names_the_slip([&] { table.at("wieghts"); }));
  CHECK(table.size() == 2);
}

TEST_CASE("printing follows the stream's precision") {
  const NDArray x = NDArray::from<double>({3.14159265358979, 0.5});
  const auto printed = [&](const auto&... manipulators) {
    std::ostringstream stream;
    (stream << ... << manipulators) << x;
    return stream.str();
  };
  CHECK(printed() == "[3.14159265 0.5       ]");
  CHECK(printed(std::setprecision(2)) == "[3.14 0.5 ]");
  CHECK(printed(std::setprecision(17)) == "[3.14159265358979 0.5             ]");
  CHECK(printed(std::fixed, std::setprecision(3)) == "[3.142 0.500]");
  CHECK(printed(std::scientific, std::setprecision(1)) == "[3.1e+00 5.0e-01]");
}

TEST_CASE("other libraries' names lead to the right op, and a wrong dtype gets the list") {
  for (const auto& [typed, op] :
       {std::pair("sum", "reduce_sum"), {"mean", "reduce_mean"}, {"std", "reduce_stdev"}, {"topk", "top_k"}}) {
    CHECK(nd::describe(typed).name == op);
  }
  const auto cast = [] { nd::execute("cast", {counting({1})}, {{"dtype", "float"}}); };
  CHECK(mentions(message_of<nd::ArgumentError>(cast), {"'float'", "bool, int8", "float64"}));
}

TEST_CASE("split into the parts of one array finds the one pair that overlaps") {
  const nd::ContextScope scope(nd::Context::cpu());
  constexpr std::int64_t kParts = 3000;
  const NDArray x = counting({4, kParts}), y = nd::zeros_like(x);
  const nd::SplitOptions columns{Ints(kParts, 1), 1};
  nd::Arrays parts = nd::split(y.flip(1), columns);
  nd::split(x, columns, {parts});
  CHECK(ints(y.flip(1)) == ints(x));
  nd::split(y, columns, {parts});
  CHECK(ints(y) == ints(x));
  parts[2000] = parts[70].flip();
  CHECK(mentions(message_of<nd::ArgumentError>([&] { nd::split(x, columns, {parts}); }), {"parts[70]", "parts[2000]"}));
}

}  // namespace
}  // namespace tests
