// Attention of 16-bit floats through cuDNN, whose FlashAttention engine knows this graph of products and a softmax.
#include "ops/vendor/cuda/cudnn.hpp"

#include <algorithm>

#include "ops/attention/cuda/paths.hpp"
#include "ops/attention/tuning.hpp"
#include "ops/engine/staging.hpp"
#include "ops/engine/views.hpp"
#include "shape/views.hpp"

namespace ndops::detail::attending {
namespace {

using cudnn::Attribute;
using cudnn::Tensor;

/// The elements between aligned addresses.
constexpr std::int64_t kAligned = cudnn::kAlignment / 2;

class AttentionGraph {
 public:
  explicit AttentionGraph(cudnn::Graph& graph) : graph_(graph) {}

  /// Its addresses are those of q, k, v, out and the scale; then the bias's; and then for a causal mask those of -inf
  /// and, if they differ, of the counts of keys and of queries.
  void describe(const AttentionJob& job, const std::optional<Operand>& bias) {
    const Tensor q = graph_.operand(job.q), k = graph_.operand({job.k.dtype, permuted(job.k.layout, {0, 1, 3, 2})});
    const Tensor v = graph_.operand(job.v), out = graph_.operand(job.out);
    Tensor scores = graph_.temporary(CUDNN_DATA_FLOAT, q.shape.with(3, k.shape[3]));
    multiply(scores, q, k);
    scores = map(CUDNN_POINTWISE_MUL, {scores, graph_.number(CUDNN_DATA_FLOAT)});
    if (bias) scores = map(CUDNN_POINTWISE_ADD, {scores, graph_.operand(*bias)});
    if (job.causal) scores = without_later_keys(scores);

    const Tensor top = reduce(CUDNN_REDUCE_TENSOR_MAX, scores);
    const Tensor weights = map(CUDNN_POINTWISE_EXP, {map(CUDNN_POINTWISE_SUB, {scores, top})});
    const Tensor total = reduce(CUDNN_REDUCE_TENSOR_ADD, weights);
    // Nothing reads this log-sum-exp, but the engine expects it.
    map(CUDNN_POINTWISE_ADD, {top, map(CUDNN_POINTWISE_LOG, {total})});
    multiply(out, map(CUDNN_POINTWISE_DIV, {weights, total}, cudnn::data_type_of(job.v.dtype)), v);
  }

 private:
  Tensor without_later_keys(const Tensor& scores) {
    const Tensor hidden = graph_.number(CUDNN_DATA_FLOAT);
    Tensor query = map(CUDNN_POINTWISE_GEN_INDEX, {scores}, CUDNN_DATA_INT32, CUDNN_DATA_FLOAT, 2);
    const Tensor key = map(CUDNN_POINTWISE_GEN_INDEX, {scores}, CUDNN_DATA_INT32, CUDNN_DATA_FLOAT, 3);
    if (scores.shape[2] != scores.shape[3]) {
      for (const cudnnPointwiseMode_t mode : {CUDNN_POINTWISE_ADD, CUDNN_POINTWISE_SUB})
        query = map(mode, {query, graph_.number(CUDNN_DATA_INT32)}, CUDNN_DATA_INT32, CUDNN_DATA_INT32);
    }
    const Tensor is_seen = map(CUDNN_POINTWISE_CMP_GE, {query, key}, CUDNN_DATA_BOOLEAN, CUDNN_DATA_BOOLEAN);
    return map(CUDNN_POINTWISE_BINARY_SELECT, {scores, hidden, is_seen});
  }

  Tensor map(cudnnPointwiseMode_t mode, const std::vector<Tensor>& inputs, cudnnDataType_t type = CUDNN_DATA_FLOAT,
             cudnnDataType_t arithmetic = CUDNN_DATA_FLOAT, std::optional<std::int64_t> axis = {}) {
    constexpr std::array kInputs{CUDNN_ATTR_OPERATION_POINTWISE_XDESC, CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
                                 CUDNN_ATTR_OPERATION_POINTWISE_TDESC};
    std::vector<Attribute> settings{{CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode},
                                    {CUDNN_ATTR_POINTWISE_MATH_PREC, arithmetic}};
    if (axis) settings.emplace_back(CUDNN_ATTR_POINTWISE_AXIS, Dims{*axis});
    Tensor result = graph_.temporary(type, inputs[0].shape);
    std::vector<Attribute> operands{
        {CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, graph_.describe(CUDNN_BACKEND_POINTWISE_DESCRIPTOR, settings)},
        {CUDNN_ATTR_OPERATION_POINTWISE_YDESC, result.descriptor},
        {CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, CUDNN_TYPE_FLOAT, 1.0F},
        {CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, CUDNN_TYPE_FLOAT, 1.0F}};
    for (std::size_t i = 0; i < inputs.size(); ++i) operands.emplace_back(kInputs[i], inputs[i].descriptor);
    graph_.add(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR, operands);
    return result;
  }

  Tensor reduce(cudnnReduceTensorOp_t kind, const Tensor& x) {
    Tensor result = graph_.temporary(CUDNN_DATA_FLOAT, x.shape.with(3, 1));
    const cudnn::Descriptor settings =
        graph_.describe(CUDNN_BACKEND_REDUCTION_DESCRIPTOR,
                        {{CUDNN_ATTR_REDUCTION_COMP_TYPE, CUDNN_DATA_FLOAT},
                         {CUDNN_ATTR_REDUCTION_OPERATOR, CUDNN_TYPE_REDUCTION_OPERATOR_TYPE, kind}});
    graph_.add(CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR,
               {{CUDNN_ATTR_OPERATION_REDUCTION_DESC, settings},
                {CUDNN_ATTR_OPERATION_REDUCTION_XDESC, x.descriptor},
                {CUDNN_ATTR_OPERATION_REDUCTION_YDESC, result.descriptor}});
    return result;
  }

  void multiply(const Tensor& result, const Tensor& a, const Tensor& b) {
    const cudnn::Descriptor settings =
        graph_.describe(CUDNN_BACKEND_MATMUL_DESCRIPTOR, {{CUDNN_ATTR_MATMUL_COMP_TYPE, CUDNN_DATA_FLOAT}});
    graph_.add(CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR, {{CUDNN_ATTR_OPERATION_MATMUL_ADESC, a.descriptor},
                                                           {CUDNN_ATTR_OPERATION_MATMUL_BDESC, b.descriptor},
                                                           {CUDNN_ATTR_OPERATION_MATMUL_CDESC, result.descriptor},
                                                           {CUDNN_ATTR_OPERATION_MATMUL_DESC, settings}});
  }

  cudnn::Graph& graph_;
};

Shape distinct_shape(const Operand& mask) {
  Shape distinct = mask.shape();
  for (int axis = 0; axis < 3; ++axis) {
    if (mask.layout.stride(axis) == 0) distinct[axis] = 1;
  }
  return distinct;
}

/// Whether the mask's copy would be no larger than the memory that it spans. That of overlapping windows would be.
bool can_copy(const Operand& mask) {
  std::int64_t span = 1;
  for (int axis = 0; axis < 4; ++axis) span += (mask.shape()[axis] - 1) * std::abs(mask.layout.stride(axis));
  return ShapeInfo(distinct_shape(mask)).size() <= std::min<std::int64_t>(span, INT32_MAX / 2) &&
         mask.layout.stride(3) != 0;
}

bool suits_engine(const AttentionJob& job) {
  constexpr std::int64_t kMaxWidth = 256;
  const std::int64_t queries = job.q.shape()[2], keys = job.k.shape()[2];
  const auto is_whole = [](std::int64_t width) { return width > 0 && width <= kMaxWidth && width % kAligned == 0; };
  const auto is_countable = [](const Operand& array) { return array.size() <= INT32_MAX; };
  // The engine scales after it takes maxima, and adds a bias of the inputs' dtype alone.
  const bool has_plain_scale = job.scale > 0x1p-60 && job.scale < 0x1p60;
  const bool has_plain_mask = !job.mask || job.mask->dtype == DType::boolean || job.mask->dtype == job.q.dtype;
  const bool has_plain_diagonal = !job.causal || queries == keys || (queries < keys && !job.mask);
  return size_of(job.q.dtype) == 2 && is_whole(job.q.shape()[3]) && is_whole(job.v.shape()[3]) && has_plain_scale &&
         has_plain_mask && has_plain_diagonal &&
         std::ranges::all_of(std::array{job.out, job.q, job.k, job.v}, is_countable) &&
         (!job.mask || can_copy(*job.mask));
}

/// An operand whose rows are all aligned, or its copy.
Staged<Cuda> with_aligned_rows(Cuda launch, const Operand& array) {
  bool suits = is_aligned(array, cudnn::kAlignment);
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t stride = array.layout.stride(axis);
    suits &= array.layout.extent(axis) == 1 || (stride > 0 && stride % kAligned == 0);
  }
  return {launch, array, suits ? std::nullopt : std::optional(ArrayInfo{array.dtype, ShapeInfo(array.shape())})};
}

/// The engine checks the stride even of an axis of extent 1.
Operand with_valid_strides(const Operand& array) {
  Dims strides = array.layout.strides();
  for (int axis = 0; axis < 3; ++axis) {
    if (array.layout.extent(axis) == 1) strides[axis] = ShapeInfo(array.shape()).stride(axis);
  }
  return array.view({array.shape(), strides});
}

/// The mask as what it adds to the scores, in aligned rows. What it broadcasts is not written out.
Operand bias_of(Cuda launch, const Operand& mask, DType dtype) {
  const Shape distinct = distinct_shape(mask);
  const Operand padded = launch->scratch(dtype, distinct.with(3, round_up(distinct[3], kAligned)));
  const Dims& strides = padded.layout.strides();
  write_bias(launch, padded.view({distinct, strides}), mask.view({distinct, mask.layout.strides()}));
  return padded.view({distinct.with(2, mask.shape()[2]), strides.with(2, distinct[2] == 1 ? 0 : strides[2])});
}

}  // namespace

bool attend_by_cudnn(Cuda launch, const AttentionJob& given) {
  if (!suits_engine(given)) return false;
  const ScratchScope scope(*launch);
  const auto input = [&](const Operand& array) { return with_valid_strides(with_aligned_rows(launch, array).load()); };
  const Staged out = with_aligned_rows(launch, given.out);
  const AttentionJob job{with_valid_strides(out.operand()),
                         input(given.q),
                         input(given.k),
                         input(given.v),
                         given.mask,
                         given.scale,
                         given.causal};
  const auto bias = job.mask ? std::optional(bias_of(launch, *job.mask, job.q.dtype)) : std::nullopt;

  float scale = static_cast<float>(job.scale), minus_infinity = hidden<float>();
  auto queries = static_cast<std::int32_t>(job.q.shape()[2]), keys = static_cast<std::int32_t>(job.k.shape()[2]);
  cudnn::Problem problem{
      .key = {CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR, cudnn::data_type_of(job.q.dtype), job.causal},
      .describe = [&](cudnn::Graph& graph) { AttentionGraph(graph).describe(job, bias); }};
  for (const Operand* array : {&job.q, &job.k, &job.v, &job.out}) problem.add_operand(*array, array->data);
  problem.addresses.push_back(&scale);
  if (bias) problem.add_operand(*bias, bias->data);
  if (job.causal) problem.addresses.push_back(&minus_infinity);
  if (job.causal && queries != keys) problem.addresses.insert(problem.addresses.end(), {&keys, &queries});
  if (cudnn::run(launch, problem) == cudnn::Outcome::unsupported) return false;
  if (job.mask || job.causal)
    redo_non_finite_tiles(launch, job, job.mask ? Spread::anywhere : Spread::to_all_later_queries);
  out.store();
  return true;
}

}  // namespace ndops::detail::attending
