// Products of many tiny matrices, for which a library's tiles would be nearly all padding.
#include <ndops/type_switch.hpp>

#include "ops/engine/cuda/visit.cuh"
#include "ops/linalg/cuda/tuning.hpp"
#include "ops/linalg/helpers.hpp"

namespace ndops::detail {
namespace {

/// The naive algorithm, with a thread for each element of the result. Its neighbours find a and b in L1.
template <class T>
struct DotProduct {
  __device__ __forceinline__ void operator()(const Offsets<3>& at, std::int64_t /*number*/) const {
    Widened<T> sum = 0;
#pragma unroll 4
    for (int k = 0; k < depth; ++k) sum = std::fma(widen(a[at[1] + k * a_stride]), widen(b[at[2] + k * b_stride]), sum);
    out[at[0]] = convert<T>(sum);
  }

  T* out;
  const T *a, *b;
  int depth;
  std::int64_t a_stride, b_stride;
};

}  // namespace

bool helpers::multiply_tiny(Cuda launch, const Operand& out, const Operand& a, const Operand& b) {
  const int last = out.rank() - 1;
  const std::int64_t results = out.shape()[last - 1] * out.shape()[last], depth = a.shape()[last];
  if (out.size() == results || depth > kMaxTinyDepth || results * depth > kMaxTinyProduct) return false;
  const ShapeInfo rows(out.shape(), a.layout.strides().with(last, 0));
  const ShapeInfo columns(out.shape(), b.layout.strides().with(last - 1, 0));
  switch_floating(out.dtype, [&]<class T>(T) {
    visit_all(launch, loop_over(out.layout, rows, columns).in_memory_order(0),
              DotProduct<T>{out.as<T>(), a.as<T>(), b.as<T>(), static_cast<int>(depth), a.layout.stride(last),
                            b.layout.stride(last - 1)});
  });
  return true;
}

}  // namespace ndops::detail
