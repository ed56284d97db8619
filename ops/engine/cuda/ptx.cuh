// What has to be said in PTX, because the compiler's own choice is measurably worse.
#pragma once

#include <cstdint>

namespace ndops::detail {

/// Makes the compiler finish `value` here and forget how it was made: it neither sinks the work into a branch nor keeps
/// earlier results of it alive in registers.
template <class T>
__device__ __forceinline__ void pin(T& value) {
  if constexpr (sizeof(T) == 8) asm volatile("" : "+l"(value));
  else asm volatile("" : "+r"(value));
}

/// The same for an address in global memory, which would otherwise be worked out afresh at each use.
template <class T>
__device__ __forceinline__ void pin_global(T*& pointer) {
  pin(pointer);
  __builtin_assume(__isGlobal(pointer));
}

/// `word & mask`, unsimplified, so that a test of it stays one instruction, or a seventh of one.
__device__ __forceinline__ bool has_bits(unsigned word, unsigned mask) {
  unsigned masked;
  asm("and.b32 %0, %1, %2;" : "=r"(masked) : "r"(word), "r"(mask));
  return masked != 0;
}

/// Loads 16 aligned bytes that the kernel does not write, and has L2 fetch the 256 around them.
__device__ __forceinline__ uint4 load_and_prefetch(const void* from) {
#if __CUDA_ARCH__ >= 800
  uint4 v;
  asm("ld.global.nc.L2::256B.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "l"(from));
  return v;
#else
  return *static_cast<const uint4*>(from);
#endif
}

/// Starts to fetch the aligned part of some global memory, on GPUs that can do so in bulk.
__device__ __forceinline__ void prefetch_to_l2([[maybe_unused]] const void* start, [[maybe_unused]] int bytes) {
#if __CUDA_ARCH__ >= 900
  const std::uintptr_t begin = (reinterpret_cast<std::uintptr_t>(start) + 15) / 16 * 16;
  bytes = static_cast<int>((reinterpret_cast<std::uintptr_t>(start) + bytes) / 16 * 16 - begin);
  if (bytes > 0) asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(begin), "r"(bytes));
#endif
}

}  // namespace ndops::detail
