// Under NVRTC this stands for every standard, CUDA and public header that the functors include. Those would take a
// second to compile, and would have to be installed where the program runs.
#pragma once

#define NDOPS_HOST_DEVICE __device__ __forceinline__

// clang-format off
namespace std {

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;

template <class A, class B> inline constexpr bool is_same_v = false;
template <class T> inline constexpr bool is_same_v<T, T> = true;
template <class A, class B> concept same_as = is_same_v<A, B>;
template <class T, class... Listed> concept one_of = (same_as<T, Listed> || ...);
template <class T> concept integral = one_of<T, bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>;
template <class T> inline constexpr bool is_signed_v = one_of<T, int8_t, int16_t, int32_t, int64_t, float, double>;

template <int Index, class First, class... Rest> struct nth : nth<Index - 1, Rest...> {};
template <class First, class... Rest> struct nth<0, First, Rest...> { using type = First; };
template <bool Condition, class A, class B> using conditional_t = typename nth<Condition ? 0 : 1, A, B>::type;
template <class... Listed> struct variant { template <int Index> using alternative = typename nth<Index, Listed...>::type; };
template <class T> using make_unsigned_t = typename nth<sizeof(T) == 8 ? 3 : sizeof(T) / 2, uint8_t, uint16_t, uint32_t, uint64_t>::type;

/// `min` and `max` are for integers, and `infinity` for floats.
template <class T> struct numeric_limits {
  static constexpr T max() { return T(~0UL >> (64 - 8 * sizeof(T) + (is_signed_v<T> ? 1 : 0))); }
  static constexpr T min() { return is_signed_v<T> ? T(-max() - 1) : T(0); }
  static T infinity() { return T(__int_as_float(0x7F800000)); }
};

constexpr int bit_width(uint64_t bits) { return bits == 0 ? 0 : 1 + bit_width(bits >> 1); }
constexpr uint64_t bit_floor(uint64_t bits) { return bits == 0 ? 0 : 1UL << (bit_width(bits) - 1); }

using ::acos, ::acosh, ::asin, ::asinh, ::atan, ::atan2, ::atanh, ::ceil, ::copysign, ::cos, ::cosh, ::erf, ::erfc, ::exp,
    ::exp2, ::expm1, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::fmod, ::log, ::log10, ::log1p, ::log2, ::pow, ::rint, ::sin,
    ::sinh, ::sqrt, ::tan, ::tanh, ::trunc;

}  // namespace std

namespace ndops {

struct float16 { std::uint16_t bits; };
struct bfloat16 { std::uint16_t bits; };
template <class T> concept HalfFloat = std::one_of<T, float16, bfloat16>;
template <class T> concept Floating = std::one_of<T, float16, bfloat16, float, double>;

}  // namespace ndops
// clang-format on

struct __half {
  __half() = default;
  explicit __half(float value) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }
  explicit __half(double value) { asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(value)); }

  std::uint16_t bits;
};

inline std::uint16_t __half_as_ushort(__half value) { return value.bits; }
inline __half __ushort_as_half(std::uint16_t bits) {
  __half value;
  value.bits = bits;
  return value;
}
inline float __half2float(__half value) {
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
}

struct __nv_bfloat16 {
  explicit __nv_bfloat16(float value) {
#if __CUDA_ARCH__ >= 800
    unsigned pair;  // converting two runs at a higher rate than converting one
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(value), "f"(0.0F));
    bits = pair >> 16;
#else
    const unsigned wide = __float_as_uint(value);
    bits = value != value ? 0x7FFF : (wide + 0x7FFF + (wide >> 16 & 1)) >> 16;
#endif
  }
  /// A float that is cut towards zero, and made odd if that was inexact, rounds as the double itself would.
  explicit __nv_bfloat16(double value)
      : __nv_bfloat16(__uint_as_float(__float_as_uint(__double2float_rz(value)) |
                                      (double{__double2float_rz(value)} != value ? 1 : 0))) {}

  std::uint16_t bits;
};

inline std::uint16_t __bfloat16_as_ushort(__nv_bfloat16 value) { return value.bits; }
