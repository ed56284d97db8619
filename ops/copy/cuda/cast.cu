// Casts by a map.
#include "ops/copy/conversion.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/cuda/map.cuh"

namespace ndops::detail {

void helpers::cast(Cuda launch, const Operand& target, const Operand& source) {
  switch_conversion(target.dtype, source.dtype,
                    [&]<class To, class From>(To, From) { map<To, From>(launch, ConvertTo<To>(), target, source); });
}

}  // namespace ndops::detail
