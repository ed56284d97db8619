// The float8 dtypes, whose 256 values can all be tried.
#include "tests/support/checks.hpp"

namespace tests {
namespace {

using nd::NDArray;

struct Format {
  DType dtype;
  int mantissa_bits, bias;
  /// The bits of the largest finite number.
  int largest;

  /// By the formula, also for the first bits that are not finite.
  float value_of(int bits) const {
    const int exponent = bits >> mantissa_bits, mantissa = bits & ((1 << mantissa_bits) - 1);
    return std::ldexp(static_cast<float>(exponent > 0 ? mantissa + (1 << mantissa_bits) : mantissa),
                      std::max(exponent, 1) - bias - mantissa_bits);
  }
};
constexpr Format kFormats[] = {{DType::float8_e4m3, 3, 7, 0x7E}, {DType::float8_e5m2, 2, 15, 0x7B}};

NDArray as(DType dtype, const NDArray& x) { return {x.buffer(), x.shape_info(), dtype, x.offset()}; }

TEST_CASE("a float8 widens exactly, and floats round to the nearest, ties to even", "[float8]") {
  on_each_backend([] {
    for (const Format& format : kFormats) {
      INFO(format.dtype);
      const std::vector<float> widened =
          as(format.dtype, counting({256}).astype(DType::uint8)).astype(DType::float32).to_vector<float>();
      std::vector<float> floats;
      Ints wanted;
      for (int bits = 0; bits <= format.largest; ++bits) {
        const float value = format.value_of(bits), middle = (value + format.value_of(bits + 1)) / 2;
        CHECK((widened[bits] == value && widened[bits + 128] == -value));
        floats.insert(floats.end(),
                      {value, -value, std::nextafter(middle, 0.0F), middle, std::nextafter(middle, INFINITY)});
        wanted.insert(wanted.end(), {bits, bits + 128, bits, bits + bits % 2, bits + 1});
      }
      CHECK(ints(as(DType::uint8, NDArray::from(floats).astype(format.dtype))) == wanted);
      CHECK(std::isnan(widened[127]));

      const auto beyond = NDArray::from<double>({1e30, -INFINITY, NAN}).astype(format.dtype).to_vector<float>();
      CHECK(std::isnan(beyond[2]));
      if (format.dtype == DType::float8_e4m3) CHECK((std::isnan(beyond[0]) && std::isnan(beyond[1])));
      else CHECK((beyond[0] == INFINITY && beyond[1] == -INFINITY));
    }
  });
}

TEST_CASE("float8 arrays are viewed, copied, cast, printed and saved, but not computed with", "[float8]") {
  const TemporaryFolder folder;
  on_each_backend([&] {
    for (const Format& format : kFormats) {
      const NDArray x = counting({2, 3}).astype(format.dtype).transpose();
      nd::save_safetensors(folder / "x", {{"x", x}});
      for (const NDArray& same : {nd::copy(x), nd::load_safetensors(folder / "x").at("x"),
                                  nd::from_dlpack(nd::to_dlpack(x, nd::Context::current()))})
        CHECK((same.dtype() == format.dtype && ints(same) == Ints{0, 3, 1, 4, 2, 5}));
      for (const DType other : nd::kDTypes) {
        if (other != DType::boolean) CHECK(ints(x.astype(other).real()) == ints(x));
      }
      x[0].fill(0.5);
      CHECK(nd::to_string(x[0]) == "[0.5 0.5]");
      CHECK(mentions(message_of<nd::DTypeError>([&] { return x + 1; }), {"add", "float8"}));
      CHECK(
          mentions(message_of<nd::DTypeError>([&] { nd::save_npy(folder / "x.npy", x); }), {"float8", "safetensors"}));
    }
  });
}

}  // namespace
}  // namespace tests
