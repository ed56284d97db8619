#include "src/executor/kernel_run.hpp"

#include <algorithm>

#include "shape/fail.hpp"
#include "src/array/making.hpp"
#include "src/executor/assign.hpp"
#include "src/executor/operand_list.hpp"
#include "src/executor/outputs.hpp"
#include "src/executor/scratch.hpp"
#include "src/executor/staging.hpp"
#include "src/graph/recording.hpp"
#include "src/memory/lineage.hpp"
#include "src/memory/submission.hpp"
#include "src/runtime/data_fault.hpp"

namespace ndops::detail {
namespace {

void check_may_give(const ErasedOp& op, DType dtype) {
  check_is_dtype(dtype);
  DTypeSet allowed = DTypeSet::reals() | op.output_dtypes;
  for (const InputInfo& input : op.info.inputs) allowed = allowed | input.dtypes;
  if (!allowed.contains(dtype)) fail<DTypeError>("cannot give a result of {}", dtype);
}

/// One call of a kernel op. It is the `Inference` that `infer` sees, and then the `Launch` that the helper sees.
class KernelRun final : Inference, Launch {
 public:
  KernelRun(const ErasedOp& op, const Inputs& inputs, const Arrays& supplied, const Context& context)
      : op_(op),
        given_(inputs),
        supplied_(supplied),
        context_(context),
        inputs_(inputs.size()),
        outputs_(op.info.output_repeats ? supplied.size() : op.info.outputs.size()) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] != nullptr) inputs_.add([&] { return Input(*inputs[i], static_cast<int>(i)); });
    }
  }

  Arrays run(const void* options) {
    op_.infer(*this, options);
    if (outputs_.size() < outputs_.capacity()) {
      fail<ArgumentError>("the op's code states {} of the {} outputs that it declares", outputs_.size(),
                          outputs_.capacity());
    }
    const auto& helper = on_gpu() ? op_.cuda : op_.cpu;
    if (!helper) fail<DeviceError>("has no helper for {}", to_string(state_.device));

    const auto is_empty = [](const Output& out) { return out.sized && out.operand.size() == 0; };
    if (!always_runs_ && std::ranges::all_of(outputs_, is_empty)) {
      for (const NDArray& array : supplied_) array.buffer()->check_guards({}, Access::write);
    } else {
      for (Input& input : inputs_) prepare(input);
      if (state_.recording) record(helper, options);
      else submit(helper, options);
    }
    return supplied_.empty() ? fresh_results() : copy_back();
  }

 private:
  using Helper = std::function<void(Launch&, const void*)>;

  // These two have constructors because braces would first clear their several hundred bytes.
  struct Input {
    Input(const NDArray& given, int place)
        : operand{{given.dtype(), given.shape_info()}}, array(&given), position(place), claim(given, Access::read) {}

    Operand operand;
    const NDArray* array;
    /// Its place in the call, which counts the inputs that were left out.
    int position;
    bool takes_any_bool_byte = false;
    std::unique_ptr<NDArray> staged;  // a cast or staged copy
    Claim claim;
  };
  struct Output {
    Output(DType dtype, const Shape& shape, Order order) : operand{{dtype, ShapeInfo(shape, order)}}, sized(true) {}
    explicit Output(DType dtype) : operand{{dtype, {}}}, sized(false) {}

    Operand operand;
    bool sized;
    /// Null if the helper writes the caller's array.
    std::shared_ptr<Buffer> fresh;
    /// Whether `fresh` is copied to the caller's array on the other side.
    bool staged = false;
    Claim claim;
  };

  bool on_gpu() const { return state_.device.is_cuda(); }

  Input& input_at(int position) const {
    if (inputs_.size() == given_.size()) return inputs_[position];
    Input* found = std::ranges::find(inputs_, position, &Input::position);
    if (found == inputs_.end()) fail<ArgumentError>("the op's code asks for input {}, which was left out", position);
    return *found;
  }

  int input_count() const override { return static_cast<int>(given_.size()); }
  bool has_input(int i) const override { return i >= 0 && i < input_count() && given_[i] != nullptr; }
  bool is_number(int i) const override { return has_input(i) && given_.is_number(i); }
  const Operand& input(int i) const override { return input_at(i).operand; }
  const Operand& output(int i) const override { return outputs_[i].operand; }
  StreamHandle stream() const override { return state_.handle; }
  void* scratch_bytes(std::size_t bytes) override { return scratch_.take(bytes); }
  std::size_t scratch_blocks() const override { return scratch_.blocks(); }
  void keep_scratch_blocks(std::size_t count) override { scratch_.keep(count); }

  FaultReport fault_report(const char* message) override { return {fault_slot(), op_.info.name.c_str(), message}; }

  DataFault* fault_slot() {
    if (!on_gpu()) return &cpu_fault_;
    if (step_ != nullptr) return state_.recording->fault_slot(*step_);
    FaultChecker& checker = state_.stream->gpu().checker();
    if (!lineage_.slot) lineage_.slot = checker.take_slot(submission_.is_captured(), state_.handle);
    return lineage_.slot;
  }

  void read_back(void* target, const void* source, std::size_t bytes) override {
    check_may_wait(state_);
    state_.stream->driver().download(target, source, bytes, state_.handle);
    lineage_.throw_if_faulty(state_.stream->gpu());
  }

  ArrayInfo supplied_output(int i) const override {
    if (i < 0 || i >= std::ssize(supplied_))
      fail<ArgumentError>("the op's code asks for an output that was not supplied");
    return {supplied_[i].dtype(), supplied_[i].shape_info()};
  }

  void cast_input(int i, DType dtype) override { input_at(i).operand.dtype = dtype; }
  void accept_any_bool_byte(int i) override { input_at(i).takes_any_bool_byte = true; }
  void always_run() override { always_runs_ = true; }

  void add_output(DType dtype, const Shape& shape, Order order) override {
    outputs_.add([&] { return Output(dtype, shape, order); });
    place_output(outputs_.size() - 1);
  }

  void add_unsized_output(DType dtype) override {
    check_may_wait(state_);
    outputs_.add([&] { return Output(dtype); });
  }

  const Operand& resolve_output(int i, const Shape& shape) override {
    outputs_[i].operand.layout = ShapeInfo(shape);
    place_output(i);
    Output& out = outputs_[i];
    out.operand.data = submission_.add_fresh(out.claim, *out.fresh);
    return out.operand;
  }

  /// Chooses the caller's array if the helper can write it directly, else a new buffer.
  void place_output(std::size_t i) {
    Output& out = outputs_[i];
    if (!is_real(out.operand.dtype)) check_may_give(op_, out.operand.dtype);
    if (!supplied_.empty()) {
      const NDArray& array = supplied_[i];
      check_matches(op_.info.outputs[op_.info.output_repeats ? 0 : i], array, out.operand.dtype, out.operand.shape());
      Region region(array);
      out.staged = needs_staging(array, region, state_, Access::overwrite);
      if (out.sized && !out.staged && !aliases_input(i)) {
        out.operand.layout = array.shape_info();
        out.claim = {*array.buffer(), std::move(region), Access::overwrite};
        return;
      }
      array.buffer()->check_guards(region, Access::write);
    }
    out.fresh = std::make_shared<Buffer>(out.operand.size() * size_of(out.operand.dtype));
  }

  bool aliases_input(std::size_t output) const {
    for (const Input& input : inputs_) {
      const bool allowed = op_.in_place == InPlace::any_input ||
                           (op_.in_place == InPlace::matching_input && std::cmp_equal(input.position, output));
      if (allowed && coincide(*input.array, supplied_[output])) continue;
      if (overlap(*input.array, supplied_[output])) return true;
    }
    return false;
  }

  /// A graph keeps its kernels' arguments for good, so there only a C++ number goes by value.
  bool goes_by_value(const Input& input) const {
    const NDArray& array = *input.array;
    if (!op_.scalars_by_value || !on_gpu() || array.size() != 1) return false;
    if (state_.recording && array.dtype() != input.operand.dtype) return false;  // that cast would be the CPU's
    Buffer& buffer = *array.buffer();
    return buffer.is_constant() || (buffer.is_current_on_host(Region(array)) && !is_capturing(state_));
  }

  /// A recording on the CPU leaves staging to each replay.
  static bool needs_staging(const NDArray& array, const Region& region, const ContextState& context, Access access) {
    if ((context.recording && !context.stream) || !array.buffer()->needs_staging(region, context, access)) return false;
    if (is_capturing(context)) {
      fail<CaptureError>("a graph cannot use wrapped or exported host memory, which needs a transfer at each call");
    }
    return true;
  }

  /// Stages and casts an input. That takes other ops, so it comes before this one claims anything.
  void prepare(Input& input) {
    input.operand.on_host = goes_by_value(input);
    const Context& side = input.operand.on_host ? shared_cpu_context() : context_;
    const auto replace_with = [&](NDArray copy) {
      input.staged = std::make_unique<NDArray>(std::move(copy));
      input.array = input.staged.get();
      input.operand.layout = input.array->shape_info();
      input.claim = {*input.array, Access::read};
    };
    if (!input.takes_any_bool_byte && may_have_loose_bools(*input.array))
      replace_with(strict_bools(*input.array, side));
    // A kernel puts a number on the GPU, since an upload would wait, and could not be captured.
    const bool is_constant =
        on_gpu() && !input.operand.on_host && input.operand.size() == 1 && input.array->buffer()->is_constant();
    if (is_constant || input.array->dtype() != input.operand.dtype) {
      replace_with(dense_copy(*input.array, input.operand.dtype, side));
    }
    if (needs_staging(*input.array, input.claim.region, side.state(), Access::read)) {
      replace_with(staged_copy(*input.array, side));
    }
    if (!input.operand.on_host) return;
    Submission on_host(side.state());
    on_host.add(input.claim);
    on_host.begin();
    on_host.commit();
    input.operand.data = first_element(*input.array, input.claim.data);
  }

  static void* first_element(const NDArray& array, std::byte* buffer_start) {
    return buffer_start != nullptr ? buffer_start + array.offset() * size_of(array.dtype()) : nullptr;
  }

  void submit(const Helper& helper, const void* options) {
    for (Input& input : inputs_) {
      if (!input.operand.on_host) submission_.add(input.claim);
    }
    for (Output& out : outputs_) {
      if (out.fresh) out.operand.data = submission_.add_fresh(out.claim, *out.fresh);
      else submission_.add(out.claim);
    }
    submission_.begin();
    for (Input& input : inputs_) {
      if (input.operand.on_host) continue;
      input.operand.data = first_element(*input.array, input.claim.data);
      if (on_gpu()) lineage_.read(*input.claim.buffer, input.claim.region);
    }
    for (std::size_t i = 0; i < supplied_.size(); ++i) {
      if (!outputs_[i].fresh) outputs_[i].operand.data = first_element(supplied_[i], outputs_[i].claim.data);
    }

    try {
      helper(*this, options);
      if (on_gpu()) state_.stream->driver().check_launches();
      else if (cpu_fault_.op != nullptr) throw_data_fault(cpu_fault_);
    } catch (...) {
      if (lineage_.slot) finish_lineage();  // a kernel may yet write the slot
      throw;
    }
    const std::shared_ptr<FaultCheck> check = on_gpu() ? finish_lineage() : nullptr;
    for (const Output& out : outputs_) {
      if (out.fresh && check) out.fresh->set_check(Region(ByteRange{0, out.fresh->bytes()}), check);
      else if (!out.fresh && out.sized) out.claim.buffer->set_check(out.claim.region, check);
    }
    submission_.commit();
  }

  std::shared_ptr<FaultCheck> finish_lineage() { return lineage_.finish(*state_.stream, submission_.is_captured()); }

  /// On a GPU the helper's work is captured now. On the CPU the helper runs at each replay.
  void record(const Helper& helper, const void* options) {
    Recording& recording = *state_.recording;
    Tape::Step step{&op_, on_gpu() ? nullptr : op_.copy_options(options)};
    for (int i = 0; i < input_count(); ++i) {
      if (!has_input(i)) step.left_out.push_back(i);
    }
    for (Input& input : inputs_) {
      if (input.operand.on_host) continue;
      input.operand.data = first_element(*input.array, recording.use(step, *input.array, Access::read));
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const NDArray array = outputs_[i].fresh ? fresh_array(outputs_[i]) : supplied_[i];
      outputs_[i].operand.data = first_element(array, recording.use(step, array, Access::overwrite));
    }
    if (on_gpu()) {
      step_ = &step;
      helper(*this, options);
      state_.stream->driver().check_launches();
    }
    step_ = nullptr;
    recording.add(std::move(step));
  }

  static NDArray fresh_array(const Output& out) { return {out.fresh, out.operand.layout, out.operand.dtype, 0}; }

  Arrays fresh_results() const {
    Arrays results;
    results.reserve(outputs_.size());
    for (Output& out : outputs_) results.emplace_back(std::move(out.fresh), out.operand.layout, out.operand.dtype, 0);
    return results;
  }

  /// Copies results that the helper could not write in place to the caller's arrays.
  Arrays copy_back() const {
    for (std::size_t i = 0; i < supplied_.size(); ++i) {
      const Output& out = outputs_[i];
      if (out.staged) write_back(supplied_[i], fresh_array(out), context_);
      else if (out.fresh) assign(supplied_[i], fresh_array(out), context_);
    }
    return supplied_;
  }

  const ErasedOp& op_;
  const Inputs& given_;
  const Arrays& supplied_;
  const Context& context_;
  const ContextState& state_ = context_.state();
  const ContextGuard work_{context_};
  OperandList<Input, 3> inputs_;
  OperandList<Output, 3> outputs_;
  Submission submission_{state_};
  Lineage lineage_;
  DataFault cpu_fault_{};
  bool always_runs_ = false;
  /// The step that is being recorded, if one is.
  Tape::Step* step_ = nullptr;
  Scratch scratch_{state_};
};

}  // namespace

void check_may_wait(const ContextState& context) {
  if (is_capturing(context)) {
    fail<CaptureError>(
        "cannot be captured in a graph, because its work depends on the data, for which it waits. Call it outside the "
        "graph, or give its result a fixed size, as nonzero_bounded does");
  }
}

Arrays run_kernel(const ErasedOp& op, const Inputs& inputs, const void* options, const Arrays& supplied,
                  const Context& context) {
  return KernelRun(op, inputs, supplied, context).run(options);
}

}  // namespace ndops::detail
