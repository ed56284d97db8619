// Turns each op's table of cases into tests.
#include <algorithm>
#include <random>
#include <set>

#include "tests/ops/trial.hpp"
#include "tests/support/checks.hpp"

namespace tests {
namespace {

void sweep_samples(const OpCases& cases) {
  std::mt19937_64 random(1);
  for (const Sample& sample : cases.samples) {
    for (const DType dtype : dtypes_of(cases.op)) {
      for (const Layout layout : kLayouts) {
        const Trial trial(cases, sample, dtype, layout, random() % 1000000);
        trial.check_by_name();
        trial.check_into(kLayouts[random() % std::size(kLayouts)]);
        trial.check_in_place();
      }
    }
  }
}

bool has_several_inputs(const Sample& sample) {
  return sample.shapes.size() >= 2 &&
         std::ranges::all_of(sample.shapes, [](const Extents& shape) { return product(shape) > 1; });
}

/// Each dtype of the first input with each of the others'. The op must either refuse the pair or get it right.
void sweep_dtype_pairs(const OpCases& cases) {
  Sample sample = *std::ranges::find_if(cases.samples, has_several_inputs);
  std::uint64_t seed = 0;
  int accepted = 0;
  for (const DType first : dtypes_of(cases.op)) {
    for (const DType other : nd::kRealDTypes) {
      sample.other_dtype = other;
      try {
        Trial(cases, sample, first, Layout::c, ++seed).check_by_name();
        accepted += first != other ? 1 : 0;
      } catch (const nd::DTypeError&) {
        CHECK((first != other || first == DType::boolean));
      }
    }
  }
  CHECK(accepted > 0);
}

/// Whether an op has two inputs whose dtypes may differ, neither being indices or a mask.
bool mixes_dtypes(const OpCases& cases) {
  const bool has_indices = cases.data.size() >= 2 && needs_integers(cases.data[1]);
  return std::ranges::any_of(cases.samples, has_several_inputs) && !has_indices && cases.op != "boolean_mask" &&
         cases.op != "matrix_set_diag";
}

void sweep_large(const OpCases& cases) {
  std::mt19937_64 random(2);
  const auto any_layout = [&] { return kLayouts[1 + random() % (std::size(kLayouts) - 1)]; };
  for (const Sample& sample : cases.large) {
    for (const int width : {1, 2, 4, 8}) {
      std::vector<DType> dtypes = dtypes_of(cases.op);
      std::erase_if(dtypes, [&](DType dtype) { return size_of(dtype) != width; });
      if (dtypes.empty()) continue;
      for (const Layout layout : {Layout::c, any_layout()}) {
        const Trial trial(cases, sample, dtypes[random() % dtypes.size()], layout, random() % 1000000);
        trial.check_by_name();
        trial.check_into(random() % 2 == 0 ? layout : any_layout());
        trial.check_in_place();
      }
    }
  }
}

Samples small_and_some_large(const OpCases& cases, std::mt19937_64& random) {
  Samples samples = cases.samples;
  std::ranges::sample(cases.large, std::back_inserter(samples), 6, random);
  return samples;
}

void sweep_out_of_memory(const OpCases& cases) {
  std::mt19937_64 random(4);
  const std::vector<DType> dtypes = dtypes_of(cases.op);
  for (const Sample& sample : small_and_some_large(cases, random)) {
    for (const Layout layout : {Layout::c, kLayouts[1 + random() % (std::size(kLayouts) - 1)]}) {
      Trial(cases, sample, dtypes[random() % dtypes.size()], layout, random() % 1000000).check_running_out_of_memory();
    }
  }
}

nd::Graph::Work record_as_graph(const nd::Arrays& /*used*/, const nd::Graph::Work& work) {
  return [graph = std::make_shared<nd::Graph>(work)] { return graph->replay(); };
}

void sweep_graphs(const OpCases& cases) {
  std::mt19937_64 random(5);
  const std::vector<DType> dtypes = dtypes_of(cases.op);
  for (const Sample& sample : small_and_some_large(cases, random)) {
    const Layout writable = kLayouts[random() % (std::size(kLayouts) - 1)];
    const Trial trial(cases, sample, dtypes[random() % dtypes.size()], writable, random() % 1000000);
    const bool lacks_size =
        cases.waits_without != nullptr && Settings(sample.attributes).find(cases.waits_without) == nullptr;
    if (nd::describe(cases.op).waits || lacks_size) {
      const auto record = [&] { trial.check_replayed(record_as_graph); };
      CHECK(mentions(message_of<nd::CaptureError>(record), {cases.op, "depends on the data"}));
    } else {
      trial.check_replayed(record_as_graph);
    }
  }
}

TEST_CASE("sorts of 1, 500 and 501 rows can be replayed", "[gpu][graph]") {
  const nd::ContextScope scope(gpu());
  for (const Extents& shape : {Extents{1, 100000}, {500, 2000}, {501, 2000}, {501, 33000}}) {
    const Sample one{{shape}}, two{{shape, shape}}, top{{shape}, {{"k", 10}}};
    Trial(cases_of("sort"), one, DType::float32, Layout::c, 1).check_replayed(record_as_graph);
    if (shape[0] * shape[1] > 1 << 21) continue;  // the references are slow
    Trial(cases_of("argsort"), one, DType::int64, Layout::c, 1).check_replayed(record_as_graph);
    Trial(cases_of("sort_by_key"), two, DType::int32, Layout::c, 1).check_replayed(record_as_graph);
    Trial(cases_of("top_k"), top, DType::float16, Layout::c, 1).check_replayed(record_as_graph);
  }
}

/// Runs a case by name. An op that needs an output takes it last, as a tensor.
nd::Arrays execute(const std::string& op, const Tensors& tensors, const nd::Attributes& attributes) {
  nd::Arrays inputs;
  std::ranges::transform(tensors, std::back_inserter(inputs), to_array);
  nd::Call call;
  if (nd::describe(op).needs_out) {
    call.out = {inputs.back()};
    inputs.pop_back();
  }
  return nd::execute(op, inputs, attributes, call);
}

void check_known_answers(const OpCases& cases) {
  for (const KnownAnswer& known : cases.known) {
    INFO("known answer " << &known - cases.known.data());
    const nd::Arrays results = execute(cases.op, known.inputs, known.attributes);
    const Tensors referred = cases.reference(known.inputs, Settings(known.attributes));
    for (std::size_t i = 0; i < known.outputs.size(); ++i) {
      CHECK(difference(to_tensor(results.at(i)), known.outputs[i], cases.tolerance) == "");
      CHECK(difference(referred.at(i), known.outputs[i], cases.tolerance) == "");
    }
  }
}

void check_refusals(const OpCases& cases) {
  for (const Refusal& refusal : cases.refusals) {
    INFO("refusal " << &refusal - cases.refusals.data());
    try {
      execute(cases.op, refusal.inputs, refusal.attributes);
      nd::Context::current().synchronize();
      FAIL_CHECK("it was accepted");
    } catch (const nd::Error& error) {
      INFO(error.what());
      CHECK(refusal.error == typeid(error));
      CHECK(std::string(error.what()).starts_with("ndops: " + cases.op + ": "));
      CHECK(mentions(error.what(), refusal.words));
    }
  }
  const auto& declared = nd::describe(cases.op).inputs;
  const bool has_no_limit = !declared.empty() && declared.back().count == nd::InputCount::one_or_more;
  const nd::Arrays wrong_count(has_no_limit ? 0 : declared.size() + 1, counting({2}));
  CHECK(mentions(message_of<nd::ArgumentError>([&] { nd::execute(cases.op, wrong_count); }), {cases.op, "takes"}));
}

class Sweep : public Catch::ITestInvoker {
 public:
  Sweep(const OpCases& cases, void (*sweep)(const OpCases&), bool on_gpu)
      : cases_(cases), sweep_(sweep), on_gpu_(on_gpu) {}

  void invoke() const override {
    const nd::ContextScope scope(on_gpu_ ? gpu() : nd::Context::cpu());
    for (const char* product : {"matmul", "linear", "einsum", "conv2d"}) {
      if (cases_.op == product) skip_without_blas();
    }
    if (cases_.data.front() == Data::dominant) skip_without_blas();
    sweep_(cases_);
  }

 private:
  const OpCases& cases_;
  void (*sweep_)(const OpCases&);
  bool on_gpu_;
};

// A test for each op, so that one can be run alone: ndops_tests '[cumsum][gpu]'.
[[maybe_unused]] const bool kRegistered = [] {
  const auto add = [](const OpCases& cases, const std::string& what, void (*sweep)(const OpCases&)) {
    for (const std::string backend : {"cpu", "gpu"}) {
      const Catch::AutoReg test(
          Catch::Detail::make_unique<Sweep>(cases, sweep, backend == "gpu"), CATCH_INTERNAL_LINEINFO, {},
          {cases.op + ": " + what + " on the " + backend, "[" + cases.op + "][" + what + "][" + backend + "]"});
    }
  };
  for (const OpCases& cases : all_cases()) {
    add(cases, "samples", sweep_samples);
    if (!cases.large.empty()) add(cases, "large", sweep_large);
    if (mixes_dtypes(cases)) add(cases, "dtype_pairs", sweep_dtype_pairs);
    add(cases, "answers", check_known_answers);
    add(cases, "refusals", check_refusals);
    add(cases, "out_of_memory", sweep_out_of_memory);
    add(cases, "graph", sweep_graphs);
  }
  return true;
}();

TEST_CASE("every built-in op has samples and known answers") {
  // A Tensor holds real numbers, so complex.cpp and fourier.cpp sweep these.
  const std::set<std::string> complex_ops{"angle", "complex", "conj", "fft", "ifft", "imag", "irfft", "real", "rfft"};
  for (const std::string& op : nd::list_ops()) {
    if (op.starts_with("test_") || complex_ops.contains(op)) continue;
    INFO(op);
    REQUIRE(std::ranges::count(all_cases(), op, &OpCases::op) == 1);
    CHECK(!cases_of(op).samples.empty());
    CHECK(!cases_of(op).known.empty());
  }
}

}  // namespace
}  // namespace tests
