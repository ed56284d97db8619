// GEMV by dot products, on the reduction engine. It takes the matrices of 16-bit floats that are not aligned, which
// cuBLAS reads at half its usual rate.
#include "ops/engine/cuda/reduce.cuh"
#include "ops/linalg/cuda/alignment.hpp"
#include "ops/linalg/cuda/tuning.hpp"

namespace ndops::detail {
namespace {

template <class T>
struct SumInFloat {
  using State = float;
  __device__ __forceinline__ static float identity() { return 0; }
  __device__ __forceinline__ static float combine(float a, float b) { return a + b; }
  __device__ __forceinline__ static void store(void* out, std::int64_t offset, float sum) {
    static_cast<T*>(out)[offset] = convert<T>(sum);
  }
};

/// The vector stays in L1. It has a copy at each alignment, so that any pack of a row meets an aligned pack of it.
template <class T>
struct DotProduct : SumInFloat<T> {
  using Value = T;
  using Merger = SumInFloat<T>;
  using Partial = float;
  static constexpr bool kWantsPositions = false;

  /// Pieces of a dense row start a whole number of packs into it.
  __device__ __forceinline__ DotProduct from(std::int64_t first) const { return {{}, vector + first, pitch}; }
  __device__ __forceinline__ static float start() { return 0; }
  __device__ __forceinline__ void add(float& sum, T value, int i) const {
    sum = fmaf(widen(value), widen(same_bits<T>(__ldg(reinterpret_cast<const std::uint16_t*>(vector + i)))), sum);
  }
  __device__ __forceinline__ void add_pack(float& sum, const Pack<T>& values, int i) const {
    const T* aligned = vector + (-i & (kPerPack<T> - 1)) * pitch + i;
    const auto factors = same_bits<Pack<T>>(__ldg(reinterpret_cast<const uint4*>(aligned)));
#pragma unroll
    for (int e = 0; e < kPerPack<T>; ++e) sum = fmaf(widen(values.at[e]), widen(factors.at[e]), sum);
  }
  __device__ __forceinline__ static float finish(float sum, std::int64_t, std::int64_t) { return sum; }

  const T* vector;
  /// From one copy to the next, which is one element more than whole packs.
  std::int64_t pitch;
};

/// out = matrix times the column of `vector`.
bool multiply_by_column(Cuda launch, const Operand& out, const Operand& matrix, const Operand& vector) {
  const int last = matrix.rank() - 1;
  const std::int64_t depth = matrix.shape()[last];
  if (distinct_matrices(vector).size() != depth || out.size() < kMinGemvRows || matrix.size() < kMinGemvElements)
    return false;
  // An odd number of aligned rows slows cuBLAS too.
  if (has_aligned_lines(matrix) && out.size() % kAlignedHalves == 0) return false;

  const std::int64_t pitch = round_up(depth, kAlignedHalves) + 1;
  const Operand copies =
      launch->scratch(out.dtype, {kAlignedHalves * pitch}).view({{kAlignedHalves, depth}, {pitch, 1}});
  helpers::copy(launch, copies, vector.view({{kAlignedHalves, depth}, {0, vector.layout.stride(last - 1)}}));
  const auto run = [&]<class T>(T) {
    reduce(launch, {out, matrix, AxisSet(last, matrix.rank())}, DotProduct<T>{{}, copies.as<T>(), pitch});
  };
  if (out.dtype == DType::float16) run(float16{});
  else run(bfloat16{});
  return true;
}

}  // namespace

bool helpers::multiply_by_vector(Cuda launch, const Operand& out, const Operand& a, const Operand& b) {
  if (out.shape()[-1] == 1) return multiply_by_column(launch, out, a, b);
  return out.shape()[-2] == 1 &&
         multiply_by_column(launch, transposed_matrices(out), transposed_matrices(b), transposed_matrices(a));
}

}  // namespace ndops::detail
