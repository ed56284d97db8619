#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system_error.h>
#include <thrust/transform.h>

#include <ndops/error.hpp>
#include <ndops/type_switch.hpp>

#include "ops/lookup/groups.hpp"
#include "ops/scan/helpers.hpp"

namespace ndops {
namespace {

/// Gives Thrust its temporary memory from the launch's scratch.
struct ScratchAllocator {
  using value_type = char;
  char* allocate(std::ptrdiff_t bytes) const { return on->scratch<char>(bytes); }
  void deallocate(char* /*block*/, std::size_t /*bytes*/) const {}

  Cuda on;
};

struct IsSet {
  __device__ bool operator()(bool flag) const { return flag; }
};

}  // namespace

void helpers::unique(Cuda on, const Operand& sorted, const Operand& positions) try {
  ScratchAllocator allocator{on};
  const auto policy = thrust::cuda::par_nosync(allocator).on(on->stream());
  const thrust::counting_iterator<std::int64_t> first(0), last(sorted.size());
  const Operand opens = on->scratch(DType::boolean, sorted.shape()),
                numbers = on->scratch(DType::int64, sorted.shape());
  auto* starts = on->scratch<std::int64_t>(sorted.size());
  switch_width(sorted.dtype, [&]<class T>(T) {
    thrust::transform(policy, first, last, opens.as<bool>(),
                      lookup::OpensGroup<T>{sorted.as<T>(), {sorted.dtype, false}});
  });
  if (sorted.size() > 0) scan(on, {ScanKind::sum, 0, false, false, numbers, opens, opens});
  const std::int64_t groups = thrust::copy_if(policy, first, last, opens.as<bool>(), starts, IsSet()) - starts;
  switch_width(sorted.dtype, [&]<class T>(T) {
    thrust::for_each(policy, first, last,
                     lookup::WriteGroups<T>(*on.launch, sorted, positions, starts, numbers.as<std::int64_t>(), groups));
  });
} catch (const thrust::system_error& error) {
  throw DeviceError(error.what());
}

}  // namespace ndops
