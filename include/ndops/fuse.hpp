#pragma once

#include <ndops/api.h>

#include <type_traits>
#include <utility>

namespace NDOPS_API ndops {

namespace detail {

class Fusion;

/// While it lives, this thread's elementwise ops are put off. Inside another, it does nothing.
class FusionScope {
 public:
  FusionScope();
  /// Without `finish`, an exception is on its way. Results that outlive it are still computed.
  ~FusionScope();
  FusionScope(const FusionScope&) = delete;
  FusionScope& operator=(const FusionScope&) = delete;

  /// Computes the results that are still referred to.
  void finish();

 private:
  Fusion* fusion_;
};

template <class F, class... Arguments>
decltype(auto) call_fused(F& function, Arguments&&... arguments) {
  FusionScope scope;
  if constexpr (std::is_void_v<std::invoke_result_t<F&, Arguments...>>) {
    function(std::forward<Arguments>(arguments)...);
    scope.finish();
  } else {
    decltype(auto) result = function(std::forward<Arguments>(arguments)...);
    scope.finish();
    if constexpr (std::is_rvalue_reference_v<decltype(result)>) return static_cast<decltype(result)>(result);
    else return result;
  }
}

}  // namespace detail

/// A function whose elementwise ops, casts and closing reductions share kernels. `fuse` makes one.
template <class F>
class Fused {
 public:
  /// Keeps `function`.
  explicit Fused(F function) : function_(std::move(function)) {}

  /// Calls the function, and returns what it does.
  template <class... Arguments>
    requires std::is_invocable_v<const F&, Arguments...>
  decltype(auto) operator()(Arguments&&... arguments) const {
    return detail::call_fused(function_, std::forward<Arguments>(arguments)...);
  }
  /// The same for a function that changes what it has captured.
  template <class... Arguments>
    requires std::is_invocable_v<F&, Arguments...>
  decltype(auto) operator()(Arguments&&... arguments) {
    return detail::call_fused(function_, std::forward<Arguments>(arguments)...);
  }

 private:
  F function_;
};

/// A function that means what `function` does, in fewer passes over memory. `function` may take and return anything,
/// and runs at every call.
///
///     const auto step = nd::fuse([](const NDArray& x, const NDArray& y) { return (exp(x - y) * 2).sum(-1); });
template <class F>
Fused<F> fuse(F function) {
  return Fused<F>(std::move(function));
}

}  // namespace NDOPS_API ndops
