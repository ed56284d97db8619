// Compiles ../rope.hpp for the visit engine.
#include "ops/attention/rope.hpp"

namespace ndops::detail {

void helpers::rope(Cpu launch, const RopeJob& job) { attending::rope(launch, job); }

}  // namespace ndops::detail
