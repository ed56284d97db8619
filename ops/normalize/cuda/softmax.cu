// Chooses how to run softmax: a block for each long dense row, tiles of short rows, or else a reduction and a map.
#include <ndops/type_switch.hpp>

#include "ops/engine/cuda/map.cuh"
#include "ops/normalize/cuda/softmax_rows.cuh"
#include "ops/normalize/cuda/softmax_tiles.cuh"
#include "ops/normalize/helpers.hpp"
#include "ops/reduce/helpers.hpp"

namespace ndops::detail {
namespace {

using namespace normalizing;

template <class T>
void softmax_in_two_steps(Cuda launch, const Operand& out, const Operand& given, int axis, bool logarithm) {
  using Real = Widened<T>;
  const Operand x = aligned_with(launch, out, given);
  // In the input's order, so that the reduction writes them directly.
  const ShapeInfo layout = dense_like({x.shape().with(axis, 1), x.layout.strides()});
  const Operand tops{{dtype_of<Real>, layout}, launch->scratch<Real>(2 * layout.size())};
  const Operand rests = tops.view(layout, layout.size());
  helpers::sum_exponentials(launch, {tops, x, {axis, x.rank()}}, rests.data);
  map<T, T, Real, Real>(launch, SoftmaxEpilogue<T, Real>{logarithm}, out, x, tops, rests);
}

}  // namespace

void helpers::softmax(Cuda launch, const Operand& out, const Operand& x, int axis, bool logarithm) {
  switch_floating(x.dtype, [&]<class T>(T) {
    if (softmax_by_rows<T>(launch, out, x, axis, logarithm)) return;
    if (softmax_by_tiles<T>(launch, out, x, axis, logarithm)) return;
    softmax_in_two_steps<T>(launch, out, x, axis, logarithm);
  });
}

}  // namespace ndops::detail
