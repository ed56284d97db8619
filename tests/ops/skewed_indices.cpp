// The ops that many indices drive, on indices that crowd a few places, and at sizes that the table of cases is too slow
// for.
#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "tests/support/checks.hpp"
#include "tests/support/metered_memory.hpp"

namespace tests {
namespace {

using nd::NDArray;

enum class Skew : std::uint8_t { uniform, sorted, one, mostly_one, alternating, zipf };
constexpr Skew kSkews[] = {Skew::uniform, Skew::sorted, Skew::one, Skew::mostly_one, Skew::alternating, Skew::zipf};

Ints skewed(Skew skew, std::int64_t count, std::int64_t places) {
  std::mt19937_64 random(count + places);
  Ints indices(count);
  for (std::int64_t i = 0; i < count; ++i) {
    const auto any = static_cast<std::int64_t>(random() % places);
    switch (skew) {
      case Skew::uniform: indices[i] = any; break;
      case Skew::sorted: indices[i] = i * places / count; break;
      case Skew::one: indices[i] = places - 1; break;
      case Skew::mostly_one: indices[i] = random() % 10 == 0 ? any : places / 3; break;
      case Skew::alternating: indices[i] = i % 2 * (places - 1); break;
      case Skew::zipf: indices[i] = std::lround(std::pow(places, double(any) / double(places))) - 1; break;
    }
  }
  return indices;
}

/// Calls `check(indices, places)` on the GPU, for places that fit one block, several, many, and far more than the
/// indices.
void for_each_skew(const std::function<void(const Ints&, std::int64_t)>& check) {
  const nd::ContextScope scope(gpu());
  for (const Skew skew : kSkews) {
    for (const std::int64_t places : {100, 5000, 70000, 4500000}) {
      INFO("skew " << static_cast<int>(skew) << ", " << places << " places");
      check(skewed(skew, 300007, places), places);
    }
  }
}

NDArray vector_of(const Ints& values, DType dtype = DType::int64) {
  return NDArray::from(values).astype(dtype).to(nd::Context::current());
}

TEST_CASE("scatter_add and bincount are right at any skew", "[gpu][skew]") {
  for_each_skew([](const Ints& indices, std::int64_t places) {
    Ints values(indices.size()), sums(places, 3), counts(places);
    for (std::size_t i = 0; i < indices.size(); ++i) {
      values[i] = static_cast<std::int64_t>(i % 11) - 4;
      sums[indices[i]] += values[i];
      ++counts[indices[i]];
    }
    for (const DType dtype : {DType::float32, DType::float64, DType::int32, DType::int64}) {
      const NDArray at = vector_of(indices, dtype == DType::float64 ? DType::int32 : DType::int64);
      CHECK((ints(nd::scatter_add(nd::full({places}, 3, dtype), at, vector_of(values, dtype))) == sums));
    }
    CHECK((ints(nd::bincount(vector_of(indices), {places})) == counts));
  });
}

TEST_CASE("the last value wins put_along_axis at any skew", "[gpu][skew]") {
  for_each_skew([](const Ints& indices, std::int64_t places) {
    Ints last(places, -1), marked(places, -1);
    for (std::size_t i = 0; i < indices.size(); ++i) {
      last[indices[i]] = static_cast<std::int64_t>(i);
      marked[indices[i]] = 7;
    }
    const NDArray x = nd::full({places}, -1), at = vector_of(indices);
    CHECK((ints(nd::put_along_axis(x, at, counting({std::ssize(indices)}))) == last));
    CHECK((ints(nd::put_along_axis(x, at, 7)) == marked));
  });
}

TEST_CASE("unique is right at any skew", "[gpu][skew]") {
  for_each_skew([](const Ints& elements, std::int64_t /*places*/) {
    const NDArray x = vector_of(elements) - 1;
    for (const NDArray& given : {x, x.astype(DType::float32), (x + 1).astype(DType::uint64)}) {
      const nd::UniqueResult got = nd::unique(given), wanted = nd::unique(given, {}, {.context = nd::Context::cpu()});
      CHECK((ints(got.values) == ints(wanted.values) && ints(got.first_indices) == ints(wanted.first_indices)));
      CHECK((ints(got.inverse) == ints(wanted.inverse) && ints(got.counts) == ints(wanted.counts)));
    }
  });
}

TEST_CASE("scatter_add of floats of any size gives the same bits every time", "[gpu][skew]") {
  for_each_skew([](const Ints& indices, std::int64_t places) {
    const nd::Shape shape{std::ssize(indices)};
    const NDArray values = nd::random_normal({shape, 1}) * nd::exp(nd::random_normal({shape, 2}) * 10);
    const NDArray x = nd::zeros({places}), at = vector_of(indices), first = nd::scatter_add(x, at, values);
    const NDArray exact = nd::scatter_add(x.astype(DType::float64), at, values, {}, {.context = nd::Context::cpu()});
    CHECK(nd::reduce_all(nd::abs(first - exact) <= nd::scatter_add(x, at, nd::abs(values)) * 1e-5).item<bool>());
    for (int run = 0; run < 3; ++run) CHECK(nd::reduce_all(nd::scatter_add(x, at, values) == first).item<bool>());
  });
}

TEST_CASE("scatter_add keeps IEEE's zeros, infinities and subnormals") {
  on_each_backend([] {
    constexpr double kTiny = 0x1p-149;
    // Each place starts at -0, and gets two terms. Further terms of -0 change nothing.
    const NDArray terms = NDArray::from<double>(
        {-0.0, -0.0, -0.0, 0, 1, -1, INFINITY, 1, INFINITY, -INFINITY, -INFINITY, -1, NAN, 1, kTiny, kTiny});
    const std::vector<double> wanted{-0.0, 0, 0, INFINITY, NAN, -INFINITY, NAN, 2 * kTiny, -0.0};
    for (const DType dtype : {DType::float32, DType::float64}) {
      for (const std::int64_t places : {9, 9000}) {
        const NDArray values = nd::pad(terms.astype(dtype), {.before = {0}, .after = {40000}, .value = -0.0});
        const NDArray indices = nd::minimum(nd::floor_divide(counting(values.shape()), 2), 8);
        const auto sums = nd::scatter_add(nd::full({places}, -0.0, dtype), indices, values).to_vector<double>();
        for (std::size_t i = 0; i < wanted.size(); ++i) {
          INFO(dtype << ", place " << i << " of " << places);
          CHECK((std::isnan(wanted[i]) ? std::isnan(sums[i])
                                       : sums[i] == wanted[i] && std::signbit(sums[i]) == std::signbit(wanted[i])));
        }
      }
    }
  });
}

TEST_CASE("an update in place takes scratch for its indices, and not for x") {
  on_each_backend([] {
    const NDArray x = nd::zeros({1 << 22}), indices = vector_of({1, 5}), values = nd::ones({2});
    const auto memory = std::make_shared<MeteredMemory>(nd::Context::current());
    const nd::Call in_place{.out = {x}, .context = nd::Context::current().with_memory(memory)};
    nd::put_along_axis(x, indices, values, {}, in_place);
    nd::scatter_add(x, indices, values, {}, in_place);
    CHECK(memory->peak < 1 << 16);
    CHECK(x.sum().item<int>() == 4);
  });
}

}  // namespace
}  // namespace tests
