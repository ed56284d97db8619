// Tensor cores for 16-bit floats, and the instructions that feed them. They need sm_80: see DeviceLimits::has_mma.
#pragma once

#include "ops/engine/cuda/pack.cuh"

namespace ndops::detail {

#if __CUDA_ARCH__ >= 800
/// A lane's share of a 16 x 16 matrix: two neighbours in each of its quarters, the left ones first.
using Fragment = Pack<unsigned>;

/// mma.m16n8k16.
template <class T>
__device__ __forceinline__ void multiply_add(float (&sums)[4], const Fragment& a, unsigned b0, unsigned b1) {
  if constexpr (std::same_as<T, float16>) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "r"(b0), "r"(b1));
  } else {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "r"(b0), "r"(b1));
  }
}

/// Two neighbouring sums, rounded to T.
template <class T>
__device__ __forceinline__ unsigned rounded_pair(float first, float second) {
  unsigned pair;
  if constexpr (std::same_as<T, float16>) asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  else asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  return pair;
}

__device__ __forceinline__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// ldmatrix. Each eight lanes point to the eight rows of one quarter in shared memory, or to its columns.
template <bool ByColumns>
__device__ __forceinline__ Fragment load_fragment(const void* line) {
  Fragment loaded;
  auto& [a, b, c, d] = loaded.at;
  if constexpr (ByColumns) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(shared_address(line))
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(shared_address(line))
                 : "memory");
  }
  return loaded;
}

/// Starts to copy the first `bytes` of an aligned pack to shared memory, with zeros for the rest.
__device__ __forceinline__ void start_copy(void* to, const void* from, int bytes) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from), "r"(bytes)
               : "memory");
}

/// Waits for the copies that this thread has started.
__device__ __forceinline__ void finish_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }
#endif

}  // namespace ndops::detail
