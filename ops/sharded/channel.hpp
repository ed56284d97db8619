// MPI, and the vote by which the processes learn that one of them cannot go on.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace ndops::detail::sharded {

/// Bytes that go to a process or come from it. Between two processes, they arrive in the order in which they are
/// listed.
struct Message {
  int process;
  void* data;
  std::int64_t bytes;
};

/// A private copy of an MPI communicator.
///
/// Every step that waits for other processes opens with a vote. One that has failed, or has dropped its channel, says
/// so in the vote that the others hold next, whichever that is. Then all throw, and none waits for data that will not
/// come.
class Channel {
 public:
  explicit Channel(MPI_Comm comm);
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Throws on every process if one has failed or left, or if their signatures differ.
  void agree(std::uint64_t signature = 0);
  /// Has every process throw the exception that is being handled, unless it came from a vote already.
  [[noreturn]] void share_failure();

  /// Each process's values, one after another. All give equally many.
  std::vector<std::int64_t> all_gather(std::span<const std::int64_t> values);
  /// Replaces each value by its sum over the processes.
  void sum(std::span<std::int64_t> values);
  /// The text of process `root`.
  std::string broadcast(std::string text, int root);
  void exchange(std::span<const Message> sends, std::span<const Message> receives);

  std::int64_t bytes_sent = 0;

  struct Membership;

 private:
  void vote(std::uint64_t signature, const std::exception_ptr& failure);
  std::string broadcast_without_vote(std::string text, int root);

  std::shared_ptr<Membership> membership_;
  int rank_ = 0, size_ = 1;
  std::exception_ptr shared_failure_;
};

}  // namespace ndops::detail::sharded
