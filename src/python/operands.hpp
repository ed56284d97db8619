// The arrays of one call from Python, which decide where it runs.
#pragma once

#include <forward_list>
#include <ndops/argument.hpp>
#include <ndops/dlpack.hpp>
#include <optional>
#include <vector>

#include "src/python/array.hpp"

namespace ndops::python {

/// What a Graph keeps of the calls that it records.
struct RecordedOperands {
  /// Lent memory stays in order with its stream only while that has a context.
  std::vector<HeldContext> contexts;
  std::vector<NDArray> lent_outputs;
};

/// A `with` block, or the recording of a Graph.
struct Scope {
  HeldContext held;
  RecordedOperands* recording = nullptr;
};

/// This thread's scopes, with the innermost last.
std::vector<Scope>& scopes();

/// A Python bool, int or float. NumPy's scalars are not among them: they have dtypes of their own.
std::optional<Scalar> as_number(nb::handle object);

/// The objects that it is given must outlive it.
class Operands {
 public:
  /// `device` overrides the choice of a context, unless it is None.
  explicit Operands(nb::handle device = nb::none());

  /// Adds an input that may be an array, a number or None.
  Argument argument(nb::handle object);
  /// Adds an input that is an array.
  const NDArray& input(nb::handle object);
  /// Adds an array that the call writes.
  const NDArray& output(nb::handle object);

  /// Calls `work` without the GIL, and with the chosen context as the current one.
  template <class Work>
  auto run(Work work) {
    const Context context = begin();
    const WithoutGil unlocked;
    const ContextScope scope(context);
    auto result = work();
    for (const NDArray& lent : lent_outputs_) check_indices(lent);
    return result;
  }

  /// The Python object for one of that call's results.
  nb::object result(NDArray elements) const;
  /// Both steps, for one result.
  template <class Work>
  nb::object result_of(Work work) {
    return result(run(work));
  }

 private:
  const Array& add(nb::handle object, Array (*import)(nb::handle));
  void narrow_complex_numbers();
  Context begin();

  std::optional<HeldContext> chosen_;
  std::forward_list<Array> imported_;
  std::vector<const Array*> arrays_;
  std::vector<NDArray> lent_outputs_;
  /// Python's complex numbers, as arrays of rank 0.
  std::forward_list<NDArray> complex_numbers_;
};

/// The Python object for `work` of one array.
template <class Work>
nb::object applied(nb::handle self, Work work, nb::handle device = nb::none()) {
  Operands operands(device);
  const NDArray& x = operands.input(self);
  return operands.result_of([&] { return work(x); });
}

}  // namespace ndops::python
