// Random programs on the simulated GPU, against a plain model.
#include <dlpack/dlpack.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>
#include <thread>

#include "tests/support/checks.hpp"
#include "tests/support/simulated_gpu.hpp"

namespace tests {
namespace {

/// What a walk does besides views, ops, streams and host accesses.
enum Kind : std::uint8_t { threads = 1, bad_indices = 2, wrapped = 4, exported = 8, large = 16, graphs = 32, all = 63 };

/// An element in the model. It has no value if it was computed from a bad index.
using Cell = std::optional<std::int64_t>;
using Cells = std::vector<Cell>;

/// Memory that the test owns, and the context that it was wrapped with.
struct Foreign {
  std::int64_t* data;
  nd::Context home;
};

/// A vector, and the same in the model: positions in a list of cells that its views share.
struct Twin {
  nd::NDArray array;
  std::shared_ptr<std::map<std::int64_t, Cell>> memory;
  Ints positions;
  std::optional<Foreign> foreign{};
  bool is_large = false;

  static Twin of(const nd::NDArray& array, const Cells& cells) {
    Twin twin{array, std::make_shared<std::map<std::int64_t, Cell>>(), ints(counting({array.size()}))};
    twin.set(cells);
    return twin;
  }
  bool is_good() const {
    return std::ranges::all_of(positions, [&](std::int64_t position) { return memory->at(position).has_value(); });
  }
  /// Those of an op's result, which is all bad if any element of its input is.
  Cells cells(std::int64_t added = 0) const {
    Cells result;
    for (const std::int64_t position : positions) result.push_back(is_good() ? *memory->at(position) + added : Cell());
    return result;
  }
  void set(const Cells& cells) const {
    for (std::size_t i = 0; i < positions.size(); ++i) (*memory)[positions[i]] = cells[i];
  }
  Twin slice(std::int64_t start, std::int64_t stop, std::int64_t step) const {
    Twin view = *this;
    view.array = array[stop < 0 ? nd::Range{.start = start, .step = step} : nd::Range{start, stop, step}];
    view.positions.clear();
    for (std::int64_t i = start; step > 0 ? i < stop : i > stop; i += step) view.positions.push_back(positions[i]);
    return view;
  }
  bool is_wrapped_on_host() const { return foreign && !foreign->home.device().is_cuda(); }
};

Cells cells_of(const Ints& values) { return {values.begin(), values.end()}; }

class Walk {
 public:
  Walk(SimulatedGpu& driver, int kinds, std::uint64_t seed) : driver_(driver), kinds_(kinds), random_(seed) {
    const nd::Context first = driver.context();
    gpus_ = {first, first.with_new_stream(), first.with_new_stream()};
    for (Twin& twin : twins_) twin = fresh();
  }

  void step() {
    switch (below(15)) {
      case 0: any() = fresh(); break;
      case 1: any() = view_of(any()); break;
      case 2: make_incremented(any()); break;
      case 3:
      case 4: increment_into(any(), view_of(any())); break;
      case 5: write_on_host(view_of(any())); break;
      case 6: check(view_of(any())); break;
      case 7: driver_.run_all(any_gpu().stream()); break;
      case 8: gpus_[1 + below(2)] = any_gpu().with_new_stream(); break;
      case 9: return has(threads) ? write_on_two_threads(any()) : void();
      case 10: return has(bad_indices) ? use_as_indices(view_of(any())) : void();
      case 11: return has(wrapped) ? use_foreign_memory(view_of(any())) : void();
      case 12: return has(exported) ? lend(view_of(any())) : void();
      case 13: return has(graphs) ? record(view_of(any())) : void();
      default: replay();
    }
  }

  void check_all() {
    for (const Twin& twin : twins_) check(twin);
  }

 private:
  struct Recorded {
    nd::Graph graph;
    Twin input, result;
    bool in_place;
  };

  bool has(Kind kind) const { return (kinds_ & kind) != 0; }
  std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(random_() % bound); }
  Twin& any() { return twins_[below(std::ssize(twins_))]; }
  nd::Context any_gpu() { return gpus_[below(3)]; }
  nd::Context any_context() { return below(4) == 0 ? nd::Context::cpu() : any_gpu(); }

  Twin fresh() {
    Ints values(1 + below(8));
    for (std::int64_t& value : values) value = 1000 * below(1000);
    if (has(wrapped) && below(2) == 0) {
      Ints& memory = foreign_memory_.emplace_back(values);
      const nd::Context home = any_context();
      const nd::ShapeInfo layout({std::ssize(values)});
      Twin twin = Twin::of(nd::NDArray::wrap(memory.data(), layout, DType::int64, home), cells_of(values));
      twin.foreign = {memory.data(), home};
      return twin;
    }
    if (!has(large) || below(4) != 0) return Twin::of(nd::NDArray::from(values), cells_of(values));

    // A few elements, near or far apart, of a buffer that is too large to move for their sake.
    const nd::NDArray whole = nd::NDArray::empty({kLargeSize}, DType::int64);
    const std::int64_t stride = below(2) == 0 ? 1 : kLargeSize / 8;
    Twin twin = Twin::of(whole[nd::Range{0, std::ssize(values) * stride, stride}], cells_of(values));
    twin.is_large = true;
    for (std::int64_t& value : values) --value;
    SimulatedGpu::increment(nd::NDArray::from(values), {{twin.array}, any_context()});
    return twin;
  }

  Twin view_of(const Twin& whole) {
    if (below(2) == 0) return whole;
    const std::int64_t size = whole.array.size(), start = below(size), step = std::array{1, 2, -1}[below(3)];
    return whole.slice(start, step > 0 ? start + 1 + below(size - start) : -1, step);
  }

  /// Runs a call that must throw if `is_due`, and that may throw if `is_bad`. Returns whether it went through.
  static bool goes_through(bool is_bad, bool is_due, const std::function<void()>& call) {
    const bool threw = message_of<nd::IndexError>(call) != "nothing was thrown";
    REQUIRE((threw ? is_bad : !(is_bad && is_due)));
    return !threw;
  }

  void make_incremented(const Twin& x) {
    const nd::Context context = any_context();
    const Cells wanted = x.cells(1);
    goes_through(!x.is_good(), !context.device().is_cuda(),
                 [&] { any() = Twin::of(SimulatedGpu::increment(x.array, {.context = context}), wanted); });
  }

  /// Overlap would be staged by a real kernel, so a target that shares memory with `x` is incremented in place.
  void increment_into(const Twin& x, const Twin& target) {
    const Twin& source = x.memory != target.memory && x.array.size() == target.array.size() ? x : target;
    const nd::Context context = any_context();
    const auto call = [&] { SimulatedGpu::increment(source.array, {{target.array}, context}); };
    if (goes_through(!source.is_good(), !context.device().is_cuda() || target.is_wrapped_on_host(), call)) {
      target.set(source.cells(1));
    }
  }

  void write_on_host(const Twin& target) {
    const std::int64_t i = below(target.array.size()), value = below(1000);
    const bool can_guard = target.is_good() && (!target.foreign || target.is_wrapped_on_host());
    if (can_guard && below(2) == 0) target.array.write<std::int64_t>()(i) = value;
    else target.array[i].fill(value, nd::Context::cpu());
    (*target.memory)[target.positions[i]] = value;
  }

  /// One thread's whole op falls between the other's taking its operands and its launch.
  void write_on_two_threads(const Twin& whole) {
    const std::int64_t size = whole.array.size();
    if (size < 2 || !whole.is_good()) return;
    // Interleaved writes on different sides take turns, which this order forbids. Staging would choose the side.
    const bool interleaved = !whole.is_large && below(2) == 0;
    const Twin a = whole.slice(0, interleaved ? size : size / 2, interleaved ? 2 : 1);
    const Twin b = whole.slice(interleaved ? 1 : size / 2, size, interleaved ? 2 : 1);
    const nd::Context on_a = interleaved ? any_gpu() : any_context(), on_b = interleaved ? any_gpu() : any_context();
    SimulatedGpu::increment(a.array, {{a.array}, on_a},
                            [&] { std::thread([&] { SimulatedGpu::increment(b.array, {{b.array}, on_b}); }).join(); });
    whole.set(whole.cells(1));
  }

  void use_as_indices(const Twin& target) {
    Ints values(target.array.size(), 7);
    const bool is_bad = below(2) == 0;
    if (is_bad) values[below(std::ssize(values))] = -1;
    const auto call = [&] { SimulatedGpu::as_indices(nd::NDArray::from(values), {{target.array}, any_gpu()}); };
    if (goes_through(is_bad, target.is_wrapped_on_host(), call)) {
      target.set(is_bad ? Cells(values.size()) : cells_of(values));
    }
  }

  /// The owner of wrapped memory reads it, or writes it, on its own stream.
  void use_foreign_memory(const Twin& twin) {
    if (!twin.foreign || !twin.is_good()) return;
    const std::int64_t position = twin.positions[0];
    std::int64_t* element = twin.foreign->data + position;
    const nd::Context& home = twin.foreign->home;
    if (below(2) == 0) {
      if (home.device().is_cuda()) driver_.run_all(home.stream());
      REQUIRE(*element == twin.memory->at(position));
      return;
    }
    if (home.device().is_cuda()) SimulatedGpu::queue(home.stream(), [element] { *element += 100; });
    else *element += 100;
    *twin.memory->at(position) += 100;
  }

  /// A receiver queues a write to the first element, with ops on either side of it, and then calls the deleter.
  void lend(const Twin& twin) {
    if (!twin.is_good() || twin.is_wrapped_on_host()) return;
    const nd::Context receiver = any_gpu();
    DLManagedTensorVersioned* tensor = nd::to_dlpack(twin.array, receiver);
    if (below(2) == 0) increment_into(twin, twin);
    auto* element = static_cast<std::int64_t*>(tensor->dl_tensor.data);
    // The receiver is ordered with ndops, and not with the owner of wrapped memory.
    if (!twin.foreign) SimulatedGpu::queue(receiver.stream(), [element] { *element += 100; });
    if (!twin.foreign) *twin.memory->at(twin.positions[0]) += 100;
    if (below(2) == 0) increment_into(twin, twin);
    tensor->deleter(tensor);
  }

  void record(const Twin& input) {
    const nd::Context context = any_context();
    if (input.is_wrapped_on_host() && context.device().is_cuda()) return;
    const bool in_place = below(2) == 0;
    // The function changes a handle, which only a graph that calls it again would notice.
    const auto work = [x = input.array, in_place, checks = has(bad_indices)]() mutable {
      if (in_place) SimulatedGpu::increment(x, {{x}});
      x = SimulatedGpu::increment(SimulatedGpu::increment(x, {}), {});
      return nd::Arrays{checks ? SimulatedGpu::as_indices(x, {}) : x};
    };
    recorded_ = {nd::Graph(work, context), input, Twin::of(counting({input.array.size()}), input.cells()), in_place};
    is_on_cpu_ = !context.device().is_cuda();
  }

  void replay() {
    if (!recorded_) return;
    Recorded& made = *recorded_;
    if (!goes_through(!made.input.is_good(), is_on_cpu_, [&] { made.result.array = made.graph.replay()[0]; })) return;
    if (made.in_place) made.input.set(made.input.cells(1));
    made.result.set(made.input.cells(2));
    any() = made.result;
  }

  void check(const Twin& twin) {
    const std::size_t moved = driver_.counts().moved_bytes;
    Ints values;
    if (goes_through(!twin.is_good(), true, [&] { values = ints(twin.array); })) {
      REQUIRE(cells_of(values) == twin.cells());
    }
    // After many reads with no write between them, one fetches the whole buffer.
    if (driver_.counts().moved_bytes - moved > 8 * sizeof(std::int64_t)) REQUIRE(++whole_fetches_ <= 1);
  }

  static constexpr std::int64_t kLargeSize = 1 << 19;

  SimulatedGpu& driver_;
  int kinds_;
  std::mt19937_64 random_;
  std::deque<Ints> foreign_memory_;
  std::vector<nd::Context> gpus_;
  std::array<Twin, 5> twins_;
  std::optional<Recorded> recorded_;
  bool is_on_cpu_ = false;
  int whole_fetches_ = 0;
};

void check_walks(int kinds, std::uint64_t count) {
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    INFO("seed " << seed);
    SimulatedGpu driver;
    {
      Walk walk(driver, kinds, seed);
      for (int i = 0; i < 200; ++i) walk.step();
      walk.check_all();
    }
    REQUIRE(driver.counts().live_blocks == 0);
  }
}

TEST_CASE("arrays agree with a plain model, whatever the order of views, ops, streams and host accesses", "[model]") {
  SECTION("alone") { check_walks(0, 200); }
  SECTION("with threads") { check_walks(threads, 100); }
  SECTION("with bad indices") { check_walks(bad_indices, 200); }
  SECTION("with wrapped memory") { check_walks(wrapped, 200); }
  SECTION("with exports") { check_walks(exported, 200); }
  SECTION("with small views of large arrays") { check_walks(large, 40); }
  SECTION("with graphs") { check_walks(graphs, 200); }
  SECTION("with all but large arrays") { check_walks(all & ~large, 300); }
  SECTION("with everything") { check_walks(all, 40); }
}

}  // namespace
}  // namespace tests
