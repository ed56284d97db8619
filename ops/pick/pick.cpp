// Declares sample and non_max_suppression: their options, their checks and their typed calls.
#include <cmath>
#include <ndops/ops/pick.hpp>

#include "ops/declare/declare.hpp"
#include "ops/engine/staging.hpp"
#include "ops/pick/helpers.hpp"
#include "ops/sort/helpers.hpp"
#include "shape/broadcast.hpp"

namespace ndops {

using namespace detail;

namespace {

void check_is_share(const char* name, double value) {
  if (!(value >= 0 && value <= 1)) fail<ArgumentError>("'{}' must be from 0 to 1, got {}", name, value);
}

void infer_sample(Inference& op, const SampleOptions& options) {
  constexpr std::int64_t kMaxVocabulary = 1 << 30;
  const ArrayInfo &logits = op.input(0), &draws = op.input(1);
  check_has_axes("logits", logits);
  if (logits.shape().back() < 1 || logits.shape().back() > kMaxVocabulary)
    fail<ShapeError>("'logits' must have a last axis of 1 to {} tokens, got {}", kMaxVocabulary, logits.shape());
  const Shape rows = logits.shape().without(-1);
  if (!broadcasts_to(draws.shape(), rows))
    fail<ShapeError>("'draws' must broadcast to {}, the rows of 'logits', got {}", rows, draws.shape());
  if (!(options.temperature >= 0) || std::isinf(options.temperature))
    fail<ArgumentError>("'temperature' must be finite, and 0 or more, got {}", options.temperature);
  if (options.top_k && *options.top_k < 1) fail<ArgumentError>("'top_k' must be 1 or more, got {}", *options.top_k);
  check_is_share("top_p", options.top_p);
  op.add_output(DType::int64, rows);
}

template <class Backend>
void run_sample(Backend launch, const SampleOptions& options) {
  const Operand &given = launch->input(0), &draws = launch->input(1);
  const Staged out(launch, launch->output(0), in_c_order(launch->output(0)));
  const std::int64_t rows = out.operand().size(), vocabulary = given.shape().back();
  const Operand logits = with_shape(launch, given, {rows, vocabulary});
  SampleJob job{out.operand(),
                dense(launch, draws.view(broadcast_layout(draws.layout, out.operand().shape()))),
                {},
                nullptr,
                options.temperature,
                options.top_p};
  if (const std::int64_t kept = options.temperature == 0 ? 1 : options.top_k.value_or(vocabulary); kept < vocabulary) {
    const Operand tokens = launch->scratch(DType::int64, {rows, kept});
    job.logits = launch->scratch(logits.dtype, tokens.shape());
    job.tokens = tokens.as<std::int64_t>();
    helpers::sort(launch, {logits, 1, true, &job.logits, &tokens});
  } else {
    job.logits = Staged(launch, logits, in_rows_along(logits, 1)).load();
  }
  helpers::sample(launch, job);
  out.store();
}

const auto& sample_op() {
  static const auto kOp = kernel_op<SampleOptions>(
      {.name = "sample",
       .doc = "Draws a token from each row of logits: in order of falling probability, the one at which the kept mass "
              "passes the draw's share of it.",
       .inputs = {{"logits", DTypeSet::floats()}, {"draws", DTypeSet::floats()}},
       .outputs = {"tokens"},
       .options = {{"temperature", &SampleOptions::temperature,
                    "The logits are divided by it. At 0 the best token is taken."},
                   {"top_k", &SampleOptions::top_k, "Keep only this many of the best tokens."},
                   {"top_p", &SampleOptions::top_p,
                    "Of those, keep only the fewest best whose probabilities reach this share."}},
       .infer = infer_sample,
       .number_dtype = [](Arguments, int) { return DType::float64; }},
      [](auto launch, const SampleOptions& options) { run_sample(launch, options); });
  return kOp;
}

void infer_suppression(Inference& op, const NonMaxSuppressionOptions& options) {
  const ArrayInfo& boxes = op.input(0);
  if (boxes.rank() != 2 || boxes.shape()[1] != 4) fail<ShapeError>("'boxes' must be [n, 4], got {}", boxes.shape());
  for (int i = 1; i < op.input_count(); ++i) {
    if (op.input(i).shape() == Shape{boxes.shape()[0]}) continue;
    fail<ShapeError>("'{}' must be [{}], with an element for each box, got {}", i == 1 ? "scores" : "classes",
                     boxes.shape()[0], op.input(i).shape());
  }
  check_is_share("iou_threshold", *options.iou_threshold);
  if (!options.capacity) return op.add_unsized_output(DType::int64);
  if (*options.capacity < 0) fail<ArgumentError>("'capacity' must be 0 or more, got {}", *options.capacity);
  op.add_output(DType::int64, {*options.capacity});
}

const auto& suppression_op() {
  using Options = NonMaxSuppressionOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "non_max_suppression",
       .doc =
           "The positions of the boxes that no better kept box of their class overlaps, best first. Without 'capacity' "
           "it waits for the GPU to count them.",
       .inputs = {{"boxes", DTypeSet::floats() | DTypeSet::integers()},
                  {"scores"},
                  {"classes", DTypeSet::integers(), InputCount::optional}},
       .outputs = {"positions"},
       .options = {{"iou_threshold", &Options::iou_threshold,
                    "A box suppresses a worse one if their intersection over their union is above this."},
                   {"capacity", &Options::capacity, "Give exactly this many positions, padded with -1."}},
       .infer = infer_suppression},
      [](auto launch, const Options& options) {
        const Operand &scores = launch->input(1), order = launch->scratch(DType::int64, scores.shape());
        if (order.size() > 0) helpers::sort(launch, {scores, 0, true, nullptr, &order});
        helpers::suppress(launch, {launch->input(0), launch->has_input(2) ? &launch->input(2) : nullptr, order,
                                   *options.iou_threshold, options.capacity});
      });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::pick_ops() { return {sample_op(), suppression_op()}; }

NDArray sample(const NDArray& logits, Argument draws, const SampleOptions& options, const Call& call) {
  return only(sample_op()({logits, draws}, options, call));
}
NDArray non_max_suppression(const NDArray& boxes, const NDArray& scores, const NonMaxSuppressionOptions& options,
                            const Call& call) {
  return only(suppression_op()({boxes, scores}, options, call));
}
NDArray non_max_suppression(const NDArray& boxes, const NDArray& scores, const NDArray& classes,
                            const NonMaxSuppressionOptions& options, const Call& call) {
  return only(suppression_op()({boxes, scores, classes}, options, call));
}

}  // namespace ndops
