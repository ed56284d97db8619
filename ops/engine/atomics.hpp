// Relaxed atomics, for code that both backends share. Only a later kernel, or a later loop, may rely on their results.
#pragma once

#include <atomic>

#include "ops/element/arithmetic.hpp"

namespace ndops::detail {

/// The unsigned type of T's width that CUDA's atomics take.
template <class T>
using AtomicWord = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;

/// A value that `at` has had. It may be an old one.
template <class Word>
NDOPS_HOST_DEVICE Word peek(Word* at) {
#ifdef __CUDA_ARCH__
  return __ldcg(at);
#else
  return std::atomic_ref(*at).load(std::memory_order_relaxed);
#endif
}

/// Returns what was there, which is `expected` if the exchange took place.
template <class Word>
NDOPS_HOST_DEVICE Word compare_and_swap(Word* at, Word expected, Word desired) {
#ifdef __CUDA_ARCH__
  return atomicCAS(at, expected, desired);
#else
  std::atomic_ref(*at).compare_exchange_strong(expected, desired, std::memory_order_relaxed);
  return expected;
#endif
}

/// An atomic maximum. Most of many candidates lose, so it looks first.
template <class Word>
NDOPS_HOST_DEVICE void raise_to(Word* at, Word value) {
#ifdef __CUDA_ARCH__
  if (peek(at) < value) atomicMax(at, value);
#else
  for (Word seen = peek(at); seen < value;) seen = compare_and_swap(at, seen, value);
#endif
}

}  // namespace ndops::detail
