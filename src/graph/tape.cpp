#include "src/graph/tape.hpp"

namespace ndops::detail {
namespace {

/// A buffer that is used through more views than this gets one claim for reading and one for writing, which span them.
constexpr std::size_t kMaxClaimsPerBuffer = 32;

void add_claim(std::vector<Claim>& claims, Claim claim) {
  const auto is_enough = [&](const Claim& earlier) {
    return (earlier.writes() || !claim.writes()) && earlier.region.covers(claim.region);
  };
  if (claim.region.bytes() == 0 || std::ranges::any_of(claims, is_enough)) return;
  claim.region = claim.region.kept();
  if (claims.size() >= kMaxClaimsPerBuffer) {
    ByteRange span = claim.region.range();
    std::erase_if(claims, [&](const Claim& earlier) {
      if (earlier.writes() == claim.writes()) span = span.hull(earlier.region.range());
      return earlier.writes() == claim.writes();
    });
    claim = {*claim.buffer, Region(span), claim.writes() ? Access::write : Access::read};
  }
  claims.push_back(std::move(claim));
}

}  // namespace

Tape::View Tape::view_of(const NDArray& array, bool may_be_temporary) {
  const std::shared_ptr<Buffer>& buffer = array.buffer();
  const auto [number, is_new] = numbers_.try_emplace(buffer.get(), storages_.size());
  if (is_new) storages_.push_back({may_be_temporary ? nullptr : buffer, buffer, buffer->bytes()});
  return {number->second, array.shape_info(), array.dtype(), array.offset()};
}

std::optional<std::size_t> Tape::number_of(const Buffer& buffer) const {
  const auto found = numbers_.find(&buffer);
  return found != numbers_.end() ? std::optional(found->second) : std::nullopt;
}

void Tape::clear() {
  steps_.clear();
  storages_.clear();
  numbers_.clear();
}

void Tape::reserve(std::size_t steps) {
  steps_.reserve(steps);
  storages_.reserve(2 * steps);
  numbers_.reserve(2 * steps);
}

void Tape::add(Step step) {
  for (const auto* views : {&step.inputs, &step.outputs}) {
    for (const View& view : *views) storages_[view.storage].last_step = steps_.size();
  }
  steps_.push_back(std::move(step));
}

void Tape::close() {
  for (Storage& storage : storages_) storage.kept = std::exchange(storage.seen, {}).lock();
  numbers_.clear();
}

std::vector<Claim> Tape::claims() const {
  std::vector<std::vector<Claim>> by_storage(storages_.size());
  const auto add_all = [&](const std::vector<View>& views, Access access) {
    for (const auto& [storage, layout, dtype, offset] : views) {
      const std::shared_ptr<Buffer>& buffer = storages_[storage].kept;
      if (buffer) add_claim(by_storage[storage], {NDArray(buffer, layout, dtype, offset), access});
    }
  };
  for (const Step& step : steps_) {
    add_all(step.inputs, Access::read);
    add_all(step.outputs, step.op != nullptr ? Access::overwrite : Access::write);
  }
  std::vector<Claim> all;
  for (std::vector<Claim>& claims : by_storage) std::ranges::move(claims, std::back_inserter(all));
  return all;
}

void Tape::for_each_step(const std::function<void(const Step&, const Arrays&, const Arrays&)>& visit) const {
  std::vector<std::shared_ptr<Buffer>> temporaries(storages_.size());
  const auto find_arrays = [&](const std::vector<View>& views, Arrays& arrays) {
    arrays.clear();
    for (const auto& [storage, layout, dtype, offset] : views) {
      const Storage& known = storages_[storage];
      if (!known.kept && !temporaries[storage]) temporaries[storage] = std::make_shared<Buffer>(known.bytes);
      arrays.emplace_back(known.kept ? known.kept : temporaries[storage], layout, dtype, offset);
    }
  };
  Arrays inputs, outputs;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    find_arrays(steps_[i].inputs, inputs);
    find_arrays(steps_[i].outputs, outputs);
    visit(steps_[i], inputs, outputs);
    for (const auto* views : {&steps_[i].inputs, &steps_[i].outputs}) {
      for (const View& view : *views) {
        if (storages_[view.storage].last_step == i) temporaries[view.storage].reset();
      }
    }
  }
}

}  // namespace ndops::detail
