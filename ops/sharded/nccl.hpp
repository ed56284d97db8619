// Messages between GPUs.
#pragma once

#include <ndops/context.hpp>

#include "ops/sharded/channel.hpp"

namespace ndops::detail::sharded {

/// An NCCL communicator of all the processes of a channel.
class Nccl {
 public:
  virtual ~Nccl() = default;
  /// The messages are in GPU memory, and have arrived when it returns.
  virtual void exchange(std::span<const Message> sends, std::span<const Message> receives) = 0;
};

/// Loads NCCL, and connects the processes. Only a build that has NCCL's header defines it.
std::unique_ptr<Nccl> connect_gpus(Channel& channel, const Context& context);

}  // namespace ndops::detail::sharded
