#include "ops/common/cuda/map.cuh"
#include "ops/copy/conversion.hpp"
#include "ops/copy/helpers.hpp"

namespace ndops {

void helpers::cast(Cuda on, const Operand& target, const Operand& source) {
  const Operand aligned = aligned_with(on, target, source);
  switch_conversion(target.dtype, source.dtype,
                    [&]<class To, class From>(To, From) { map<To, From>(on, ConvertTo<To>(), target, aligned); });
}

}  // namespace ndops
