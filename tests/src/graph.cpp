// Graph's bookkeeping, on a simulated GPU, and then whole programs on each backend. sweep.cpp replays every op.
#include <ndops/op.hpp>
#include <optional>

#include "tests/support/metered_memory.hpp"
#include "tests/support/simulation.hpp"

namespace tests {
namespace {

using nd::Arrays;
using nd::NDArray;

struct Replays : Simulation {
  static NDArray increment(const NDArray& x, const Arrays& out = {}) { return SimulatedGpu::increment(x, {out}); }

  nd::ContextScope scope{first};
  NDArray x = counting({2});

  std::string refusal_of(const std::function<void()>& work) {
    const auto record = [&] {
      nd::Graph([&] {
        work();
        return Arrays{};
      });
    };
    const std::string message = message_of<nd::CaptureError>(record);
    CHECK(ints(increment(x)) == Ints{1, 2});
    return message;
  }
};

TEST_CASE_METHOD(Replays, "each replay sees what was last written, and so does a read after it") {
  nd::Graph graph([&] { return Arrays{increment(increment(x))}; });
  CHECK(counts.transfers == 0);
  CHECK(ints(graph.replay()[0]) == Ints{2, 3});
  x.write<std::int64_t>()(0) = 10;
  CHECK(ints(graph.replay()[0]) == Ints{12, 3});

  SimulatedGpu::increment(x, {{x}, second});
  const NDArray read_elsewhere = SimulatedGpu::increment(graph.replay()[0], {.context = second});
  increment(x, {x});
  CHECK(ints(graph.replay()[0]) == Ints{14, 5});
  CHECK(ints(read_elsewhere) == Ints{14, 5});
}

TEST_CASE_METHOD(Replays,
                 "a graph changes an array only when it is replayed, and needs no transfer or wait after that") {
  nd::Graph graph([&] { return Arrays{increment(x, {x})}; });
  CHECK(ints(x) == Ints{0, 1});
  for (int i = 0; i < 5; ++i) graph.replay();
  CHECK(counts.transfers == 1);
  CHECK(counts.host_waits == 0);
  CHECK(ints(x) == Ints{5, 6});
}

TEST_CASE_METHOD(Replays, "a graph owns its arrays, shares blocks among its temporaries, and leaves its results") {
  std::optional<nd::Graph> graph(std::in_place, [] {
    NDArray y = counting({2});
    for (int i = 0; i < 50; ++i) y = increment(y);
    return Arrays{y};
  });
  CHECK(counts.live_blocks == 3);
  graph->replay();
  const NDArray result = graph->replay()[0];
  graph.reset();
  driver.run_all(first.stream());
  CHECK(counts.live_blocks == 1);
  CHECK(ints(result) == Ints{50, 51});
}

TEST_CASE_METHOD(Replays, "a graph whose arrays shrink or grow at each step needs a few blocks") {
  constexpr std::int64_t kSize = 10000;
  const NDArray all = increment(counting({kSize}));
  for (const std::int64_t step : {-1, 1, -99, 99}) {
    const std::size_t before = counts.peak_bytes = +counts.live_bytes;
    nd::Graph graph([&] {
      NDArray y;
      for (int i = 0; i < 100; ++i) y = increment(all[nd::Range{0, kSize + (step < 0 ? i : i - 99) * step}]);
      return Arrays{y};
    });
    INFO("each step changes by " << step);
    const std::size_t eager = 2 * 8 * kSize;
    CHECK(counts.peak_bytes - before < (step == 99 ? 4 * eager : eager + eager / 2));
    CHECK(graph.replay()[0][1].item<int>() == 3);
  }
}

TEST_CASE_METHOD(Replays, "a replay in the caller's capture is recorded, and each launch shows on the host") {
  nd::Graph graph([&] { return Arrays{increment(increment(x, {x}))}; });
  const NDArray result = graph.replay()[0];
  driver.begin_capture(first.stream());
  graph.replay();
  const auto launch = driver.end_capture(first.stream());
  for (const std::int64_t i : {3, 4, 5}) {
    launch();
    CHECK(ints(result) == Ints{i, i + 1});
  }
}

TEST_CASE_METHOD(Replays, "a recording refuses what a replay could not repeat, and leaves everything usable") {
  CHECK(mentions(refusal_of([&] { ints(increment(x)); }), {"on the host"}));
  CHECK(mentions(refusal_of([&] { x.read<std::int64_t>(); }), {"on the host"}));
  CHECK(mentions(refusal_of([&] { x.fill(7, nd::Context::cpu()); }), {"on the host"}));
  CHECK(mentions(refusal_of([&] { nd::to_dlpack(x, nd::Context::cpu()); }), {"on the host"}));
  CHECK(mentions(refusal_of([&] { SimulatedGpu::increment(x, {.context = second}); }), {"Context::current()"}));
  CHECK(mentions(refusal_of([&] { nd::nonzero(x); }), {"nonzero:", "depends on the data"}));
  CHECK(mentions(refusal_of([&] { nd::Context::current().synchronize(); }), {"waited for"}));
  CHECK(mentions(refusal_of([&] { nd::to_dlpack(x, nd::Context::current()); }), {"exported"}));
  CHECK(mentions(refusal_of([&] { nd::Graph([] { return Arrays{}; }); }), {"inside another"}));

  Ints memory{1, 2};
  const NDArray wrapped = NDArray::wrap(memory.data(), nd::ShapeInfo({2}), DType::int64, nd::Context::cpu());
  CHECK(mentions(refusal_of([&] { increment(wrapped); }), {"wrapped"}));
  CHECK(mentions(refusal_of([&] { increment(x, {wrapped}); }), {"wrapped"}));
  CHECK_THROWS_AS(nd::Graph(nullptr), nd::ArgumentError);
}

TEST_CASE_METHOD(Replays,
                 "values that a recording makes on the host cannot be changed, since no replay restores them") {
  const auto work = [] {
    const NDArray start = counting({2});
    return Arrays{increment(start, {start})};
  };
  CHECK(mentions(message_of<nd::AccessError>([&] { nd::Graph{work}; }), {"read-only"}));
}

TEST_CASE_METHOD(Replays, "an op that fails in a recording leaves its output as it was") {
  const nd::Op<nd::NoOptions> failing({.name = "test_failing",
                                       .outputs = {"result"},
                                       .infer = [](nd::Inference& op, auto) { op.add_output(DType::int64, {2}); },
                                       .cuda = [](nd::Launch&, auto) { throw nd::OutOfMemoryError(1, "GPU"); }});
  nd::Graph graph([&] {
    CHECK_THROWS_AS(failing({}, {}, {{x}}), nd::OutOfMemoryError);
    return Arrays{x};
  });
  CHECK(ints(graph.replay()[0]) == Ints{0, 1});
}

TEST_CASE_METHOD(Replays, "a replay is refused while a guard conflicts with it") {
  nd::Graph graph([&] { return Arrays{increment(x)}; });
  const auto guard = graph.replay()[0].read<std::int64_t>();
  CHECK_THROWS_AS(graph.replay(), nd::AccessError);
}

TEST_CASE_METHOD(Replays, "in the caller's own capture, a transfer or a wait throws") {
  nd::StreamHandle stream = first.stream();
  const NDArray on_gpu = increment(counting({2}));
  driver.begin_capture(stream);
  CHECK(mentions(message_of<nd::CaptureError>([&] { increment(x); }), {"between host and GPU"}));
  CHECK(mentions(message_of<nd::CaptureError>([&] { ints(on_gpu); }), {"between host and GPU"}));
  CHECK_THROWS_AS(first.synchronize(), nd::CaptureError);
  CHECK(mentions(message_of<nd::CaptureError>([&] { SimulatedGpu::increment(on_gpu, {.context = second}); }),
                 {"another stream"}));
  driver.end_capture(first.stream());
  CHECK(ints(increment(x)) == ints(on_gpu));
}

TEST_CASE_METHOD(Replays, "what is dropped in the caller's capture is given back in order") {
  NDArray shared = increment(x);
  const NDArray read_elsewhere = SimulatedGpu::increment(shared, {.context = second});
  Ints memory{1, 2};
  const auto owner = std::make_shared<int>();
  NDArray wrapped = NDArray::wrap(memory.data(), nd::ShapeInfo({2}), DType::int64, first, owner);
  driver.begin_capture(first.stream());
  const int blocks = counts.live_blocks;
  shared = wrapped = NDArray();
  CHECK(counts.live_blocks == blocks - 1);
  driver.end_capture(first.stream());
  CHECK(owner.use_count() == 2);
  first.synchronize();
  CHECK(owner.use_count() == 1);
  CHECK(ints(read_elsewhere) == Ints{2, 3});
}

TEST_CASE("a graph repeats its op calls, and not its function", "[graph]") {
  on_each_backend([] {
    int calls = 0;
    NDArray state = nd::zeros({.shape = {1}}), input = counting({1});
    const NDArray count = nd::zeros({.shape = {1}});
    nd::Graph graph([&] {
      ++calls;
      state = state + 1;
      return Arrays{state, (count += 1) * 1, input * 2};
    });
    CHECK(ints(count) == Ints{0});
    input = NDArray::from<std::int64_t>({5});
    const NDArray kept = graph.replay()[1];
    graph.replay();
    const Arrays& results = graph.replay();
    CHECK(ints(nd::concat({results[0], results[1], kept})) == Ints{1, 3, 3});
    CHECK(ints(results[2]) == Ints{0});
    CHECK(calls == 1);
  });
}

TEST_CASE("both backends refuse the same recordings", "[graph]") {
  on_each_backend([] {
    const NDArray x = counting({3});
    const std::function<void()> refused[] = {[&] { nd::nonzero(x); }, [&] { ints(x); }, [&] { to_string(x); },
                                             [&] { x.read<std::int64_t>(); },
                                             [&] { nd::Context::current().synchronize(); }};
    for (const auto& work : refused) CHECK_THROWS_AS(nd::Graph([&] { return work(), Arrays{}; }), nd::CaptureError);
  });
}

TEST_CASE("a graph of shrinking steps takes about the memory that its calls would", "[graph]") {
  on_each_backend([] {
    const auto memory = std::make_shared<MeteredMemory>(nd::Context::current());
    const nd::ContextScope scope(nd::Context::current().with_memory(memory));
    const NDArray x = nd::ones({.shape = {100000}, .dtype = DType::float64});
    const auto work = [=] {
      NDArray y = x;
      for (int i = 0; i < 40; ++i) y = y[nd::Range{1}] + y[nd::Range{.stop = -1}];
      return Arrays{y};
    };
    work();
    const std::size_t eager = memory->peak;
    CHECK(nd::Graph(work).replay()[0][0].item<std::int64_t>() == std::int64_t{1} << 40);
    CHECK(memory->peak < eager + eager / 8);
  });
}

TEST_CASE("a graph keeps numbers, but reads a one-element array afresh", "[graph]") {
  on_each_backend([] {
    const NDArray x = counting({3}), step = NDArray::scalar(10);
    nd::Graph graph([=] { return Arrays{x * 2 + step, nd::sqrt(x * x) + NDArray::scalar(1)}; });
    CHECK(ints(graph.replay()[0]) == Ints{10, 12, 14});
    CHECK(ints(graph.replay()[1]) == Ints{1, 2, 3});
    step.write<int>()() = 20;
    CHECK(ints(graph.replay()[0]) == Ints{20, 22, 24});
  });
}

TEST_CASE("a replayed sampler with a counter draws what the same calls would", "[graph]") {
  on_each_backend([] {
    const NDArray logits = NDArray::empty({4, 151936}, DType::bfloat16);
    const auto sample = [=](const NDArray& counter) {
      return nd::sample(logits, nd::random_uniform(counter, {.shape = {4}, .seed = 1}), {.top_k = 50, .top_p = 0.9});
    };
    const NDArray counter = NDArray::scalar(0);
    nd::Graph graph([=] { return Arrays{sample(counter += 1)}; });
    for (int i = 1; i <= 5; ++i) {
      logits.assign(nd::random_normal({.shape = logits.shape(), .seed = i / 2}));
      CHECK(ints(graph.replay()[0]) == ints(sample(NDArray::scalar(i))));
    }
  });
}

TEST_CASE("an index out of range in a replay is reported", "[graph]") {
  on_each_backend([] {
    const NDArray indices = NDArray::from<int>({0, 2});
    nd::Graph graph([=] { return Arrays{nd::take(counting({3}), indices)}; });
    CHECK(ints(graph.replay()[0]) == Ints{0, 2});
    indices.fill(3);
    CHECK(mentions(message_of<nd::IndexError>([&] { ints(graph.replay()[0]); }), {"take", "got 3"}));
  });
}

}  // namespace
}  // namespace tests
