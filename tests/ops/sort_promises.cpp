// What sorts promise beyond the table of cases.
#include <algorithm>
#include <cstring>
#include <random>

#include "tests/ops/trial.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/metered_memory.hpp"

namespace tests {
namespace {

constexpr DType kKeyTypes[] = {DType::float32, DType::int8,    DType::bfloat16, DType::float64, DType::int32,
                               DType::uint64,  DType::float16, DType::uint8,    DType::int64};

void check_every_length(const std::string& op) {
  on_each_backend([&] {
    std::mt19937_64 random(3);
    const auto any_dtype = [&] { return kKeyTypes[random() % std::size(kKeyTypes)]; };
    const auto check = [&](std::int64_t rows, std::int64_t length) {
      Sample sample{{{rows, length}}, {{op == "top_k" ? "largest" : "descending", random() % 2 == 0}}, any_dtype()};
      if (op == "sort_by_key") sample.shapes.push_back(sample.shapes[0]);
      if (op == "top_k") sample.attributes.push_back({"k", random() % (length + 1) >> random() % 8});
      const Trial trial(cases_of(op), sample, any_dtype(), length % 3 == 0 ? Layout::sliced : Layout::c, length);
      if (length % 2 == 0) trial.check_by_name();
      else trial.check_into(Layout::padded);
      trial.check_in_place();
    };
    for (std::int64_t length = 0; length <= 4200; ++length) {
      check(2, length);
      if (length > 0 && length <= 1024) check(5000 / length + 1, length);  // more than a few slices
    }
  });
}

TEST_CASE("sort is right at every length to 4,200", "[lengths]") { check_every_length("sort"); }
TEST_CASE("argsort is right at every length to 4,200", "[lengths]") { check_every_length("argsort"); }
TEST_CASE("sort_by_key is right at every length to 4,200", "[lengths]") { check_every_length("sort_by_key"); }
TEST_CASE("top_k is right at every length to 4,200", "[lengths]") { check_every_length("top_k"); }

/// A length for each algorithm.
const std::vector<Extents> kOneOfEach{{40, 30}, {3, 1000}, {9, 1000}, {9, 1100}, {2, 5000}, {2, 40000}};

TEST_CASE("NaNs of either sign, zeros and ties obey the rules on every path") {
  on_each_backend([] {
    for (const Extents& shape : kOneOfEach) {
      for (const DType dtype : {DType::float16, DType::float32, DType::float64, DType::int16, DType::int64}) {
        for (const Data data : {Data::extremes, Data::narrow_range}) {
          for (const bool descending : {false, true}) {
            Trial(cases_of("sort"), {{shape}, {{"descending", descending}}}, dtype, Layout::c, 1, data).check_by_name();
            Trial(cases_of("argsort"), {{shape}, {{"descending", descending}}}, dtype, Layout::c, 2, data)
                .check_by_name();
            Trial(cases_of("top_k"), {{shape}, {{"k", 30}, {"largest", descending}}}, dtype, Layout::c, 3, data)
                .check_by_name();
          }
        }
      }
    }
  });
}

TEST_CASE("very long rows, which take larger tiles, are sorted", "[gpu][big]") {
  const nd::ContextScope scope(gpu());
  const Extents shape{(1 << 22) + 5};
  Trial(cases_of("sort"), {{shape}}, DType::int64, Layout::c, 1, Data::spread).check_in_place();
  Trial(cases_of("argsort"), {{shape}}, DType::float32, Layout::c, 2, Data::rare_extremes).check_by_name();
  Trial(cases_of("sort_by_key"), {{shape, shape}}, DType::float64, Layout::c, 3, Data::rare_extremes).check_by_name();
}

TEST_CASE("top_k reaches into a row that is nearly all masked") {
  on_each_backend([] {
    for (const nd::Shape& shape : {nd::Shape{20, 1000}, {2048, 1100}, {1, 70000}}) {
      const nd::NDArray x = nd::NDArray::empty(shape);
      x.fill(-INFINITY);
      x.slice(nd::all, 500).fill(1);
      x.slice(nd::all, 1).fill(-5);
      CHECK(ints(nd::top_k(x, {.k = 5}).indices[-1]) == Ints{500, 1, 0, 2, 3});
    }
  });
}

std::vector<std::uint32_t> bits_of(const nd::NDArray& floats) {
  std::vector<std::uint32_t> bits(floats.size());
  std::memcpy(bits.data(), floats.read<float>().data(), 4 * bits.size());
  return bits;
}

TEST_CASE("top_k is right, in little memory, when the best elements come at even steps") {
  on_each_backend([] {
    constexpr std::int64_t kLength = 1 << 20;
    const nd::NDArray positions = counting({kLength}), x = nd::where(nd::remainder(positions, 32) < 3, positions, 0);
    const auto memory = std::make_shared<MeteredMemory>(nd::Context::current());
    const nd::NDArray best = nd::top_k(x, {.k = 4}, {.context = nd::Context::current().with_memory(memory)}).indices;
    CHECK(ints(best) == Ints{kLength - 30, kLength - 31, kLength - 32, kLength - 62});
    CHECK(memory->peak < 2 * kLength);
  });
}

TEST_CASE("sorted values keep their bits") {
  on_each_backend([] {
    std::mt19937 random(4);
    for (const std::int64_t length : {30, 1000, 1500, 5000, 40000}) {
      // Half are NaNs with payloads, and many of the rest are zeros.
      std::vector<float> values(length);
      for (float& value : values) {
        const auto bits = static_cast<std::uint32_t>(random());
        value = std::bit_cast<float>(bits % 2 == 0 ? bits | 0x7F800000 : bits % 4 == 1 ? bits & 0x80000000 : bits);
      }
      const nd::NDArray x = nd::NDArray::from(values);
      std::vector<std::uint32_t> given = bits_of(x), stably;
      for (const std::int64_t position : ints(nd::argsort(x, {.descending = true}))) stably.push_back(given[position]);
      CHECK(bits_of(nd::sort_by_key(x, x, {.descending = true}).keys) == stably);
      CHECK(bits_of(nd::top_k(x, {.k = 20}).values) == std::vector(stably.begin(), stably.begin() + 20));

      std::vector<std::uint32_t> sorted = bits_of(nd::sort(x));
      std::ranges::sort(sorted);
      std::ranges::sort(given);
      CHECK(sorted == given);
    }
  });
}

TEST_CASE("a long sort needs little memory besides its output", "[gpu][big]") {
  const nd::NDArray x = nd::NDArray::empty({1 << 26});
  x.fill(1, gpu());
  const auto peak_over_input = [&](const auto& sort) {
    const auto meter = std::make_shared<MeteredMemory>(gpu());
    const nd::ContextScope scope(gpu().with_memory(meter));
    sort();
    return static_cast<double>(meter->peak) / static_cast<double>(4 * x.size());
  };
  CHECK(peak_over_input([&] { std::ignore = nd::sort(x); }) <= 2.1);
  CHECK(peak_over_input([&] { nd::argsort(x); }) <= 5);
  CHECK(peak_over_input([&] { nd::sort(x, {}, {.out = {x}}); }) <= 1.1);
}

}  // namespace
}  // namespace tests
