// Compiles ../pool.hpp and ../resize.hpp for the visit engine.
#include "ops/image/pool.hpp"
#include "ops/image/resize.hpp"

namespace ndops::detail {

void helpers::pool(Cpu launch, const PoolJob& job) { imaging::pool(launch, job); }

void helpers::resize(Cpu launch, const ResizeJob& job) { imaging::resize(launch, job); }

}  // namespace ndops::detail
