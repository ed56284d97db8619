// The reducers behind sums, means, products, norms, extremes and counts.
#pragma once

#include <cmath>

#include "ops/element/extreme.hpp"
#include "ops/element/scaled.hpp"
#include "ops/element/storage_switch.hpp"
#include "ops/engine/reduce.hpp"
#include "ops/engine/reducers.hpp"
#include "ops/engine/squares.hpp"
#include "ops/reduce/helpers.hpp"

namespace ndops::detail::reducers {

/// What becomes of a sum, or a product, of `count` elements.
struct Ending {
  Total kind;
  DType dtype;
  std::int64_t count;
  bool is_signed;

  template <class State>
  NDOPS_HOST_DEVICE void store(void* out, std::int64_t offset, State total) const {
    if constexpr (Floating<State>) {
      store_value(out, dtype, offset, kind == Total::mean ? total / count : total);
    } else if (kind == Total::mean) {
      static_cast<double*>(out)[offset] = (is_signed ? double(std::int64_t(total)) : double(total)) / double(count);
    } else if (dtype == DType::boolean) {
      static_cast<bool*>(out)[offset] = kind == Total::all ? total == std::uint64_t(count) : total != 0;
    } else {
      store_value(out, dtype, offset, total);
    }
  }
};

template <class Accumulator>
struct Adding : Ending {
  using State = Accumulator;
  NDOPS_HOST_DEVICE static State identity() { return 0; }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return a + b; }
};

template <class Accumulator>
struct Multiplying : Ending {
  using State = Accumulator;
  NDOPS_HOST_DEVICE static State identity() { return 1; }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return a * b; }
};

template <class Real>
struct MultiplyingFloats {
  using State = Scaled<Real>;
  NDOPS_HOST_DEVICE static State identity() { return {1, 0}; }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return a * b; }
  NDOPS_HOST_DEVICE void store(void* out, std::int64_t offset, State product) const {
    store_value(out, dtype, offset, product.value());
  }
  DType dtype;
};

template <class Squares>
struct AddingSquares {
  using State = Squares;
  NDOPS_HOST_DEVICE static State identity() { return {}; }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return a + b; }
  NDOPS_HOST_DEVICE void store(void* out, std::int64_t offset, State squares) const {
    store_value(out, dtype, offset, squares.quotient(1, true));
  }
  DType dtype;
};

template <class T>
struct Highest {
  using State = typename Extreme<T>::OrderedKey;
  NDOPS_HOST_DEVICE static State identity() { return Extreme<T>::lowest(); }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return Extreme<T>::beats(b, a) ? b : a; }
  NDOPS_HOST_DEVICE void store(void* out, std::int64_t offset, State rank) const {
    static_cast<T*>(out)[offset] = extreme.value(rank);
  }
  Extreme<T> extreme;
};

// clang-format off
template <class State> struct Itself {
  template <class T> NDOPS_HOST_DEVICE State operator()(T value) const { return convert<State>(value); }
};
template <class State> struct Squared {
  template <class T> NDOPS_HOST_DEVICE State operator()(T value) const { return State::term(widen(value), widen(value)); }
};
template <class Real> struct Factor {
  template <class T> NDOPS_HOST_DEVICE Scaled<Real> operator()(T value) const { return Scaled<Real>::of(widen(value)); }
};
template <class T> struct Nonzero {
  NDOPS_HOST_DEVICE std::uint64_t operator()(T bits) const { return (bits & magnitude) != 0 ? 1 : 0; }
#ifdef __CUDACC__
  /// The sum for a pack of bytes, four at a time: adding to a byte's low bits carries any of them to its top one.
  __device__ std::uint64_t of_pack(uint4 pack) const requires(sizeof(T) == 1) {
    const auto count = [](unsigned word) { return __popc((((word & 0x7F7F7F7F) + 0x7F7F7F7F) | word) & 0x80808080); };
    return count(pack.x) + count(pack.y) + count(pack.z) + count(pack.w);
  }
#endif
  T magnitude;
};
template <class T> struct Ranked {
  NDOPS_HOST_DEVICE auto operator()(T value) const { return extreme.ordered_key(value); }
  Extreme<T> extreme;
};
// clang-format on

template <template <class> class Real, class Backend>
void reduce_total(Backend launch, const Reduction& job, Total kind) {
  const DType dtype = job.in.dtype;
  const Ending ending{kind, job.out.dtype, job.in.size() / job.out.size(), is_signed_integer(dtype)};
  const auto run = [&]<class T, class Base, class Lift>(T, Base base, Lift lift) {
    reduce(launch, job, Lifted<T, Base, Lift>{base, lift});
  };
  if (kind == Total::minimum || kind == Total::maximum) {
    return switch_storage(dtype, [&]<class T>(T element) {
      const Extreme<T> extreme(dtype, kind == Total::maximum ? Seek::maximum : Seek::minimum);
      run(element, Highest<T>{extreme}, Ranked<T>{extreme});
    });
  }
  if (kind == Total::count || kind == Total::any || kind == Total::all || dtype == DType::boolean) {
    return switch_width(dtype, [&]<class T>(T element) {
      run(element, Adding<std::uint64_t>{ending}, Nonzero<T>{static_cast<T>(magnitude_bits(dtype))});
    });
  }
  switch_dtype(dtype, [&]<class Given>(Given) {
    using T = std::conditional_t<std::same_as<Given, bool>, std::uint8_t,
                                 std::conditional_t<std::same_as<Given, std::int64_t>, std::uint64_t, Given>>;
    using State = std::conditional_t<Floating<T>, Real<T>, std::uint64_t>;
    if constexpr (Floating<T>) {
      using Squares = SumOfSquares<T, State>;
      if (kind == Total::norm2) return run(T{}, AddingSquares<Squares>{ending.dtype}, Squared<Squares>());
      if (kind == Total::product) return run(T{}, MultiplyingFloats<State>{ending.dtype}, Factor<State>());
    } else if constexpr (sizeof(T) == 8) {
      if (kind == Total::product) return run(T{}, Multiplying<State>{ending}, Itself<State>());
    }
    run(T{}, Adding<State>{ending}, Itself<State>());
  });
}

}  // namespace ndops::detail::reducers
