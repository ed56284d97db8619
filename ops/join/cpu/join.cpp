// Joins and pads by a copy for each part.
#include <vector>

#include "ops/engine/cpu/tasks.hpp"
#include "ops/join/by_copies.hpp"

namespace ndops::detail {
namespace {

using namespace joining;

/// The elements of a slab, which stay in L2; and the fewest that are worth planning a copy for.
constexpr std::int64_t kSlab = 1 << 15, kMinCopy = 1 << 10;

/// For parts that interleave in the output. Threads take slabs of the first axis, and write each part to a slab while
/// that is in cache.
void concat_by_slabs(Cpu launch, const ConcatJob& job, const std::vector<Operand>& places, int threads) {
  const std::int64_t extent = job.out.shape()[0], thickness = kSlab / (job.out.size() / extent);
  parallel_for(threads, ceil_div(extent, thickness), [&](std::int64_t begin, std::int64_t end, int) {
    for (std::int64_t first = begin * thickness; first < end * thickness; first += thickness) {
      const auto slab_of = [&](const Operand& x) { return narrowed(x, 0, first, std::min(thickness, extent - first)); };
      for (std::size_t i = 0; i < places.size(); ++i)
        helpers::copy_or_cast(launch, slab_of(places[i]), slab_of(*job.parts[i]));
    }
  });
}

/// Threads take small parts whole, and share each of the others.
void concat_by_parts(Cpu launch, const ConcatJob& job, const std::vector<Operand>& places, int threads) {
  const std::int64_t most = job.out.size() / threads;
  const auto copy_parts = [&](std::int64_t first, std::int64_t last, bool small) {
    for (std::int64_t i = first; i < last; ++i) {
      if ((places[i].size() <= most) == small) helpers::copy_or_cast(launch, places[i], *job.parts[i]);
    }
  };
  parallel_for(threads, std::ssize(places),
               [&](std::int64_t first, std::int64_t last, int) { copy_parts(first, last, true); });
  copy_parts(0, std::ssize(places), false);
}

}  // namespace

void helpers::concat(Cpu launch, const ConcatJob& job) {
  if (job.out.size() <= kSlab) return concat_by_copies(launch, job);
  std::vector<const Operand*> parts;
  std::vector<Operand> places;
  std::int64_t first = 0;
  for (const Operand* part : job.parts) {
    if (part->size() == 0) continue;
    parts.push_back(part);
    places.push_back(place_of(job, *part, first));
    first += job.extent_of(*part);
  }
  const bool suits_slabs =
      job.axis > 0 && job.out.size() / job.out.shape()[0] <= kSlab && std::ssize(parts) * kMinCopy <= kSlab;
  (suits_slabs ? concat_by_slabs : concat_by_parts)(launch, {job.out, job.axis, parts}, places,
                                                    threads_for(job.out.size()));
}

// Threads take slabs here too, since a thin border shares its cache lines with what it surrounds.
void helpers::pad(Cpu launch, const Operand& out, const Operand& x, const Dims& before, std::uint64_t bits) {
  if (x.size() <= kSlab) return pad_by_copies(launch, out, x, before, bits);
  // A slab has some positions of `axis`, and all of each later axis.
  int axis = x.rank() - 1;
  std::int64_t thickness = kSlab;
  for (; axis > 0 && out.shape()[axis] <= thickness; --axis) thickness /= out.shape()[axis];
  const Operand inside = fill_borders(launch, out, x.shape(), before, bits, axis + 1);

  Dims inner_before = before;
  Loop<3> slabs;
  slabs.add(pieces_of<1>(axis_of(axis, x.layout, inside.layout), thickness, 0));
  for (int outer = axis - 1; outer >= 0; --outer) slabs.add(with_counters<1>(axis_of(outer, x.layout, inside.layout)));
  std::fill_n(inner_before.begin(), axis + 1, 0);
  parallel_for_each(threads_for(inside.size()), slabs, [&](const Offsets<3>& at) {
    const auto slab_of = [&](const Operand& array, std::int64_t offset) {
      Shape shape = array.shape().with(axis, std::min(thickness, x.shape()[axis] - at[2]));
      std::fill_n(shape.begin(), axis, 1);
      return array.view({shape, array.layout.strides()}, offset);
    };
    pad_by_copies(launch, slab_of(inside, at[1]), slab_of(x, at[0]), inner_before, bits);
  });
}

}  // namespace ndops::detail
