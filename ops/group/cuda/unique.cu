// unique of a sorted array, by run-length encoding: flag the head of each run, scan the flags, and scatter.
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system_error.h>
#include <thrust/transform.h>

#include <ndops/error.hpp>
#include <ndops/type_switch.hpp>

#include "ops/engine/cuda/launch.cuh"
#include "ops/group/unique.hpp"
#include "ops/scan/helpers.hpp"

namespace ndops::detail {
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

void helpers::unique(Cuda launch, const Operand& sorted, const Operand& positions) try {
  const auto policy = thrust::cuda::par_nosync.on(launch->stream());
  const thrust::counting_iterator<std::int64_t> first(0), last(sorted.size());
  const Operand opens = launch->scratch(DType::boolean, sorted.shape()),
                numbers = launch->scratch(DType::int64, sorted.shape());
  auto* starts = launch->scratch<std::int64_t>(sorted.size());
  switch_width(sorted.dtype, [&]<class T>(T) {
    thrust::transform(policy, first, last, opens.as<bool>(),
                      grouping::OpensGroup<T>{sorted.as<T>(), {sorted.dtype, false}});
  });
  if (sorted.size() > 0) scan(launch, {ScanKind::sum, 0, false, false, numbers, opens, opens});
  thrust::for_each(policy, first, last, WriteStarts{opens.as<bool>(), numbers.as<std::int64_t>(), starts});
  const std::int64_t groups = sorted.size() > 0 ? read_back(launch, numbers.as<std::int64_t>() + sorted.size() - 1) : 0;
  switch_width(sorted.dtype, [&]<class T>(T) {
    thrust::for_each(policy, first, last,
                     grouping::WriteGroups<T>(*launch, sorted, positions, starts, numbers.as<std::int64_t>(), groups));
  });
} catch (const thrust::system_error& error) {
  throw DeviceError(error.what());
}

}  // namespace ndops::detail
