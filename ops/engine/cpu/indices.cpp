#include "ops/engine/indices.hpp"

#include "shape/loop.hpp"
#include "src/runtime/data_fault.hpp"

namespace ndops::detail {

Indices::Indices(Cpu launch, const Operand& indices, std::int64_t extent, Negatives negatives)
    : Indices(*launch, indices, extent, negatives) {
  loop_over(indices.layout).merged().for_each([&](const Offsets<1>& offset) {
    if (at(offset[0]) < 0) throw_data_fault(*report_.slot);
  });
}

}  // namespace ndops::detail
