// Lists the families. Self-registration would vanish from a static archive.
#include "ops/declare/families.hpp"
#include "src/registry/registry.hpp"

std::vector<ndops::AnyOp> ndops::detail::builtin_ops() {
  std::vector<AnyOp> ops;
  for (const auto family :
       {band_ops, normalize_ops, copy_ops, create_ops, diagonal_ops, elementwise_ops, index_ops, join_ops, group_ops,
        linalg_ops, random_ops, reduce_ops, scan_ops, search_ops, sort_ops, view_ops}) {
    for (const AnyOp& op : family()) ops.push_back(op);
  }
  return ops;
}
