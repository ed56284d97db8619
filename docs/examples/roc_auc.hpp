#pragma once

#include <ndops/ndops.hpp>
#include <stdexcept>

namespace examples {

namespace nd = ndops;

/// The chance that a positive scores above a negative, a tie counting half. Nonzero labels are positive.
/// The pairs are counted in integers, so the result is exact up to its last division.
inline double roc_auc(const nd::NDArray& scores, const nd::NDArray& labels) {
  if (scores.shape() != labels.shape()) throw std::invalid_argument("the scores and the labels must have one shape");
  const nd::NDArray is_positive = labels != 0;
  const nd::NDArray positives = nd::sort(nd::boolean_mask(scores, is_positive));
  const nd::NDArray negatives = nd::sort(nd::boolean_mask(scores, ~is_positive));
  if (positives.size() == 0 || negatives.size() == 0) throw std::invalid_argument("ROC-AUC needs both classes");
  if (nd::isnan(nd::maximum(positives[-1], negatives[-1])).item<bool>()) throw std::invalid_argument("a score is NaN");

  const nd::NDArray below = nd::searchsorted(negatives, positives);
  const nd::NDArray not_above = nd::searchsorted(negatives, positives, {.right = true});
  const auto half_wins = (nd::reduce_sum(below) + nd::reduce_sum(not_above)).item<double>();
  return half_wins / 2 / static_cast<double>(positives.size()) / static_cast<double>(negatives.size());
}

}  // namespace examples
