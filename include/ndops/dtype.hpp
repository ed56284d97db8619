#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <ndops/float16.hpp>
#include <ndops/float8.hpp>
#include <optional>
#include <string_view>

namespace NDOPS_API ndops {

enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
  float8_e4m3,
  float8_e5m2,
};

/// The first four kinds are the real dtypes. The float8 ones only store.
enum class DTypeKind : std::uint8_t { boolean, signed_integer, unsigned_integer, floating, complex, float8 };

/// All that is known of a dtype. A new one takes a row in the table, and a case in <ndops/type_switch.hpp>.
struct DTypeTraits {
  DType dtype;
  std::string_view name;
  int bytes;
  DTypeKind kind;
  /// Its codes in .npy and in safetensors, where those have one, and in DLPack.
  std::string_view npy, safetensors;
  std::uint8_t dlpack;
};

/// In the order of the enum.
inline constexpr DTypeTraits kDTypeTraits[] = {
    {DType::boolean, "bool", 1, DTypeKind::boolean, "b1", "BOOL", 6},
    {DType::int8, "int8", 1, DTypeKind::signed_integer, "i1", "I8", 0},
    {DType::int16, "int16", 2, DTypeKind::signed_integer, "i2", "I16", 0},
    {DType::int32, "int32", 4, DTypeKind::signed_integer, "i4", "I32", 0},
    {DType::int64, "int64", 8, DTypeKind::signed_integer, "i8", "I64", 0},
    {DType::uint8, "uint8", 1, DTypeKind::unsigned_integer, "u1", "U8", 1},
    {DType::uint16, "uint16", 2, DTypeKind::unsigned_integer, "u2", "U16", 1},
    {DType::uint32, "uint32", 4, DTypeKind::unsigned_integer, "u4", "U32", 1},
    {DType::uint64, "uint64", 8, DTypeKind::unsigned_integer, "u8", "U64", 1},
    {DType::float16, "float16", 2, DTypeKind::floating, "f2", "F16", 2},
    {DType::bfloat16, "bfloat16", 2, DTypeKind::floating, "", "BF16", 4},
    {DType::float32, "float32", 4, DTypeKind::floating, "f4", "F32", 2},
    {DType::float64, "float64", 8, DTypeKind::floating, "f8", "F64", 2},
    {DType::complex64, "complex64", 8, DTypeKind::complex, "c8", "C64", 5},
    {DType::complex128, "complex128", 16, DTypeKind::complex, "c16", "", 5},
    {DType::float8_e4m3, "float8_e4m3", 1, DTypeKind::float8, "", "F8_E4M3", 10},
    {DType::float8_e5m2, "float8_e5m2", 1, DTypeKind::float8, "", "F8_E5M2", 12},
};

namespace detail {

inline constexpr std::size_t kDTypeCount = sizeof(kDTypeTraits) / sizeof(DTypeTraits);

/// Throws DTypeError, which says that `expected` was wanted.
[[noreturn]] void throw_unexpected_dtype(DType dtype, const char* expected);

// A kernel cannot read the table, so the columns that kernels need are also packed into integers.
template <DTypeKind Kind>
inline constexpr std::uint64_t kDTypesOfKind = [] {
  std::uint64_t bits = 0;
  for (const DTypeTraits& row : kDTypeTraits) bits |= std::uint64_t{row.kind == Kind} << static_cast<int>(row.dtype);
  return bits;
}();
inline constexpr std::uint64_t kLog2Sizes = [] {
  std::uint64_t bits = 0;
  for (const DTypeTraits& row : kDTypeTraits) {
    bits |= static_cast<std::uint64_t>(std::countr_zero(static_cast<unsigned>(row.bytes)))
            << 3 * static_cast<int>(row.dtype);
  }
  return bits;
}();

constexpr bool is_dtype(DType dtype) { return static_cast<std::size_t>(dtype) < kDTypeCount; }
template <DTypeKind Kind>
constexpr bool is_of_kind(DType dtype) {
  return is_dtype(dtype) && (kDTypesOfKind<Kind> >> static_cast<int>(dtype) & 1) != 0;
}

template <std::size_t Count>
inline constexpr auto kFirstDTypes = [] {
  std::array<DType, Count> dtypes{};
  for (std::size_t i = 0; i < Count; ++i) dtypes[i] = kDTypeTraits[i].dtype;
  return dtypes;
}();

}  // namespace detail

/// Every dtype.
inline constexpr auto kDTypes = detail::kFirstDTypes<detail::kDTypeCount>;
/// bool, the integers, and float16 to float64: the dtypes that most ops take.
inline constexpr auto kRealDTypes = detail::kFirstDTypes<static_cast<std::size_t>(DType::complex64)>;

/// A dtype's row of the table. Throws DTypeError for a number that names none.
constexpr const DTypeTraits& traits_of(DType dtype) {
  if (!detail::is_dtype(dtype)) detail::throw_unexpected_dtype(dtype, "a DType");
  return kDTypeTraits[static_cast<std::size_t>(dtype)];
}

/// Bytes in one element.
constexpr int size_of(DType dtype) {
  return detail::is_dtype(dtype) ? 1 << (detail::kLog2Sizes >> 3 * static_cast<int>(dtype) & 7) : 0;
}
/// Whether it is one of int8 to int64.
constexpr bool is_signed_integer(DType dtype) { return detail::is_of_kind<DTypeKind::signed_integer>(dtype); }
/// Whether it is one of uint8 to uint64.
constexpr bool is_unsigned_integer(DType dtype) { return detail::is_of_kind<DTypeKind::unsigned_integer>(dtype); }
/// Whether it is either of those. bool is not.
constexpr bool is_integer(DType dtype) { return is_signed_integer(dtype) || is_unsigned_integer(dtype); }
/// Whether it is float16, bfloat16, float32 or float64.
constexpr bool is_floating(DType dtype) { return detail::is_of_kind<DTypeKind::floating>(dtype); }
/// Whether it is complex64 or complex128.
constexpr bool is_complex(DType dtype) { return detail::is_of_kind<DTypeKind::complex>(dtype); }
/// Whether it is float8_e4m3 or float8_e5m2.
constexpr bool is_float8(DType dtype) { return detail::is_of_kind<DTypeKind::float8>(dtype); }
/// Whether it is one of `kRealDTypes`.
constexpr bool is_real(DType dtype) { return dtype < DType::complex64; }
/// The dtype of a complex dtype's two parts. Any other is its own.
constexpr DType part_dtype(DType dtype) {
  return dtype == DType::complex64 ? DType::float32 : dtype == DType::complex128 ? DType::float64 : dtype;
}

/// "bool", "int8", ..., "float8_e5m2".
std::string_view to_string(DType dtype);
/// The dtype of that name. Throws DTypeError, with the names, for any other.
DType parse_dtype(std::string_view name);
/// Writes its name.
std::ostream& operator<<(std::ostream& stream, DType dtype);

/// The dtype in which arrays of `a` and `b` combine. Throws for uint64 with a signed integer, and for float8 with any
/// other.
DType promote(DType a, DType b);
/// The narrowest dtype that holds every value of both. There is none for a 64-bit integer with a float, or for uint64
/// with a signed integer.
std::optional<DType> lossless_dtype(DType a, DType b);

template <class T>
concept HalfFloat = std::same_as<T, float16> || std::same_as<T, bfloat16>;
template <class T>
concept Floating = HalfFloat<T> || std::same_as<T, float> || std::same_as<T, double>;
/// The type of a real dtype's elements.
template <class T>
concept RealElement = Floating<T> || (std::integral<T> && sizeof(T) <= 8);
/// `std::complex` of float or double, or a type like it, such as Thrust's.
template <class T>
concept ComplexElement =
    std::floating_point<typename T::value_type> && sizeof(T) == 2 * sizeof(typename T::value_type) && sizeof(T) <= 16 &&
    requires(const T& z) { z.imag(); };
template <class T>
concept Float8Element = std::same_as<T, float8_e4m3> || std::same_as<T, float8_e5m2>;
/// A C++ type that an array can hold.
template <class T>
concept Element = RealElement<T> || ComplexElement<T> || Float8Element<T>;

/// The dtype whose elements are T.
template <Element T>
inline constexpr DType dtype_of = [] {
  if (HalfFloat<T>) return std::same_as<T, float16> ? DType::float16 : DType::bfloat16;
  if (Float8Element<T>) return std::same_as<T, float8_e4m3> ? DType::float8_e4m3 : DType::float8_e5m2;
  using enum DTypeKind;
  const DTypeKind kind = std::same_as<T, bool> ? boolean
                         : ComplexElement<T>   ? complex
                         : Floating<T>         ? floating
                         : std::is_signed_v<T> ? signed_integer
                                               : unsigned_integer;
  const DTypeTraits* row = kDTypeTraits;
  while (row->kind != kind || row->bytes != sizeof(T)) ++row;
  return row->dtype;
}();

}  // namespace NDOPS_API ndops
