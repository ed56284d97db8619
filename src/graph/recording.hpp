#pragma once

#include <functional>

#include "src/graph/graph_memory.hpp"
#include "src/graph/tape.hpp"

namespace ndops::detail {

/// What a Graph holds: a tape of op calls, and on a GPU the CUDA graph that their helpers were captured into.
///
/// Nothing runs during the recording, so buffers are not brought up to date. On a GPU each is only given its place.
class Recording : public std::enable_shared_from_this<Recording> {
 public:
  /// `target` is where the replays will run.
  explicit Recording(const Context& target);
  ~Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  /// Calls `work` with this recording's context as the current one.
  void record(const std::function<void()>& work);
  void replay();

  // These are for the ops that `work` calls.

  /// Adds an array to a step, and returns the start of its buffer on the GPU. On the CPU that is null.
  std::byte* use(Tape::Step& step, const NDArray& array, Access access);
  /// The slot in which the step's kernels report a bad index.
  DataFault* fault_slot(Tape::Step& step);
  /// Call it once the step's work has been captured.
  void add(Tape::Step step);
  /// See Tape::Step::sources.
  void set_sources_of_last_step(std::vector<std::uint64_t> sources) { tape_.last_step().sources = std::move(sources); }
  /// For scratch.
  const std::shared_ptr<MemoryResource>& memory() const { return memory_; }

 private:
  static constexpr int kSlotsPerBlock = 1024;

  void capture(const std::function<void()>& work, StreamHandle stream);
  void replay_on_cpu();
  void replay_on_gpu();
  void move_faults(std::span<DataFault* const> to);
  void replay_checks(std::span<DataFault* const> slots, bool captured);

  const Context target_;
  /// These two are the same object, and are null on the CPU.
  const std::shared_ptr<GraphMemory> graph_memory_;
  const std::shared_ptr<MemoryResource> memory_ = graph_memory_;
  Tape tape_;
  std::vector<Claim> claims_;
  std::unique_ptr<Executable> executable_;
  /// The kernels report to these, in GPU memory. Each replay then moves any fault to slots of its own.
  std::vector<DataFault*> slot_blocks_;
  int slot_count_ = 0;
  /// Replays on a GPU share `claims_`.
  std::mutex mutex_;
};

}  // namespace ndops::detail
