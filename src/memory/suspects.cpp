#include "src/memory/suspects.hpp"

namespace ndops::detail {
namespace {

bool any_covers(const std::vector<Region>& regions, const Region& region) {
  return std::ranges::any_of(regions, [&](const Region& each) { return each.covers(region); });
}

}  // namespace

bool Suspects::Suspect::reaches(const Region& read) const {
  const ByteRange range = region.range();
  std::vector<bool> left(range.size());
  const auto bits_of = [&](ByteRange run) {
    const auto bit = [&](std::size_t byte) {
      return left.begin() + static_cast<std::ptrdiff_t>(std::clamp(byte, range.begin, range.end) - range.begin);
    };
    return std::pair(bit(run.begin), bit(run.end));
  };
  const auto set = [&](const Region& part, bool value) {
    part.for_each_run([&](ByteRange run) { std::fill(bits_of(run).first, bits_of(run).second, value); });
  };
  set(region, true);
  for (const Region& later : overwritten) set(later, false);
  bool found = false;
  read.for_each_run([&](ByteRange run) {
    const auto [first, last] = bits_of(run);
    found = found || std::find(first, last, true) != last;
  });
  return found;
}

void Suspects::collect(const Region& region, FaultChecks& checks) {
  std::erase_if(suspects_, [](const Suspect& suspect) { return suspect.check->has_passed(); });
  for (const Suspect& suspect : suspects_) {
    if (!suspect.region.overlaps(region) || any_covers(suspect.overwritten, region)) continue;
    if (!suspect.overwritten.empty()) {
      const auto reaches = [suspect, read = region.kept()] { return suspect.reaches(read); };
      checks.push_back(std::make_shared<FaultCheck>(suspect.check, reaches));
    } else if (checks.empty() || checks.back() != suspect.check) {
      checks.push_back(suspect.check);
    }
  }
}

void Suspects::overwrite(const Region& region, const std::shared_ptr<FaultCheck>& check) {
  std::erase_if(suspects_,
                [&](const Suspect& suspect) { return suspect.check->has_passed() || region.covers(suspect.region); });
  bool known = false;
  for (Suspect& suspect : suspects_) {
    if (suspect.check == check && suspect.overwritten.empty() && suspect.region.covers(region)) {
      known = true;
    } else if (suspect.region.overlaps(region) && !any_covers(suspect.overwritten, region)) {
      suspect.overwritten.push_back(region.kept());
    }
  }
  if (check && !known) suspects_.push_back({region.kept(), check, {}});
}

}  // namespace ndops::detail
