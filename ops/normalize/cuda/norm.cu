// The norms of ../norm.hpp, on cached rows.
#include <ndops/type_switch.hpp>

#include "ops/normalize/cuda/cached_row.cuh"
#include "ops/normalize/helpers.hpp"
#include "ops/normalize/norm.hpp"

namespace ndops::detail {
namespace {

using namespace normalizing;

template <class T>
struct NormRow : CachedRow<T> {
  using CachedRow<T>::CachedRow;

  __device__ __forceinline__ double largest() const {
    double top = kLeastMagnitude;
    this->read([&](const auto& pack) {
      for (const T value : pack.at) top = larger(top, std::fabs(value));
    });
    return this->total(top, kLeastMagnitude, [](double a, double b) { return larger(a, b); });
  }

  __device__ __forceinline__ Sums sums(const Standardising& how) const {
    Sums own{};
    this->template read<!std::same_as<T, double>>([&](const auto& pack) {
#pragma unroll
      for (const T value : pack.at) {
        const double distance = how.distance(widen(value));
        own = own + Sums{distance, distance * distance};
      }
    });
    return this->total(own, Sums{}, std::plus());
  }
};

template <class T, class Standardise>
__device__ __forceinline__ void write_row(const NormRow<T>& row, const RowNorm<T>& norm, Standardise standardise) {
  row.write([&]<int N>(Pack<T, N>& pack, int column) {
    const auto part_of = [&](const T* vector, Widened<T> absent) {
      return vector != nullptr ? same_bits<Pack<T, N>>(load_pack_bits<N>(vector + column))
                               : splat<N>(convert<T>(absent));
    };
    const Pack<T, N> weight = part_of(norm.weight, 1), bias = part_of(norm.bias, -0.0F);
#pragma unroll
    for (int i = 0; i < N; ++i)
      pack.at[i] = convert<T>(standardise(widen(pack.at[i])) * widen(weight.at[i]) + widen(bias.at[i]));
  });
}

template <class T>
__global__ void __launch_bounds__(kMaxRowThreads)
    normalize_row(const __grid_constant__ RowsPlan plan, const __grid_constant__ RowNorm<T> norm, T* out, const T* x) {
  const NormRow<T> row(plan, out, x);
  const Standardising how = norm.standardising(row);
  // Conversions to and from float64 are slow. Where nothing can leave float32's range, a mean in two parts serves.
  if constexpr (!std::same_as<T, double>) {
    if (how.factor > 0x1p-60 && how.factor < 0x1p60) {
      const auto high = static_cast<float>(how.origin + how.mean), factor = static_cast<float>(how.factor);
      const auto shift = static_cast<float>(((how.origin - high) + how.mean) * how.factor);
      return write_row(row, norm, [&](float value) { return (value - high) * factor - shift; });
    }
  }
  write_row(row, norm, [&](double value) { return static_cast<Widened<T>>(how(value)); });
}

}  // namespace

void helpers::normalize(Cuda launch, const NormJob& job) {
  const std::int64_t length = job.x.shape().back();
  RowsPlan plan(loop_around(job.x.rank() - 1, job.out.layout, job.x.layout).merged(), length, size_of(job.x.dtype));
  switch_floating(job.x.dtype, [&]<class T>(T) {
    const RowNorm<T> norm{length, job.weight ? job.weight->as<T>() : nullptr, job.bias ? job.bias->as<T>() : nullptr,
                          job.epsilon, job.centres};
    for (const std::int64_t rows = plan.grid.blocks; plan.first_row < rows; plan.first_row += plan.grid.blocks) {
      plan.grid.blocks = std::min<std::int64_t>(rows - plan.first_row, INT32_MAX);
      launch_kernel(launch, normalize_row<T>, plan.grid, plan, norm, job.out.as<T>(), job.x.as<T>());
    }
  });
}

}  // namespace ndops::detail
