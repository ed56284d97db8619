#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system_error.h>
#include <thrust/transform.h>

#include <ndops/error.hpp>
#include <ndops/type_switch.hpp>

#include "ops/common/cuda/launch.cuh"
#include "ops/lookup/groups.hpp"
#include "ops/scan/helpers.hpp"

namespace ndops {
namespace {

/// The element that opens a group writes its place, at the group's number.
struct WriteStarts {
  __device__ void operator()(std::int64_t i) const {
    if (opens[i]) starts[numbers[i] - 1] = i;
  }

  const bool* opens;
  const std::int64_t* numbers;
  std::int64_t* starts;
};

}  // namespace

void helpers::unique(Cuda on, const Operand& sorted, const Operand& positions) try {
  const auto policy = thrust::cuda::par_nosync.on(on->stream());
  const thrust::counting_iterator<std::int64_t> first(0), last(sorted.size());
  const Operand opens = on->scratch(DType::boolean, sorted.shape()),
                numbers = on->scratch(DType::int64, sorted.shape());
  auto* starts = on->scratch<std::int64_t>(sorted.size());
  switch_width(sorted.dtype, [&]<class T>(T) {
    thrust::transform(policy, first, last, opens.as<bool>(),
                      lookup::OpensGroup<T>{sorted.as<T>(), {sorted.dtype, false}});
  });
  if (sorted.size() > 0) scan(on, {ScanKind::sum, 0, false, false, numbers, opens, opens});
  thrust::for_each(policy, first, last, WriteStarts{opens.as<bool>(), numbers.as<std::int64_t>(), starts});
  const std::int64_t groups = sorted.size() > 0 ? read_back(on, numbers.as<std::int64_t>() + sorted.size() - 1) : 0;
  switch_width(sorted.dtype, [&]<class T>(T) {
    thrust::for_each(policy, first, last,
                     lookup::WriteGroups<T>(*on.launch, sorted, positions, starts, numbers.as<std::int64_t>(), groups));
  });
} catch (const thrust::system_error& error) {
  throw DeviceError(error.what());
}

}  // namespace ndops
