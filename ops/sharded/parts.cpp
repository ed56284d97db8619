// ShardedArray, and the calls that move its slices: between processes, and to and from files.
#include "ops/sharded/parts.hpp"

#include <algorithm>

#include "src/io/npy_parts.hpp"

namespace ndops {

using namespace detail;
using namespace detail::sharded;

namespace {

/// Every process's dtype and shape.
std::vector<std::pair<DType, Shape>> describe_each(const NDArray& x, const Communicator& communicator) {
  std::array<std::int64_t, 2 + kMaxRank> mine{static_cast<std::int64_t>(x.dtype()), x.rank()};
  std::ranges::copy(x.shape(), &mine[2]);
  const std::vector<std::int64_t> all = communicator.processes().channel.all_gather(mine);
  std::vector<std::pair<DType, Shape>> each;
  for (std::size_t at = 0; at < all.size(); at += mine.size())
    each.emplace_back(static_cast<DType>(all[at]), Shape(std::span(all).subspan(at + 2, all[at + 1])));
  return each;
}

void check_has_axis(const Shape& shape) {
  if (shape.empty()) throw ShapeError("a sharded array needs an axis to split, got rank 0");
}

Vector offsets_of_parts(const NDArray& part, const Communicator& communicator) {
  check_has_axis(part.shape());
  check_indices(part);
  const auto each = describe_each(part, communicator);
  const auto& [first_dtype, first_shape] = each[0];
  Vector offsets{0};
  for (const auto& [dtype, shape] : each) {
    const std::size_t process = offsets.size() - 1;
    if (dtype != first_dtype)
      fail<DTypeError>("the parts must have one dtype, got {} on process 0 and {} on {}", first_dtype, dtype, process);
    if (shape.without(0) != first_shape.without(0)) {
      fail<ShapeError>("the parts may differ only along axis 0, got {} on process 0 and {} on {}", first_shape, shape,
                       process);
    }
    offsets.push_back(ShapeInfo(shape.with(0, offsets.back() + shape[0])).extent(0));
  }
  return offsets;
}

/// The offsets at which process `root` has everything.
Vector all_on(int root, std::int64_t length, const Communicator& communicator) {
  if (root < 0 || root >= communicator.size())
    fail<ArgumentError>("'root' must be from 0 to {}, got {}", communicator.size() - 1, root);
  Vector offsets(communicator.size() + 1, length);
  std::fill_n(offsets.begin(), root + 1, 0);
  return offsets;
}

Range part_at(const Vector& offsets, int process) { return {offsets[process], offsets[process + 1]}; }

/// What a part that starts at `start` has of another process's range.
NDArray overlap(const NDArray& part, std::int64_t start, const Vector& offsets, int process) {
  const auto inside = [&](std::int64_t at) { return std::clamp<std::int64_t>(at - start, 0, part.extent(0)); };
  return part[Range{inside(offsets[process]), inside(offsets[process + 1])}];
}

}  // namespace

Vector sharded::even_offsets(std::int64_t length, int pieces) {
  Vector offsets(pieces + 1);
  for (int i = 0; i <= pieces; ++i) offsets[i] = even_start(length, i, pieces);
  return offsets;
}

NDArray sharded::stand_in(const ShardedArray& x) {
  return NDArray::scalar(0, x.dtype()).broadcast_to(x.shape().with(0, std::min<std::int64_t>(length_of(x), 1)));
}

void sharded::check_crosses_split(const ShardedArray& x, const Axes& axes) {
  const Dims list = axes.resolve(x.local().rank());
  if (std::ranges::find(list, 0) == list.end())
    fail<AxisError>("it must run across axis 0, which is split, got axes {}; for the others, use map", list);
}

NDArray sharded::resplit(const ShardedArray& x, const Vector& offsets) {
  if (offsets == x.offsets()) return x.local();
  Processes& processes = x.communicator().processes();
  const int me = x.communicator().rank();
  NDArray part = processes.inbox(x.shape().with(0, offsets[me + 1] - offsets[me]), x.dtype());
  Processes::Transfers sends, receives;
  for (int process = 0; process < x.communicator().size(); ++process) {
    sends.push_back({process, overlap(x.local(), x.start(), offsets, process)});
    receives.push_back({process, overlap(part, offsets[me], x.offsets(), process)});
  }
  processes.exchange(sends, receives);
  return part;
}

NDArray sharded::lined_up(const char* name, const ShardedArray& x, const ShardedArray& like) {
  if (&x.communicator().processes() != &like.communicator().processes())
    fail<ArgumentError>("'{}' must be on the same Communicator as the other array", name);
  if (length_of(x) != length_of(like))
    fail<ShapeError>("'{}' must have the length of the other array, {}, got {}", name, like.shape(), x.shape());
  return resplit(x, like.offsets());
}

NDArray sharded::lined_up_weights(const ShardedArray& weights, const ShardedArray& like) {
  if (weights.local().rank() != like.local().rank())
    fail<ShapeError>("'weights' must have the rank of the other array, {}, got {}", like.shape(), weights.shape());
  return lined_up("weights", weights, like);
}

ShardedArray::ShardedArray(NDArray part, const Communicator& communicator)
    : local_(std::move(part)),
      communicator_(communicator),
      offsets_(collectively(communicator, nullptr, {}, [&] { return offsets_of_parts(local_, communicator); })) {}

ShardedArray::ShardedArray(NDArray part, const Communicator& communicator, std::vector<std::int64_t> offsets)
    : local_(std::move(part)), communicator_(communicator), offsets_(std::move(offsets)) {}

ShardedArray ShardedArray::map(const std::function<NDArray(const NDArray&)>& f) const {
  return collectively(*this, nullptr, {}, [&] { return ShardedArray(f(local_), communicator_); });
}

ShardedArray scatter(const NDArray& x, const Communicator& communicator, int root) {
  return collectively(communicator, "scatter", {root}, [&] {
    const bool is_root = communicator.rank() == root;
    all_on(root, 0, communicator);
    const auto [dtype, shape] = describe_each(is_root ? x : NDArray(), communicator)[root];
    check_has_axis(shape);
    return rebalance(
        {is_root ? x : NDArray::empty(shape.with(0, 0), dtype), communicator, all_on(root, shape[0], communicator)});
  });
}

NDArray gather(const ShardedArray& x) {
  return collectively(x, "gather", {}, [&] {
    if (is_alone(x)) return x.local();
    Processes& processes = x.communicator().processes();
    const NDArray dense = x.local().contiguous();
    NDArray whole = processes.inbox(x.shape(), x.dtype());
    Processes::Transfers sends, receives;
    for (int process = 0; process < x.communicator().size(); ++process) {
      sends.push_back({process, dense});
      receives.push_back({process, whole[part_at(x.offsets(), process)]});
    }
    processes.exchange(sends, receives);
    return whole;
  });
}

NDArray gather(const ShardedArray& x, int root) {
  return collectively(x, "gather", {root}, [&] { return resplit(x, all_on(root, length_of(x), x.communicator())); });
}

ShardedArray rebalance(const ShardedArray& x) {
  return collectively(x, "rebalance", {}, [&] {
    const Vector offsets = even_offsets(length_of(x), x.communicator().size());
    return ShardedArray(resplit(x, offsets), x.communicator(), offsets);
  });
}

ShardedArray rebalance(const ShardedArray& x, const ShardedArray& like) {
  return collectively(x, "rebalance", {like},
                      [&] { return ShardedArray(lined_up("x", x, like), x.communicator(), like.offsets()); });
}

ShardedArray load_sharded(const std::filesystem::path& path, const Communicator& communicator) {
  return collectively(communicator, "load_sharded", {}, [&] {
    Vector offsets;
    NDArray part = read_npy_part(path, [&](std::int64_t length) {
      offsets = even_offsets(length, communicator.size());
      return std::pair(offsets[communicator.rank()], offsets[communicator.rank() + 1]);
    });
    ShardedArray x(std::move(part), communicator);
    if (x.offsets() != offsets)
      fail<FileError>("cannot load '{}': its length differs between processes", path.string());
    return x;
  });
}

void save_sharded(const std::filesystem::path& path, const ShardedArray& x) {
  Processes& processes = x.communicator().processes();
  processes.run("save_sharded", Signature(x, path.filename().string()).hash(), [&] {
    const std::string header = npy_file_header({x.dtype(), x.shape()});
    std::optional<AtomicFile> file;
    std::string draft;
    if (x.communicator().rank() == 0) {
      check_is_no_stream(path);
      draft = file.emplace(path).draft();
      file->write(std::as_bytes(std::span(header)));
    }
    draft = processes.channel.broadcast(draft, 0);
    write_npy_part(path, draft, header.size() + x.start() * slice_size(x.local()) * size_of(x.dtype()), x.local());
    processes.channel.agree();
    if (file) file->commit();
  });
}

}  // namespace ndops
