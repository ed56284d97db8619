#pragma once

#include "src/memory/region.hpp"
#include "src/runtime/fault_check.hpp"

namespace ndops::detail {

/// The regions of one buffer that may have been computed from a bad index. A region leaves when its check passes, or
/// when it is overwritten.
class Suspects {
 public:
  bool empty() const { return suspects_.empty(); }

  /// Adds the checks on which the elements of `region` depend.
  void collect(const Region& region, FaultChecks& checks);
  /// Notes that `region` now depends on `check` alone, or on nothing if that is null.
  void overwrite(const Region& region, const std::shared_ptr<FaultCheck>& check);

 private:
  struct Suspect {
    Region region;
    std::shared_ptr<FaultCheck> check;
    /// Later writes that covered only part of it.
    std::vector<Region> overwritten;

    /// Whether any of it is left in `read`. This visits every element, so it is asked only after a fault.
    bool reaches(const Region& read) const;
  };

  std::vector<Suspect> suspects_;
};

}  // namespace ndops::detail
