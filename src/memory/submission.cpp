#include "src/memory/submission.hpp"

#include <thread>

namespace ndops::detail {

void Submission::acquire_all() {
  captured_ = is_capturing(context_);
  reserve_all();
  for (Claim* claim = first_; claim != nullptr; claim = claim->next_in_submission) claim->buffer->acquire(*claim);
  if (context_.stream) context_.stream->before_launch(bytes_);
}

// A thread that waits holds no reservation, so two cannot wait for each other.
void Submission::reserve_all() {
  for (Claim* claim = first_; claim != nullptr;) {
    if ((!claim->writes() && holder_ != Holder::guard) || claim->buffer->reserve(*claim)) {
      claim = claim->next_in_submission;
      continue;
    }
    for (Claim* held = first_; held != claim; held = held->next_in_submission) held->buffer->release(*held, 0, false);
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    claim = first_;
  }
}

void Submission::end(bool succeeded) {
  Stream* stream = context_.stream.get();
  const Tick tick = stream == nullptr          ? 0
                    : captured_                ? kLatest
                    : holder_ == Holder::guard ? stream->advance_for_guard()
                                               : stream->advance();
  for (; fresh_ != nullptr; fresh_ = fresh_->next_in_submission) fresh_->buffer->record_unshared(tick);
  // If this throws, the destructor goes on with the remaining claims.
  while (first_ != nullptr) {
    Claim& claim = *std::exchange(first_, first_->next_in_submission);
    if (stream != nullptr || claim.is_reserved) claim.buffer->release(claim, tick, succeeded);
  }
}

}  // namespace ndops::detail
