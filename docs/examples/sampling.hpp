#pragma once

#include <ndops/ndops.hpp>

namespace examples {

namespace nd = ndops;

/// Draws a token for each row of `logits`, [batch, vocabulary], given a uniform number for each in `draws`, [batch].
/// Only the `k` likeliest tokens can be drawn, and of those only the first that together reach probability `p`.
/// Nothing here waits for the GPU.
inline nd::NDArray sample_tokens(const nd::NDArray& logits, const nd::NDArray& draws, std::int64_t k, double p) {
  const auto [best, tokens] = nd::top_k(logits, {.k = k});
  const nd::NDArray chances = nd::softmax(nd::cast(best, {.dtype = nd::DType::float32}));
  const nd::NDArray kept = nd::where(nd::cumsum(chances, {.exclusive = true}) < p, chances, 0);

  // The first token at which the running total passes the draw's share of the whole.
  const nd::NDArray totals = nd::cumsum(kept);
  const nd::NDArray target = draws.expand_dims(1) * totals.slice(nd::all, -1, nd::new_axis);
  const nd::NDArray choice = nd::argmax((totals > target) & (kept > 0), {.axes = 1, .keep_dims = true});
  return nd::take_along_axis(tokens, choice).squeeze(1);
}

}  // namespace examples
