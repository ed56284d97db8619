#include "src/registry/kernel_run.hpp"

#include <algorithm>

#include "shape/fail.hpp"
#include "src/array/making.hpp"
#include "src/graph/recording.hpp"
#include "src/registry/assign.hpp"
#include "src/registry/operand_list.hpp"
#include "src/registry/outputs.hpp"
#include "src/registry/scratch.hpp"

namespace ndops::detail {
namespace {

/// One call of a kernel op. It is the `Inference` that `infer` sees, and then the `Launch` that the helper sees.
class KernelRun final : Inference, Launch {
 public:
  KernelRun(const ErasedOp& op, InputList inputs, const Arrays& supplied, const Context& context)
      : op_(op), supplied_(supplied), context_(context), inputs_(inputs.size()), outputs_(op.info.outputs.size()) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const NDArray& array = inputs[i];
      inputs_.add([&] { return Input{{{array.dtype(), array.shape_info()}, nullptr, false}, &array, nullptr}; });
    }
  }

  Arrays run(const void* options) {
    op_.infer(*this, options);
    const auto& helper = on_gpu() ? op_.cuda : op_.cpu;
    if (!helper) fail<DeviceError>("has no helper for {}", to_string(state_.device));
    for (const NDArray& array : supplied_) array.buffer()->check_guards(Access::write);

    if (std::ranges::any_of(outputs_, [](const Output& out) { return !out.sized || out.operand.size() > 0; })) {
      for (Input& input : inputs_) acquire(input);
      for (std::size_t i = 0; i < outputs_.size(); ++i) {
        if (outputs_[i].sized) acquire_output(i);
      }
      helper(*this, options);
      if (on_gpu()) state_.stream->driver().check_launches();
      for (std::size_t i = 0; i < supplied_.size(); ++i) {
        if (!outputs_[i].fresh && !state_.recording) supplied_[i].buffer()->finish_write(context_);
      }
    }
    return supplied_.empty() ? fresh_results() : copy_back();
  }

 private:
  struct Input {
    Operand operand;
    const NDArray* array;
    std::unique_ptr<NDArray> stand_in;  // a cast or staged copy
  };
  struct Output {
    Operand operand;
    bool sized;
    /// Null if the helper writes the caller's array.
    std::shared_ptr<Buffer> fresh;
  };

  bool on_gpu() const { return state_.device.is_cuda(); }

  int input_count() const override { return static_cast<int>(inputs_.size()); }
  const Operand& input(int i) const override { return inputs_[i].operand; }
  const Operand& output(int i) const override { return outputs_[i].operand; }
  StreamHandle stream() const override { return state_.handle; }
  IndexReport index_report() override { return {state_.stream->index_fault(), op_.info.name.c_str()}; }
  void* scratch_bytes(std::size_t bytes) override { return scratch_.take(bytes); }

  ArrayInfo supplied_output(int i) const override {
    if (i < 0 || i >= std::ssize(supplied_))
      fail<ArgumentError>("the op's code asks for an output that was not supplied");
    return {supplied_[i].dtype(), supplied_[i].shape_info()};
  }

  void cast_input(int i, DType dtype) override { inputs_[i].operand.dtype = dtype; }

  void add_output(DType dtype, const Shape& shape, Order order) override {
    outputs_.add([&] { return Output{{{dtype, ShapeInfo(shape, order)}, nullptr, false}, true, nullptr}; });
    place_output(outputs_.size() - 1);
  }

  void add_unsized_output(DType dtype) override {
    if (is_capturing(state_)) {
      fail<CaptureError>(
          "cannot be captured in a graph, because the size of its result depends on the data; nonzero_bounded can");
    }
    outputs_.add([&] { return Output{{{dtype, {}}}, false, {}}; });
  }

  const Operand& resolve_output(int i, const Shape& shape) override {
    outputs_[i].operand.layout = ShapeInfo(shape);
    place_output(i);
    acquire_output(i);
    return outputs_[i].operand;
  }

  /// Chooses the caller's array if the helper can write it directly, else a new buffer.
  void place_output(std::size_t i) {
    auto& [operand, sized, fresh] = outputs_[i];
    check_is_dtype(operand.dtype);
    if (!supplied_.empty()) {
      check_matches(op_.info.outputs[i], supplied_[i], operand.dtype, operand.shape());
      if (!supplied_[i].buffer()->needs_staging(context_) && !would_spoil_an_input(i)) {
        operand.layout = supplied_[i].shape_info();
        return;
      }
    }
    fresh = std::make_shared<Buffer>(operand.size() * size_of(operand.dtype));
  }

  bool would_spoil_an_input(std::size_t output) const {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const bool allowed =
          op_.in_place == InPlace::any_input || (op_.in_place == InPlace::matching_input && i == output);
      if (allowed && coincide(*inputs_[i].array, supplied_[output])) continue;
      if (overlap(*inputs_[i].array, supplied_[output])) return true;
    }
    return false;
  }

  /// A graph keeps its kernels' arguments for good, so there only a C++ number goes by value.
  bool goes_by_value(const Input& input) const {
    const NDArray& array = *input.array;
    if (!op_.scalars_by_value || !on_gpu() || array.size() != 1) return false;
    if (state_.recording && array.dtype() != input.operand.dtype) return false;  // that cast would be the CPU's
    return array.buffer()->is_constant() || (array.buffer()->is_current_on_host() && !is_capturing(state_));
  }

  void acquire(Input& input) {
    input.operand.on_host = goes_by_value(input);
    const Context& side = input.operand.on_host ? shared_cpu_context() : context_;
    if (input.array->buffer()->needs_staging(side)) {
      refuse_staging_in_a_capture();
      replace_with_copy(input, input.array->dtype(), input.array->buffer()->home());
    }
    if (input.array->dtype() != input.operand.dtype) replace_with_copy(input, input.operand.dtype, side);
    input.operand.data = first_element(*input.array, side, Access::read);
  }

  static void replace_with_copy(Input& input, DType dtype, const Context& context) {
    input.stand_in = std::make_unique<NDArray>(dense_copy(*input.array, dtype, context));
    input.array = input.stand_in.get();
    input.operand.layout = input.array->shape_info();
  }

  void acquire_output(std::size_t i) {
    auto& [operand, sized, fresh] = outputs_[i];
    if (!fresh) {
      const NDArray& array = supplied_[i];
      const bool whole = static_cast<std::size_t>(array.size() * size_of(array.dtype())) == array.buffer()->bytes();
      operand.data = first_element(array, context_, whole ? Access::overwrite : Access::write);
      return;
    }
    if (!supplied_.empty() && supplied_[i].buffer()->needs_staging(context_)) refuse_staging_in_a_capture();
    operand.data =
        state_.recording ? state_.recording->use(fresh, Access::overwrite) : fresh->allocate_unshared(context_);
  }

  void refuse_staging_in_a_capture() const {
    if (is_capturing(state_)) {
      fail<CaptureError>("a graph cannot use wrapped or exported host memory, which needs a transfer at each call");
    }
  }

  static void* first_element(const NDArray& array, const Context& context, Access access) {
    Recording* recording = context.state().recording.get();
    std::byte* start =
        recording != nullptr ? recording->use(array.buffer(), access) : array.buffer()->acquire(context, access);
    return start + array.offset() * size_of(array.dtype());
  }

  Arrays fresh_results() const {
    Arrays results;
    results.reserve(outputs_.size());
    for (auto& [operand, sized, fresh] : outputs_)
      results.emplace_back(std::move(fresh), operand.layout, operand.dtype, 0);
    return results;
  }

  /// Copies staged results to the caller's arrays.
  Arrays copy_back() const {
    for (std::size_t i = 0; i < supplied_.size(); ++i) {
      const auto& [operand, sized, fresh] = outputs_[i];
      if (!fresh) continue;
      Buffer& target = *supplied_[i].buffer();
      assign(supplied_[i], {fresh, operand.layout, operand.dtype, 0},
             target.needs_staging(context_) ? target.home() : context_);
    }
    return supplied_;
  }

  const ErasedOp& op_;
  const Arrays& supplied_;
  const Context& context_;
  const ContextState& state_ = context_.state();
  const WorkOn work_{context_};
  OperandList<Input, 3> inputs_;
  OperandList<Output, 3> outputs_;
  Scratch scratch_{state_};
};

}  // namespace

Arrays run_kernel(const ErasedOp& op, InputList inputs, const void* options, const Arrays& supplied,
                  const Context& context) {
  return KernelRun(op, inputs, supplied, context).run(options);
}

}  // namespace ndops::detail
