// Arrays that span several GPUs and machines. Link ndops::sharded, and start the program with mpirun.
//
// All but the accessors are collective: every process makes the same calls, with the same options, in the same order.
// A call that fails on one process throws on all of them.
#pragma once

#include <mpi.h>

#include <ndops/ndops.hpp>

namespace NDOPS_API ndops {

namespace detail {
class Processes;
}

/// The processes that share arrays, and where each one runs its ops. Copies share a connection, which one thread may
/// use at a time.
class Communicator {
 public:
  /// The processes of `comm`. Those on a machine take its GPUs in turn, unless NDOPS_DEVICE names a device. If the
  /// program has not started MPI, this does, and ends it at exit.
  explicit Communicator(MPI_Comm comm);
  /// The same, with this process's ops on `context`.
  Communicator(MPI_Comm comm, const Context& context);
  /// A move is a copy, so a communicator is never empty.
  Communicator(const Communicator&) = default;
  Communicator& operator=(const Communicator&) = default;
  ~Communicator() = default;

  /// This process's number, from 0.
  int rank() const;
  /// The number of processes.
  int size() const;
  /// Where this process's part of each op runs.
  const Context& context() const;
  /// Whether arrays move by NCCL, as they do if each process has a GPU of its own. Otherwise MPI moves them, through
  /// host memory.
  bool uses_nccl() const;
  /// How many bytes of elements, samples and counts this process has sent to others.
  std::int64_t bytes_sent() const;

  /// Calls `work`, with `context()` current. If it throws on any process, this throws on all.
  void together(const std::function<void()>& work) const;

  /// For the library's own use.
  detail::Processes& processes() const { return *processes_; }

 private:
  std::shared_ptr<detail::Processes> processes_;
};

/// An array that is split along axis 0, with a part on each process. Parts have any lengths, and may be empty.
class ShardedArray {
 public:
  /// The processes' parts, joined in their order. They must agree in dtype, and in shape but for axis 0.
  ShardedArray(NDArray part, const Communicator& communicator);
  /// For the library's own use: parts whose offsets are known.
  ShardedArray(NDArray part, const Communicator& communicator, std::vector<std::int64_t> offsets);

  /// This process's part. It shares the elements.
  const NDArray& local() const { return local_; }
  /// The shape of the whole.
  Shape shape() const { return local_.shape().with(0, offsets_.back()); }
  /// The type of the elements.
  DType dtype() const { return local_.dtype(); }
  /// Process p holds positions `offsets()[p]` up to `offsets()[p + 1]` of axis 0.
  const std::vector<std::int64_t>& offsets() const { return offsets_; }
  /// Where this process's part starts.
  std::int64_t start() const { return offsets_[communicator_.rank()]; }
  /// The processes that hold it.
  const Communicator& communicator() const { return communicator_; }

  /// The array whose parts are `f` of these. Their lengths may change.
  [[nodiscard]] ShardedArray map(const std::function<NDArray(const NDArray& part)>& f) const;

 private:
  NDArray local_;
  Communicator communicator_;
  std::vector<std::int64_t> offsets_;
};

/// Splits a .npy file evenly. Each process reads only the header and its own part.
ShardedArray load_sharded(const std::filesystem::path& path, const Communicator& communicator);
/// Writes one .npy file, in a folder that all the processes share. Each writes its own part, and the old file is
/// replaced only when all have.
void save_sharded(const std::filesystem::path& path, const ShardedArray& x);

/// Splits the array of process `root` evenly. The others' `x` is not looked at.
[[nodiscard]] ShardedArray scatter(const NDArray& x, const Communicator& communicator, int root = 0);
/// The whole array, on every process.
[[nodiscard]] NDArray gather(const ShardedArray& x);
/// The whole array on process `root`, and an empty part of it on the others.
[[nodiscard]] NDArray gather(const ShardedArray& x, int root);
/// The same array, in parts whose lengths differ by at most 1. If no slice moves, it shares the elements.
[[nodiscard]] ShardedArray rebalance(const ShardedArray& x);
/// The same array, split as `like` is, so that their parts line up.
[[nodiscard]] ShardedArray rebalance(const ShardedArray& x, const ShardedArray& like);

// Each op gives what its namesake gives for the whole array. These leave their results sharded.

struct ShardedSortByKeyResult {
  ShardedArray keys, values;
};
struct ShardedUniqueCountsResult {
  ShardedArray values, counts;
};
/// Sorts along an axis. Along axis 0, the result's parts are about equal.
[[nodiscard]] ShardedArray sort(const ShardedArray& x, const SortOptions& options = {});
/// The positions in the whole array that would sort it. Stable.
[[nodiscard]] ShardedArray argsort(const ShardedArray& x, const ArgsortOptions& options = {});
/// Sorts keys, and moves values with them. Stable.
[[nodiscard]] ShardedSortByKeyResult sort_by_key(const ShardedArray& keys, const ShardedArray& values,
                                                 const SortOptions& options = {});
/// The distinct elements, ascending, and how often each occurs.
[[nodiscard]] ShardedUniqueCountsResult unique_counts(const ShardedArray& x);
/// The coordinates of the nonzero elements, each on the process that holds it. `row_order` must be true.
[[nodiscard]] ShardedArray nonzero(const ShardedArray& x, const NonzeroOptions& options = {});
/// Running sums. Like the other scans, it keeps the split of `x`.
[[nodiscard]] ShardedArray cumsum(const ShardedArray& x, const CumsumOptions& options = {});
/// Running products.
[[nodiscard]] ShardedArray cumprod(const ShardedArray& x, const CumprodOptions& options = {});
/// Running minima.
[[nodiscard]] ShardedArray cummin(const ShardedArray& x, const CumminOptions& options = {});
/// Running maxima.
[[nodiscard]] ShardedArray cummax(const ShardedArray& x, const CummaxOptions& options = {});
/// z[i] = values[i] + weights[i] * z[i - 1]. The weights have the rank and the length of the values.
[[nodiscard]] ShardedArray cumsumprod(const ShardedArray& values, const ShardedArray& weights,
                                      const CumsumprodOptions& options = {});
/// The same, with one weight for all.
[[nodiscard]] ShardedArray cumsumprod(const ShardedArray& values, double weight, const CumsumprodOptions& options = {});

// These run across axis 0, and give every process the same result. For other axes alone, use `map`.

/// The first k elements of the stable sort, and their positions in the whole array.
[[nodiscard]] TopKResult top_k(const ShardedArray& x, const TopKOptions& options);
/// Exact quantiles.
[[nodiscard]] NDArray quantile(const ShardedArray& x, const QuantileOptions& options);
/// The quantile at 0.5.
[[nodiscard]] NDArray median(const ShardedArray& x, const MedianOptions& options = {});
/// The position of the first NaN or maximum.
[[nodiscard]] NDArray argmax(const ShardedArray& x, const ArgmaxOptions& options = {});
/// The position of the first NaN or minimum.
[[nodiscard]] NDArray argmin(const ShardedArray& x, const ArgminOptions& options = {});
/// The sum. Like every result here, it has the same bits each time for a given split.
[[nodiscard]] NDArray reduce_sum(const ShardedArray& x, const ReduceSumOptions& options = {});
/// The product.
[[nodiscard]] NDArray reduce_prod(const ShardedArray& x, const ReduceProdOptions& options = {});
/// The minimum.
[[nodiscard]] NDArray reduce_min(const ShardedArray& x, const ReduceOptions& options = {});
/// The maximum.
[[nodiscard]] NDArray reduce_max(const ShardedArray& x, const ReduceOptions& options = {});
/// The mean.
[[nodiscard]] NDArray reduce_mean(const ShardedArray& x, const ReduceOptions& options = {});
/// The variance.
[[nodiscard]] NDArray reduce_variance(const ShardedArray& x, const ReduceVarianceOptions& options = {});
/// The standard deviation.
[[nodiscard]] NDArray reduce_stdev(const ShardedArray& x, const ReduceStdevOptions& options = {});
/// The root of the sum of squares.
[[nodiscard]] NDArray reduce_norm2(const ShardedArray& x, const ReduceOptions& options = {});
/// log(sum(exp(x))).
[[nodiscard]] NDArray reduce_logsumexp(const ShardedArray& x, const ReduceOptions& options = {});
/// Whether every element is nonzero.
[[nodiscard]] NDArray reduce_all(const ShardedArray& x, const ReduceOptions& options = {});
/// Whether any element is nonzero.
[[nodiscard]] NDArray reduce_any(const ShardedArray& x, const ReduceOptions& options = {});
/// How many elements are nonzero.
[[nodiscard]] NDArray count_nonzero(const ShardedArray& x, const ReduceOptions& options = {});
/// How many elements fall in each bin.
[[nodiscard]] NDArray histogram(const ShardedArray& x, const HistogramOptions& options);
/// The sum of their weights, which have the rank and the length of `x`.
[[nodiscard]] NDArray histogram(const ShardedArray& x, const ShardedArray& weights, const HistogramOptions& options);
/// Reduces the slices of x that share an id.
[[nodiscard]] NDArray group_reduce(const ShardedArray& x, const ShardedArray& ids, const GroupReduceOptions& options);

}  // namespace NDOPS_API ndops
