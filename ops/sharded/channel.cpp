#include "ops/sharded/channel.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

#include "ops/sharded/failure.hpp"
#include "ops/sharded/tuning.hpp"
#include "shape/fail.hpp"

namespace ndops::detail::sharded {
namespace {

constexpr std::int64_t kNobody = INT64_MAX;

/// The processes take the minimum of each member.
struct Ballot {
  std::int64_t failed = kNobody, left = kNobody, signature = 0, inverse_signature = 0;

  MPI_Request cast(MPI_Comm comm) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, this, sizeof(Ballot) / sizeof(std::int64_t), MPI_INT64_T, MPI_MIN, comm, &request);
    return request;
  }
};

bool is_done(MPI_Request& request) {
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

/// MPI's own wait spins, which starves the other processes if there are more of them than cores.
void wait_for(MPI_Request request) {
  while (!is_done(request)) std::this_thread::yield();
}

}  // namespace

/// It outlives its channel until the last vote is complete, so that leaving waits for nobody.
struct Channel::Membership {
  void leave() {
    if (!closed_because.empty()) return;
    closed_because = "MPI has ended";
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    last_ballot.left = rank;
    last_vote = last_ballot.cast(comm);
  }

  MPI_Comm comm = MPI_COMM_NULL;
  std::string closed_because;
  Ballot last_ballot;
  MPI_Request last_vote = MPI_REQUEST_NULL;
};

namespace {

/// MPI's lifetime in this process.
class Session {
 public:
  /// It is never destroyed, because it works as the process exits.
  static Session& get() {
    static auto* const kSession = new Session;
    return *kSession;
  }

  void add(const std::shared_ptr<Channel::Membership>& membership) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(memberships_, [](const auto& old) {
      return old.use_count() == 1 && is_done(old->last_vote) && MPI_Comm_free(&old->comm) == MPI_SUCCESS;
    });
    memberships_.push_back(membership);
  }

 private:
  Session() {
    int started = 0, threads = 0, key = 0;
    MPI_Initialized(&started);
    if (started == 0) {
      MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threads);
      ::on_exit([](int status, void* /*unused*/) { get().at_exit(status); }, nullptr);
    }
    // MPI_Finalize deletes this attribute first, whoever calls it.
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  }

  static int at_finalize(MPI_Comm /*comm*/, int /*key*/, void* /*value*/, void* /*unused*/) {
    for (const auto& membership : get().memberships_) membership->leave();
    for (const auto& membership : std::exchange(get().memberships_, {})) {
      wait_for(membership->last_vote);
      MPI_Comm_free(&membership->comm);
    }
    return MPI_SUCCESS;
  }

  /// MPI_Finalize waits for the other processes, so one that has failed skips it, and mpirun ends the job. It first
  /// gives them a moment to report the error too.
  void at_exit(int status) {
    int ended = 0;
    MPI_Finalized(&ended);
    if (ended != 0 || ::getpid() != process_id_) return;  // a forked child is no part of the job
    if (status == 0) return static_cast<void>(MPI_Finalize());
    for (int milliseconds = 0; milliseconds < 500; ++milliseconds) {
      for (const auto& membership : memberships_) is_done(membership->last_vote);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  const pid_t process_id_ = ::getpid();
  std::mutex mutex_;
  std::vector<std::shared_ptr<Channel::Membership>> memberships_;
};

}  // namespace

Channel::Channel(MPI_Comm comm) : membership_(std::make_shared<Membership>()) {
  int ended = 0, is_inter = 0;
  MPI_Finalized(&ended);
  if (ended != 0) throw DeviceError("a Communicator needs MPI, which has ended");
  Session& session = Session::get();
  if (comm != MPI_COMM_NULL) MPI_Comm_test_inter(comm, &is_inter);
  if (comm == MPI_COMM_NULL || is_inter != 0) throw ArgumentError("'comm' must be an intracommunicator, and not null");
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_idup(comm, &membership_->comm, &request);
  wait_for(request);
  // If MPI itself fails there is no way to tell the others, so the job must end.
  MPI_Comm_set_errhandler(membership_->comm, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(comm, &rank_);
  MPI_Comm_size(comm, &size_);
  session.add(membership_);
}

Channel::~Channel() { membership_->leave(); }

void Channel::vote(std::uint64_t signature, const std::exception_ptr& failure) try {
  std::string& closed_because = membership_->closed_because;
  const auto bits = static_cast<std::int64_t>(signature);
  Ballot ballot{failure ? rank_ : kNobody, kNobody, bits, ~bits};
  if (closed_because.empty()) wait_for(ballot.cast(membership_->comm));
  if (ballot.left != kNobody) closed_because = text("process {} has dropped its Communicator, or ended", ballot.left);
  if (!closed_because.empty()) {
    if (failure) std::rethrow_exception(failure);
    throw DeviceError(closed_because);
  }
  if (ballot.failed != kNobody) {
    const auto first = static_cast<int>(ballot.failed);
    const std::string description = broadcast_without_vote(first == rank_ ? describe_failure(failure) : "", first);
    if (first == rank_) std::rethrow_exception(failure);
    throw_described(description, first);
  }
  if (ballot.signature != ~ballot.inverse_signature)
    throw ArgumentError("the processes must make the same call, with the same arrays and options, but they differ");
} catch (...) {
  shared_failure_ = std::current_exception();
  throw;
}

void Channel::agree(std::uint64_t signature) {
  if (size_ > 1) vote(signature, nullptr);
}

void Channel::share_failure() {
  const std::exception_ptr failure = std::current_exception();
  if (size_ > 1 && failure != shared_failure_) vote(0, failure);
  std::rethrow_exception(failure);
}

std::vector<std::int64_t> Channel::all_gather(std::span<const std::int64_t> values) {
  if (size_ == 1) return {values.begin(), values.end()};
  std::vector<std::int64_t> all(values.size() * size_);
  agree(values.size());
  const auto count = static_cast<int>(values.size());
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallgather(values.data(), count, MPI_INT64_T, all.data(), count, MPI_INT64_T, membership_->comm, &request);
  wait_for(request);
  bytes_sent += static_cast<std::int64_t>(values.size_bytes()) * (size_ - 1);
  return all;
}

void Channel::sum(std::span<std::int64_t> values) {
  if (size_ == 1) return;
  agree(values.size());
  bytes_sent += static_cast<std::int64_t>(values.size_bytes());
  while (!values.empty()) {
    const std::size_t count = std::min(values.size(), kMaxMessageBytes / sizeof(std::int64_t));
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(count), MPI_INT64_T, MPI_SUM, membership_->comm,
                   &request);
    wait_for(request);
    values = values.subspan(count);
  }
}

std::string Channel::broadcast(std::string text, int root) {
  if (size_ == 1) return text;
  agree(root);
  return broadcast_without_vote(std::move(text), root);
}

std::string Channel::broadcast_without_vote(std::string text, int root) {
  auto length = static_cast<int>(text.size());
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibcast(&length, 1, MPI_INT, root, membership_->comm, &request);
  wait_for(request);
  text.resize(length);
  MPI_Ibcast(text.data(), length, MPI_CHAR, root, membership_->comm, &request);
  wait_for(request);
  return text;
}

void Channel::exchange(std::span<const Message> sends, std::span<const Message> receives) {
  agree();
  std::vector<MPI_Request> requests;
  const auto post = [&](std::span<const Message> messages, auto start) {
    for (const auto& [process, data, bytes] : messages) {
      for (std::int64_t done = 0; done < bytes; done += kMaxMessageBytes) {
        start(static_cast<std::byte*>(data) + done, static_cast<int>(std::min(bytes - done, kMaxMessageBytes)),
              MPI_BYTE, process, 0, membership_->comm, &requests.emplace_back());
      }
    }
  };
  post(receives, MPI_Irecv);
  post(sends, MPI_Isend);
  for (MPI_Request request : requests) wait_for(request);
}

}  // namespace ndops::detail::sharded
