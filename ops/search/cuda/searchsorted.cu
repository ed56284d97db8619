// Binary search, with a thread for each value; or a search tree, if many values of a row's own dtype share that row.
#include "ops/engine/cuda/visit.cuh"
#include "ops/search/cuda/search_tree.cuh"

namespace ndops::detail {

void helpers::searchsorted(Cuda launch, const Operand& out, const SortedRows& rows, const Operand& values, bool right) {
  using namespace searching;
  searching::searchsorted(launch, out, rows, values, right,
                          [&]<class Queries>(const Loop<3>& loop, const Bisect<Queries>& bisect) {
                            if constexpr (std::same_as<Queries, PlainQueries<typename Queries::Bits>>) {
                              if (suits_tree(loop, rows.length)) return search_through_tree(launch, loop, bisect);
                            }
                            visit_all(launch, loop, bisect);
                          });
}

}  // namespace ndops::detail
