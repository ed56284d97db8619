#pragma once

#include <ndops/op.hpp>
#include <optional>
#include <unordered_map>

#include "src/memory/buffer.hpp"

namespace ndops::detail {

/// A list of calls of kernel ops, and the buffers that they use. A Graph and a fused function each record on one.
///
/// It keeps no temporary alive: a buffer that a recorded op made, and that nobody else holds in the end, is known only
/// by its size.
class Tape {
 public:
  /// An array, with its buffer given by number.
  struct View {
    std::size_t storage;
    ShapeInfo layout;
    DType dtype;
    std::int64_t offset;

    friend bool operator==(const View&, const View&) = default;
  };
  struct Step {
    /// Null for a guard, which stands for the caller's own kernels.
    const ErasedOp* op = nullptr;
    std::shared_ptr<const void> options{};
    std::vector<View> inputs{}, outputs{};
    /// The places of the optional inputs that the call left out, rising.
    std::vector<int> left_out{};
    /// The number of the slot in which its kernels report bad data.
    std::optional<int> fault_slot{};
    /// For each output, a bit for each input that it is computed from. Empty if each is computed from them all.
    std::vector<std::uint64_t> sources{};
  };

  /// Numbers the array's buffer if it is new. Unless it `may_be_temporary`, the tape keeps it alive.
  View view_of(const NDArray& array, bool may_be_temporary);
  std::optional<std::size_t> number_of(const Buffer& buffer) const;
  /// The buffer of that number, or null if it has gone. Only before `close`.
  std::shared_ptr<Buffer> buffer(std::size_t storage) const { return storages_[storage].seen.lock(); }

  /// Makes room for so many steps, each with a new input and an output.
  void reserve(std::size_t steps);
  void add(Step step);
  const std::vector<Step>& steps() const { return steps_; }
  Step& last_step() { return steps_.back(); }
  void clear();
  /// Keeps the buffers that the steps made and that are still alive. Call it after the last step.
  void close();

  /// What the steps together do to the buffers that are not temporaries.
  std::vector<Claim> claims() const;

  /// Calls `visit(step, inputs, outputs)` for each step in turn. A temporary is a blank buffer from its first step to
  /// its last.
  void for_each_step(const std::function<void(const Step&, const Arrays&, const Arrays&)>& visit) const;

 private:
  struct Storage {
    /// Null for a temporary.
    std::shared_ptr<Buffer> kept;
    /// This also keeps another buffer from taking the address, by which it is looked up.
    std::weak_ptr<Buffer> seen;
    std::size_t bytes;
    std::size_t last_step = 0;
  };

  std::vector<Step> steps_;
  std::vector<Storage> storages_;
  std::unordered_map<const Buffer*, std::size_t> numbers_;
};

}  // namespace ndops::detail
