// Lists the families. Self-registration would vanish from a static archive.
#include "ops/declare/families.hpp"
#include "src/registry/registry.hpp"

std::vector<ndops::AnyOp> ndops::detail::builtin_ops() {
  std::vector<AnyOp> ops;
  for (const auto family :
       {attention_ops, band_ops,        complex_ops, composed_ops, coordinate_ops, copy_ops,   create_ops, diagonal_ops,
        einsum_ops,    elementwise_ops, fourier_ops, group_ops,    image_ops,      index_ops,  join_ops,   linalg_ops,
        match_ops,     normalize_ops,   order_ops,   pick_ops,     ragged_ops,     random_ops, reduce_ops, run_ops,
        scan_ops,      search_ops,      solve_ops,   sort_ops,     statistic_ops,  view_ops}) {
    for (const AnyOp& op : family()) ops.push_back(op);
  }
  return ops;
}
