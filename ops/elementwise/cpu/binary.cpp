#include "ops/common/cpu/map.hpp"
#include "ops/elementwise/helpers.hpp"

namespace ndops {

void helpers::binary(Cpu on, elementwise::Binary functor, const Operand& out, const Operand& a, const Operand& b) {
  elementwise::switch_binary(functor, a.dtype, [&]<class T>(auto f, T) { map<T, T, T>(on, f, out, a, b); });
}

}  // namespace ndops
