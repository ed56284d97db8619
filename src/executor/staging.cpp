#include "src/executor/staging.hpp"

#include "src/executor/assign.hpp"
#include "src/fusion/fusion.hpp"
#include "src/memory/strided_runs.hpp"
#include "src/memory/submission.hpp"

namespace ndops::detail {
namespace {

using Runs = std::vector<ByteRange>;

/// A view's runs of adjacent elements, in C order, if they are few enough to transfer one by one. Otherwise there are
/// none, and a copy op gathers or scatters the elements.
Runs few_runs_of(const NDArray& array) {
  constexpr std::int64_t kMaxRuns = 16;
  Runs runs;
  const StridedRuns all(array.shape_info(), array.offset() * size_of(array.dtype()), size_of(array.dtype()));
  if (all.count() <= kMaxRuns) all.for_each([&](ByteRange run) { runs.push_back(run); });
  return runs;
}

/// An array with the strides of a dense `array`, over a new buffer that is just large enough.
NDArray array_like(const NDArray& array, const Region& region) {
  const auto skipped = static_cast<std::int64_t>(region.range().begin) / size_of(array.dtype());
  return {std::make_shared<Buffer>(region.bytes()), array.shape_info(), array.dtype(), array.offset() - skipped};
}

/// Calls `use(start)` while it holds a claim on `array`, where `start` is that of its buffer on `context`'s side.
template <class Use>
void with_claim(const NDArray& array, const Context& context, Access access, const Use& use) {
  const ContextGuard scope(context);
  Claim claim(array, access);
  Submission submission(context.state());
  submission.add(claim);
  submission.begin();
  use(claim.data);
  if (claim.writes()) array.buffer()->set_check(claim.region, nullptr);
  submission.commit();
}

void upload(std::byte* target, const std::byte* source, std::size_t bytes, const Context& context) {
  context.state().stream->driver().upload(target, source, bytes, context.state().handle, SourceUse::now);
}

/// Calls `move(run, packed)` for each run, where `packed` is its place when the runs lie one after another.
template <class Move>
void for_each_packed(const Runs& runs, const Move& move) {
  std::size_t packed = 0;
  for (const ByteRange run : runs) move(run, std::exchange(packed, packed + run.size()));
}

}  // namespace

NDArray staged_copy(const NDArray& array, const Context& context) {
  const Region region(array);
  const Runs runs = region.is_dense() ? Runs{region.range()} : few_runs_of(array);
  if (runs.empty()) return dense_copy(array, array.dtype(), array.buffer()->other_side(context.state()));

  NDArray copy = region.is_dense() ? array_like(array, region) : NDArray::empty(array.shape(), array.dtype());
  with_claim(copy, context, Access::overwrite, [&](std::byte* to) {
    if (context.device().is_cuda()) {
      return with_claim(array, shared_cpu_context(), Access::read, [&](const std::byte* from) {
        for_each_packed(runs, [&](ByteRange run, auto at) { upload(to + at, from + run.begin, run.size(), context); });
      });
    }
    array.buffer()->prepare_to_copy(region);
    for_each_packed(runs, [&](ByteRange run, auto at) { array.buffer()->copy_to_host(run, to + at); });
  });
  return copy;
}

void write_back(const NDArray& target, const NDArray& staged, const Context& context) {
  const Context home = target.buffer()->other_side(context.state());
  const Runs runs = staged.shape_info().is_dense() ? few_runs_of(target) : Runs();
  if (runs.empty()) return assign(target, staged, home);

  if (context.device().is_cuda()) staged.buffer()->prepare_to_copy(Region(staged));
  with_claim(target, home, Access::overwrite, [&](std::byte* to) {
    if (home.device().is_cuda()) {
      return with_claim(staged, context, Access::read, [&](const std::byte* from) {
        for_each_packed(runs, [&](ByteRange run, auto at) { upload(to + run.begin, from + at, run.size(), home); });
      });
    }
    for_each_packed(
        runs, [&](ByteRange run, auto at) { staged.buffer()->copy_to_host({at, at + run.size()}, to + run.begin); });
  });
}

NDArray readable_on_host(const NDArray& array) {
  before_use(array, Access::read, "a read");
  const Context& cpu = shared_cpu_context();
  if (may_have_loose_bools(array)) return strict_bools(array, cpu);
  return array.buffer()->needs_staging(Region(array), cpu.state(), Access::read) ? staged_copy(array, cpu) : array;
}

}  // namespace ndops::detail
