#include "ops/sharded/processes.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "src/array/bytes.hpp"

namespace ndops {

using namespace detail;
using namespace detail::sharded;

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets the environment
  return value != nullptr ? value : "";
}

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::vector<std::int64_t> each_hash(Channel& channel, const Signature& mine) {
  return channel.all_gather(std::array{static_cast<std::int64_t>(mine.hash())});
}

Context context_by_default(Channel& channel) {
  const std::vector<std::int64_t> hosts = each_hash(channel, host_name());
  if (!variable("NDOPS_DEVICE").empty() || cuda_device_count() == 0) return Context::current();
  const auto earlier_here = std::count(hosts.begin(), hosts.begin() + channel.rank(), hosts[channel.rank()]);
  return Context::cuda(static_cast<int>(earlier_here % cuda_device_count()));
}

/// NCCL refuses processes that share a GPU. To it, NCCL_HOSTID names the machine.
[[maybe_unused]] bool each_has_own_gpu(Channel& channel, Device device) {
  const Signature none, gpu(host_name(), variable("NCCL_HOSTID"), variable("CUDA_VISIBLE_DEVICES"), device.index);
  std::vector<std::int64_t> gpus = each_hash(channel, device.is_cuda() ? gpu : none);
  gpus.push_back(static_cast<std::int64_t>(none.hash()));
  std::ranges::sort(gpus);
  return std::ranges::adjacent_find(gpus) == gpus.end();
}

}  // namespace

NDArray sharded::allocate(const Shape& shape, DType dtype, const Context& context) {
  NDArray array = NDArray::empty(shape, dtype);
  bytes_of(array).write<std::uint8_t>(context);
  return array;
}

Processes::Processes(MPI_Comm comm, const std::optional<Context>& chosen) : channel(comm) {
  try {
    channel.agree(chosen.has_value() ? 1 : 0);
    context = chosen ? *chosen : context_by_default(channel);
#ifdef NDOPS_WITH_NCCL
    if (channel.size() > 1 && each_has_own_gpu(channel, context.device())) nccl_ = connect_gpus(channel, context);
#endif
    channel.agree();
  } catch (...) {
    channel.share_failure();
  }
}

void Processes::run(const char* op, std::uint64_t signature, const std::function<void()>& work) try {
  try {
    const ContextScope scope(context);
    if (channel.size() > 1) channel.agree(Signature(std::string_view(op != nullptr ? op : ""), signature).hash());
    work();
    channel.agree();
  } catch (...) {
    channel.share_failure();
  }
} catch (Error& error) {
  if (op != nullptr) error.set_op(op);
  throw;
}

NDArray Processes::inbox(const Shape& shape, DType dtype) const { return allocate(shape, dtype, wire()); }

void Processes::exchange(const Transfers& sends, const Transfers& receives) {
  std::vector<Guard<const std::uint8_t>> sources;
  std::vector<Guard<std::uint8_t>> targets;
  std::vector<Message> outgoing, incoming;
  for (const auto& [process, array] : sends) {
    if (array.size() == 0) continue;
    check_indices(array);  // the receiver would never learn of a bad one
    const NDArray bytes = bytes_of(array.contiguous());
    sources.push_back(bytes.read<std::uint8_t>(wire()));
    outgoing.push_back({process, const_cast<std::uint8_t*>(sources.back().data()), bytes.size()});
    if (process != channel.rank()) channel.bytes_sent += bytes.size();
  }
  for (const auto& [process, array] : receives) {
    if (array.size() == 0) continue;
    const NDArray bytes = bytes_of(array);
    targets.push_back(bytes.write<std::uint8_t>(wire()));
    incoming.push_back({process, targets.back().data(), bytes.size()});
  }
  if (!uses_nccl()) return channel.exchange(outgoing, incoming);

  // A failure of NCCL's own may leave kernels that wait for ever. Dropping the connection, as all then do, ends them.
  channel.agree();
  try {
    run(nullptr, 0, [&] { nccl_->exchange(outgoing, incoming); });
  } catch (...) {
    nccl_.reset();
    throw;
  }
}

Communicator::Communicator(MPI_Comm comm) : processes_(std::make_shared<Processes>(comm, std::nullopt)) {}
Communicator::Communicator(MPI_Comm comm, const Context& context)
    : processes_(std::make_shared<Processes>(comm, context)) {}

int Communicator::rank() const { return processes_->channel.rank(); }
int Communicator::size() const { return processes_->channel.size(); }
const Context& Communicator::context() const { return processes_->context; }
bool Communicator::uses_nccl() const { return processes_->uses_nccl(); }
std::int64_t Communicator::bytes_sent() const { return processes_->channel.bytes_sent; }

void Communicator::together(const std::function<void()>& work) const { processes_->run(nullptr, 0, work); }

}  // namespace ndops
