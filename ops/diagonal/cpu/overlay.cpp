#include "ops/diagonal/helpers.hpp"
#include "ops/diagonal/tuning.hpp"
#include "ops/element/arithmetic.hpp"
#include "ops/engine/views.hpp"
#include "src/runtime/threads.hpp"

namespace ndops::detail::helpers {

// A batch of small matrices is written a slab at a time, so that the diagonals find their lines in the cache.
void overlay_diagonal(Cpu launch, const Operand& out, const Operand* background, const Operand& diagonal,
                      std::int64_t offset) {
  const std::int64_t batch = out.layout.extent(0);
  if (out.rank() == 2 || !out.layout.is_dense() || out.size() <= overlaying::kSlabElements ||
      out.size() / batch > overlaying::kSlabElements) {
    return overlay_in_two_steps(launch, out, background, diagonal, offset);
  }
  const std::int64_t step = overlaying::kSlabElements / (out.size() / batch);
  parallel_for(threads_for(out.size()), ceil_div(batch, step), [&](std::int64_t first, std::int64_t last, int) {
    for (std::int64_t start = first * step; start < last * step; start += step) {
      const auto slab_of = [&](const Operand& whole) {
        return narrowed(whole, 0, start, std::min(step, batch - start));
      };
      const Operand under = slab_of(background != nullptr ? *background : out);
      overlay_in_two_steps(launch, slab_of(out), background != nullptr ? &under : nullptr, slab_of(diagonal), offset);
    }
  });
}

}  // namespace ndops::detail::helpers
