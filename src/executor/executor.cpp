// The one way into every op: checks a call against the declaration, then runs it as its kind requires.
#include "src/executor/executor.hpp"

#include <unordered_set>

#include "shape/fail.hpp"
#include "src/executor/assign.hpp"
#include "src/executor/kernel_run.hpp"
#include "src/executor/outputs.hpp"
#include "src/fusion/fusion.hpp"
#include "src/registry/registry.hpp"
#include "src/runtime/profiler_range.hpp"

namespace ndops::detail {
namespace {

void check_options(const ErasedOp& op, const void* options) {
  for (const ErasedOption& option : op.options) {
    if (option.info.required && !option.is_set(options)) {
      fail<ArgumentError>("'{}' is required, as {}, but was not given", option.info.name, expected_value(option.info));
    }
    if (option.is_valid && !option.is_valid(options)) {
      fail<ArgumentError>("'{}' must be {}, got a number that names none", option.info.name,
                          expected_value(option.info));
    }
  }
}

const Context& context_of(const Call& call) { return call.context ? *call.context : Context::current(); }

/// Hands over the results of a view or a composition, copying them if the caller supplied outputs.
Arrays deliver(const OpInfo& op, Arrays results, const Call& call) {
  if (!op.output_repeats && results.size() != op.outputs.size()) {
    fail<ArgumentError>("the op's code gives {} outputs, but declares {}", results.size(), op.outputs.size());
  }
  if (call.out.empty()) return results;
  if (call.out.size() != results.size()) {
    fail<ArgumentError>("'out' must have {} arrays, got {}", results.size(), call.out.size());
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    check_matches(output_name(op, i), call.out[i], results[i].dtype(), results[i].shape());
    before_use(call.out[i], Access::write, op.name);
    call.out[i].buffer()->check_guards(Region(call.out[i]), Access::write);
  }
  // A result is copied first if writing an earlier output could change it.
  std::unordered_set<const void*> written;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (written.contains(address_space(results[i])) && !coincide(results[i], call.out[i])) {
      results[i] = results[i].to(context_of(call));
    }
    written.insert(address_space(call.out[i]));
  }
  for (std::size_t i = 0; i < results.size(); ++i) assign(call.out[i], results[i], context_of(call));
  return call.out;
}

Arrays check_and_run(const ErasedOp& op, const Inputs& inputs, const void* options, const Call& call) {
  check_options(op, options);
  if (!call.out.empty() || op.info.needs_out) check_writable(op.info, call.out);
  if (op.view) return deliver(op.info, {op.view(*inputs[0], options)}, call);

  const Context& context = context_of(call);
  if (op.info.waits) check_may_wait(context.state());
  if (op.compose) return deliver(op.info, op.compose(inputs.copies(), options, context), call);
  return run_kernel(op, inputs, options, call.out, context);
}

Arrays run_now(const ErasedOp& op, const Inputs& inputs, const void* options, const Call& call,
               const FusionNote& note) {
  const ProfilerRange range(op.info.name.c_str());
  const auto run_op = [&] { return check_and_run(op, inputs, options, call); };
  if (!is_tracing()) return run_op();
  Arrays traced = inputs.copies();
  std::erase_if(traced, std::not_fn(&NDArray::is_usable));
  return run_traced(op.info.name, traced, context_of(call), note, run_op);
}

/// Inside a fused function a kernel op is put off, or else it runs once its operands are ready for it.
Arrays run_fused(Fusion& fusion, const ErasedOp& op, const Inputs& inputs, const void* options, const Call& call) {
  check_options(op, options);
  if (std::optional<NDArray> pending =
          call.out.empty() ? fusion.defer(op, inputs, options, context_of(call)) : std::nullopt) {
    Arrays results;
    results.push_back(std::move(*pending));
    return results;
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr) fusion.want(*inputs[i], Access::read);
  }
  for (const NDArray& output : call.out) fusion.want(output, Access::write);
  fusion.compute(op.info.name);
  const FusionPause pause;
  return run_now(op, inputs, options, call, {});
}

}  // namespace

void run_deferred(const ErasedOp& op, Arguments inputs, const void* options, const Call& call, const FusionNote& note) {
  run_now(op, Inputs(op, inputs), options, call, note);
}

Arrays run(const ErasedOp& op, Arguments given, const void* options, const Call& call) try {
  const Inputs inputs(op, given);
  if (Fusion* fusion = current_fusion; fusion != nullptr && op.infer)
    return run_fused(*fusion, op, inputs, options, call);
  return run_now(op, inputs, options, call, {});
} catch (IndexError& error) {
  if (error.op().empty()) error.set_op(op.info.name);  // else an earlier op on the GPU met it
  throw;
} catch (Error& error) {
  error.set_op(op.info.name);
  throw;
}

}  // namespace ndops::detail
