// Declares einsum, which contracts two operands at a time as one batched matrix product. The order is greedy: it takes
// the pair whose result is smallest beside the two.
#include <algorithm>
#include <map>
#include <ndops/ops/copy.hpp>
#include <ndops/ops/elementwise.hpp>
#include <ndops/ops/linalg.hpp>
#include <ndops/ops/reduce.hpp>

#include "ops/declare/layers.hpp"
#include "ops/linalg/equation.hpp"

namespace ndops {

using namespace detail;

namespace {

/// An array with a different label for each axis.
struct Term {
  NDArray array;
  Labels labels;

  /// A view whose axes have these labels, which are all of its own.
  NDArray arranged(const Labels& order) const {
    Dims axes;
    for (const char label : order) axes.push_back(static_cast<std::int64_t>(labels.find(label)));
    return array.permute(axes);
  }
};

bool has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

/// Those of `labels` that are in `others`, or with `wanted` false those that are not.
Labels among(Labels labels, const Labels& others, bool wanted = true) {
  std::erase_if(labels, [&](char label) { return has(others, label) != wanted; });
  return labels;
}

/// Takes the diagonal of each repeated label, and drops the axes of extent 1, which is how they broadcast.
Term term_of(NDArray array, Labels labels) {
  for (int axis = array.rank() - 1; axis >= 0; --axis) {
    if (array.extent(axis) != 1) continue;
    array = array.squeeze(axis);
    labels.erase(axis, 1);
  }
  for (std::size_t first = 0; first < labels.size();) {
    const char label = labels[first];
    const std::size_t second = labels.find(label, first + 1);
    if (second == Labels::npos) {
      ++first;
      continue;
    }
    Dims axes;
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      if (axis != first && axis != second) axes.push_back(static_cast<std::int64_t>(axis));
    }
    for (const std::size_t axis : {first, second}) axes.push_back(static_cast<std::int64_t>(axis));
    array = array.permute(axes).diagonal();
    labels.erase(second, 1).erase(first, 1).push_back(label);
  }
  return {array, labels};
}

class Contraction {
 public:
  Contraction(std::span<const NDArray> inputs, const EinsumOptions& options, const Context& context)
      : equation_(*options.equation, inputs), tf32_(options.tf32), on_{.context = context}, context_(context) {
    for (std::size_t i = 0; i < inputs.size(); ++i) terms_.push_back(term_of(inputs[i], equation_.inputs[i]));
  }

  NDArray result() {
    DType dtype = terms_[0].array.dtype();
    for (const Term& term : terms_) dtype = promote(dtype, term.array.dtype());
    // 16-bit floats round only once, so they are widened if there is more than one step.
    std::size_t steps = terms_.size() - 1;
    for (std::size_t i = 0; i < terms_.size(); ++i) steps += lone_labels(i).empty() ? 0 : 1;
    const DType working = steps > 1 && size_of(dtype) == 2 ? DType::float32 : dtype;

    for (std::size_t i = 0; i < terms_.size(); ++i) sum_lone_labels(i, working);
    while (terms_.size() > 1) contract_best_pair();
    const NDArray last = terms_[0].arranged(among(equation_.output, terms_[0].labels));
    const bool is_ready = steps > 0 && working == dtype && last.shape_info().is_dense();
    return (is_ready ? last : cast(last, {dtype}, on_)).reshape(shape_of(equation_.output), context_);
  }

 private:
  Shape shape_of(const Labels& labels) const {
    Shape shape;
    for (const char label : labels) shape.push_back(equation_.extents.at(label));
    return shape;
  }
  std::int64_t size_of_axes(const Labels& labels) const { return ShapeInfo(shape_of(labels)).size(); }

  /// The labels that the output has, or a term other than these two.
  Labels needed_beyond(std::size_t i, std::size_t j) const {
    Labels needed = equation_.output;
    for (std::size_t other = 0; other < terms_.size(); ++other) {
      if (other != i && other != j) needed += terms_[other].labels;
    }
    return needed;
  }
  Labels lone_labels(std::size_t i) const { return among(terms_[i].labels, needed_beyond(i, i), false); }

  void sum_lone_labels(std::size_t i, DType dtype) {
    const Labels lone = lone_labels(i);
    auto& [array, labels] = terms_[i];
    if (array.dtype() != dtype) array = cast(array, {dtype}, on_);
    if (lone.empty()) return;
    Dims axes;
    for (const char label : lone) axes.push_back(static_cast<std::int64_t>(labels.find(label)));
    array = reduce_sum(array, {.axes = axes}, on_);
    labels = among(labels, lone, false);
  }

  double growth_of(std::size_t i, std::size_t j) const {
    const Term &a = terms_[i], &b = terms_[j];
    double size = 1;
    for (const char label : among(a.labels + among(b.labels, a.labels, false), needed_beyond(i, j)))
      size *= static_cast<double>(equation_.extents.at(label));
    return size - static_cast<double>(a.array.size()) - static_cast<double>(b.array.size());
  }

  void contract_best_pair() {
    std::size_t first = 0, second = 1;
    for (std::size_t j = 2; j < terms_.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        if (growth_of(i, j) < growth_of(first, second)) std::tie(first, second) = std::pair(i, j);
      }
    }
    terms_[first] = product(terms_[first], terms_[second], needed_beyond(first, second));
    terms_.erase(terms_.begin() + static_cast<std::ptrdiff_t>(second));
  }

  Term product(const Term& a, const Term& b, const Labels& needed) const {
    const Labels both = among(a.labels, b.labels), batch = among(both, needed), depth = among(both, needed, false);
    const Labels rows = among(a.labels, both, false), columns = among(b.labels, both, false);
    const auto matrices = [&](const Term& term, const Labels& down, const Labels& across) {
      return term.arranged(batch + down + across)
          .reshape({size_of_axes(batch), size_of_axes(down), size_of_axes(across)}, context_);
    };
    const NDArray left = matrices(a, rows, depth), right = matrices(b, depth, columns);
    const NDArray result = depth.empty() ? multiply(left, right, {}, on_) : matmul(left, right, {tf32_}, on_);
    const Labels labels = batch + rows + columns;
    return {result.reshape(shape_of(labels), context_), labels};
  }

  Equation equation_;
  bool tf32_;
  Call on_;
  const Context& context_;
  std::vector<Term> terms_;
};

const auto& einsum_op() {
  static const Op<EinsumOptions> kOp(
      {.name = "einsum",
       .doc = "Sums of products in Einstein's notation, as a series of matrix products.",
       .inputs = {{"xs", DTypeSet::floats(), InputCount::one_or_more}},
       .outputs = {"result"},
       .options = {{"equation", &EinsumOptions::equation, "A letter for each axis, as NumPy has them: bij,bjk->bik."},
                   tf32_option<EinsumOptions>()},
       .compose = [](std::span<const NDArray> inputs, const EinsumOptions& options, const Context& context) {
         return Arrays{Contraction(inputs, options, context).result()};
       }});
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::einsum_ops() { return {einsum_op()}; }

NDArray einsum(const Arrays& xs, const EinsumOptions& options, const Call& call) {
  return only(einsum_op()(xs, options, call));
}

}  // namespace ndops
