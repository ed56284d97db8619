// Micro-kernels for AMX and for AVX-512 BF16. Both sum in float32, and take subnormals as zeros.
#include "ops/linalg/cpu/bfloat16_kernels.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ops/engine/cpu/vectorised.hpp"

namespace ndops::detail::multiplying {
namespace {

// NOLINTBEGIN(portability-simd-intrinsics): Highway has no AMX, and its AVX-512 BF16 targets are not built

constexpr int kSide = PackedBlock::kSide, kPairs = PackedBlock::kPairs, kHalf = kSide / 2;

/// Eight tiles of 16 rows of 64 bytes.
constexpr struct alignas(64) {
  std::uint8_t palette = 1, reserved[15] = {};
  std::uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
  std::uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
} kTileConfig;

/// Tiles 0 to 3 hold the quarters of a square of c, 4 and 5 the halves of a block of a, and 6 and 7 those of b.
[[gnu::target("amx-tile,amx-bf16")]] void with_amx(float* c, const PackedBlock* a, const PackedBlock* b,
                                                   std::int64_t blocks, std::int64_t panels) {
  constexpr std::int64_t kRowOfA = kPairs * sizeof(std::uint32_t), kRowOfB = kSide * sizeof(std::uint32_t);
  const std::int64_t pitch = panels * kSide, row_of_c = pitch * std::int64_t{sizeof(float)};
  _tile_loadconfig(&kTileConfig);
  for (std::int64_t panel = 0; panel < panels; ++panel, c += kSide, b += blocks) {
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
    for (std::int64_t k = 0; k < blocks; ++k) {
      _tile_loadd(4, a[k].pairs, kRowOfA);
      _tile_loadd(6, b[k].pairs, kRowOfB);
      _tile_dpbf16ps(0, 4, 6);
      _tile_loadd(7, b[k].pairs + kHalf, kRowOfB);
      _tile_dpbf16ps(1, 4, 7);
      _tile_loadd(5, a[k].pairs + kHalf * kPairs, kRowOfA);
      _tile_dpbf16ps(2, 5, 6);
      _tile_dpbf16ps(3, 5, 7);
    }
    _tile_stored(0, c, row_of_c);
    _tile_stored(1, c + kHalf, row_of_c);
    _tile_stored(2, c + kHalf * pitch, row_of_c);
    _tile_stored(3, c + kHalf * pitch + kHalf, row_of_c);
  }
  _tile_release();
}

/// Eight rows of a square stay in registers.
[[gnu::target("avx512f,avx512bf16")]] void with_avx512(float* c, const PackedBlock* a, const PackedBlock* b,
                                                       std::int64_t blocks, std::int64_t panels) {
  constexpr int kRows = 8;
  const std::int64_t pitch = panels * kSide;
  for (std::int64_t panel = 0; panel < panels; ++panel, c += kSide, b += blocks) {
    for (int first = 0; first < kSide; first += kRows) {
      __m512 left[kRows] = {}, right[kRows] = {};
      for (std::int64_t k = 0; k < blocks; ++k) {
#pragma GCC unroll 1
        for (int pair = 0; pair < kPairs; ++pair) {
          const auto b_left = __m512bh(_mm512_load_si512(b[k].pairs + pair * kSide));
          const auto b_right = __m512bh(_mm512_load_si512(b[k].pairs + pair * kSide + kHalf));
#pragma GCC unroll 8
          for (int r = 0; r < kRows; ++r) {
            const auto factor = __m512bh(_mm512_set1_epi32(static_cast<int>(a[k].pairs[(first + r) * kPairs + pair])));
            left[r] = _mm512_dpbf16_ps(left[r], factor, b_left);
            right[r] = _mm512_dpbf16_ps(right[r], factor, b_right);
          }
        }
      }
#pragma GCC unroll 8
      for (int r = 0; r < kRows; ++r) {
        _mm512_storeu_ps(c + (first + r) * pitch, left[r]);
        _mm512_storeu_ps(c + (first + r) * pitch + kHalf, right[r]);
      }
    }
  }
}

// NOLINTEND(portability-simd-intrinsics)

/// Linux grants the tile registers only on request, and refuses if the CPU has none.
bool may_use_amx() {
  constexpr int kRequestPermission = 0x1023, kTileData = 18;
  static const bool kGranted = syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
  return kGranted;
}

}  // namespace

MicroKernel* bfloat16_kernel() {
  if (vector_bytes() < 64 || __builtin_cpu_supports("avx512bf16") == 0) return nullptr;
  return may_use_amx() ? with_amx : with_avx512;
}

}  // namespace ndops::detail::multiplying
#else
ndops::detail::multiplying::MicroKernel* ndops::detail::multiplying::bfloat16_kernel() { return nullptr; }
#endif
