#pragma once

#include "tests/ops/cases.hpp"
#include "tests/support/arrays.hpp"

namespace tests {

/// One sample of an op, made concrete: random inputs in a dtype and a layout, and the reference's answer for them.
/// The checks run on the current context.
class Trial {
 public:
  Trial(const OpCases& cases, const Sample& sample, DType dtype, Layout layout, std::uint64_t seed,
        std::optional<Data> data = {});

  const nd::Arrays& inputs() const { return inputs_; }

  void check_by_name() const;
  /// The typed call, into supplied outputs. Neither their fences nor the inputs may change.
  void check_into(Layout layout) const;
  /// With each input that could be the output as the output. It spoils the inputs.
  void check_in_place() const;
  /// Refuses each of the call's allocations in turn, in place if it can be, and then none.
  void check_running_out_of_memory() const;

  /// Records `work`, which touches only the `used` arrays, and returns what replays it.
  using Recorder = std::function<nd::Graph::Work(const nd::Arrays& used, const nd::Graph::Work& work)>;
  /// Replays the call on these inputs, and again with other values in them. It spoils the inputs.
  void check_replayed(const Recorder& record) const;

 private:
  void check(const nd::Arrays& results, const std::string& how) const;
  void check_inputs() const;
  /// Empty unless each output could be its input.
  nd::Arrays outputs_in_place() const;
  /// Empty unless the op needs them.
  nd::Arrays required_outputs() const;

  const OpCases& cases_;
  const Sample& sample_;
  Layout layout_;
  std::uint64_t seed_;
  std::string description_;
  std::vector<Fenced> fenced_;
  nd::Arrays inputs_;
  Tensors given_, wanted_;
};

/// The dtypes that an op's first input accepts.
std::vector<DType> dtypes_of(const std::string& op);

}  // namespace tests
