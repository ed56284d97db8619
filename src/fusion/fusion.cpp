#include "src/fusion/fusion.hpp"

#include <algorithm>
#include <ndops/fuse.hpp>

#include "src/array/making.hpp"
#include "src/executor/executor.hpp"
#include "src/executor/outputs.hpp"
#include "src/graph/recording.hpp"
#include "src/memory/lineage.hpp"

namespace ndops::detail {
namespace {

/// The tape is emptied at this length, so that a long function takes time and memory in proportion to it.
constexpr std::size_t kMaxCalls = 256;
/// So is one that alone keeps more than this many buffers of that size, which would by now have been freed.
constexpr int kMaxKept = 4;
constexpr std::size_t kSmallBytes = 4096;
/// Room for this many calls is made at once, which spares a small function several allocations.
constexpr std::size_t kUsualCalls = 12;

/// Has an op's `infer` check a call and describe its one output.
class DryRun final : public Inference {
 public:
  explicit DryRun(const Inputs& inputs) : given_(inputs), inputs_(inputs.size()) {
    for (std::size_t i = 0; i < inputs.size(); ++i)
      inputs_.add([&] { return ArrayInfo{inputs[i]->dtype(), inputs[i]->shape_info()}; });
  }

  NDArray result() { return std::move(result_); }

  int input_count() const override { return static_cast<int>(inputs_.size()); }
  bool has_input(int i) const override { return i < input_count(); }
  bool is_number(int i) const override { return has_input(i) && given_.is_number(i); }
  const ArrayInfo& input(int i) const override { return inputs_[i]; }
  void add_output(DType dtype, const Shape& shape, Order order) override {
    result_ = NDArray::empty(shape, dtype, order);
  }
  // The Operation says what is cast, and the kernel's own call sees to bools.
  void cast_input(int /*i*/, DType /*dtype*/) override {}
  void accept_any_bool_byte(int /*i*/) override {}
  ArrayInfo supplied_output(int /*i*/) const override { refuse(); }
  void add_unsized_output(DType /*dtype*/) override { refuse(); }
  void always_run() override { refuse(); }

 private:
  [[noreturn]] static void refuse() { fail<ArgumentError>("the op's code asks for what a fusible op cannot have"); }

  const Inputs& given_;
  OperandList<ArrayInfo, 3> inputs_;
  NDArray result_{nullptr, {}, DType::float32, 0};
};

bool is_same(const ContextState& a, const ContextState& b) {
  return a.stream == b.stream && a.memory == b.memory && a.recording == b.recording;
}

NDArray array_of(const Tape::View& view, std::shared_ptr<Buffer> buffer) {
  return {std::move(buffer), view.layout, view.dtype, view.offset};
}

}  // namespace

/// What is refused here runs at once, and so throws at once what it would have.
bool Fusion::can_defer(const NDArray& input, const Context& context) const {
  const Buffer& buffer = *input.buffer();
  if (buffer.is_pending()) return pending_producer(buffer) != Deferred::kNone;
  return !newly_shared_.contains(input.buffer()) && (context.device().is_cuda() || !buffer.has_suspects());
}

void Fusion::note_shared(const std::shared_ptr<Buffer>& buffer) {
  if (newly_shared_.size() >= sweep_at_) {
    std::erase_if(newly_shared_, [](const std::weak_ptr<Buffer>& each) { return each.expired(); });
    sweep_at_ = 2 * newly_shared_.size();
  }
  newly_shared_.insert(buffer);
}

bool Fusion::keeps_too_much() const {
  const auto is_kept_alone = [](const Storage& each) {
    return each.kept.use_count() == 1 && each.kept->bytes() > kSmallBytes;
  };
  return calls_.size() >= kMaxCalls || std::ranges::count_if(storages_, is_kept_alone) > kMaxKept;
}

int Fusion::pending_producer(const Buffer& buffer) const {
  const std::optional<std::size_t> number = buffer.is_pending() ? tape_.number_of(buffer) : std::nullopt;
  return number ? storages_[*number].producer : Deferred::kNone;
}

std::optional<NDArray> Fusion::defer(const ErasedOp& op, const Inputs& inputs, const void* options,
                                     const Context& context) {
  if (keeps_too_much()) drop_unneeded();
  if (keeps_too_much()) compute_all("a limit");
  if (!op.fusible || context.state().recording.get() != current_recording) return std::nullopt;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!can_defer(*inputs[i], context) || inputs[i]->size() == 0 || !is_real(inputs[i]->dtype())) return std::nullopt;
  }
  DryRun inference(inputs);
  op.infer(inference, options);
  Deferred call;
  NDArray result = inference.result();
  if (!is_real(result.dtype()) || !op.fusible(inference, options, call.operation)) return std::nullopt;
  if (!is_same(context.state(), context_.state())) {
    compute_all("another context");
    context_ = context;
  }

  if (calls_.empty()) {
    tape_.reserve(kUsualCalls);
    calls_.reserve(kUsualCalls);
    storages_.reserve(2 * kUsualCalls);
  }
  Tape::Step step{&op, op.copy_options(options)};
  step.inputs.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tape::View& view = step.inputs.emplace_back(tape_.view_of(*inputs[i], true));
    call.producers[i] = storage(view).producer;
    if (!is_pending(call.producers[i])) keep(view, *inputs[i]);
  }
  result.buffer()->set_pending(true);
  storage(step.outputs.emplace_back(tape_.view_of(result, true))).producer = static_cast<int>(calls_.size());
  tape_.add(std::move(step));
  calls_.push_back(call);
  return result;
}

Fusion::Storage& Fusion::storage(const Tape::View& view) {
  if (view.storage >= storages_.size()) storages_.resize(view.storage + 1);
  return storages_[view.storage];
}

void Fusion::keep(const Tape::View& view, const NDArray& array) {
  Storage& known = storage(view);
  known.kept = array.buffer();
  if (known.kept->is_constant()) return;
  const Region region(array);
  if (std::ranges::any_of(known.claims, [&](const Claim& held) { return held.region.covers(region); }))
    return known.kept->check_guards(region, Access::read);
  std::forward_list<Claim> added;
  Claim& claim = added.emplace_front(*known.kept, region.kept(), Access::read);
  claim.submission = &holder_;
  known.kept->reserve(claim);  // which throws if a write guard is alive
  known.claims.splice_after(known.claims.before_begin(), added);
}

void Fusion::Storage::let_go() {
  for (Claim& claim : claims) kept->release(claim, 0, false);
  claims.clear();
  kept.reset();
}

void Fusion::want(const NDArray& array, Access access) {
  if (const int producer = pending_producer(*array.buffer()); producer != Deferred::kNone)
    calls_[producer].is_wanted = true;
  if (access != Access::read) want_readers_of(array);
}

// A result that is held shields its own readers, which can read it after the write. A temporary does not.
void Fusion::want_readers_of(const NDArray& array) {
  std::vector<bool> is_exposed(calls_.size());
  for (int call = 0; call < std::ssize(calls_); ++call) {
    if (calls_[call].is_done) continue;
    const std::vector<Tape::View>& inputs = tape_.steps()[call].inputs;
    bool reads = false;
    for (std::size_t i = 0; i < inputs.size() && !reads; ++i) {
      const int producer = calls_[call].producers[i];
      const std::shared_ptr<Buffer> buffer = tape_.buffer(inputs[i].storage);
      reads = (is_pending(producer) && is_exposed[producer]) || (buffer && overlap(array_of(inputs[i], buffer), array));
    }
    if (reads && result_of(call)) calls_[call].is_wanted = true;
    else is_exposed[call] = reads;
  }
}

void Fusion::compute_all(std::string_view cause) {
  for (int call = 0; call < std::ssize(calls_); ++call) calls_[call].is_wanted = is_pending(call) && result_of(call);
  compute(cause);
}

void Fusion::compute(std::string_view cause) {
  if (std::ranges::any_of(calls_, &Deferred::is_wanted)) {
    const FusionPause pause;
    const std::vector<CallGroup> groups =
        schedule(tape_, calls_, context_.device().is_cuda() ? kGpuLimits : kCpuLimits);
    for (Deferred& call : calls_) call.is_wanted = false;
    run_groups(groups, cause);
  }
  drop_unneeded();
}

void Fusion::run_groups(const std::vector<CallGroup>& groups, std::string_view cause) {
  // A temporary that passes from one kernel to another lives until the last that reads it.
  std::vector<std::shared_ptr<Buffer>> temporaries(groups.size() > 1 ? storages_.size() : 0);
  std::vector<const CallGroup*> last_readers(temporaries.size());
  for (const CallGroup& group : std::span(groups).subspan(1)) {
    for (const Tape::View* source : group.sources) last_readers[source->storage] = &group;
  }

  for (const CallGroup& group : groups) {
    Arrays inputs, outputs;
    inputs.reserve(group.sources.size());
    for (const Tape::View* source : group.sources) {
      const std::shared_ptr<Buffer>& kept = storages_[source->storage].kept;
      inputs.push_back(array_of(*source, kept ? kept : temporaries[source->storage]));
    }
    for (const int call : group.stored) {
      const Tape::View& view = tape_.steps()[call].outputs[0];
      const std::shared_ptr<Buffer> held = result_of(call);
      outputs.push_back(held ? array_of(view, held) : NDArray::empty(view.layout.shape(), view.dtype));
    }
    run(group, inputs, outputs, &group == &groups.back() ? cause : "the next kernel");

    for (const int call : group.calls) calls_[call].was_computed = true;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const int call = group.stored[i];
      const Tape::View& view = tape_.steps()[call].outputs[0];
      calls_[call].is_done = result_of(call) != nullptr;
      if (calls_[call].is_done) keep(view, outputs[i]);
      else if (!temporaries.empty()) temporaries[view.storage] = outputs[i].buffer();
    }
    for (std::size_t i = 0; i < temporaries.size(); ++i) {
      if (last_readers[i] == &group) temporaries[i].reset();
    }
  }
}

void Fusion::run(const CallGroup& group, const Arrays& inputs, const Arrays& outputs, std::string_view cause) try {
  for (const NDArray& output : outputs) output.buffer()->set_pending(false);
  const Call call{outputs, context_};
  if (group.calls.size() == 1) {  // the op's own kernel needs no compiling
    const Tape::Step& step = tape_.steps()[group.calls[0]];
    std::vector<Argument> arguments;
    arguments.reserve(step.inputs.size());
    for (const Tape::View& input : step.inputs) {
      const auto source = std::ranges::find_if(group.sources, [&](const Tape::View* view) { return *view == input; });
      arguments.emplace_back(inputs[source - group.sources.begin()]);
    }
    run_deferred(*step.op, arguments, step.options.get(), call, {{}, cause});
    return;
  }

  std::array<std::string_view, Program::kMaxOps> names;
  std::ranges::transform(group.calls, names.begin(),
                         [&](int each) { return std::string_view(tape_.steps()[each].op->info.name); });
  const FusedOptions options{program_of(group, tape_, calls_), *group.shape, group.axes.value_or(AxisSet())};
  run_deferred(fused_op(), inputs, &options, call, {std::span(names).first(group.calls.size()), cause});

  // The executor has made every output depend on any bad index behind any input.
  const ContextState& state = context_.state();
  if (!state.stream || outputs.size() == 1) return;
  if (state.recording) {
    state.recording->set_sources_of_last_step(sources_of_outputs(options.program));
  } else if (std::ranges::any_of(inputs, &Buffer::has_suspects, &NDArray::buffer)) {
    const ContextGuard guard(context_);
    pass_checks_on(inputs, outputs, sources_of_outputs(options.program), *state.stream, is_capturing(state));
  }
} catch (...) {
  for (const NDArray& output : outputs) output.buffer()->set_pending(true);
  throw;
}

void Fusion::drop_unneeded() {
  std::vector<bool> is_needed(calls_.size());
  std::vector<std::pair<const Tape::View*, NDArray>> still_read;
  for (int call = static_cast<int>(calls_.size()) - 1; call >= 0; --call) {
    if (calls_[call].is_done || (!is_needed[call] && !result_of(call))) continue;
    const std::vector<Tape::View>& inputs = tape_.steps()[call].inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (const int producer = calls_[call].producers[i]; is_pending(producer)) is_needed[producer] = true;
      else still_read.emplace_back(&inputs[i], array_of(inputs[i], storages_[inputs[i].storage].kept));
    }
  }
  if (still_read.empty()) return clear();
  // The claims are made anew, since one on a part that is no longer read would refuse a write to it.
  for (Storage& each : storages_) each.let_go();
  for (const auto& [view, array] : still_read) keep(*view, array);
}

void Fusion::clear() {
  for (Storage& each : storages_) each.let_go();
  storages_.clear();
  calls_.clear();
  tape_.clear();
}

FusionScope::FusionScope() : fusion_(current_fusion == nullptr ? new Fusion : nullptr) {
  if (fusion_ != nullptr) current_fusion = fusion_;
}

FusionScope::~FusionScope() {
  if (fusion_ != nullptr) ignoring_errors([&] { finish(); });
}

void FusionScope::finish() {
  if (fusion_ == nullptr) return;
  const std::unique_ptr<Fusion> fusion(std::exchange(fusion_, nullptr));
  current_fusion = nullptr;
  fusion->compute_all("the function's end");
}

}  // namespace ndops::detail
