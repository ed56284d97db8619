#include "ops/sharded/fold.hpp"

#include <algorithm>

#include "ops/sharded/tuning.hpp"

namespace ndops::detail::sharded {
namespace {

/// The processes whose parts are not empty, in the order in which they merge.
class Chain {
 public:
  Chain(const ShardedArray& x, bool reverse) : processes_(x.communicator().processes()) {
    for (int process = 0; process < x.communicator().size(); ++process) {
      if (x.offsets()[process + 1] > x.offsets()[process]) members_.push_back(process);
    }
    if (reverse) std::ranges::reverse(members_);
    place_ = std::ranges::find(members_, x.communicator().rank()) - members_.begin();
  }

  int last() const { return members_.back(); }

  /// Sends to the member `distance` further on, and returns what the one as far back sent, if there is one.
  Arrays shift(const Arrays& mine, std::size_t distance) const {
    Processes::Transfers sends, receives;
    Arrays received;
    for (const NDArray& array : mine) {
      if (place_ + distance < members_.size()) sends.push_back({members_[place_ + distance], array});
      if (place_ < distance) continue;
      received.push_back(processes_.inbox(array.shape(), array.dtype()));
      receives.push_back({members_[place_ - distance], received.back()});
    }
    processes_.exchange(sends, receives);
    return received;
  }

  /// Hillis and Steele's inclusive scan.
  Arrays scan(Arrays mine, const Merge& merge) const {
    for (std::size_t distance = 1; distance < members_.size(); distance *= 2) {
      if (const Arrays earlier = shift(mine, distance); !earlier.empty()) mine = merge(earlier, mine);
    }
    return mine;
  }

 private:
  Processes& processes_;
  std::vector<int> members_;
  std::size_t place_;
};

/// It is built from its bits, because `pow` need not be exact.
NDArray power_of_two(const NDArray& exponents) {
  return view_as(((exponents.astype(DType::int64) + 1023) << 52).contiguous(), DType::float64);
}

/// 0 for zeros, infinities and NaNs, which no scaling changes.
NDArray magnitude_log2(const NDArray& x) { return nan_to_num(log2(abs(x)), {.posinf = 0, .neginf = 0}); }

}  // namespace

std::vector<Range> blocks_of(const NDArray& part, std::int64_t least) {
  const std::int64_t elements = std::clamp(part.size() / kBlocksPerPart, kMinBlock, kMaxBlock), length = part.extent(0);
  const std::int64_t step = std::max({elements / std::max<std::int64_t>(slice_size(part), 1), least, std::int64_t{1}});
  std::vector<Range> blocks;
  for (std::int64_t first = 0, count = 0; first < length; first += count) {
    count = std::min(step, length - first);
    blocks.push_back({first, first + count});
  }
  return blocks;
}

void broadcast(const NDArray& array, int root, const Communicator& world) {
  const int size = world.size(), place = (world.rank() - root + size) % size;
  for (int reached = 1; reached < size; reached *= 2) {
    Processes::Transfers sends, receives;
    if (place < reached && place + reached < size) sends.push_back({(world.rank() + reached) % size, array});
    if (place >= reached && place < 2 * reached) receives.push_back({(world.rank() - reached + size) % size, array});
    world.processes().exchange(sends, receives);
  }
}

Arrays preceding(const ShardedArray& x, bool reverse, Arrays mine, const Merge& merge) {
  const Chain chain(x, reverse);
  return chain.shift(chain.scan(std::move(mine), merge), 1);
}

NDArray fold(const ShardedArray& x, const NDArray& like, const Fold& how) {
  if (length_of(x) == 0) return like;
  Arrays total;
  for (const Range& block : blocks_of(x.local(), how.least_block)) {
    Arrays next = how.summarise(block);
    for (NDArray& array : next) array = array.flatten();
    total = total.empty() ? next : how.merge(total, next);
  }
  const Chain chain(x, false);
  total = chain.scan(std::move(total), how.merge);
  const Communicator& world = x.communicator();
  NDArray result = world.rank() == chain.last() ? how.finish(total).astype(like.dtype()).reshape(like.shape())
                                                : world.processes().inbox(like.shape(), like.dtype());
  broadcast(result, chain.last(), world);
  return result;
}

Merge merge_by(std::function<NDArray(const NDArray&)> reduce) {
  return [reduce = std::move(reduce)](const Arrays& a, const Arrays& b) { return Arrays{reduce(stack({a[0], b[0]}))}; };
}

NDArray scaled(const NDArray& x, const NDArray& exponents) {
  // This much takes any float64 out of range, and a third of it is in range.
  const NDArray whole = clip(exponents, -2400, 2400), third = trunc(whole / 3), factor = power_of_two(third);
  return x * factor * factor * power_of_two(whole - third * 2);
}

Arrays normalised(const NDArray& x) {
  const NDArray wide = x.astype(DType::float64), running = round(cumsum(magnitude_log2(wide), 0));
  const NDArray exponents = concat({running[Range{.stop = 1}], diff(running, {.axis = 0})});
  return {scaled(wide, -exponents), exponents};
}

Arrays multiply_scaled(const Arrays& a, const Arrays& b) {
  const NDArray product = a[0] * b[0], shift = round(magnitude_log2(product));
  return {scaled(product, -shift), a[1] + b[1] + shift};
}

}  // namespace ndops::detail::sharded
