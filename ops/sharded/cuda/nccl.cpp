#include "ops/sharded/nccl.hpp"

#include <nccl.h>

#include <algorithm>

#include "ops/vendor/library.hpp"
#include "shape/fail.hpp"
#include "src/runtime/context_state.hpp"

namespace ndops::detail::sharded {
namespace {

struct Symbols {
  VendorLibrary library{{"NCCL", "NDOPS_NCCL", "NVIDIA's libnccl2", toolkit_files("nccl", NCCL_MAJOR)}};
  NDOPS_SYMBOL(ncclGetUniqueId);
  NDOPS_SYMBOL(ncclCommInitRank);
  NDOPS_SYMBOL(ncclCommAbort);
  NDOPS_SYMBOL(ncclGroupStart);
  NDOPS_SYMBOL(ncclGroupEnd);
  NDOPS_SYMBOL(ncclSend);
  NDOPS_SYMBOL(ncclRecv);
  NDOPS_SYMBOL(ncclGetErrorString);
};

class Connection final : public Nccl {
 public:
  Connection(Channel& channel, const Context& context) : channel_(channel), context_(context) {
    const DeviceScope gpu(driver_, context.device().index);
    ncclUniqueId id{};
    if (channel.rank() == 0) check_nccl(nccl_.ncclGetUniqueId(&id));
    std::ranges::copy(channel.broadcast({id.internal, sizeof(id.internal)}, 0), id.internal);
    check_nccl(nccl_.ncclCommInitRank(&comm_, channel.size(), id, channel.rank()));
  }
  /// Nothing is in flight between exchanges. Unlike ncclCommDestroy, this waits for no other process.
  ~Connection() override { nccl_.ncclCommAbort(comm_); }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  void exchange(std::span<const Message> sends, std::span<const Message> receives) override {
    const DeviceScope gpu(driver_, context_.device().index);
    StreamHandle stream = context_.stream();
    check_nccl(nccl_.ncclGroupStart());
    // The group's end reports any failure inside it.
    for (const auto& [process, data, bytes] : sends) nccl_.ncclSend(data, bytes, ncclUint8, process, comm_, stream);
    for (const auto& [process, data, bytes] : receives) nccl_.ncclRecv(data, bytes, ncclUint8, process, comm_, stream);
    check_nccl(nccl_.ncclGroupEnd());
    channel_.agree();  // if a process queued nothing, the others' streams would never finish
    driver_.record_event(stream)->wait();
  }

 private:
  void check_nccl(ncclResult_t status) const {
    if (status == ncclSuccess) return;
    fail<DeviceError>("NCCL failed: {}; set NCCL_DEBUG=WARN to see why", nccl_.ncclGetErrorString(status));
  }

  const Symbols& nccl_ = loaded<Symbols>();
  Channel& channel_;
  Context context_;
  Driver& driver_ = context_.state().stream->driver();
  ncclComm_t comm_ = nullptr;
};

}  // namespace

std::unique_ptr<Nccl> connect_gpus(Channel& channel, const Context& context) {
  return std::make_unique<Connection>(channel, context);
}

}  // namespace ndops::detail::sharded
