// A vectorised map for mixed dtypes. A kernel for each functor and each pair of dtypes would be thousands, so these
// take both at run time. They work in float, double, int64 or uint64, whose results narrow to those of any other dtype.
#include <ndops/type_switch.hpp>

#include "ops/elementwise/cuda/mixed.cuh"
#include "ops/engine/cuda/map_converted.cuh"

namespace ndops::detail::elementwise {
namespace {

/// Of the unary functors, only those that need floats meet mixed dtypes.
template <class T, std::size_t Inputs, bool OnlyBasic = false>
struct Applicable {
  template <class F>
  static constexpr bool admits() {
    return F::kInputs == Inputs && !F::kReturnsBool && works_in<T>(F::kDomain) &&
           (Inputs > 1 || F::kDomain == Domain::real) && (!OnlyBasic || Basic<F>);
  }
};

template <class F, class T>
struct Applying {
  template <class... In>
  __device__ __forceinline__ T operator()(In... in) const {
    using As = std::conditional_t<F::kSigns == Signs::matter, T, Wrapping<T>>;
    return static_cast<T>(F()(static_cast<As>(in)...));
  }
};

/// Not inlined, so that a kernel holds each functor once, and not once for each element of a pack.
template <class T, class... In>
__device__ __noinline__ T apply_any(unsigned number, In... in) {
  T result{};
  switch_functor<Applicable<T, sizeof...(In)>>(static_cast<AnyFunctor*>(nullptr), number,
                                               [&]<class F>(F) { result = Applying<F, T>()(in...); });
  return result;
}

/// Out holds the result's bits. For a T of float, 16 bits are either of the 16-bit floats.
template <class Out, class T>
struct Chosen : mapping::PackFunctor {
  template <int N, class... In>
  __device__ __forceinline__ Pack<Out, N> operator()(const Pack<In, N>&... in) const {
    Pack<T, N> results;
    // For the basic functors, a call would cost more than the work.
    const auto inlined = [&]<class F>(F) { results = mapping::map_pack<T>(Applying<F, T>(), in...); };
    if (!switch_functor<Applicable<T, sizeof...(In), true>>(static_cast<AnyFunctor*>(nullptr), number, inlined))
      results = mapping::map_pack<T>([&](auto... x) { return apply_any<T>(number, x...); }, in...);

    if constexpr (Floating<T> && !Floating<Out>) {
      if (dtype == DType::float16) return mapping::map_pack<Out>([](T x) { return convert<float16>(x).bits; }, results);
      return mapping::map_pack<Out>([](T x) { return convert<bfloat16>(x).bits; }, results);
    } else {
      return mapping::map_pack<Out>([](T x) { return static_cast<Out>(x); }, results);
    }
  }

  unsigned number;
  DType dtype;
};

/// Calls `f(T{})` with the type in which these kernels work on `dtype`.
template <class F>
void switch_working_type(DType dtype, F f) {
  if (is_floating(dtype)) dtype == DType::float64 ? f(double{}) : f(float{});
  else dtype == DType::uint64 ? f(std::uint64_t{}) : f(std::int64_t{});
}

template <class Out, class T>
void map_as(Cuda launch, unsigned functor, const MapJob& job) {
  using In = Converted<T>;
  const Chosen<Out, T> f{{}, functor, job.out.dtype};
  const auto [a, b, c] = job.inputs;
  if (c != nullptr) map<Out, In, In, In>(launch, f, job.out, *a, *b, *c);
  else if (b != nullptr) map<Out, In, In>(launch, f, job.out, *a, *b);
  else if constexpr (std::same_as<T, double>) map<Out, In>(launch, f, job.out, *a);
}

void compare(Cuda launch, const Comparison& given, const MapJob& job) {
  const auto run = [&]<class A, class B>(A, B, Comparison comparison, int first) {
    map<bool, Converted<A>, Converted<B>>(launch, comparison, job.out, *job.inputs[first], *job.inputs[1 - first]);
  };
  if (job.compares_kinds) switch_widest_pair(given, job, run);
  else switch_working_type(job.dtypes[0], [&]<class T>(T) { run(T{}, T{}, given, 0); });
}

}  // namespace

void map_mixed(Cuda launch, const AnyFunctor& functor, const MapJob& job) {
  if (const Comparison* comparison = as_comparison(functor)) return compare(launch, *comparison, job);

  const auto number = static_cast<unsigned>(functor.index());
  switch_working_type(job.out.dtype, [&]<class T>(T) {
    if constexpr (std::same_as<T, std::int64_t>) {
      switch_width(job.out.dtype, [&]<class Out>(Out) { map_as<Out, T>(launch, number, job); });
    } else {
      if constexpr (std::same_as<T, float>) {
        if (size_of(job.out.dtype) == 2) return map_as<std::uint16_t, T>(launch, number, job);
      }
      map_as<T, T>(launch, number, job);
    }
  });
}

}  // namespace ndops::detail::elementwise
