// Compiles ../resize.hpp for the visit engine.
#include "ops/image/resize.hpp"

namespace ndops::detail {

void helpers::resize(Cuda launch, const ResizeJob& job) { imaging::resize(launch, job); }

}  // namespace ndops::detail
