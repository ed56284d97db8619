// Copies and casts of the complex and float8 dtypes. Only the conversion of a float8 has a kernel of its own.
#pragma once

#include "ops/element/access.hpp"
#include "ops/engine/parts.hpp"
#include "ops/engine/staging.hpp"
#include "ops/engine/visit.hpp"

namespace ndops::detail::copying {

/// Goes through `float`, as PyTorch does.
struct Float8Cast {
  NDOPS_HOST_DEVICE void operator()(const Offsets<2>& at, std::int64_t /*number*/) const {
    const float value = from == DType::float8_e4m3   ? static_cast<const float8_e4m3*>(source)[at[1]]
                        : from == DType::float8_e5m2 ? static_cast<const float8_e5m2*>(source)[at[1]]
                                                     : load_value<float>(source, from, at[1]);
    if (to == DType::float8_e4m3) static_cast<float8_e4m3*>(target)[at[0]] = float8_e4m3(value);
    else if (to == DType::float8_e5m2) static_cast<float8_e5m2*>(target)[at[0]] = float8_e5m2(value);
    else store_value(target, to, at[0], value);
  }

  void* target;
  const void* source;
  DType to, from;
};

template <class Backend>
void cast_float8(Backend launch, const Operand& target, const Operand& source) {
  const auto as_floats = [](const Operand& array) {
    const bool suits = (is_floating(array.dtype) || is_float8(array.dtype)) && !array.on_host;
    return suits ? std::nullopt
                 : std::optional(
                       ArrayInfo{is_float8(array.dtype) ? array.dtype : DType::float32, ShapeInfo(array.shape())});
  };
  const Staged from(launch, source, as_floats(source)), to(launch, target, as_floats(target));
  const Operand &in = from.load(), &out = to.operand();
  visit_all(launch, loop_over(out.layout, in.layout).in_memory_order(0),
            Float8Cast{out.data, in.data, out.dtype, in.dtype});
  to.store();
}

template <class Backend>
void copy_extended(Backend launch, const Operand& target, const Operand& source) {
  if (target.size() == 0) return;
  if (target.dtype == source.dtype && target.dtype != DType::complex128)
    return helpers::copy_or_cast(launch, Word{}(target), Word{}(source));
  if (!is_complex(target.dtype)) return cast_float8(launch, target, source);
  if (!is_complex(source.dtype)) {
    helpers::copy_or_cast(launch, part_of_complex(target, 0), source);
    return helpers::fill_bits(launch, part_of_complex(target, 1), 0);
  }
  // A source that is passed by value must be one real number.
  if (target.rank() < kMaxRank && !source.on_host)
    return helpers::copy_or_cast(launch, both_parts(target), both_parts(source));
  for (const int index : {0, 1})
    helpers::copy_or_cast(launch, part_of_complex(target, index), part_of_complex(source, index));
}

}  // namespace ndops::detail::copying
