#include "ops/common/indices.hpp"

#include "shape/loop.hpp"
#include "src/runtime/data_fault.hpp"

namespace ndops {

Indices::Indices(Cpu on, const Operand& indices, std::int64_t extent, Negatives negatives)
    : Indices(*on.launch, indices, extent, negatives) {
  loop_over(indices.layout).merged().for_each([&](const Offsets<1>& offset) {
    if (at(offset[0]) < 0) detail::throw_data_fault(*report_.slot);
  });
}

}  // namespace ndops
