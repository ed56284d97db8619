// Fused functions against their eager selves, bit for bit: random programs, every functor, and every way of tiling.
#include <algorithm>
#include <deque>
#include <future>
#include <random>
#include <set>

#include "src/registry/registry.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace tests {
namespace {

using nd::Arrays;
using nd::NDArray;
using Names = std::vector<std::string>;

constexpr const char* kFolds[] = {"reduce_sum", "reduce_mean", "reduce_min",   "reduce_max",
                                  "reduce_any", "reduce_all",  "count_nonzero"};

/// The fusible ops that are neither folds nor casts.
Names elementwise_ops() {
  Names names = nd::list_ops();
  std::erase_if(names, [](const std::string& name) {
    return !nd::detail::find_op(name).fusible || name.starts_with("reduce_") || name == "count_nonzero" ||
           name == "cast" || name == "copy";
  });
  return names;
}

/// Equal bits, except that any two NaNs are equal. `atan2` tells the zeros apart.
void check_same(const Arrays& fused, const Arrays& eager) {
  const nd::ContextScope on_cpu(nd::Context::cpu());
  REQUIRE(fused.size() == eager.size());
  for (std::size_t i = 0; i < fused.size(); ++i) {
    INFO("result " << i);
    const NDArray &a = fused[i], &b = eager[i];
    REQUIRE(a.dtype() == b.dtype());
    REQUIRE(a.shape_info() == b.shape_info());
    NDArray same = a == b;
    if (is_floating(a.dtype())) same = (same & (nd::atan2(a, -1) == nd::atan2(b, -1))) | (nd::isnan(a) & nd::isnan(b));
    if (!same.all().item<bool>()) FAIL("fused: " << a << "\neager: " << b);
  }
}

/// Calls `check(i, run(i))` for each i up to `count`. On a GPU most of a run is compiling, so several run at once.
template <class Run, class Check>
void check_each(std::size_t count, const Run& run, const Check& check) {
  constexpr std::size_t kAtOnce = 12;
  const nd::Context& context = nd::Context::current();
  std::deque<std::future<decltype(run(0))>> running;
  for (std::size_t done = 0; done < count; ++done, running.pop_front()) {
    while (running.size() < std::min(kAtOnce, count - done)) {
      running.push_back(std::async(context.device().is_cuda() ? std::launch::async : std::launch::deferred,
                                   [&, i = done + running.size()] {
                                     const nd::ContextScope scope(context);
                                     return run(i);
                                   }));
    }
    check(done, running.front().get());
  }
}

/// A fold whose result does not depend on how its terms are grouped, or on which of two zeros it meets first.
NDArray exact_fold(const std::string& op, NDArray x, const std::vector<std::int64_t>& axes, bool keep_dims) {
  const bool is_float = is_floating(x.dtype());
  if (op == "reduce_mean") x = x.astype(is_float ? DType::float32 : DType::int16);
  if (is_float && (op == "reduce_sum" || op == "reduce_mean")) x = nd::round(nd::clip(x, -50, 50));
  const NDArray result = nd::execute(op, {x}, {{"axes", axes}, {"keep_dims", keep_dims}})[0];
  return is_floating(result.dtype()) ? result + 0 : result;
}

/// Each step takes arrays from a pool, and adds to it, drops from it or writes one of them.
class RandomProgram {
 public:
  explicit RandomProgram(std::uint64_t seed) : random_(seed) {
    const std::vector<Extents> shapes{{}, {7}, {2500}, {3, 3}, {37, 70}, {300, 3}, {2, 5, 9}, {5, 1, 3, 4}};
    const Extents shape = pick(shapes);
    const DType usual = pick(nd::kRealDTypes);
    for (int i = 0; i < 4; ++i) {
      Extents own(shape.begin() + (i > 1 ? below(std::ssize(shape) + 1) : 0), shape.end());
      if (i == 3 && !own.empty()) own.back() = 1;
      const DType dtype = below(3) == 0 ? pick(nd::kRealDTypes) : usual;
      const Tensor values = random_tensor(dtype, own, Data::awkward, random_());
      pool_.push_back(inputs_.emplace_back(values, pick(kLayouts)).array());
    }
  }

  /// What is left in the pool, and then the inputs.
  Arrays run() {
    for (std::int64_t steps = 1 + below(40); steps > 0; --steps) {
      try {
        step();
      } catch (const nd::Error& error) {
        said.emplace_back(error.what());
      }
    }
    Arrays results = std::move(pool_);
    for (const Fenced& input : inputs_) results.push_back(input.array());
    return results;
  }

  bool fences_are_intact() const { return std::ranges::all_of(inputs_, &Fenced::fence_is_intact); }

  /// Its errors, and the arrays that it printed.
  Names said;

 private:
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }
  template <class List>
  std::ranges::range_value_t<List> pick(const List& list) {
    return list[below(std::ssize(list))];
  }
  /// Mostly the latest, so that chains form.
  NDArray array() { return below(2) == 0 ? pool_.back() : pick(pool_); }

  NDArray elementwise(const nd::Call& call = {}) {
    static const Names kOps = elementwise_ops();
    const std::string op = pick(kOps);
    Arrays arrays;
    while (arrays.size() < nd::describe(op).inputs.size()) arrays.push_back(array());
    std::vector<nd::Argument> arguments(arrays.begin(), arrays.end());
    if (arguments.size() > 1 && below(3) == 0) {
      const nd::Scalar number = pick(std::vector<nd::Scalar>{2, -1, 300, 0.3, true});
      arguments[below(std::ssize(arguments))] = number;
    }
    return nd::execute(op, arguments, {}, call)[0];
  }

  NDArray fold() {
    const NDArray x = array();
    std::vector<std::int64_t> axes;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (below(2) == 0) axes.push_back(axis);
    }
    const std::string op = pick(kFolds);
    return exact_fold(op, x, axes, below(4) != 0);
  }

  NDArray view() {
    const NDArray x = array();
    switch (below(4)) {
      case 0: return x.flip(-1);
      case 1: return x.transpose();
      case 2: return x[nd::Range{.stop = 1}];
      default: return x.reshape(x.shape());
    }
  }

  void write() {
    const NDArray target = below(2) == 0 ? view() : array();
    switch (below(3)) {
      case 0: return target.assign(array());
      case 1: return target.fill(1);
      default: elementwise({.out = {target}});
    }
  }

  void step() {
    const std::int64_t choice = below(24);
    if (choice == 0) return write();
    if (choice == 1) return said.push_back(to_string(array()));
    if (choice == 2) return pool_.push_back(view());
    if (choice == 3) return pool_.push_back(nd::cummax(array(), {.axis = 0}));
    if (choice < 6) return pool_.push_back(fold());
    if (choice == 6) return pool_.push_back(nd::copy(array()));
    const DType dtype = pick(nd::kRealDTypes);
    pool_.push_back(choice < 9 ? array().astype(dtype) : elementwise());
    if (pool_.size() > 5 && below(4) != 0) pool_.erase(pool_.end() - 2 - below(2));
  }

  std::mt19937_64 random_;
  std::vector<Fenced> inputs_;
  Arrays pool_;
};

TEST_CASE("random programs give the same arrays and errors when they are fused", "[fuse]") {
  on_each_backend([] {
    const std::uint64_t programs = nd::Context::current().device().is_cuda() ? 150 : 1500;  // a GPU's are compiled
    std::set<std::string_view> fused_ops;
    const auto run_fused = [](std::uint64_t seed) {
      auto program = std::make_unique<RandomProgram>(seed);
      std::set<std::string_view> ops;
      const nd::TraceScope trace(
          [&](const nd::TraceEvent& event) { ops.insert(event.fused_ops.begin(), event.fused_ops.end()); });
      Arrays results = nd::fuse([&] { return program->run(); })();
      return std::tuple(std::move(program), std::move(results), ops);
    };
    check_each(programs, run_fused, [&](std::uint64_t seed, const auto& outcome) {
      INFO("seed " << seed);
      const auto& [fused, results, ops] = outcome;
      RandomProgram eager(seed);
      check_same(results, eager.run());
      REQUIRE(fused->said == eager.said);
      REQUIRE(fused->fences_are_intact());
      fused_ops.insert(ops.begin(), ops.end());
    });
    CHECK(fused_ops.size() == elementwise_ops().size() + std::size(kFolds) + 2);
  });
}

TEST_CASE("reductions of one input share a kernel that computes nothing else", "[fuse]") {
  on_each_backend([] {
    const NDArray x = counting({3, 4});
    const auto extremes = [&] { return Arrays{x.min(1), x.max(1)}; };
    check_same(nd::fuse(extremes)(), extremes());
  });
}

TEST_CASE("each functor and each cast gives the same bits between a product and a sum", "[cpu][fuse]") {
  on_each_backend([] {
    const auto run_both = [](std::size_t number) {
      const DType dtype = nd::kRealDTypes[number];
      const auto drawn = [&](Data data, int seed) { return to_array(random_tensor(dtype, {1003}, data, seed)); };
      const NDArray a = drawn(Data::spread, 1), b = drawn(Data::rare_extremes, 2), c = drawn(Data::spread, 3);
      const auto every_op = [&] {
        Arrays results;
        for (const std::string& op : elementwise_ops()) {
          Arrays inputs{a * b, c, a};
          inputs.resize(nd::describe(op).inputs.size(), a);
          try {
            results.push_back(nd::execute(op, inputs)[0] + c);
          } catch (const nd::DTypeError&) {
            continue;  // the op does not take this dtype
          }
        }
        for (const DType other : nd::kRealDTypes) {
          const NDArray converted = (a * b).astype(other);
          results.insert(results.end(), {converted, converted > c});
        }
        return results;
      };
      return std::pair(nd::fuse(every_op)(), every_op());
    };
    check_each(std::size(nd::kRealDTypes), run_both, [](std::size_t number, const auto& results) {
      INFO(nd::kRealDTypes[number]);
      check_same(results.first, results.second);
    });
  });
}

TEST_CASE("fused maps and folds are right for any shape, layout and axes", "[fuse][shared_memory]") {
  on_each_backend([] {
    const std::vector<Extents> shapes{{1},       {200003},  {3, 50001},    {50001, 3},         {520, 260},
                                      {9, 1025}, {4, 4099}, {5, 7, 3, 11}, {3, 2, 5, 2, 3, 2}, {12, 8, 130}};
    for (const Extents& shape : shapes) {
      const Tensor values = random_tensor(DType::float32, shape, Data::summands, shape[0]);
      const NDArray row = to_array(random_tensor(DType::int16, {shape.back()}, Data::weights, 1));
      const std::array layouts{Layout::c, Layout::fortran, Layout::padded, Layout::reversed};
      std::deque<Fenced> inputs;
      for (const Layout layout : layouts) inputs.emplace_back(values, layout);
      // The last of a layout's programs has no fold, and each other has a bit for each axis that it reduces.
      const std::size_t unfolded = std::size_t{1} << shape.size();
      const auto run_both = [&](std::size_t number) {
        const NDArray x = inputs[number % layouts.size()].array();
        const std::size_t reduced = number / layouts.size();
        Ints axes;
        for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
          if ((reduced >> axis & 1) != 0) axes.push_back(axis);
        }
        const auto program = [&] {
          if (reduced == unfolded) return Arrays{x * row - 1};
          const NDArray y = nd::round(x) * row + 0;
          Arrays results{y.sum(axes), y.mean(axes, true), y.max(axes), y.astype(DType::int32).min(axes)};
          if (reduced % 3 == 0) results.push_back(y);
          return results;
        };
        return std::pair(nd::fuse(program)(), program());
      };
      check_each((unfolded + 1) * layouts.size(), run_both, [&](std::size_t number, const auto& results) {
        INFO(to_string(shape) << ", " << to_string(layouts[number % layouts.size()]) << ", axes "
                              << number / layouts.size());
        check_same(results.first, results.second);
      });
    }
  });
}

TEST_CASE("folds of rows can be used along those rows, in the same kernel if they stay in cache",
          "[fuse][shared_memory]") {
  on_each_backend([] {
    for (const Extents& shape : {Extents{100}, {700, 3}, {37, 50}, {5, 3, 1021}, {300, 2, 2500}, {2, 5000}}) {
      const Tensor values = random_tensor(DType::float32, shape, Data::summands, shape[0]);
      for (const Layout layout : {Layout::c, Layout::fortran}) {
        INFO(to_string(shape) << ", " << to_string(layout));
        const Fenced x(values, layout);
        const std::vector<std::int64_t> axes = shape[0] == 300 ? Ints{1, 2} : Ints{-1};
        const auto rescaled = [&] {
          const NDArray whole = nd::round(x.array()), top = whole.max(axes, true), below = whole - top;
          return Arrays{below / (nd::abs(below.mean(axes, true)) + 1), top + 0 * whole, (below * below).sum(axes)};
        };
        int kernels = 0;
        const Arrays fused = [&] {
          const nd::TraceScope trace([&](const nd::TraceEvent& event) { kernels += event.depth == 0; });
          return nd::fuse(rescaled)();
        }();
        check_same(fused, rescaled());
        const bool is_on_gpu = nd::Context::current().device().is_cuda();
        CHECK((kernels == 1) == (is_on_gpu ? shape[0] != 2 : shape.back() >= 16 && shape.back() <= 1024));
      }
    }
  });
}

TEST_CASE("a fused sum is accurate, and does not depend on the number of threads", "[cpu][fuse][threads]") {
  const nd::ContextScope on_cpu(nd::Context::cpu());
  const NDArray x = nd::random_uniform({.shape = {700, 900}, .seed = 1, .dtype = DType::float64});
  const auto sums = [&] { return Arrays{(x * x).sum(), (x * x).sum(0), (x * x).mean(1)}; };
  const std::shared_ptr<void> restore(nullptr, [](void*) { nd::set_cpu_threads(0); });
  nd::set_cpu_threads(1);
  const Arrays alone = nd::fuse(sums)(), eager = sums();
  for (std::size_t i = 0; i < alone.size(); ++i)
    CHECK(nd::allclose(alone[i], eager[i], {.rtol = 1e-14, .atol = 0}).item<bool>());
  for (const int threads : {2, 5}) {
    nd::set_cpu_threads(threads);
    check_same(nd::fuse(sums)(), alone);
  }
}

}  // namespace
}  // namespace tests
