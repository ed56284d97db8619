// Compiles the functors of ../logic.hpp for the GPU's map engine.
#include "ops/element/access.hpp"
#include "ops/elementwise/cuda/dispatch.cuh"

namespace ndops::detail {
namespace {

using namespace elementwise;

/// Whether a float lies in a closed interval, or else outside it.
template <class T>
struct FloatWithin {
  __device__ __forceinline__ bool operator()(T x) const { return ((widen(x) >= low) & (widen(x) <= high)) != negates; }
  Widened<T> low, high;
  bool negates;
};

/// The same for an integer of either sign, by its distance from the low end.
template <class T>
struct IntegerWithin {
  __device__ __forceinline__ bool operator()(T x) const { return (static_cast<T>(x - low) <= span) != negates; }
  T low, span;
  bool negates;
};

/// The outcomes that are true of an interval's elements: never both `below` and `above`.
struct Outcomes {
  bool below, same, above, negates;
};

template <class T>
FloatWithin<T> floats_within(Outcomes wanted, Widened<T> number) {
  using Real = Widened<T>;
  constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
  const auto end = [&](Real inwards) {
    return wanted.same ? number : number == inwards ? Real{NAN} : std::nextafter(number, inwards);
  };
  return {wanted.below ? -kInfinity : end(kInfinity), wanted.above ? kInfinity : end(-kInfinity), wanted.negates};
}

template <class T>
IntegerWithin<T> integers_within(Outcomes wanted, const Operand& number, DType dtype) {
  const IntegerWithin<T> empty{0, static_cast<T>(-1), !wanted.negates};  // the opposite of a full interval
  __int128 floor = 0, ceil = 0;
  if (is_floating(number.dtype)) {
    const double value = std::clamp(load_value<double>(number.data, number.dtype, 0), -0x1p65, 0x1p65);
    if (std::isnan(value)) return empty;
    floor = static_cast<__int128>(std::floor(value));
    ceil = static_cast<__int128>(std::ceil(value));
  } else {
    const auto bits = load_value<std::int64_t>(number.data, number.dtype, 0);
    floor = ceil = number.dtype == DType::uint64 ? __int128{static_cast<std::uint64_t>(bits)} : bits;
  }
  const __int128 lowest = is_signed_integer(dtype) ? -__int128{sign_bit(dtype)} : 0, highest = lowest + all_bits(dtype);
  const __int128 low = wanted.below ? lowest : std::max(wanted.same ? ceil : floor + 1, lowest);
  const __int128 high = wanted.above ? highest : std::min(wanted.same ? floor : ceil - 1, highest);
  return low <= high ? IntegerWithin<T>{static_cast<T>(low), static_cast<T>(high - low), wanted.negates} : empty;
}

/// A comparison with a number is a test for an interval, which takes half the instructions, and converts no element.
/// Returns false, having done nothing, for any other job.
bool compare_with_number(Cuda launch, Comparison comparison, const MapJob& job) {
  const int side = job.inputs[0]->on_host ? 0 : 1;
  const Operand &number = *job.inputs[side], &x = *job.inputs[1 - side];
  if (!number.on_host || (!is_integer(x.dtype) && (!is_floating(x.dtype) || number.dtype != x.dtype))) return false;
  if (side == 0) std::swap(comparison.below, comparison.above);
  const bool negates = comparison.below && comparison.above;
  const Outcomes wanted{comparison.below != negates, comparison.same != negates, comparison.above != negates, negates};
  switch_storage(x.dtype, [&]<class T>(T) {
    if constexpr (Floating<T>) map<bool, T>(launch, floats_within<T>(wanted, widen(*number.as<T>())), job.out, x);
    else map<bool, T>(launch, integers_within<T>(wanted, number, x.dtype), job.out, x);
  });
  return true;
}

}  // namespace

void helpers::apply(Cuda launch, const Logic& functor, const MapJob& job) {
  const Comparison* comparison = as_comparison(functor);
  if (comparison == nullptr || !compare_with_number(launch, *comparison, job)) dispatch_on_gpu(launch, functor, job);
}

}  // namespace ndops::detail
