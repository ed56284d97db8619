#include "tests/bench/check.hpp"

#include <algorithm>
#include <cmath>
#include <ndops/type_switch.hpp>

namespace bench {
namespace {

/// An axis that is independent of the op, and has the same number in the inputs and the outputs; or -1.
int free_axis(const Workload& workload) {
  if (workload.op.starts_with("nonzero") || workload.op == "add_row") return -1;
  if (workload.op == "permute_copy") return workload.axes[0] == 0 ? 0 : -1;
  if (workload.axes.empty() || workload.axes[0] > 0) return 0;
  return workload.shape.size() > 1 && workload.axes.size() == 1 && workload.op != "argmax" &&
                 workload.op != "reduce_sum"
             ? 1
             : -1;
}

void bring_to_host(nd::Arrays& arrays, int axis) {
  constexpr int kShare = 32;
  for (nd::NDArray& array : arrays) {
    if (axis >= 0)
      array = nd::slice(array, {.starts = {-array.extent(axis) / kShare - 1}, .stops = {INT64_MAX}, .axes = axis});
    array = nd::copy(array);
    nd::switch_dtype(array.dtype(), [&]<class T>(T) { array.read<T>(); });
  }
}

/// Float sums regroup, so they may differ by a share of the largest result.
bool agree(const nd::NDArray& got, const nd::NDArray& wanted, bool regrouped) {
  if (got.shape() != wanted.shape() || got.dtype() != wanted.dtype()) return false;
  return nd::switch_dtype(got.dtype(), [&]<class T>(T) {
    const auto a = got.read<T>(), b = wanted.read<T>();
    if constexpr (nd::Floating<T>) {
      double largest = 0;
      for (const double value : b.span()) largest = regrouped ? std::max(largest, std::abs(value)) : 0;
      const double allowed = largest * (sizeof(T) == 2 ? 1e-2 : 1e-3);
      return std::ranges::equal(a.span(), b.span(), [&](double x, double y) {
        return x == y || std::abs(x - y) <= allowed || (std::isnan(x) && std::isnan(y));
      });
    } else {
      return std::ranges::equal(a.span(), b.span());
    }
  });
}

}  // namespace

std::function<bool()> prepare_check(const Workload& workload, nd::Arrays inputs, nd::Arrays outputs) {
  bring_to_host(inputs, free_axis(workload));
  bring_to_host(outputs, free_axis(workload));
  return [workload, inputs, outputs] {
    const bool regrouped = workload.op.starts_with("cumsum") || workload.op == "cumprod" ||
                           workload.op == "reduce_sum" || workload.op == "softmax";
    return std::ranges::equal(outputs, workload.run(inputs, nd::Context::cpu()),
                              [&](const auto& got, const auto& wanted) { return agree(got, wanted, regrouped); });
  };
}

}  // namespace bench
