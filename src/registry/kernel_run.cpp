#include "src/registry/kernel_run.hpp"

#include <algorithm>
#include <memory_resource>

#include "shape/fail.hpp"
#include "src/memory/buffer.hpp"
#include "src/registry/assign.hpp"
#include "src/registry/outputs.hpp"

namespace ndops::detail {
namespace {

/// One call of a kernel op. It is the `Inference` that `infer` sees, and then the `Launch` that the helper sees.
class KernelRun final : Inference, Launch {
 public:
  KernelRun(const ErasedOp& op, std::span<const NDArray> inputs, const Arrays& supplied, const Context& context)
      : op_(op), supplied_(supplied), context_(context) {
    inputs_.reserve(inputs.size());
    for (const NDArray& array : inputs) inputs_.push_back({&array, {{array.dtype(), array.shape_info()}}, {}});
    outputs_.reserve(op.info.outputs.size());
    results_.reserve(op.info.outputs.size());
  }

  ~KernelRun() {
    for (const auto& [block, bytes] : scratch_) context_.memory()->deallocate(block, bytes, context_.stream());
  }
  KernelRun(const KernelRun&) = delete;
  KernelRun& operator=(const KernelRun&) = delete;

  Arrays run(const void* options) {
    op_.infer(*this, options);
    const bool on_gpu = context_.device().is_cuda();
    const auto& helper = on_gpu ? op_.cuda : op_.cpu;
    if (!helper) fail<DeviceError>("has no helper for {}", to_string(context_.device()));
    for (const NDArray& array : supplied_) array.buffer()->check_guards(Access::write);

    if (std::ranges::any_of(outputs_, [](const Output& out) { return !out.sized || out.operand.size() > 0; })) {
      for (Input& input : inputs_) acquire(input);
      for (std::size_t i = 0; i < outputs_.size(); ++i) {
        if (outputs_[i].sized) acquire_output(i);
      }
      helper(*this, options);
      if (on_gpu) context_.state().stream->driver().check_launches();
      for (const NDArray& result : results_) result.buffer()->finish_write(context_);
    }
    return supplied_.empty() ? std::move(results_) : deliver();
  }

 private:
  struct Input {
    const NDArray* array;
    Operand operand;
    std::unique_ptr<NDArray> stand_in;  // a cast or staged copy
  };
  struct Output {
    Operand operand;
    bool sized;
  };

  int input_count() const override { return static_cast<int>(inputs_.size()); }
  const Operand& input(int i) const override { return inputs_.at(i).operand; }
  const Operand& output(int i) const override { return outputs_.at(i).operand; }
  StreamHandle stream() const override { return context_.stream(); }
  IndexReport index_report() override { return {context_.state().stream->index_fault(), op_.info.name.c_str()}; }

  ArrayInfo supplied_output(int i) const override { return {supplied_.at(i).dtype(), supplied_.at(i).shape_info()}; }

  void cast_input(int i, DType dtype) override { inputs_.at(i).operand.dtype = dtype; }

  void add_output(DType dtype, const Shape& shape, Order order) override {
    results_.push_back(choose_output(outputs_.size(), dtype, shape, order));
    outputs_.push_back({{{dtype, results_.back().shape_info()}}, true});
  }

  void add_unsized_output(DType dtype) override {
    results_.emplace_back();
    outputs_.push_back({{{dtype, {}}}, false});
  }

  const Operand& resolve_output(int i, const Shape& shape) override {
    Operand& operand = outputs_.at(i).operand;
    results_[i] = choose_output(i, operand.dtype, shape, Order::C);
    operand.layout = results_[i].shape_info();
    acquire_output(i);
    return operand;
  }

  void* scratch_bytes(std::size_t bytes) override {
    if (bytes == 0) return nullptr;
    scratch_.reserve(scratch_.size() + 1);
    return scratch_.emplace_back(context_.memory()->allocate(bytes, context_.stream()), bytes).first;
  }

  /// The caller's array if the helper can write it directly, else a new one.
  NDArray choose_output(std::size_t i, DType dtype, const Shape& shape, Order order) const {
    if (!supplied_.empty()) {
      check_matches(op_.info.outputs.at(i), supplied_[i], dtype, shape);
      if (!supplied_[i].buffer()->needs_staging(context_) && !would_spoil_an_input(i)) return supplied_[i];
    }
    return NDArray::empty(shape, dtype, order);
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

  void acquire(Input& input) {
    const auto stand_in = [&](DType dtype, const Context& context) {
      input.stand_in = std::make_unique<NDArray>(dense_copy(*input.array, dtype, context));
      input.array = input.stand_in.get();
      input.operand.layout = input.array->shape_info();
    };
    const bool by_value = op_.scalars_by_value && context_.device().is_cuda() && input.array->size() == 1 &&
                          input.array->buffer()->is_current_on_host();
    const Context& side = by_value ? shared_cpu_context() : context_;
    if (input.array->buffer()->needs_staging(side)) stand_in(input.array->dtype(), input.array->buffer()->home());
    if (input.array->dtype() != input.operand.dtype) stand_in(input.operand.dtype, side);
    input.operand.data = first_element(*input.array, side, Access::read);
    input.operand.on_host = by_value;
  }

  void acquire_output(std::size_t i) {
    const NDArray& array = results_[i];
    const bool whole = static_cast<std::size_t>(array.size() * size_of(array.dtype())) == array.buffer()->bytes();
    outputs_[i].operand.data = first_element(array, context_, whole ? Access::overwrite : Access::write);
  }

  static void* first_element(const NDArray& array, const Context& context, Access access) {
    return array.buffer()->acquire(context, access) + array.offset() * size_of(array.dtype());
  }

  /// Copies staged results to the caller's arrays.
  Arrays deliver() const {
    for (std::size_t i = 0; i < supplied_.size(); ++i) {
      if (results_[i].shares_buffer_with(supplied_[i])) continue;
      Buffer& target = *supplied_[i].buffer();
      assign(supplied_[i], results_[i], target.needs_staging(context_) ? target.home() : context_);
    }
    return supplied_;
  }

  const ErasedOp& op_;
  const Arrays& supplied_;
  const Context& context_;
  const OnDevice on_device_{context_};

  // The bookkeeping of an ordinary call fits on the stack.
  std::array<std::byte, 2048> arena_;
  std::pmr::monotonic_buffer_resource memory_{arena_.data(), arena_.size()};
  std::pmr::vector<Input> inputs_{&memory_};
  std::pmr::vector<Output> outputs_{&memory_};
  std::pmr::vector<std::pair<void*, std::size_t>> scratch_{&memory_};
  Arrays results_;
};

}  // namespace

Arrays run_kernel(const ErasedOp& op, std::span<const NDArray> inputs, const void* options, const Arrays& supplied,
                  const Context& context) {
  return KernelRun(op, inputs, supplied, context).run(options);
}

}  // namespace ndops::detail
