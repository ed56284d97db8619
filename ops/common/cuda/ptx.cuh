// What has to be said in PTX, because the compiler's own choice is measurably worse.
#pragma once

#include <cstdint>

namespace ndops {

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

}  // namespace ndops
