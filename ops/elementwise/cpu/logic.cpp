// Compiles the functors of ../logic.hpp for the CPU's map engine.
#include "ops/elementwise/cpu/dispatch.hpp"

namespace ndops::detail {
namespace elementwise {

/// Comparison's choices would keep the loop from vectorising, so here they are made outside it.
template <std::same_as<bool> Out, class T, std::same_as<T> Same>
  requires(!HalfFloat<T>)
void map(Cpu launch, OnWidened<Comparison, bool> f, const Operand& out, CastOperand a, CastOperand b) {
  const Comparison& wanted = f.functor;
  const auto run = [&](auto test) {
    detail::map<std::uint8_t, T, T>(launch, test, out, wanted.above ? b : a, wanted.above ? a : b);
  };
  if (wanted.below == wanted.above)
    run([flip = std::uint8_t{wanted.below}](T x, T y) { return std::uint8_t{x == y} ^ flip; });
  else if (wanted.same) run([](T x, T y) { return x <= y; });
  else run([](T x, T y) { return x < y; });
}

/// Both values are loaded before one is chosen, which takes no branch.
template <class T, std::same_as<std::uint8_t> Condition, std::same_as<T> A, std::same_as<T> B>
void map(Cpu launch, Where /*f*/, const Operand& out, CastOperand condition, CastOperand a, CastOperand b) {
  const auto blend = [](Condition chosen, T x, T y) { return static_cast<T>(y ^ ((x ^ y) & -T{chosen != 0})); };
  detail::map<T, Condition, T, T>(launch, blend, out, condition, a, b);
}

}  // namespace elementwise

void helpers::apply(Cpu launch, const elementwise::Logic& functor, const elementwise::MapJob& job) {
  elementwise::dispatch(launch, functor, job);
}

}  // namespace ndops::detail
