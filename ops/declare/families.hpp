// Each family's list of its ops.
#pragma once

#include <ndops/op.hpp>

namespace ndops::detail {

std::vector<AnyOp> attention_ops();
std::vector<AnyOp> band_ops();
std::vector<AnyOp> complex_ops();
std::vector<AnyOp> composed_ops();
std::vector<AnyOp> coordinate_ops();
std::vector<AnyOp> copy_ops();
std::vector<AnyOp> create_ops();
std::vector<AnyOp> diagonal_ops();
std::vector<AnyOp> einsum_ops();
std::vector<AnyOp> elementwise_ops();
std::vector<AnyOp> fourier_ops();
std::vector<AnyOp> image_ops();
std::vector<AnyOp> index_ops();
std::vector<AnyOp> join_ops();
std::vector<AnyOp> group_ops();
std::vector<AnyOp> linalg_ops();
std::vector<AnyOp> match_ops();
std::vector<AnyOp> normalize_ops();
std::vector<AnyOp> order_ops();
std::vector<AnyOp> pick_ops();
std::vector<AnyOp> ragged_ops();
std::vector<AnyOp> random_ops();
std::vector<AnyOp> reduce_ops();
std::vector<AnyOp> run_ops();
std::vector<AnyOp> scan_ops();
std::vector<AnyOp> search_ops();
std::vector<AnyOp> solve_ops();
std::vector<AnyOp> sort_ops();
std::vector<AnyOp> statistic_ops();
std::vector<AnyOp> view_ops();

}  // namespace ndops::detail
