// Plain loops over any functor, which the compiler vectorises once for each width that Highway may choose.
#pragma once

namespace ndops::detail {

/// The size of the vectors of the target that Highway has chosen.
int vector_bytes();

#ifdef __x86_64__
template <class F>
[[gnu::target("avx2,bmi,bmi2,f16c,fma"), gnu::flatten]] void run_with_avx2(const F& f) {
  F{f}();  // a copy, whose captures no store can alias
}
#endif

/// Calls `f`, and all that it calls, as compiled for this CPU. It should hold a loop, with its values captured by copy.
/// AVX-512 takes the AVX2 version: these loops wait for memory, and a third copy would not fit the build's budget.
template <class F>
void vectorised(const F& f) {
#ifdef __x86_64__
  if (vector_bytes() >= 32) return run_with_avx2(f);
#endif
  F{f}();
}

}  // namespace ndops::detail
