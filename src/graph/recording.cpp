#include "src/graph/recording.hpp"

#include "shape/fail.hpp"
#include "src/fusion/fusion.hpp"
#include "src/memory/lineage.hpp"
#include "src/memory/submission.hpp"

namespace ndops::detail {

Recording::Recording(const Context& target)
    : target_(target), graph_memory_(target.device().is_cuda() ? std::make_shared<GraphMemory>(target) : nullptr) {}

Recording::~Recording() {
  if (!graph_memory_) return;
  ignoring_errors([&] {
    const DeviceScope scope(target_.state().stream->driver(), target_.device().index);
    graph_memory_->close();
  });
}

void Recording::record(const std::function<void()>& work) {
  if (current_recording != nullptr) fail<CaptureError>("a Graph cannot be recorded inside another");
  before_any_use("a Graph");
  const FusionPause pause;
  const ContextGuard guard(target_);
  const Context captured = target_.with_new_stream();
  auto state = std::make_shared<ContextState>(target_.state());
  state->handle = captured.state().handle;
  state->recording = shared_from_this();
  const auto recorded_work = [&] {
    const ContextScope scope{Context(std::move(state))};
    current_recording = this;
    const std::shared_ptr<void> ending(nullptr, [](void*) { current_recording = nullptr; });
    work();
  };
  if (graph_memory_) capture(recorded_work, captured.state().handle);
  else recorded_work();
  tape_.close();
  claims_ = tape_.claims();
}

void Recording::capture(const std::function<void()>& work, StreamHandle stream) {
  Driver& driver = target_.state().stream->driver();
  driver.begin_capture(stream);
  try {
    work();
  } catch (...) {
    ignoring_errors([&] { driver.end_capture(stream); });
    throw;
  }
  executable_ = driver.end_capture(stream);
  move_faults(std::vector<DataFault*>(slot_count_));  // which clears them
}

std::byte* Recording::use(Tape::Step& step, const NDArray& array, Access access) {
  Buffer& buffer = *array.buffer();
  const Region region(array);
  buffer.check_guards(region, access);
  const bool made_here =
      access == Access::overwrite && region.bytes() == buffer.bytes() && !tape_.number_of(buffer) && buffer.is_blank();
  (access == Access::read ? step.inputs : step.outputs).push_back(tape_.view_of(array, made_here));
  return graph_memory_ ? buffer.place_on_device(target_.state(), made_here ? memory_ : target_.memory()) : nullptr;
}

DataFault* Recording::fault_slot(Tape::Step& step) {
  // The number counts only once the step is added, so a step that fails leaves it to the next.
  if (slot_count_ / kSlotsPerBlock == std::ssize(slot_blocks_)) {
    void* block = graph_memory_->allocate_for_good(kSlotsPerBlock * sizeof(DataFault));
    slot_blocks_.push_back(static_cast<DataFault*>(block));
  }
  step.fault_slot = slot_count_;
  return slot_blocks_[*step.fault_slot / kSlotsPerBlock] + *step.fault_slot % kSlotsPerBlock;
}

void Recording::add(Tape::Step step) {
  if (step.fault_slot) ++slot_count_;
  tape_.add(std::move(step));
}

void Recording::replay() {
  before_any_use("a Graph");
  const FusionPause pause;
  const ContextGuard scope(target_);
  if (graph_memory_) replay_on_gpu();
  else replay_on_cpu();
}

void Recording::replay_on_cpu() {
  for (const Claim& claim : claims_) claim.buffer->check_guards(claim.region, claim.access);
  tape_.for_each_step([&](const Tape::Step& step, const Arrays& inputs, const Arrays& outputs) {
    std::vector<Argument> arguments(inputs.begin(), inputs.end());
    for (const int position : step.left_out) arguments.emplace(arguments.begin() + position);
    run(*step.op, arguments, step.options.get(), {outputs, target_});
  });
}

void Recording::replay_on_gpu() {
  const ContextState& context = target_.state();
  const std::scoped_lock lock(mutex_);
  Submission submission(context);
  for (Claim& claim : claims_) submission.add(claim);
  submission.begin();
  const bool captured = submission.is_captured();

  std::vector<DataFault*> slots(slot_count_);
  for (DataFault*& slot : slots) slot = context.stream->gpu().checker().take_slot(captured, context.handle);
  executable_->launch(context.handle);
  move_faults(slots);
  if (!slots.empty() || std::ranges::any_of(claims_, &Buffer::has_suspects, &Claim::buffer)) {
    replay_checks(slots, captured);
  }
  submission.commit();
}

void Recording::move_faults(std::span<DataFault* const> to) {
  const ContextState& context = target_.state();
  for (int first = 0; first < slot_count_; first += kSlotsPerBlock) {
    context.stream->driver().move_faults(to.subspan(first, std::min(slot_count_ - first, kSlotsPerBlock)),
                                         slot_blocks_[first / kSlotsPerBlock], context.handle);
  }
}

// This does for each step what the executor does for a call, so only the results that depend on a bad index throw.
void Recording::replay_checks(std::span<DataFault* const> slots, bool captured) {
  tape_.for_each_step([&](const Tape::Step& step, const Arrays& inputs, const Arrays& outputs) {
    if (step.op == nullptr) return;
    if (!step.sources.empty()) return pass_checks_on(inputs, outputs, step.sources, *target_.state().stream, captured);
    Lineage lineage;
    if (step.fault_slot) lineage.slot = slots[*step.fault_slot];
    for (const NDArray& input : inputs) lineage.read(*input.buffer(), Region(input));
    const auto check = lineage.finish(*target_.state().stream, captured);
    for (const NDArray& output : outputs) output.buffer()->set_check(Region(output), check);
  });
}

}  // namespace ndops::detail
