// The sampling of ../sampling.hpp, with a block for each row. Every kind of passes draws the same tokens.
#include <ndops/type_switch.hpp>

#include "ops/pick/cuda/counted_passes.cuh"
#include "ops/pick/cuda/listed_passes.cuh"
#include "ops/pick/tuning.hpp"

namespace ndops::detail {
namespace {

using namespace picking;

/// For a row that is already sorted. A prefix sum of its weights finds a token, so ties need no counting.
template <class T>
class SortedPasses : BlockPasses<T> {
  using Base = BlockPasses<T>;

 public:
  using Base::Base;

  __device__ __forceinline__ double find_best() { return this->best_ = logit(0); }
  __device__ __forceinline__ Mass find_total() const { return Base::sum_of(length(), *this); }
  __device__ __forceinline__ Widened<T> logit_at(Mass& target) {
    const Passing passing = Base::passing_in(length(), *this, target);
    target -= passing.before;
    return logit(position_ = passing.digit);
  }
  __device__ __forceinline__ std::int64_t position_of(Widened<T> /*logit*/, std::int64_t /*count*/) const {
    return position_;
  }

  __device__ __forceinline__ Mass operator[](int i) const { return this->sampler_.weight_of(logit(i), this->best_); }

 private:
  __device__ __forceinline__ int length() const { return static_cast<int>(this->row_.size()); }
  __device__ __forceinline__ Widened<T> logit(int i) const { return Sampler<T>::value_of(this->row_[i]); }

  int position_ = 0;
};

template <class T, class Passes>
__device__ __forceinline__ void draw_token(const Sampler<T>& sampler, Passes passes) {
  const std::int64_t position = sampler.draw(passes, blockIdx.x);
  if (threadIdx.x != 0) return;
  if (position < 0) sampler.report(blockIdx.x);
  sampler.write(blockIdx.x, position);
}

template <class T, template <class> class Passes, class... Extra>
__global__ void __launch_bounds__(kMaxThreads) draw_tokens(const __grid_constant__ Sampler<T> sampler, Extra... extra) {
  draw_token(sampler, Passes<T>(sampler, blockIdx.x, extra...));
}

template <class T>
__global__ void __launch_bounds__(kMaxThreads) draw_counted_tokens(const __grid_constant__ Sampler<T> sampler) {
  if (CountedPasses<T> passes(sampler, blockIdx.x); passes.count()) draw_token(sampler, passes);
  else draw_token(sampler, BlockPasses<T>(sampler, blockIdx.x));
}

template <class T>
void launch_draws(Cuda launch, const Sampler<T>& sampler, std::int64_t rows) {
  constexpr int kStaticBytes = 2 << 10, kHistogramBytes = BlockPasses<T>::kSharedBytes;
  const int length = static_cast<int>(sampler.length), room = device_limits().shared_bytes - kStaticBytes;
  const int threads =
      std::clamp(static_cast<int>(floor_power_of_two(length / kLogitsPerThread)), kMinThreads, kMaxThreads);
  if (sampler.tokens != nullptr) return launch_kernel(launch, draw_tokens<T, SortedPasses>, {rows, threads}, sampler);
  if constexpr (sizeof(T) == 2) {
    if (constexpr int kBytes = CountedPasses<T>::kSharedBytes; length >= kMinCountedLength && kBytes <= room)
      return launch_kernel(launch, draw_counted_tokens<T>, {rows, kMaxThreads, kBytes}, sampler);
  } else if constexpr (sizeof(T) == 4) {
    // Without a top_p there is only one select, and too little to save.
    if (length >= kMinListedLength && sampler.top_p < 1) {
      const int capacity = std::min({length / kLogitsPerListed, kMaxListed, (room - kHistogramBytes) / 4});
      return launch_kernel(launch, draw_tokens<T, ListedPasses, int>, {rows, threads, kHistogramBytes + 4 * capacity},
                           sampler, capacity);
    }
  }
  launch_kernel(launch, draw_tokens<T, BlockPasses>, {rows, threads, kHistogramBytes}, sampler);
}

}  // namespace

void helpers::sample(Cuda launch, const SampleJob& job) {
  switch_floating(job.logits.dtype,
                  [&]<class T>(T) { launch_draws(launch, Sampler<T>(*launch, job), job.out.size()); });
}

}  // namespace ndops::detail
