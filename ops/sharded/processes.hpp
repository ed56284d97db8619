// What is behind a Communicator, and the frame in which every collective call runs.
#pragma once

#include <bit>
#include <ndops/sharded.hpp>

#include "ops/sharded/nccl.hpp"
#include "shape/fail.hpp"

namespace ndops::detail {

class Processes {
 public:
  /// An array that goes to a process, or a dense one that is filled from it.
  struct Transfer {
    int process;
    NDArray array;
  };
  using Transfers = std::vector<Transfer>;

  Processes(MPI_Comm comm, const std::optional<Context>& chosen);

  /// Calls `work` between two votes, with `context` current. Errors name `op`, unless that is null.
  void run(const char* op, std::uint64_t signature, const std::function<void()>& work);

  /// An array to receive into, on the side where transfers arrive.
  NDArray inbox(const Shape& shape, DType dtype) const;
  void exchange(const Transfers& sends, const Transfers& receives);

  bool uses_nccl() const { return nccl_ != nullptr; }

  sharded::Channel channel;
  Context context = Context::cpu();

 private:
  Context wire() const { return uses_nccl() || !context.device().is_cuda() ? context : Context::cpu(); }

  std::unique_ptr<sharded::Nccl> nccl_;
};

namespace sharded {

/// A hash of a call's arguments, which shows whether the processes make the same call.
class Signature {
 public:
  template <class... Values>
  Signature(const Values&... values) {
    (add(values), ...);
  }
  std::uint64_t hash() const { return hash_; }

 private:
  template <class T>
  void add(const T& value) {
    if constexpr (std::same_as<T, Signature>) {
      add(value.hash_);
    } else if constexpr (std::same_as<T, ShardedArray>) {
      add(Signature(value.dtype(), value.shape(), value.offsets()));
    } else if constexpr (std::same_as<T, Axes>) {
      add(Signature(value.is_all(), value.list()));
    } else if constexpr (requires { value.has_value(); }) {
      add(value.has_value() ? Signature(*value) : Signature());
    } else if constexpr (requires { value.begin(); }) {
      for (const auto& element : value) add(element);
    } else if constexpr (std::same_as<T, double>) {
      add(std::bit_cast<std::uint64_t>(value));
    } else {
      hash_ = (hash_ ^ static_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15;
      hash_ ^= hash_ >> 29;
    }
  }

  std::uint64_t hash_ = 1;
};

/// Returns `f()`, or throws on every process if it throws on any.
template <class F>
auto collectively(const Communicator& communicator, const char* op, const Signature& arguments, const F& f) {
  std::optional<decltype(f())> result;
  communicator.processes().run(op, arguments.hash(), [&] { result.emplace(f()); });
  return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access): run throws otherwise
}
template <class F>
auto collectively(const ShardedArray& x, const char* op, const Signature& arguments, const F& f) {
  return collectively(x.communicator(), op, {x, arguments}, f);
}

/// A dense array's bits, as another dtype of the same width.
inline NDArray view_as(const NDArray& dense, DType dtype) {
  return {dense.buffer(), ShapeInfo(dense.shape()), dtype, dense.offset()};
}

/// An array whose memory is all on one device from the start, so that it can be written there a slice at a time.
NDArray allocate(const Shape& shape, DType dtype, const Context& context = Context::current());

}  // namespace sharded
}  // namespace ndops::detail
