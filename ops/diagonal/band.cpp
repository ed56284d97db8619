// Declares the ops that keep a band of each matrix.
#include <ndops/ops/diagonal.hpp>

#include "ops/declare/declare.hpp"
#include "ops/diagonal/helpers.hpp"

namespace ndops {

using namespace detail;

namespace {

void infer_band(Inference& op) {
  const ArrayInfo& x = op.input(0);
  check_is_matrices("x", x.shape());
  op.add_output(x.dtype, x.shape());
}

template <class Options>
Op<Options> band_op(const char* name, const char* doc, std::vector<Option<Options>> options,
                    helpers::Band (*band_for)(const Options&)) {
  return kernel_op<Options>({.name = name,
                             .doc = doc,
                             .inputs = {{"x"}},
                             .outputs = {"result"},
                             .options = std::move(options),
                             .in_place = InPlace::matching_input,
                             .infer = [](Inference& op, const Options&) { infer_band(op); }},
                            [band_for](auto launch, const Options& given) {
                              helpers::keep_band(launch, launch->output(0), launch->input(0), band_for(given));
                            });
}

Option<TriangleOptions> triangle_option() {
  return {"offset", &TriangleOptions::offset, "The last diagonal to keep: positive is above the main one."};
}

const auto& triu_op() {
  static const auto kOp =
      band_op<TriangleOptions>("triu", "The upper triangle of each matrix, and zero below.", {triangle_option()},
                               [](const TriangleOptions& options) { return helpers::Band{options.offset, INT64_MAX}; });
  return kOp;
}

const auto& tril_op() {
  static const auto kOp =
      band_op<TriangleOptions>("tril", "The lower triangle of each matrix, and zero above.", {triangle_option()},
                               [](const TriangleOptions& options) { return helpers::Band{INT64_MIN, options.offset}; });
  return kOp;
}

const auto& band_part_op() {
  using Options = MatrixBandPartOptions;
  static const auto kOp = band_op<Options>(
      "matrix_band_part", "A band around the diagonal of each matrix, and zero elsewhere.",
      {{"lower", &Options::lower, "How many diagonals to keep below the main one; negative keeps them all."},
       {"upper", &Options::upper, "The same above."}},
      [](const Options& options) {
        return helpers::Band{*options.lower < 0 ? INT64_MIN : -*options.lower,
                             *options.upper < 0 ? INT64_MAX : *options.upper};
      });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::band_ops() { return {triu_op(), tril_op(), band_part_op()}; }

NDArray triu(const NDArray& x, const TriangleOptions& options, const Call& call) {
  return only(triu_op()({x}, options, call));
}
NDArray tril(const NDArray& x, const TriangleOptions& options, const Call& call) {
  return only(tril_op()({x}, options, call));
}
NDArray matrix_band_part(const NDArray& x, const MatrixBandPartOptions& options, const Call& call) {
  return only(band_part_op()({x}, options, call));
}

}  // namespace ndops
