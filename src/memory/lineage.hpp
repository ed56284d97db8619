#pragma once

#include "src/memory/buffer.hpp"

namespace ndops::detail {

/// Carries the possibility of a bad index from one call's inputs, and its own kernels, to its outputs.
class Lineage {
 public:
  /// Call it for each input, before any output is written.
  void read(Buffer& buffer, const Region& region) {
    if (buffer.has_suspects()) buffer.collect_checks(region, inputs_);
  }
  /// Where the call's kernels report, if they take indices.
  DataFault* slot = nullptr;

  /// The check for the outputs, or null if they need none. Call it once, after the launch.
  std::shared_ptr<FaultCheck> finish(Stream& stream, bool captured) {
    if (!slot && inputs_.empty()) return nullptr;
    if (!slot && inputs_.size() == 1 && inputs_[0]->can_be_shared()) return std::move(inputs_[0]);
    auto check = std::make_shared<FaultCheck>(std::exchange(slot, nullptr), std::move(inputs_), captured);
    stream.watch(check);
    return check;
  }

  /// Throws if an input is bad. The stream must have finished the work queued before the call.
  void throw_if_faulty(Gpu& gpu) const {
    for (const auto& check : inputs_) {
      if (const auto failure = gpu.checker().settle(*check)) failure->raise();
    }
  }

 private:
  FaultChecks inputs_;
};

/// Makes each output depend on the checks of only those inputs for which its entry of `sources` has a bit.
inline void pass_checks_on(std::span<const NDArray> inputs, std::span<const NDArray> outputs,
                           std::span<const std::uint64_t> sources, Stream& stream, bool captured) {
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    Lineage lineage;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if ((sources[k] >> i & 1) != 0) lineage.read(*inputs[i].buffer(), Region(inputs[i]));
    }
    outputs[k].buffer()->set_check(Region(outputs[k]), lineage.finish(stream, captured));
  }
}

}  // namespace ndops::detail
