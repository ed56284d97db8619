// The complex dtypes: their arithmetic against std::complex, the ops that move them, and the ops that refuse them.
#include "tests/support/complex.hpp"

#include <numbers>
#include <set>

namespace tests {
namespace {

using nd::Arrays;
using nd::NDArray;
using namespace std::complex_literals;

void for_each_form(const std::function<void(DType, Layout)>& test) {
  on_each_backend([&] {
    for (const DType dtype : kComplexDTypes) {
      for (const Layout layout : kLayouts) {
        INFO(dtype << " " << to_string(layout));
        test(dtype, layout);
      }
    }
  });
}

bool equal(const NDArray& a, const NDArray& b) { return a.shape() == b.shape() && values_of(a) == values_of(b); }

TEST_CASE("complex arithmetic agrees with std::complex in every layout", "[complex]") {
  const std::pair<const char*, Complex (*)(Complex, Complex)> ops[] = {
      {"add", [](Complex a, Complex b) { return a + b; }},
      {"subtract", [](Complex a, Complex b) { return a - b; }},
      {"multiply", [](Complex a, Complex b) { return a * b; }},
      {"divide", [](Complex a, Complex b) { return a / b; }},
      {"negative", [](Complex a, Complex) { return -a; }},
      {"conj", [](Complex a, Complex) { return std::conj(a); }},
      {"exp", [](Complex a, Complex) { return std::exp(a); }},
      {"sqrt", [](Complex a, Complex) { return std::sqrt(a); }},
      {"abs", [](Complex a, Complex) { return Complex(std::abs(a)); }},
      {"angle", [](Complex a, Complex) { return Complex(std::arg(a)); }},
      {"real", [](Complex a, Complex) { return Complex(a.real()); }},
      {"imag", [](Complex a, Complex) { return Complex(a.imag()); }}};
  for_each_form([&](DType dtype, Layout layout) {
    const NDArray a = noise(dtype, {3, 4, 5}, layout, 1), b = noise(dtype, {5}, Layout::sliced, 2);
    const Complexes left = values_of(a), right = values_of(b);
    for (const auto& [op, reference] : ops) {
      INFO(op);
      Complexes wanted;
      for (std::size_t i = 0; i < left.size(); ++i) wanted.push_back(reference(left[i], right[i % 5]));
      const Arrays inputs = nd::describe(op).inputs.size() == 2 ? Arrays{a, b} : Arrays{a};
      const NDArray result = nd::execute(op, inputs)[0];
      CHECK(nd::part_dtype(result.dtype()) == nd::part_dtype(dtype));
      CHECK(is_near(result, wanted, 4));
      const NDArray out = noise(result.dtype(), {3, 4, 5}, Layout::reversed);
      nd::execute(op, inputs, {}, {.out = {out}});
      CHECK(equal(out, result));
    }
    CHECK(equal(nd::complex(a.real(), a.imag()), a));
    CHECK(equal(a * 2 - a, a));
    CHECK((a == nd::copy(a)).all().item<bool>());
    CHECK((a != nd::conj(a)).all().item<bool>());
  });
}

TEST_CASE("complex magnitudes and quotients do not overflow midway", "[complex]") {
  on_each_backend([] {
    for (const DType dtype : kComplexDTypes) {
      const bool is_wide = dtype == DType::complex128;
      for (const double scale : {is_wide ? 0x1p1021 : 0x1p125, is_wide ? 0x1p-1070 : 0x1p-145}) {
        const NDArray z =
            NDArray::from<Complex>({Complex(3 * scale, 4 * scale), Complex(7 * scale, 7 * scale)}).astype(dtype);
        CHECK(nd::abs(z[0]).item<double>() == 5 * scale);
        CHECK(is_near(z / z, {1, 1}, 2));
        CHECK(is_near(z[1] / z[0], {1.96 - 0.28i}, 2));
      }
      const NDArray special =
          NDArray::from<Complex>({Complex(INFINITY, NAN), Complex(-4, 0), Complex(-4, -0.0)}).astype(dtype);
      CHECK(nd::abs(special[0]).item<double>() == INFINITY);
      CHECK(values_of(nd::sqrt(special[nd::Range{1}])) == Complexes{2i, -2i});
      CHECK(nd::real(special[1] / 0).item<double>() == -INFINITY);
    }
  });
}

TEST_CASE("complex dtypes promote, and compare by exact value", "[complex]") {
  on_each_backend([] {
    const NDArray z = NDArray::from<std::complex<float>>({{1, 2}, {0x1p60F, 0}});
    CHECK((z * 0.5).dtype() == DType::complex64);
    CHECK((z + nd::ones({2}, DType::int64)).dtype() == DType::complex64);
    CHECK((z + nd::ones({2}, DType::float64)).dtype() == DType::complex128);
    CHECK(nd::complex(1, 2).item<Complex>() == 1. + 2i);
    CHECK(nd::complex(nd::ones({2}, DType::float16), 0).dtype() == DType::complex64);
    const std::int64_t large = std::int64_t{1} << 60;
    CHECK(ints(z == NDArray::from<std::int64_t>({1, large})) == Ints{0, 1});
    CHECK(ints(NDArray::from<std::uint64_t>({1, large + 1}) != z) == Ints{1, 1});
    CHECK(ints(z == large + 1) == Ints{0, 0});
    CHECK(values_of(nd::imag(nd::ones({2}))) == Complexes{0, 0});
    CHECK(nd::angle(NDArray::from<int>({-1})).item<double>() == std::numbers::pi);
  });
}

TEST_CASE("ops that move or add complex numbers do so to each part", "[complex]") {
  using Move = std::function<NDArray(const NDArray&)>;
  const Move moves[] = {
      [](const NDArray& x) { return nd::copy(x); },
      [](const NDArray& x) { return x.transpose().reshape({-1}); },
      [](const NDArray& x) { return nd::concat({x, nd::flip(x)}, 1); },
      [](const NDArray& x) { return nd::stack({x, x}, -1); },
      [](const NDArray& x) { return nd::pad(x, {.before = nd::Dims{1}, .after = nd::Dims{2}}); },
      [](const NDArray& x) { return nd::roll(x, {.shift = 2, .axis = 1}); },
      [](const NDArray& x) { return nd::roll(x, {.shift = 7}); },
      [](const NDArray& x) { return nd::tile(x, {.repeats = nd::Dims{2, 1, 2}}); },
      [](const NDArray& x) { return nd::take(x, NDArray::from<int>({3, -1, 0}), {.axis = 1, .fill = 0}); },
      [](const NDArray& x) { return x[NDArray::from<int>({2, -1})]; },
      [](const NDArray& x) { return nd::where(counting({5}) % 2, x, x[0][0][0]); },
      [](const NDArray& x) { return nd::where(counting({5}) % 2, 0, x); },
      [](const NDArray& x) { return x.sum(); },
      [](const NDArray& x) { return x.sum({0, 2}, true); },
      [](const NDArray& x) { return x.mean(1); },
      [](const NDArray& x) { return x[nd::Range{0, 0}].sum(0); }};
  for_each_form([&](DType dtype, Layout layout) {
    const NDArray z = noise(dtype, {3, 4, 5}, layout);
    for (const Move& move : moves) {
      INFO("move " << &move - moves);
      const NDArray result = move(z), wanted = nd::complex(move(z.real()), move(z.imag()));
      CHECK((result.dtype() == dtype && result.shape() == wanted.shape()));
      CHECK(is_near(result, values_of(wanted), 16));
    }
  });
}

TEST_CASE("a view of parts reads and writes the complex array", "[complex]") {
  on_each_backend([] {
    for (const DType dtype : kComplexDTypes) {
      NDArray z = nd::ones({3}, dtype);
      z.imag().assign(counting({3}));
      CHECK(values_of(z) == Complexes{1, 1. + 1i, 1. + 2i});
      z.real().assign(nd::flip(z.imag()));
      z *= z;
      CHECK(values_of(z) == Complexes{4, 2i, -4});
      nd::abs(z, {}, {.out = {z.imag()}});
      CHECK(values_of(z) == Complexes{4. + 4i, 2i, -4. + 4i});
      z.assign(z.imag());
      CHECK(values_of(z) == Complexes{4, 2, 4});
      CHECK(values_of(nd::eye({.rows = 2, .dtype = dtype})) == Complexes{1, 0, 0, 1});
      CHECK(values_of(nd::linspace({.start = 0, .stop = 1, .count = 3, .dtype = dtype})) == Complexes{0, 0.5, 1});
      CHECK(nd::ones(Extents(nd::kMaxRank, 1), dtype).sum().item<Complex>() == 1.);
    }
  });
}

TEST_CASE("complex matrices multiply", "[complex][matmul]") {
  for_each_form([](DType dtype, Layout layout) {
    skip_without_blas();
    const NDArray a = noise(dtype, {2, 3, 7}, layout, 1), b = noise(dtype, {7, 4}, layout, 2);
    const Complexes left = values_of(a), right = values_of(b);
    Complexes wanted(24);
    for (int i = 0; i < 24 * 7; ++i) wanted[i / 7] += left[i / 28 * 7 + i % 7] * right[i % 7 * 4 + i / 7 % 4];
    CHECK(is_near(nd::matmul(a, b), wanted, 16));
    CHECK(is_near(nd::matmul(a[0][0], b), {wanted.begin(), wanted.begin() + 4}, 16));
  });
}

TEST_CASE("complex arithmetic can be recorded, and fused around", "[complex][graph]") {
  on_each_backend([] {
    const NDArray z = noise(DType::complex64, {40});
    const auto power = [&] { return nd::abs(z * 2 + z.real() * z.imag()) * 3 + 1; };
    nd::Graph graph([&] { return Arrays{power()}; });
    z.assign(noise(DType::complex64, {40}, Layout::c, 5));
    CHECK(equal(graph.replay()[0], power()));
    CHECK(equal(nd::fuse(power)(), power()));
  });
}

TEST_CASE("complex arrays print, and survive files and DLPack", "[complex]") {
  CHECK(nd::to_string(NDArray::from<Complex>({1.5 + 2i, -3. - 0.25i})) == "[ 1.5+2.j   -3. -0.25j]");
  const TemporaryFolder folder;
  for_each_form([&](DType dtype, Layout layout) {
    const NDArray z = noise(dtype, {3, 4}, layout);
    nd::save_npy(folder / "z.npy", z);
    nd::save_npz(folder / "z.npz", {{"z", z}});
    for (const NDArray& back : {nd::load_npy(folder / "z.npy"), nd::load_npz(folder / "z.npz").at("z"),
                                nd::from_dlpack(nd::to_dlpack(z, nd::Context::current()))})
      CHECK((back.dtype() == dtype && equal(back, z)));
  });
  const auto save = [&] { nd::save_safetensors(folder / "z", {{"waves", nd::ones({2}, DType::complex128)}}); };
  CHECK(mentions(message_of<nd::DTypeError>(save), {"waves", "complex128", ".npz"}));
}

TEST_CASE("nothing drops imaginary parts unasked", "[complex]") {
  const NDArray z = nd::ones({2}, DType::complex64);
  NDArray x = nd::ones({2}, DType::float32);
  const std::function<void()> drops[] = {[&] { x = z.astype(DType::float32); }, [&] { x.assign(z); },
                                         [&] { z.to_vector<int>(); }, [&] { z[0].item<double>(); },
                                         [&] { nd::reduce_sum(z, {.dtype = DType::float32}); }};
  for (const auto& drop : drops) CHECK(mentions(message_of<nd::DTypeError>(drop), {"complex64", "real()"}));
  CHECK_THROWS_AS(x += z, nd::DTypeError);
  CHECK_THROWS_AS(nd::random_uniform({.shape = {2}, .dtype = DType::complex64}), nd::Error);
}

TEST_CASE("only the listed ops take complex or float8 inputs, and the others name the dtype", "[complex][float8]") {
  const std::set<std::string> move_any{"assign",  "broadcast_to", "cast",  "copy",  "expand_dims", "flip",
                                       "permute", "reshape",      "slice", "split", "squeeze",     "windows"};
  const std::set<std::string> take_complex{
      "abs",         "add",        "angle", "concat", "conj",     "divide",   "equal",     "exp", "fft",
      "ifft",        "imag",       "irfft", "matmul", "multiply", "negative", "not_equal", "pad", "real",
      "reduce_mean", "reduce_sum", "roll",  "sqrt",   "stack",    "subtract", "take",      "tile"};
  for (const std::string& op : nd::list_ops()) {
    const auto& inputs = nd::describe(op).inputs;
    for (const DType dtype : {DType::complex64, DType::complex128, DType::float8_e4m3, DType::float8_e5m2}) {
      if (inputs.empty()) continue;
      INFO(op << " " << dtype);
      const bool takes = move_any.contains(op) || (nd::is_complex(dtype) && take_complex.contains(op));
      CHECK(inputs[0].dtypes.contains(dtype) == takes);
    }
  }
  const auto sort = [] { return nd::sort(nd::ones({2}, DType::complex64)); };
  CHECK(mentions(message_of<nd::DTypeError>(sort), {"sort", "complex64"}));
}

}  // namespace
}  // namespace tests
