// Casts by a map.
#include "ops/copy/conversion.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/cuda/map.cuh"
#include "ops/engine/staging.hpp"

namespace ndops::detail {

void helpers::cast(Cuda launch, const Operand& target, const Operand& source) {
  const Operand aligned = aligned_with(launch, target, source);
  switch_conversion(target.dtype, source.dtype,
                    [&]<class To, class From>(To, From) { map<To, From>(launch, ConvertTo<To>(), target, aligned); });
}

}  // namespace ndops::detail
