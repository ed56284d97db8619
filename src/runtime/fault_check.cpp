#include "src/runtime/fault_check.hpp"

#include <utility>

#include "src/runtime/data_fault.hpp"

namespace ndops::detail {
namespace {

/// Something that lives as long as this thread. Ops may run in other thread_local destructors after it has gone.
std::weak_ptr<const void> this_thread() {
  thread_local bool ended = false;
  struct Token {
    ~Token() { ended = true; }
    std::shared_ptr<const void> alive = std::make_shared<char>();
  };
  if (ended) return {};
  thread_local const Token token;
  return token.alive;
}

}  // namespace

void Failure::raise() {
  thrown = true;
  throw_data_fault(fault);
}

bool Failure::awaits_this_thread() const {
  const auto owner = thread.lock();
  return !thrown && (!owner || owner == this_thread().lock());
}

FaultCheck::FaultCheck(DataFault* slot, FaultChecks inputs, bool captured)
    : slot_(slot), inputs_(std::move(inputs)), thread_(this_thread()), captured_(captured) {}

FaultCheck::FaultCheck(std::shared_ptr<FaultCheck> input, std::function<bool()> depends)
    : inputs_{std::move(input)}, depends_(std::move(depends)) {}

DataFault* FaultChecker::take_slot(bool captured, StreamHandle stream) {
  DataFault* slot = nullptr;
  {
    const std::scoped_lock lock(mutex_);
    settle_finished_orphans();
    if (!free_slots_.empty()) {
      slot = free_slots_.back();
      free_slots_.pop_back();
    }
  }
  if (slot == nullptr) slot = static_cast<DataFault*>(driver_.allocate_mapped(sizeof(DataFault)));
  *slot = {};
  DataFault* const nowhere[] = {nullptr};
  if (captured) driver_.move_faults(nowhere, slot, stream);
  return slot;
}

std::shared_ptr<Failure> FaultChecker::settle(FaultCheck& check) {
  if (check.has_passed()) return nullptr;
  const std::scoped_lock lock(mutex_);
  return settle_locked(check);
}

std::shared_ptr<Failure> FaultChecker::settle_locked(FaultCheck& check) {
  std::shared_ptr<Failure> failure = search(check, false) ? search(check, true) : nullptr;
  if (check.captured_) return failure;
  check.failure_ = failure;
  if (check.slot_ != nullptr) free_slots_.push_back(std::exchange(check.slot_, nullptr));
  check.inputs_.clear();
  check.passed_.store(!failure, std::memory_order_release);
  return failure;
}

// A depth-first search for a fault. Asking a check whether it depends on its input is slow, so only an exact one does.
std::shared_ptr<Failure> FaultChecker::search(FaultCheck& root, bool exactly) {
  ++searches_;
  for (to_visit_ = {&root}; !to_visit_.empty();) {
    FaultCheck& check = *to_visit_.back();
    to_visit_.pop_back();
    if (std::exchange(check.last_search_, searches_) == searches_) continue;
    if (exactly && check.depends_ && !check.depends_()) continue;
    if (check.slot_ && check.slot_->op == nullptr) check.failure_.reset();
    else if (check.slot_ && !check.failure_) check.failure_.reset(new Failure{*check.slot_, check.thread_});
    if (check.failure_) return check.failure_;
    for (const auto& input : check.inputs_) to_visit_.push_back(input.get());
  }
  return nullptr;
}

void FaultChecker::adopt(std::shared_ptr<Event> finished, FaultChecks checks) {
  const std::scoped_lock lock(mutex_);
  orphans_.push_back({std::move(finished), std::move(checks)});
}

// Each call looks at the oldest few, which keeps up with the calls that make them.
void FaultChecker::settle_finished_orphans() {
  for (int i = 0; i < 2 && !orphans_.empty() && orphans_.front().finished->is_done(); ++i) {
    for (const auto& check : orphans_.front().checks) settle_locked(*check);
    orphans_.pop_front();
  }
}

}  // namespace ndops::detail
