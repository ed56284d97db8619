#include "ops/common/cpu/map.hpp"
#include "ops/copy/conversion.hpp"
#include "ops/copy/helpers.hpp"

namespace ndops::helpers {

void copy(Cpu on, const Operand& target, const Operand& source) {
  switch_width(target.dtype, [&]<class T>(T) { map<T, T>(on, ConvertTo<T>(), target, source); });
}

void cast(Cpu on, const Operand& target, const Operand& source) {
  switch_conversion(target.dtype, source.dtype,
                    [&]<class To, class From>(To, From) { map<To, From>(on, ConvertTo<To>(), target, source); });
}

}  // namespace ndops::helpers
