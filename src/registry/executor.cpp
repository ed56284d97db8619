// The one way into every op: checks a call against the declaration, then runs it as its kind requires.
#include "shape/fail.hpp"
#include "src/memory/buffer.hpp"
#include "src/registry/assign.hpp"
#include "src/registry/kernel_run.hpp"
#include "src/registry/outputs.hpp"
#include "src/registry/trace.hpp"
#include "src/runtime/profiler_range.hpp"

namespace ndops::detail {
namespace {

void check_inputs(const OpInfo& op, InputList inputs) {
  const InputCount last = op.inputs.empty() ? InputCount::one : op.inputs.back().count;
  const std::size_t named = op.inputs.size();
  if (inputs.size() < named - (last == InputCount::optional ? 1 : 0) ||
      (inputs.size() > named && last != InputCount::one_or_more)) {
    const char* bound = last == InputCount::optional ? "at most " : last == InputCount::one_or_more ? "at least " : "";
    fail<ArgumentError>("takes {}{} input{} ({}), got {}", bound, named, named == 1 ? "" : "s",
                        joined(op.inputs, std::mem_fn(&InputInfo::name)), inputs.size());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const InputInfo& declared = op.inputs[std::min(i, named - 1)];
    if (!declared.dtypes.contains(inputs[i].dtype())) {
      fail<DTypeError>("'{}' must be one of {}, got {}", declared.name, to_string(declared.dtypes), inputs[i].dtype());
    }
  }
}

void check_required(const ErasedOp& op, const void* options) {
  for (const ErasedOption& option : op.options) {
    if (option.info.required && !option.is_set(options)) {
      fail<ArgumentError>("'{}' is required, as {}, but was not given", option.info.name, option.info.type);
    }
  }
}

const Context& context_of(const Call& call) { return call.context ? *call.context : Context::current(); }

Arrays copies_of(InputList inputs) {
  Arrays arrays;
  arrays.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) arrays.push_back(inputs[i]);
  return arrays;
}

/// Hands over the results of a view or a composition, copying them if the caller supplied outputs.
Arrays deliver(const OpInfo& op, Arrays results, const Call& call) {
  if (call.out.empty()) return results;
  if (call.out.size() != results.size())
    fail<ArgumentError>("'out' must have {} arrays, got {}", results.size(), call.out.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    check_matches(output_name(op, i), call.out[i], results[i].dtype(), results[i].shape());
    call.out[i].buffer()->check_guards(Region(call.out[i]), Access::write);
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      if (overlap(results[i], call.out[earlier])) results[i] = results[i].to(context_of(call));
    }
  }
  for (std::size_t i = 0; i < results.size(); ++i) assign(call.out[i], results[i], context_of(call));
  return call.out;
}

Arrays check_and_run(const ErasedOp& op, InputList inputs, const void* options, const Call& call) {
  check_inputs(op.info, inputs);
  check_required(op, options);
  if (!call.out.empty() || op.info.needs_out) check_writable(op.info, call.out);

  if (op.view) return deliver(op.info, {op.view(inputs[0], options)}, call);
  if (op.compose) return deliver(op.info, op.compose(copies_of(inputs), options, context_of(call)), call);
  return run_kernel(op, inputs, options, call.out, context_of(call));
}

}  // namespace

Arrays run(const ErasedOp& op, InputList inputs, const void* options, const Call& call) try {
  const ProfilerRange range(op.info.name.c_str());
  const auto run_op = [&] { return check_and_run(op, inputs, options, call); };
  return is_tracing() ? run_traced(op.info.name, copies_of(inputs), context_of(call), run_op) : run_op();
} catch (IndexError& error) {
  if (error.op().empty()) error.set_op(op.info.name);  // else an earlier op on the GPU met it
  throw;
} catch (Error& error) {
  error.set_op(op.info.name);
  throw;
}

}  // namespace ndops::detail
