// What an op may declare, and what the executor holds it to.
#include <ndops/c_api.h>

#include <array>
#include <ndops/op.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/metered_memory.hpp"

namespace tests {
namespace {

using nd::NDArray;

enum class Sign : std::uint8_t { plus, minus };
constexpr auto option_names(Sign /*sign*/) { return std::array{"plus", "minus"}; }

struct MixOptions {
  double scale = 1;
  std::string label = "none";
  std::vector<double> terms{};
  Sign sign = Sign::plus;
};

/// One float64: scale * x, plus or minus 10 a, 100 b, the terms and the label's length.
const nd::Op<MixOptions>& mix() {
  static const auto kOp = [] {
    const nd::DTypeSet doubles{DType::float64};
    const nd::Op<MixOptions> op(
        {.name = "test_mix",
         .inputs = {{"x", doubles}, {"a", doubles, nd::InputCount::optional}, {"b", doubles, nd::InputCount::optional}},
         .outputs = {"result"},
         .options = {{"scale", &MixOptions::scale, ""},
                     {"label", &MixOptions::label, ""},
                     {"terms", &MixOptions::terms, ""},
                     {"sign", &MixOptions::sign, ""}},
         .infer = [](nd::Inference& inference, const MixOptions&) { inference.add_output(DType::float64, {}); },
         .cpu =
             [](nd::Launch& launch, const MixOptions& options) {
               const auto input = [&](int i) { return launch.has_input(i) ? *launch.input(i).as<double>() : 0; };
               double rest = 10 * input(1) + 100 * input(2) + static_cast<double>(options.label.size());
               for (const double term : options.terms) rest += term;
               *launch.output(0).as<double>() = options.scale * input(0) + (options.sign == Sign::plus ? rest : -rest);
             }});
    nd::register_op(op);
    return op;
  }();
  return kOp;
}

TEST_CASE("an op with every type of option and two optional inputs runs typed, by name, from C and in a graph") {
  const nd::ContextScope scope(nd::Context::cpu());
  const NDArray x = NDArray::scalar(4.0);
  constexpr double kWanted = 0.5 * 4 - (100 * 2 + 3 + 0.75);
  const auto typed = [&] { return mix()({x, std::nullopt, 2}, {0.5, "007", {0.25, 0.5}, Sign::minus}); };
  CHECK(typed()[0].item<double>() == kWanted);
  CHECK(nd::Graph(typed).replay()[0].item<double>() == kWanted);
  CHECK(mix()({x})[0].item<double>() == 8);
  CHECK(mix()({x, 1, std::optional<NDArray>()})[0].item<double>() == 18);
  const nd::Attributes attributes{{"scale", 0.5}, {"label", "007"}, {"terms", {0.25, 0.5}}, {"sign", "minus"}};
  CHECK(nd::execute("test_mix", {x, {}, 2}, attributes)[0].item<double>() == kWanted);

  std::array<ndops_array*, 3> inputs{};
  ndops_array* result = nullptr;
  const std::array settings{"scale=0.5", "label=007", "terms=0.25,0.5", "sign=minus"};
  REQUIRE(ndops_number_from_double(4, inputs.data()) == NDOPS_OK);
  REQUIRE(ndops_number_from_int64(2, &inputs[2]) == NDOPS_OK);
  REQUIRE(ndops_execute("test_mix", inputs.data(), 3, settings.data(), 4, &result, 1, nullptr) == NDOPS_OK);
  double value = 0;
  CHECK((ndops_array_read(result, &value, sizeof value) == NDOPS_OK && value == kWanted));
  for (ndops_array* array : {inputs[0], inputs[2], result}) ndops_array_free(array);
}

TEST_CASE("a wrong word gets the choices, and a missing input its name") {
  const nd::ContextScope scope(nd::Context::cpu());
  const auto refusal = message_of<nd::ArgumentError>;
  CHECK(mix().erased().info.options[3].choices == std::vector<std::string>{"plus", "minus"});
  CHECK(mentions(refusal([] { nd::execute("test_mix", {1}, {{"sign", "pluss"}}); }),
                 {"'sign'", "plus, minus", "'pluss'"}));
  CHECK(
      mentions(refusal([] { mix()({1}, {.sign = std::bit_cast<Sign>(std::uint8_t{2})}); }), {"'sign'", "plus, minus"}));
  CHECK(mentions(refusal([] { nd::execute("test_mix", {1}, {{"scale", "big"}}); }), {"'scale'", "a number"}));
  CHECK(mentions(refusal([] { mix()({std::nullopt, 1}); }), {"'x'", "left out"}));
  CHECK(mentions(refusal([] { mix()({}); }), {"at least 1 input", "got 0"}));
  CHECK(mentions(refusal([] { mix()({1, 2, 3, 4}); }), {"at most 3 inputs", "got 4"}));
}

TEST_CASE("a number is weakly typed in a call by name too") {
  on_each_backend([] {
    const NDArray half = nd::ones(2, DType::float16);
    CHECK(nd::execute("multiply", {half, 2.0})[0].dtype() == DType::float16);
    CHECK(nd::execute("cumsumprod", {half, 2})[0].dtype() == DType::float16);
    CHECK(ints(nd::execute("scatter_add", {half, -1, 5})[0]) == Ints{1, 6});
    CHECK(ints(nd::Graph([&] { return nd::Arrays{nd::take(half, 1)}; }).replay()[0]) == Ints{1});
    CHECK(mentions(message_of<nd::DTypeError>([&] { nd::take(half, 0.5); }), {"'indices'", "float64"}));
  });
}

using Plain = nd::Declaration<nd::NoOptions>;

/// An op of one input and one output that works, with `helper` on the CPU.
Plain plain(const std::function<void(nd::Launch&)>& helper = [](nd::Launch&) {}) {
  return {.name = "test_plain",
          .inputs = {{"x"}},
          .outputs = {"result"},
          .infer = [](nd::Inference& op, nd::NoOptions) { op.add_output(DType::int8, {}); },
          .cpu = [helper](nd::Launch& launch, nd::NoOptions) { helper(launch); }};
}

TEST_CASE("a declaration that cannot work is refused") {
  const std::pair<void (*)(Plain&), const char*> faults[] = {
      {[](Plain& d) { d.inputs = {{.name = "xs", .count = nd::InputCount::one_or_more}, {"y"}}; }, "last input"},
      {[](Plain& d) { d.inputs = {{"x"}, {"x"}}; }, "'x' twice"},
      {[](Plain& d) { d.inputs = {{"x", nd::DTypeSet{}}}; }, "some dtype"},
      {[](Plain& d) { d.outputs = {}; }, "outputs"},
      {[](Plain& d) { d.outputs = {""}; }, "a name"},
      {[](Plain& d) { d.output_repeats = true; }, "'compose'"},
      {[](Plain& d) { d.infer = nullptr; }, "'infer'"},
  };
  for (const auto& [spoil, words] : faults) {
    Plain declaration = plain();
    spoil(declaration);
    CHECK(mentions(message_of<nd::ArgumentError>([&] { const nd::Op<nd::NoOptions> op(declaration); }),
                   {"test_plain", words}));
  }
}

TEST_CASE("an op must state every output that it declares") {
  Plain declaration = plain();
  declaration.outputs = {"first", "second"};
  const nd::Op<nd::NoOptions> op(declaration);
  CHECK(mentions(message_of<nd::ArgumentError>([&] { op({1}, {}, {.context = nd::Context::cpu()}); }), {"1 of the 2"}));
}

TEST_CASE("a helper on the CPU reports bad data as a kernel does") {
  const nd::Op<nd::NoOptions> op(
      plain([](nd::Launch& launch) { launch.fault_report("offset {value} is below {limit}")(3, 5); }));
  CHECK(message_of<nd::IndexError>([&] { op({1}, {}, {.context = nd::Context::cpu()}); }) ==
        "ndops: test_plain: offset 3 is below 5");
}

TEST_CASE("a workspace is aligned, and a ScratchScope gives its memory back within the call") {
  const auto memory = std::make_shared<MeteredMemory>(nd::Context::cpu());
  const nd::Op<nd::NoOptions> op(plain([&](nd::Launch& launch) {
    CHECK(reinterpret_cast<std::uintptr_t>(launch.workspace(1000)) % 256 == 0);
    const auto before = +memory->held;
    {
      const nd::ScratchScope scope(launch);
      launch.scratch<float>(1000);
      CHECK(memory->held > before);
    }
    CHECK(memory->held == before);
  }));
  op({1}, {}, {.context = nd::Context::cpu().with_memory(memory)});
}

}  // namespace
}  // namespace tests
