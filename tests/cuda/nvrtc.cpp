// NVRTC needs no GPU, so every functor, cast and fold is compiled here as a fused kernel would have it.
#include <ndops/type_switch.hpp>

#include "ops/fusion/cuda/compiler.hpp"
#include "ops/fusion/helpers.hpp"
#include "tests/support/checks.hpp"

namespace tests {
namespace {

using namespace nd::detail;

/// The first has adjacent packs in each slot, and the second every other access and option.
constexpr fusion::Form kDense{false, 1, false, false, true, 0b01010001},
    kAwkward{true, 4, true, true, false, 0b00111010};

/// A program in which each result goes into the next instruction, so that the compiler drops none.
class Chain {
 public:
  explicit Chain(DType dtype) : program_{.arrays = 2, .inputs = {dtype, dtype, dtype}} {}

  std::uint8_t last() const { return static_cast<std::uint8_t>(program_.value_count() - 1); }
  std::uint8_t cast(std::uint8_t value, DType dtype) {
    program_.instructions.push_back({dtype, std::nullopt, 1, {value}});
    return last();
  }
  void apply(const ListedFunctor& functor, DType dtype, int count, std::array<std::uint8_t, 3> values) {
    program_.instructions.push_back({dtype, number_of(functor), static_cast<std::uint8_t>(count), values});
  }
  void fold_row(DType dtype, Fold fold) { program_.instructions.push_back({dtype, std::nullopt, 1, {last()}, fold}); }
  void output(DType dtype, Fold fold) { program_.outputs.push_back({dtype, fold, last()}); }

  /// Adds the functors of a list that work in T.
  template <class T, class... Functors>
  void apply_all(const std::variant<Functors...>& /*list*/) {
    using elementwise::Domain;
    const struct {
      ListedFunctor functor;
      int inputs;
      bool applies, has_condition, returns_bool;
    } all[] = {{std::variant<Functors...>(Functors()), Functors::kInputs,
                elementwise::works_in<T>(Functors::kDomain) || Functors::kDomain == Domain::rounded,
                Functors::kHasCondition, Functors::kReturnsBool}...};
    const DType dtype = nd::dtype_of<T>;
    for (const auto& [functor, inputs, applies, has_condition, returns_bool] : all) {
      if (!applies) continue;
      const std::uint8_t first = has_condition ? cast(last(), DType::boolean) : last();
      apply(functor, returns_bool ? DType::boolean : dtype, inputs, {first, 0, 1});
      if (returns_bool) apply(elementwise::Logic(elementwise::Where()), dtype, 3, {last(), 0, 1});
    }
  }

  std::string compiled(int architecture, const fusion::Form& form = kDense) const {
    return fusion::compile(program_, form, architecture);
  }

 private:
  Program program_;
};

bool is_cubin(const std::string& code) { return code.starts_with("\177ELF"); }

TEST_CASE("NVRTC compiles every functor for every dtype", "[fuse][nvrtc]") {
  for (const DType dtype : nd::kRealDTypes) {
    INFO(dtype);
    Chain chain(dtype);
    nd::switch_dtype(dtype, [&]<class T>(T) {
      chain.apply_all<T>(elementwise::Arithmetic());
      chain.apply_all<T>(elementwise::Logic());
      chain.apply_all<T>(elementwise::Maths());
    });
    chain.output(dtype, Fold::none);
    CHECK(is_cubin(chain.compiled(90)));
  }
}

TEST_CASE("NVRTC compiles every cast, exact comparison and fold, for old GPUs and for future ones", "[fuse][nvrtc]") {
  for (const DType dtype : nd::kRealDTypes) {
    INFO(dtype);
    Chain chain(dtype);
    for (const DType other : nd::kRealDTypes) chain.cast(chain.cast(chain.last(), other), dtype);
    chain.output(dtype, Fold::none);
    CHECK(is_cubin(chain.compiled(75)));
  }

  Chain chain(DType::int32);
  for (const DType wide : {DType::float64, DType::int64, DType::uint64}) {
    for (const DType other : {DType::float64, DType::int64, DType::uint64})
      chain.apply(elementwise::Logic(elementwise::Less()), DType::boolean, 2,
                  {chain.cast(chain.last(), wide), chain.cast(0, other)});
    chain.cast(chain.last(), wide);
    for (const Fold fold : {Fold::sum, Fold::minimum, Fold::maximum}) chain.output(DType::int8, fold);
  }
  chain.cast(chain.last(), DType::float32);
  chain.fold_row(DType::float32, Fold::mean);
  chain.output(DType::bfloat16, Fold::mean);
  CHECK(is_cubin(chain.compiled(90)));
  CHECK(is_cubin(chain.compiled(90, kAwkward)));
  CHECK(chain.compiled(990).find(".entry fused") != std::string::npos);
}

}  // namespace
}  // namespace tests
