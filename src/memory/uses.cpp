#include "src/memory/uses.hpp"

namespace ndops::detail {
namespace {

bool is_over(const Use& use) { return use.stream->has_finished(use.tick); }

}  // namespace

void Uses::add(const std::shared_ptr<Stream>& stream, Tick tick, ByteRange range, bool writes) {
  const auto is_superseded = [&](const Use& use) {
    return use.stream == stream && use.tick <= tick && range.contains(use.range) && (writes || !use.writes);
  };
  // The usual case is the same use again, which saves copying the pointer.
  const auto same = std::ranges::find_if(uses_, is_superseded);
  const bool replaces = same != uses_.end();
  if (replaces) *same = {{std::move(same->stream), tick}, range, writes};
  if (replaces && uses_.size() == 1) return;
  std::erase_if(uses_, [&](const Use& use) { return is_over(use) || (use.tick < tick && is_superseded(use)); });
  if (replaces) return;
  if (is_crowded()) merge();
  uses_.push_back({{stream, tick}, range, writes});
}

// The older half of the uses become one of each kind for each stream, which waits for more than each did.
void Uses::merge() {
  std::vector<Use> merged;
  const auto newer = uses_.begin() + static_cast<std::ptrdiff_t>(uses_.size() / 2);
  for (auto use = uses_.begin(); use != newer; ++use) {
    const auto same = std::ranges::find_if(merged, [&](const Use& other) {
      return other.stream == use->stream && other.writes == use->writes &&
             (other.tick == kLatest) == (use->tick == kLatest);
    });
    if (same == merged.end()) merged.push_back(*use);
    else *same = {{use->stream, std::max(same->tick, use->tick)}, same->range.hull(use->range), use->writes};
  }
  uses_.erase(std::ranges::move(merged, uses_.begin()).out, newer);
  limit_ = std::max(kMinLimit, uses_.size() + uses_.size() / 2);
}

void Uses::conflicts(ByteRange range, bool writes, const Stream* waiter, std::vector<Use>& found) const {
  for (const Use& use : uses_) {
    if (use.stream.get() == waiter || !(writes || use.writes) || !range.intersects(use.range)) continue;
    if (!is_over(use) && (waiter == nullptr || use.awaited_by != waiter->id())) found.push_back(use);
  }
}

void Uses::mark_awaited(const std::vector<Use>& awaited, const Stream& waiter) {
  for (const Use& waited : awaited) {
    for (Use& use : uses_) {
      if (use.stream == waited.stream && use.tick <= waited.tick && use.tick != kLatest) use.awaited_by = waiter.id();
    }
  }
}

}  // namespace ndops::detail
