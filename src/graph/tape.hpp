#pragma once

#include <ndops/op.hpp>
#include <optional>
#include <unordered_map>

#include "src/memory/buffer.hpp"

namespace ndops::detail {

/// A list of calls of kernel ops, and the buffers that they use.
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
  };

  /// Numbers the array's buffer if it is new. `made_here` says that the graph overwrites all of it before any read.
  View view_of(const NDArray& array, bool made_here);
  bool knows(const Buffer& buffer) const { return numbers_.contains(&buffer); }
  void add(Step step);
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
