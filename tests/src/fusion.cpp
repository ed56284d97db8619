// What a fused function means, and which of its ops share kernels. ops/fused_programs.cpp checks the kernels' values.
#include <dlpack/dlpack.h>

#include <future>

#include "shape/fail.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/metered_memory.hpp"

namespace tests {
namespace {

using nd::Arrays;
using nd::NDArray;
using Names = std::vector<std::string>;

/// While it lives, lists the calls that run at the top level: "sort", or for a fused kernel "add, exp".
class KernelLog {
 public:
  std::vector<std::string> kernels;

 private:
  nd::TraceScope scope_{[this](const nd::TraceEvent& event) {
    if (event.depth == 0)
      kernels.push_back(event.fused_ops.empty() ? std::string(event.op) : nd::detail::joined(event.fused_ops));
  }};
};

Names kernels_of(const std::function<Arrays()>& function) {
  KernelLog log;
  nd::fuse(function)();
  return log.kernels;
}

/// The most memory that a call holds at once.
std::size_t peak_of(const std::function<void()>& call) {
  const auto memory = std::make_shared<MeteredMemory>(nd::Context::current());
  const nd::ContextScope scope(nd::Context::current().with_memory(memory));
  call();
  return memory->peak;
}

TEST_CASE("elementwise ops, casts, broadcasts, views of inputs and closing reductions share a kernel", "[fuse]") {
  on_each_backend([] {
    const NDArray x = counting({4, 3}), row = counting({3});
    CHECK(kernels_of([&] { return Arrays{(exp(x - row) * 2).sum(-1)}; }) ==
          Names{"subtract, exp, multiply, reduce_sum"});
    CHECK(kernels_of([&] {
            const NDArray limit = -row;
            return Arrays{(x.flip(0) + x).astype(DType::int8) < limit};
          }) == Names{"negative, add, cast, less"});
    CHECK(kernels_of([&] {
            const NDArray shared = x * x;
            return Arrays{shared + 1, shared.max(0), (shared > 4).any(0)};
          }) == Names{"multiply, add, reduce_max, greater, reduce_any"});
    CHECK(kernels_of([&] { return nd::execute("abs", nd::execute("neg", {x})); }) == Names{"negative, abs"});
    CHECK(kernels_of([&] { return Arrays{nd::fuse([](const NDArray& a) { return a + 1; })(x * 2) - 3}; }) ==
          Names{"multiply, add, subtract"});
    CHECK(kernels_of([&] {
            const NDArray odd = x * 2 + 1;
            return Arrays{odd * nd::arange(3)};
          }) == Names{"arange", "multiply, add, multiply"});
    CHECK(kernels_of([&] { return Arrays{(std::ignore = x * 2, x)}; }).empty());
  });
}

TEST_CASE("a trace says which ops shared a kernel, and what ended it", "[fuse]") {
  const nd::ContextScope on_cpu(nd::Context::cpu());
  const NDArray x = counting({2, 3});
  Names lines;
  {
    const nd::TraceScope trace([&](const nd::TraceEvent& event) { lines.push_back(to_string(event)); });
    nd::fuse([&] {
      const NDArray sorted = nd::sort(x * x + x);
      return sorted - (sorted * 2).sum(1, true);
    })();
  }
  REQUIRE(lines.size() == 4);
  CHECK(lines[0].starts_with("fused[multiply, add](int64 [2, 3]) -> int64 [2, 3] on cpu in "));
  CHECK(lines[0].ends_with(" ms, ended by sort"));
  CHECK(lines[1].starts_with("sort("));
  CHECK(lines[1].ends_with(" ms"));
  CHECK(mentions(lines[2], {"fused[multiply, reduce_sum]", "ended by the next kernel"}));
  CHECK(mentions(lines[3], {"subtract(", "ended by the function's end"}));
}

TEST_CASE("a fused function takes and returns anything, and its captures are never stale", "[fuse]") {
  on_each_backend([] {
    int factor = 2;
    NDArray offset = counting({3});
    const auto step = nd::fuse([&](const NDArray& x, bool negates) { return (negates ? -x : x) * factor + offset; });
    CHECK(ints(step(counting({3}), false)) == Ints{0, 3, 6});
    factor = 10;
    offset = nd::ones_like(offset);
    CHECK(ints(step(counting({3}), true)) == Ints{1, -9, -19});

    auto counter = nd::fuse([total = counting({2})]() mutable -> const NDArray& { return total = total * 2 + 1; });
    counter();
    CHECK(ints(counter()) == Ints{3, 7});
    NDArray escaped = offset;
    nd::fuse([&](std::unique_ptr<int> number) { escaped = offset * *number + 1; })(std::make_unique<int>(4));
    CHECK(ints(escaped) == Ints{5, 5, 5});
  });
}

TEST_CASE("writes, guards, views and reads inside a fused function see the values that they would have", "[fuse]") {
  on_each_backend([] {
    nd::fuse([] {
      const NDArray x = counting({2, 2});
      const NDArray before = x * 2 + 1;
      x += 10;
      const NDArray between = x * 2 + 1;
      x.write<std::int64_t>()(0, 0) = 0;
      const NDArray after = (x * 2 + 1).transpose() + 0;
      CHECK(ints(before) == Ints{1, 3, 5, 7});
      CHECK(to_string(between) == "[[21 23]\n [25 27]]");
      CHECK(after.read<std::int64_t>()(0, 1) == 25);

      const NDArray pending = x - 1, reader = pending * 1;
      pending[0].fill(7);
      CHECK(ints(pending) == Ints{7, 7, 11, 12});
      CHECK(ints(reader) == Ints{-1, 10, 11, 12});

      const NDArray first = x[0] + 1, second = x[1] + 1;
      x[0].assign(first);
      nd::execute("reshape", {second}, {{"shape", std::vector<std::int64_t>{2}}}, {.out = {x[1]}});
      CHECK(ints(x) == Ints{1, 12, 13, 14});
    })();
  });
}

TEST_CASE("memory that a fused function wraps or exports may change at any time", "[fuse]") {
  const nd::ContextScope on_cpu(nd::Context::cpu());
  const NDArray x = counting({2});
  const Arrays results = nd::fuse([&] {
    std::vector<std::int64_t> local{5, 6};
    const NDArray wrapped = NDArray::wrap(local.data(), nd::ShapeInfo({2}), DType::int64, nd::Context::cpu()) * 2;
    local = {0, 0};

    const NDArray made = x + 1, before = made * 2;
    DLManagedTensorVersioned* tensor = nd::to_dlpack(made, nd::Context::cpu());
    const NDArray during = made * 3;
    *static_cast<std::int64_t*>(tensor->dl_tensor.data) = 100;
    tensor->deleter(tensor);
    return Arrays{wrapped + 1, before, during, made + 0};
  })();
  CHECK(ints(nd::concat(results)) == Ints{11, 13, 2, 4, 3, 6, 100, 2});
}

TEST_CASE("errors inside a fused function are thrown by the call that is at fault, and lose nothing", "[fuse]") {
  on_each_backend([] {
    const NDArray x = counting({2, 3}), y = counting({4});
    const std::function<void()> mistakes[] = {[&] { std::ignore = x * 2 + y; },
                                              [&] { std::ignore = x.astype(DType::int8) + 1000; },
                                              [&] { std::ignore = (x + 1).sum(5); },
                                              [&] { std::ignore = (x * 0.5) & x; },
                                              [&] { nd::cast(x + 1, {}); },
                                              [&] {
                                                const auto guard = x.write<std::int64_t>();
                                                std::ignore = x + 1;
                                              }};
    for (const auto& mistake : mistakes) {
      const std::string eager = message_of<nd::Error>(mistake);
      CHECK(eager != "nothing was thrown");
      CHECK(nd::fuse([&] { return message_of<nd::Error>(mistake); })() == eager);
    }

    NDArray escaped = x;
    const auto failing = nd::fuse([&] {
      escaped = y * 2 + 1;
      throw std::runtime_error("the user's own");
    });
    CHECK_THROWS_AS(failing(), std::runtime_error);
    CHECK(ints(escaped) == Ints{1, 3, 5, 7});
    CHECK_NOTHROW(y += 1);
  });
}

TEST_CASE("a result that a fused function could not compute throws, and its inputs are free", "[fuse]") {
  const auto memory = std::make_shared<MeteredMemory>(nd::Context::cpu());
  const NDArray x = counting({1000});
  const nd::ContextScope scope(nd::Context::cpu().with_memory(memory));
  NDArray escaped = x;
  const auto step = nd::fuse([&] {
    escaped = x * 2 + 1;
    memory->refused = memory->allocations;
  });
  CHECK_THROWS_AS(step(), nd::OutOfMemoryError);
  CHECK(mentions(message_of<nd::AccessError>([&] { ints(escaped); }), {"fused function"}));
  x += 1;
  CHECK(x[0].item<int>() == 1);
}

TEST_CASE("another thread cannot read what a fused function has put off, or write what that reads", "[fuse]") {
  const nd::Context cpu = nd::Context::cpu();
  const nd::ContextScope scope(cpu);
  const NDArray x = counting({2, 2});
  const auto elsewhere = [](const std::function<void()>& f) {
    return std::async(std::launch::async, [&] { return message_of<nd::AccessError>(f); }).get();
  };
  nd::fuse([&] {
    const NDArray pending = x[0] * 2 + 1;
    CHECK(mentions(elsewhere([&] { ints(pending); }), {"fused function", "still running"}));
    CHECK(mentions(elsewhere(nd::fuse([&] { nd::add(pending, 1, {}, {.context = cpu}); })), {"still running"}));
    CHECK(mentions(elsewhere([&] { x.fill(0, cpu); }), {"cannot be written", "fused function"}));
    CHECK(elsewhere([&] { x[1].fill(9, cpu); }) == "nothing was thrown");
    cpu.synchronize();
    CHECK(elsewhere([&] { x.assign(pending, cpu); }) == "nothing was thrown");
  })();
  CHECK(ints(x) == Ints{1, 3, 1, 3});
}

TEST_CASE("temporaries inside a kernel are never allocated, and others no longer than they are needed", "[fuse]") {
  on_each_backend([] {
    const NDArray x = nd::ones({1024, 1024}, DType::float32);
    const std::size_t bytes = 4 << 20, slack = bytes / 8 * (1 + nd::cpu_threads() / 8);
    CHECK(peak_of(nd::fuse([&] { return (exp(x - 1) * 2).sum(-1); })) < slack);
    CHECK(peak_of(nd::fuse([&] { return nd::tanh(x * x + x) / 3; })) < bytes + slack);
    CHECK(peak_of(nd::fuse([&] { return nd::cumsum(nd::tanh(x * x + x) / 3, {.axis = 1}); })) < 2 * bytes + slack);
    const auto normalised_again = nd::fuse([&] {
      NDArray y = x;
      for (int i = 0; i < 20; ++i) y = y / y.sum(1, true);
      return y;
    });
    CHECK(peak_of(normalised_again) < 2 * bytes + slack);
    const auto accumulated = nd::fuse([&] {
      NDArray total = x;
      for (int i = 0; i < 30; ++i) total = total + nd::ones_like(x);
      return total;
    });
    CHECK(peak_of(accumulated) < 9 * bytes);
  });
}

TEST_CASE("a long fused function is cut into kernels, and computes no op over and over", "[fuse]") {
  on_each_backend([] {
    KernelLog log;
    const NDArray result = nd::fuse([] {
      NDArray y = counting({3});
      for (int i = 0; i < 1000; ++i) y = y + 1;
      for (int i = 0; i < 100; ++i) std::ignore = nd::sort(-(y = y + 1));
      return y;
    })();
    std::int64_t additions = 0;
    for (const std::string& kernel : log.kernels) additions += std::ranges::count(kernel, 'd') / 2;
    CHECK(additions <= 2 * 1100);
    CHECK(log.kernels.size() < 100 + 3 * 100);
    CHECK(ints(result) == Ints{1100, 1101, 1102});

    Arrays inputs;
    inputs.reserve(40);
    for (int i = 0; i < 40; ++i) inputs.push_back(counting({3}) + i);
    const Arrays sums = nd::fuse([&] {
      Arrays running{inputs[0]};
      for (int i = 1; i < 40; ++i) running.push_back(running.back() + inputs[i] * 1);
      return running;
    })();
    for (std::int64_t i = 0; i < 40; ++i) CHECK(sums[i][1].item<std::int64_t>() == (i + 1) * (i + 2) / 2);
  });
}

TEST_CASE("a fused call can be recorded in a Graph, and a Graph can be made and replayed in one", "[fuse][graph]") {
  on_each_backend([] {
    const NDArray x = counting({3}), scale = NDArray::scalar<std::int64_t>(2);
    nd::Graph graph(nd::fuse([&] { return Arrays{(x * scale + 1).sum(), x * x - 1}; }));
    CHECK(ints(graph.replay()[0]) == Ints{9});
    x += 1;
    scale += 1;
    CHECK(ints(graph.replay()[0]) == Ints{21});
    CHECK(ints(graph.replay()[1]) == Ints{0, 3, 8});

    CHECK(ints(nd::fuse([&] {
            const NDArray y = x * 2 + 1;
            nd::Graph doubling([&] { return Arrays{y += y}; });
            const NDArray before = y + 0;
            doubling.replay();
            return y * 100 + before;
          })()) == Ints{603, 1005, 1407});
  });
}

TEST_CASE("ops on different contexts do not share a kernel", "[fuse]") {
  const nd::ContextScope scope(nd::Context::cpu());
  const auto memory = std::make_shared<MeteredMemory>(nd::Context::cpu());
  const nd::Context metered = nd::Context::cpu().with_memory(memory);
  const NDArray x = counting({1000});
  const NDArray result = nd::fuse([&] { return nd::negative(x * 2 + 1, {}, {.context = metered}); })();
  CHECK(memory->held == 8000);
  CHECK(result[1].item<int>() == -3);
}

TEST_CASE("of a fused kernel's results, only those that depend on a bad index throw", "[gpu][fuse][indices]") {
  const nd::ContextScope scope(gpu());
  const NDArray x = counting({3}), indices = NDArray::from<int>({3}, {0, 1, 7});
  const auto step = nd::fuse([&] { return Arrays{nd::take(x, indices) + x, x * 2 + 1}; });
  nd::Graph graph(step);
  for (const Arrays& results : {step(), graph.replay()}) {
    CHECK_THROWS_AS(ints(results[0]), nd::IndexError);
    CHECK(ints(results[1]) == Ints{1, 3, 5});
  }
}

}  // namespace
}  // namespace tests
