// The algorithms of ../small.hpp, with a thread for each matrix.
//
// 1. A thread loads its matrix: into registers if it fits, else into shared memory, else into scratch memory.
// 2. It leaves its results in shared memory, if they fit, since its own stores would each fill a part of a sector.
// 3. The warp stores those, with neighbouring lanes on neighbouring elements.
#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/solve/small.hpp"
#include "ops/solve/tuning.hpp"

namespace ndops::detail {
namespace {

using namespace solving;

/// A matrix in C order, within each thread's part of shared memory. One of no elements is not there.
struct Place {
  template <class T>
  __device__ __forceinline__ Strided<T> in(T* part) const {
    return {part + start, columns, 1};
  }

  int start = 0, size = 0, columns = 0;
};

struct SharedLayout {
  /// Returns no place if a warp's matrices would not fit.
  Place take(std::int64_t rows, std::int64_t columns, std::int64_t room) {
    if (used + rows * columns >= room) return {};
    const auto size = static_cast<int>(rows * columns);
    return {std::exchange(used, used + size), size, static_cast<int>(columns)};
  }
  /// It is odd, so that a warp's threads use different banks.
  __host__ __device__ int pitch() const { return used | 1; }

  Place a, v, w, results[3];
  int used = 0;
};

template <class Algorithm, class T, int Side>
__global__ void __launch_bounds__(kMaxSmallThreads)
    solve_each(const __grid_constant__ Batch<T> batch, const __grid_constant__ DeviceLoop<4> loop, std::int64_t count,
               const __grid_constant__ SharedLayout layout) {
  const std::int64_t number = thread_in_grid();
  T* const part = dynamic_shared<T>() + threadIdx.x * layout.pitch();
  Offsets<4> at{};
  if (number < count) {
    at = loop(number);
    Problem<T> problem = batch.problem(at);
#pragma unroll
    for (int k = 0; k < 3; ++k) {
      if (layout.results[k].size > 0) problem.others[k] = layout.results[k].in(part);
    }
    Workspace<T, Side> space;
    if constexpr (Side == 0) {
      space = layout.a.size > 0 ? Workspace<T, 0>{layout.a.in(part), layout.v.in(part), layout.w.in(part)}
                                : batch.scratch_of(number);
    }
    batch.template run<Algorithm>(problem, space, number);
  }
  __syncwarp();

  const int matrices = static_cast<int>(min(count - (number - lane_id()), std::int64_t{kWarp}));
#pragma unroll
  for (int k = 0; k < 3; ++k) {
    const Place& place = layout.results[k];
    const T* const first = part - lane_id() * layout.pitch() + place.start;
#pragma unroll 2
    for (int done = 0; done < matrices * place.size; done += kWarp) {
      const auto [matrix, element] = small_divide(done + lane_id(), place.size);
      const auto [row, column] = small_divide(element, place.columns);
      const Strided<T> result = batch.first.others[k].shifted(__shfl_sync(kWholeWarp, at[1 + k], matrix));
      if (matrix < matrices) result(row, column) = first[matrix * layout.pitch() + element];
    }
  }
}

SharedLayout layout_for(const Job& job, bool is_in_registers) {
  const std::int64_t room = device_limits().shared_bytes / kWarp / size_of(job.a.dtype);
  SharedLayout layout;
  if (!is_in_registers) {
    const WorkspaceSize size(job);
    layout.a = layout.take(job.rows(), job.columns(), room);
    layout.v = layout.take(size.shorter, size.v_columns, room);
    layout.w = layout.take(size.longer, 1, room);
    if (layout.a.size == 0 || layout.v.size == 0 || layout.w.size == 0) return {};
  }
  for (int k = 0; k < (job.is_system() ? 1 : 3); ++k) {
    const Operand& result = job.others[k];
    if (result.data != nullptr) layout.results[k] = layout.take(result.shape()[-2], result.shape()[-1], room);
  }
  return layout;
}

template <class Algorithm, class T, int Side>
void solve_all(Cuda launch, const Job& job, const Operand& statuses) {
  const SharedLayout layout = layout_for(job, Side > 0);
  const Batch<T> batch(*launch, job, statuses, Side == 0 && layout.a.size == 0);
  const int bytes = layout.pitch() * static_cast<int>(sizeof(T));
  const int threads = std::clamp(kSmallBlockBytes / bytes / kWarp * kWarp, kWarp, kMaxSmallThreads);
  launch_kernel(launch, solve_each<Algorithm, T, Side>, {ceil_div(statuses.size(), threads), threads, threads * bytes},
                batch, batch_loop(job), statuses.size(), layout);
}

}  // namespace

void helpers::solve_small(Cuda launch, const Job& job, const Operand& statuses) {
  const std::int64_t side = std::max(job.rows(), job.columns());
  switch_algorithm(job, [&]<class Algorithm, class T>(Algorithm, T) {
    if (side <= kRegisterSide) return solve_all<Algorithm, T, kRegisterSide>(launch, job, statuses);
    if constexpr (std::same_as<Algorithm, SmallSystem> || std::same_as<Algorithm, SmallCholesky>) {
      if (side <= 2 * kRegisterSide) return solve_all<Algorithm, T, 2 * kRegisterSide>(launch, job, statuses);
    }
    if constexpr (std::same_as<Algorithm, SmallCholesky>) cholesky_by_rows(launch, job, statuses);
    else solve_all<Algorithm, T, 0>(launch, job, statuses);
  });
}

}  // namespace ndops::detail
