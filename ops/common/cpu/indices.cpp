#include "ops/common/indices.hpp"

#include "shape/loop.hpp"
#include "src/runtime/index_fault.hpp"

namespace ndops {

Indices::Indices(Cpu /*on*/, const Operand& indices, std::int64_t extent, Negatives negatives)
    : Indices(IndexReport{}, indices, extent, negatives) {
  loop_over(indices.layout).merged().for_each([&](const Offsets<1>& offset) {
    if (at(offset[0]) >= 0) return;
    detail::throw_index_error({load_integer(data_, dtype_, offset[0]), extent, dtype_ == DType::uint64, nullptr});
  });
}

}  // namespace ndops
