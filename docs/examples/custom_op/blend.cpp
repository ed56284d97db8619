// An op with options of several types and two optional inputs, which is composed of other ops. It is called typed, by
// name and through the C API.
#include <ndops/c_api.h>

#include <array>
#include <iostream>
#include <ndops/ndops.hpp>
#include <ndops/op.hpp>

namespace nd = ndops;

enum class Rounding : std::uint8_t { none, down, up };
constexpr auto option_names(Rounding /*unused*/) { return std::array{"none", "down", "up"}; }

struct BlendOptions {
  double scale = 1;
  std::string finish = "copy";
  std::vector<double> offsets{0};
  Rounding rounding = Rounding::none;
};

nd::Arrays compose_blend(std::span<const nd::NDArray> inputs, const BlendOptions& options, const nd::Context& context) {
  const nd::ContextScope scope(context);
  const auto is_given = [&](std::size_t i) { return i < inputs.size() && inputs[i].is_usable(); };
  nd::NDArray result = inputs[0] * options.scale + nd::NDArray::from(options.offsets);
  if (is_given(1)) result = result * inputs[1];
  if (is_given(2)) result = result + inputs[2];
  if (options.rounding != Rounding::none) result = options.rounding == Rounding::up ? ceil(result) : floor(result);
  return nd::execute(options.finish, {result});
}

void call_from_c() {
  const std::array<double, 2> values{1, 2};
  const std::array<std::int64_t, 1> shape{2};
  const std::array settings{"scale=0.5", "finish=negative", "offsets=0.25,4", "rounding=up"};
  std::array<ndops_array*, 3> inputs{};  // the null one in the middle leaves the weight out
  ndops_array* result = nullptr;
  std::array<double, 2> got{};
  const bool failed =
      ndops_array_create("float64", 1, shape.data(), values.data(), inputs.data()) ||
      ndops_number_from_int64(10, &inputs[2]) ||
      ndops_execute("blend", inputs.data(), inputs.size(), settings.data(), settings.size(), &result, 1, nullptr) ||
      ndops_array_read(result, got.data(), sizeof got);
  if (failed) std::cout << ndops_last_error() << '\n';
  else std::cout << "from C: [" << got[0] << ". " << got[1] << ".]\n";
  for (ndops_array* array : {inputs[0], inputs[2], result}) ndops_array_free(array);
}

int main() try {
  const nd::DTypeSet floats = nd::DTypeSet::floats();
  const nd::Op<BlendOptions> blend({
      .name = "blend",
      .doc = "(x * scale + offsets) * weight + bias, rounded, and passed through one more op.",
      .inputs = {{"x"}, {"weight", floats, nd::InputCount::optional}, {"bias", floats, nd::InputCount::optional}},
      .outputs = {"result"},
      .options = {{"scale", &BlendOptions::scale, "What x is multiplied by."},
                  {"finish", &BlendOptions::finish, "The name of the last op."},
                  {"offsets", &BlendOptions::offsets, "What is added along the last axis."},
                  {"rounding", &BlendOptions::rounding, "Which way to round."}},
      .compose = compose_blend,
  });
  nd::register_op(blend);

  const nd::NDArray x = nd::NDArray::from<double>({1, 2});
  const nd::Attributes attributes{{"scale", 0.5}, {"finish", "negative"}, {"offsets", {0.25, 4.0}}, {"rounding", "up"}};
  std::cout << "typed: " << blend({x, std::nullopt, 10}, {0.5, "negative", {0.25, 4}, Rounding::up})[0] << '\n';
  std::cout << "by name: " << nd::execute("blend", {x, std::nullopt, 10}, attributes)[0] << '\n';
  call_from_c();
  nd::execute("blend", {x}, {{"rounding", "sideways"}});  // throws
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
}
