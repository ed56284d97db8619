// Philox, the counter-based generator, as a map over positions. The blocks are made a vector at a time, and then turned
// into elements.
#include <algorithm>

#include "ops/engine/cpu/highway.hpp"
#include "ops/engine/cpu/map.hpp"
#include "ops/random/draws.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/random/cpu/draw.cpp"
#include <hwy/foreach_target.h>
// It must follow foreach_target.h.
#include "ops/engine/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

/// Writes the two words of each position's block, in whole vectors. Philox's words lie in the low halves of 64-bit
/// lanes, and the products ignore what gathers in the high halves.
void philox(const std::int64_t* positions, std::int64_t count, std::uint64_t counter, std::uint64_t seed,
            std::uint64_t* ones, std::uint64_t* twos) {
  const hn::ScalableTag<std::uint64_t> wide;
  const hn::Repartition<std::uint32_t, decltype(wide)> narrow;
  const auto times = [&](auto words, std::uint32_t factor)
                         HWY_ATTR { return hn::MulEven(hn::BitCast(narrow, words), hn::Set(narrow, factor)); };
  const auto joined = [&](auto low, auto high)
                          HWY_ATTR { return hn::OrAnd(hn::ShiftLeft<32>(high), low, hn::Set(wide, UINT32_MAX)); };
  for (std::int64_t i = 0; i < count; i += hn::Lanes(wide)) {
    auto a = hn::BitCast(wide, hn::LoadN(hn::RebindToSigned<decltype(wide)>(), positions + i, count - i));
    auto b = hn::ShiftRight<32>(a), c = hn::Set(wide, counter), d = hn::ShiftRight<32>(c);
    HWY_UNROLL(10)
    for (std::uint32_t round = 0; round < drawing::kRounds; ++round) {
      const auto keys = drawing::round_keys(seed, round);
      const auto first = times(a, drawing::kFirstFactor), second = times(c, drawing::kSecondFactor);
      a = hn::Xor3(hn::ShiftRight<32>(second), b, hn::Set(wide, keys[0]));
      b = second;
      c = hn::Xor3(hn::ShiftRight<32>(first), d, hn::Set(wide, keys[1]));
      d = first;
    }
    hn::StoreU(joined(a, b), wide, ones + i);
    hn::StoreU(joined(c, d), wide, twos + i);
  }
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail {
namespace {

HWY_EXPORT(philox);

template <class T, class Distribution>
struct Drawing {
  /// A DenseKernel, whose input is positions.
  static void run(const void* self, void* out, const void* const* in, std::int64_t count) {
    constexpr std::int64_t kBlocks = 256;
    const auto [distribution, counter, seed] = *static_cast<const Drawing*>(self);
    std::uint64_t ones[kBlocks], twos[kBlocks];
    for (std::int64_t first = 0; first < count; first += kBlocks) {
      const std::int64_t taken = std::min(kBlocks, count - first);
      HWY_DYNAMIC_DISPATCH(philox)(static_cast<const std::int64_t*>(in[0]) + first, taken, counter, seed, ones, twos);
      vectorised([f = distribution, to = static_cast<T*>(out) + first, taken, one = +ones, two = +twos] {
        for (std::int64_t i = 0; i < taken; ++i) to[i] = f({one[i], two[i]});
      });
    }
  }

  Distribution distribution;
  std::uint64_t counter, seed;
};

}  // namespace

void helpers::draw(Cpu /*launch*/, const Operand& out, const Draw& draw) {
  const Operand positions = positions_in(ShapeInfo(out.shape()));
  drawing::switch_distribution(out.dtype, draw, [&]<class T, class Distribution>(T, Distribution distribution) {
    const Drawing<T, Distribution> job{distribution, drawing::counter_of(draw), draw.seed};
    const MapOperand operands[] = {{out, sizeof(T)}, {positions, 0}};
    map_tiles(Drawing<T, Distribution>::run, &job, operands);
  });
}

}  // namespace ndops::detail
#endif
