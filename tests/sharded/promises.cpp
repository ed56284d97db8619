// Moving parts, files, the costs that the docs promise, and failures.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iostream>

#include "tests/sharded/support.hpp"
#include "tests/support/metered_memory.hpp"

namespace tests {
namespace {

namespace fs = std::filesystem;

bool is_last() { return world().rank() == world().size() - 1; }
void on_first(const std::function<void()>& work) {
  world().together([&] {
    if (world().rank() == 0) work();
  });
}

/// A folder that the processes share.
struct Folder {
  Folder() {
    path += std::to_string(nd::gather({NDArray::from({::getpid()}), world()})[0].item<int>());
    on_first([&] { fs::create_directory(path); });
  }
  void remove() const {
    world().together([] {});
    on_first([&] { fs::remove_all(path); });
  }
  fs::path path = fs::temp_directory_path() / "ndops-sharded-";
};

struct Metered {
  std::shared_ptr<MeteredMemory> memory = std::make_shared<MeteredMemory>(world().context());
  nd::Communicator communicator{MPI_COMM_WORLD, world().context().with_memory(memory)};
};

TEST_CASE("scatter, gather, rebalance and map") {
  const NDArray whole = integers({3, 11}, 0, 99).transpose();
  const int root = world().size() - 1;
  const ShardedArray even = nd::scatter(is_last() ? whole : NDArray(), world(), root);
  CHECK(even.shape() == whole.shape());
  CHECK(identical(even.local(),
                  whole[nd::Range{11 * world().rank() / world().size(), 11 * (world().rank() + 1) / world().size()}]));
  for (const Split split : {Split::even, Split::uneven, Split::some_empty, Split::all_on_last}) {
    const ShardedArray x = shard(whole, split);
    CHECK(identical(x, whole));
    CHECK(identical(nd::gather(x, root), is_last() ? whole : whole[nd::Range{0, 0}]));
    CHECK(identical(nd::rebalance(x).local(), even.local()));
    CHECK(identical(nd::rebalance(even, x).local(), x.local()));
    const auto filter = [](const NDArray& part) { return nd::boolean_mask(part, part > 50); };
    CHECK(identical(x.map(filter), filter(whole)));
  }
  if (std::getenv("NCCL_HOSTID") != nullptr) CHECK(world().uses_nccl());  // NOLINT(concurrency-mt-unsafe)
}

TEST_CASE("files") {
  const Folder folder;
  const fs::path path = folder.path / "x.npy";
  const NDArray matrix = awkward({7, 10}, DType::float16), complex = nd::complex(nd::ones(2), nd::ones(2));
  for (const NDArray& whole : {matrix, matrix.transpose(), matrix > 0, complex, nd::zeros({0, 2}), nd::zeros({5, 0})}) {
    on_first([&] { nd::save_npy(path, whole); });
    CHECK(identical(nd::load_sharded(path, world()).local(), nd::rebalance(shard(whole)).local()));
    on_first([&] { nd::save_npy(path, nd::ones(1)); });
    nd::save_sharded(path, shard(whole));
    CHECK(identical(nd::load_npy(path), whole));
    world().together([] {});
  }

  const auto load = [&](const fs::path& from) { return [=] { nd::load_sharded(from, world()); }; };
  const ShardedArray x = shard(integers({1000}, 0, 9), Split::even);
  nd::save_sharded(path, x);
  CHECK(throws<nd::FileError>("No such file", load(is_last() ? folder.path / "absent.npy" : path)));
  CHECK(throws<nd::FileError>("device", load("/dev/null")));
  CHECK(throws<nd::FileError>("device", [&] { nd::save_sharded("/dev/null", x); }));
  CHECK(throws<nd::DTypeError>("bfloat16", [&] { nd::save_sharded(path, shard(nd::ones(9, DType::bfloat16))); }));

  // One process finds the disk full.
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{is_last() ? 4000 : limit.rlim_cur, limit.rlim_max};
  const ShardedArray other = x.map([](const NDArray& part) { return part + 1; });
  std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &small);
  const bool has_thrown = throws<nd::FileError>("too large", [&] { nd::save_sharded(path, other); });
  ::setrlimit(RLIMIT_FSIZE, &limit);
  CHECK(has_thrown);
  CHECK(identical(x, nd::load_npy(path)));
  CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 1);

  world().together([] {});
  on_first([&] { fs::resize_file(path, 8000); });
  CHECK(throws<nd::FileError>("cut short", load(path)));
  folder.remove();
}

TEST_CASE("a process reads only its part of a file") {
  const auto bytes_read = [] {
    std::string label;
    std::int64_t count = -1;
    std::ifstream("/proc/self/io") >> label >> count;
    return count;
  };
  if (bytes_read() < 0) SKIP("the kernel does not count reads");
  const Folder folder;
  nd::save_sharded(folder.path / "x.npy", shard(integers({120'000}, 0, 9)));
  const std::int64_t before = bytes_read();
  const std::int64_t part = nd::load_sharded(folder.path / "x.npy", world()).local().size() * 8;
  CHECK(bytes_read() - before < part + 10'000);
  folder.remove();
}

TEST_CASE("a sort is balanced, sends each element once, and takes under four parts of memory") {
  if (world().size() == 1) SKIP("one process runs the plain op");
  const std::int64_t part = 1 << 18, length = part * world().size();
  const NDArray uniform = nd::random_uniform({.shape = {length}, .seed = 1}), rising = nd::arange(length);
  int turn = 0;
  for (const NDArray& whole : {uniform, nd::zeros({length}), nd::floor(1 / uniform), -rising, rising % 64}) {
    CAPTURE(++turn);
    nd::set_cpu_threads(turn % 2 == 0 ? 1 : 5);
    const Metered metered;
    const ShardedArray x = shard(whole, Split::even, metered.communicator).map([](const NDArray& mine) {
      return mine.astype(DType::float32);
    });
    const auto check_costs = [&](std::int64_t bytes, const std::function<ShardedArray()>& sort) {
      const std::int64_t before = metered.communicator.bytes_sent();
      CHECK(std::abs(sort().local().size() - part) < part / 10);
      CHECK(metered.communicator.bytes_sent() - before < bytes + 40'000 * world().size());
      CHECK(std::cmp_less(metered.memory->peak, 4 * bytes));
    };
    check_costs(4 * part, [&] { return nd::sort(x); });
    const ShardedArray values = x.map([](const NDArray& mine) { return nd::copy(mine); });
    check_costs(8 * part, [&] { return nd::sort_by_key(x, values).values; });
    check_costs(12 * part, [&] { return nd::argsort(x); });

    const std::int64_t before = metered.communicator.bytes_sent();
    std::ignore = nd::top_k(x, {.k = 100});
    std::ignore = nd::quantile(x, {.q = {0.1, 0.5}});
    CHECK(metered.communicator.bytes_sent() - before < 10'000);
  }
  nd::set_cpu_threads(0);
}

TEST_CASE("bad input or bad data on one process throws on all") {
  const ShardedArray x = shard(integers({40}, 0, 5), Split::even), matrix = shard(nd::ones({8, 2}));
  const auto spoil = [&](const NDArray& part) { return is_last() ? part + 5 : part; };
  const auto look_up = [](const NDArray& part) { return nd::take(nd::ones(5), part); };
  CHECK(throws<nd::IndexError>("", [&] { std::ignore = nd::group_reduce(x, x.map(spoil), {.count = 5}); }));
  CHECK(throws<nd::IndexError>("", [&] { std::ignore = x.map(spoil).map(look_up); }));
  CHECK(throws<nd::IndexError>("", [&] { std::ignore = nd::argmax(shard(nd::full({9}, NAN)), {.skip_nan = true}); }));
  CHECK(throws<nd::ArgumentError>("'k'", [&] { std::ignore = nd::top_k(x, {.k = 41}); }));
  CHECK(throws<nd::ArgumentError>("'q'", [&] { std::ignore = nd::quantile(x, {.q = {2.0}}); }));
  CHECK(throws<nd::ArgumentError>("'root'", [&] { std::ignore = nd::gather(x, 9); }));
  CHECK(throws<nd::ArgumentError>("'row_order'", [&] { std::ignore = nd::nonzero(x, {.row_order = false}); }));
  CHECK(throws<nd::AxisError>("use map", [&] { std::ignore = nd::reduce_sum(matrix, {.axes = 1}); }));
  CHECK(throws<nd::ShapeError>("length", [&] { std::ignore = nd::group_reduce(matrix, x, {.count = 5}); }));
  CHECK(throws<nd::ShapeError>("rank 0", [&] { ShardedArray(is_last() ? nd::ones(1)[0] : nd::ones(1), world()); }));
  CHECK(throws<nd::ArgumentError>("null", [] { nd::Communicator{MPI_COMM_NULL}; }));
  CHECK(throws<std::exception>("mine", [&] {
    world().together([&] {
      if (is_last()) throw std::runtime_error("mine");
      std::ignore = nd::sort(x);
    });
  }));
  if (world().size() == 1) return;

  CHECK(throws<nd::DTypeError>("one dtype", [&] { ShardedArray(is_last() ? nd::ones(1) : x.local(), world()); }));
  CHECK(throws<nd::ShapeError>("only along", [&] { ShardedArray(nd::ones({1, world().rank()}), world()); }));
  CHECK(throws<nd::ArgumentError>("same call", [&] { std::ignore = nd::sort(x, {.descending = is_last()}); }));
  CHECK(throws<nd::ArgumentError>("same call", [&] { std::ignore = is_last() ? nd::cumsum(x) : nd::cumprod(x); }));
  CHECK(identical(nd::sort(x), nd::sort(nd::gather(x))));

  std::optional<nd::Communicator> brief(std::in_place, MPI_COMM_WORLD, world().context());
  if (is_last()) brief.reset();
  else CHECK(throws<nd::DeviceError>("has dropped", [&] { brief->together([] {}); }));
}

TEST_CASE("each failed allocation on one process throws on all, and leaks nothing") {
  const Metered metered;
  const NDArray whole = integers({2000}, 0, 99);
  const ShardedArray x = shard(whole, Split::uneven, metered.communicator);
  const std::function<void()> calls[] = {
      [&] { std::ignore = nd::argsort(x); },           [&] { std::ignore = nd::unique_counts(x); },
      [&] { std::ignore = nd::top_k(x, {.k = 90}); },  [&] { std::ignore = nd::cumsum(x); },
      [&] { std::ignore = nd::quantile(x, {{0.5}}); }, [&] { std::ignore = nd::group_reduce(x, x, {.count = 99}); }};
  for (const auto& call : calls) {
    call();
    const std::size_t held = metered.memory->held;
    int failures = 0;
    for (bool has_failed = true; has_failed; failures += has_failed ? 1 : 0) {
      metered.memory->refused = is_last() ? metered.memory->allocations + failures : -1;
      has_failed = throws<nd::OutOfMemoryError>("could not allocate", call);
      CHECK(metered.memory->held == held);
    }
    metered.memory->refused = -1;
    CHECK(failures > 0);
  }
}

TEST_CASE("counts past 2^31", "[.][huge]") {
  constexpr std::int64_t kLength = (std::int64_t{1} << 32) + 9;
  world();
  NDArray part = nd::ones({is_last() ? kLength : 0}, DType::uint8);
  if (is_last()) part[nd::Range{-2}].assign(NDArray::from({7, 0}));
  const ShardedArray x = nd::rebalance({std::move(part), world()});
  CHECK(nd::count_nonzero(x).item<std::int64_t>() == kLength - 1);
  CHECK(nd::argmax(x).item<std::int64_t>() == kLength - 2);
  CHECK(nd::top_k(x, {.k = 1, .largest = false}).indices.item<std::int64_t>() == kLength - 1);
  CHECK(nd::quantile(x, {.q = {0.0, 0.9, 1.0}}).to_vector<int>() == std::vector{0, 1, 7});
  CHECK(nd::gather(nd::nonzero(x.map([](const NDArray& mine) { return mine > 1; }))).item<std::int64_t>() ==
        kLength - 2);
  CHECK(nd::reduce_max(nd::cumsum(x, {.dtype = DType::uint8})).item<int>() == 255);
  CHECK(throws<nd::DTypeError>("int64", [&] { std::ignore = nd::argsort(x, {.index_dtype = DType::int32}); }));
  const ShardedArray sorted = nd::sort(x);
  CHECK(std::abs(sorted.local().size() - x.local().size()) < kLength / 100);
  CHECK(nd::argmin(sorted).item<std::int64_t>() == 0);
  CHECK(nd::argmax(sorted).item<std::int64_t>() == kLength - 1);
}

// tests/sharded/run starts these two, and checks how the job ends.

TEST_CASE("a process is killed as it saves", "[.]") {
  const ShardedArray x = shard(integers({30'000}, 0, 9), Split::even);
  if (is_last()) {
    std::cerr << "ending now\n";
    const rlimit inside_last_part{200'000, 200'000}, no_core{};
    ::setrlimit(RLIMIT_CORE, &no_core);
    ::setrlimit(RLIMIT_FSIZE, &inside_last_part);
    std::signal(SIGXFSZ, [](int /*signal*/) { std::raise(SIGKILL); });
  }
  nd::save_sharded("sorted.npy", x);
}

TEST_CASE("a process exits with an error", "[.]") {
  if (is_last()) {
    std::cerr << "ending now\n";
    std::exit(1);  // NOLINT(concurrency-mt-unsafe)
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace
}  // namespace tests
