// Seeded properties of shape/, against offsets worked out by brute force.
#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "shape/broadcast.hpp"
#include "shape/loop.hpp"
#include "shape/overlap.hpp"
#include "shape/tad.hpp"
#include "shape/views.hpp"
#include "tests/support/checks.hpp"

namespace tests {

using namespace nd::detail;

namespace {

using nd::ShapeInfo;

static_assert(std::is_trivially_copyable_v<ShapeInfo>);

/// Often dense, or nearly so, since that is where the special cases are.
ShapeInfo random_layout(std::mt19937_64& random) {
  const auto below = [&](int bound) { return static_cast<std::int64_t>(random() % bound); };
  nd::Dims shape;
  for (auto rank = below(5); rank > 0; --rank) shape.push_back(1 + below(4));
  nd::Dims strides = ShapeInfo(shape, below(2) == 0 ? nd::Order::C : nd::Order::F).strides();
  const std::int64_t step = std::array{1, 1, 2, -1}[below(4)];
  for (std::int64_t& stride : strides) stride = below(4) == 0 ? below(19) - 9 : stride * step;
  return {shape, strides};
}

void for_random_layouts(const std::function<void(const ShapeInfo&, std::mt19937_64&)>& check) {
  std::mt19937_64 random(7);
  for (int i = 0; i < 3000; ++i) {
    const ShapeInfo layout = random_layout(random);
    INFO("shape " << layout.shape() << ", strides " << layout.strides());
    check(layout, random);
  }
}

Ints offsets(const ShapeInfo& layout, std::int64_t shift = 0) {
  Ints result;
  for_each_index({layout.shape().begin(), layout.shape().end()}, [&](const Extents& at) {
    result.push_back(std::inner_product(at.begin(), at.end(), layout.strides().begin(), shift));
  });
  return result;
}

Ints sorted(Ints values) {
  std::ranges::sort(values);
  return values;
}

TEST_CASE("ews is the one step that walks an array in its order") {
  for_random_layouts([](const ShapeInfo& layout, auto&) {
    const Ints walk = offsets(layout.order() == nd::Order::C ? layout : permuted(layout, {}));
    const std::int64_t step = walk.size() > 1 ? walk[1] : 1;
    const bool even = std::ranges::adjacent_find(walk, [&](auto a, auto b) { return b - a != step; }) == walk.end();
    REQUIRE(layout.ews() == (even ? step : 0));
    REQUIRE(layout.is_dense() == (offsets(layout) == offsets(ShapeInfo(layout.shape()))));
  });
}

TEST_CASE("overlap is exact") {
  for_random_layouts([](const ShapeInfo& a, std::mt19937_64& random) {
    const Ints own = offsets(a);
    REQUIRE(overlaps_itself(a) == (std::set(own.begin(), own.end()).size() < own.size()));
    const ShapeInfo b = random_layout(random);
    const auto shift = static_cast<std::int64_t>(random() % 12);
    REQUIRE(overlap({a, 0, 4}, {b, shift * 4, 4}) == (std::ranges::find_first_of(own, offsets(b, shift)) != own.end()));
  });
}

TEST_CASE("the loop planner keeps every visit, and merging keeps their order") {
  for_random_layouts([](const ShapeInfo& layout, auto&) {
    const auto loop = loop_over(layout, ShapeInfo(layout.shape()));
    Ints in_order, by_position(layout.size());
    loop.merged().for_each([&](const auto& at) { in_order.push_back(at[0]); });
    loop.in_memory_order(0).for_each([&](const auto& at) { by_position.at(at[1]) = at[0]; });
    REQUIRE(in_order == offsets(layout));
    REQUIRE(by_position == offsets(layout));
  });
  const ShapeInfo c({4, 5, 6}), f({4, 5, 6}, nd::Order::F);
  CHECK(loop_over(f, f).in_memory_order(0).rank() == 1);
  CHECK(loop_over(c, f).in_memory_order(0).rank() == 3);
}

TEST_CASE("TADs partition an array") {
  for_random_layouts([](const ShapeInfo& layout, std::mt19937_64& random) {
    nd::Dims axes;
    for (int axis = 0; axis < layout.rank(); ++axis) {
      if (random() % 2 == 0) axes.push_back(axis);
    }
    const auto [tad, starts] = tads_of(layout, {axes, layout.rank()});
    REQUIRE(tad.rank() == axes.size());
    Ints all;
    for (const std::int64_t start : offsets(starts)) std::ranges::copy(offsets(tad, start), std::back_inserter(all));
    REQUIRE(sorted(all) == sorted(offsets(layout)));
  });
}

TEST_CASE("views keep the elements that they should") {
  for_random_layouts([](const ShapeInfo& layout, std::mt19937_64& random) {
    const Ints all = offsets(layout);
    const auto [backwards, shift] = flipped(layout, {});
    REQUIRE(offsets(backwards, shift) == Ints(all.rbegin(), all.rend()));

    nd::Shape shape = layout.shape();
    std::shuffle(shape.begin(), shape.end(), random);
    if (const auto view = reshaped(layout, shape)) REQUIRE(offsets(*view) == all);
    else REQUIRE_FALSE(layout.is_dense());
  });
}

TEST_CASE("shapes broadcast from their last axes") {
  CHECK(broadcast_shapes({3, 1, 0}, {4, 1}) == nd::Shape{3, 4, 0});
  CHECK_FALSE(broadcast_shapes({3, 2}, {3}));
  CHECK(broadcast_layout(ShapeInfo({3, 1}), {2, 3, 4}).strides() == nd::Dims{0, 1, 0});
}

}  // namespace
}  // namespace tests
