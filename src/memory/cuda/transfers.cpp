#include "src/memory/cuda/transfers.hpp"

#include <algorithm>
#include <cstring>

#include "src/runtime/cuda/capture.hpp"
#include "src/runtime/cuda/check.hpp"
#include "src/runtime/threads.hpp"

namespace ndops::detail {
namespace {

/// CUDA puts an upload of up to this size into the stream itself, and does not wait.
constexpr std::size_t kMaxInlineBytes = 64 << 10;
constexpr std::size_t kRingLength = 4;

bool is_pageable(const void* host) {
  cudaPointerAttributes attributes{};
  check_cuda(cudaPointerGetAttributes(&attributes, host), "looking up an address");
  return attributes.type == cudaMemoryTypeUnregistered;
}

void queue_copy(void* target, const void* source, std::size_t bytes, StreamHandle stream) {
  check_cuda(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream), "copying between host and GPU");
}

void copy_on_threads(std::byte* target, const std::byte* source, std::size_t bytes) {
  constexpr std::size_t kPieceBytes = 256 << 10;
  const auto pieces = static_cast<std::int64_t>((bytes + kPieceBytes - 1) / kPieceBytes);
  const int threads = pieces > 1 ? static_cast<int>(std::min<std::int64_t>(cpu_threads(), pieces)) : 1;
  parallel_for(threads, pieces, [&](std::size_t first, std::size_t last, int) {
    const std::size_t begin = first * kPieceBytes;
    std::memcpy(target + begin, source + begin, std::min(last * kPieceBytes, bytes) - begin);
  });
}

}  // namespace

/// The blocks of one transfer. It takes only blocks that are idle, so it never waits for another transfer's stream.
/// It may get fewer than it wants, or none.
class Transfers::Ring {
 public:
  Ring(Transfers& owner, std::size_t bytes)
      : mutex_(owner.mutex_),
        shelf_(owner.shelves_[bytes > 2 * kRingLength * owner.shelves_[0].block_bytes ? 1 : 0]),
        bytes_(bytes) {
    const std::size_t wanted = std::min(chunks(), kRingLength);
    blocks_.reserve(wanted);
    while (blocks_.size() < wanted && (take_idle() || pin())) continue;
  }
  ~Ring() {
    const std::scoped_lock lock(mutex_);
    for (Block& block : blocks_) shelf_.free.push_back(std::move(block));
  }
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;

  std::size_t length() const { return blocks_.size(); }
  std::size_t chunks() const { return (bytes_ + shelf_.block_bytes - 1) / shelf_.block_bytes; }
  std::size_t start_of(std::size_t chunk) const { return chunk * shelf_.block_bytes; }
  std::size_t bytes_of(std::size_t chunk) const { return std::min(shelf_.block_bytes, bytes_ - start_of(chunk)); }

  /// The chunk's block, once the link has finished with it.
  std::byte* wait_for(std::size_t chunk) {
    Block& block = blocks_[chunk % length()];
    if (block.busy_until) block.busy_until->wait();
    block.busy_until.reset();
    return block.data;
  }
  /// Call it after queuing a copy from or to the chunk's block.
  void mark_busy(std::size_t chunk, StreamHandle stream) {
    blocks_[chunk % length()].busy_until = std::make_unique<CudaEvent>(stream);
  }

 private:
  bool take_idle() {
    const std::scoped_lock lock(mutex_);
    const auto idle = std::ranges::find_if(
        shelf_.free, [](const Block& block) { return !block.busy_until || block.busy_until->is_done(); });
    if (idle == shelf_.free.end()) return false;
    blocks_.push_back(std::move(*idle));
    shelf_.free.erase(idle);
    return true;
  }

  bool pin() {
    {
      const std::scoped_lock lock(mutex_);
      if (shelf_.left_to_pin == 0) return false;
      --shelf_.left_to_pin;
    }
    void* data = nullptr;
    if (cudaHostAlloc(&data, shelf_.block_bytes, cudaHostAllocDefault) != cudaSuccess) {
      cudaGetLastError();
      return false;
    }
    blocks_.push_back({static_cast<std::byte*>(data), nullptr});
    return true;
  }

  std::mutex& mutex_;
  Shelf& shelf_;
  std::size_t bytes_;
  std::vector<Block> blocks_;
};

SourceUse Transfers::upload(void* target, const void* source, std::size_t bytes, StreamHandle stream,
                            SourceUse allowed) {
  const OutsideCapture outside;
  const bool pageable = is_pageable(source);
  if (pageable ? bytes <= kMaxInlineBytes : allowed == SourceUse::in_stream_order) {
    queue_copy(target, source, bytes, stream);
    return pageable ? SourceUse::now : SourceUse::in_stream_order;
  }
  Ring ring(*this, bytes);
  if (ring.length() == 0) {
    queue_copy(target, source, bytes, stream);
    if (!pageable) CudaEvent(stream).wait();
    return SourceUse::now;
  }
  for (std::size_t chunk = 0; chunk < ring.chunks(); ++chunk) {
    std::byte* block = ring.wait_for(chunk);
    copy_on_threads(block, static_cast<const std::byte*>(source) + ring.start_of(chunk), ring.bytes_of(chunk));
    queue_copy(static_cast<std::byte*>(target) + ring.start_of(chunk), block, ring.bytes_of(chunk), stream);
    ring.mark_busy(chunk, stream);
  }
  return SourceUse::now;
}

void Transfers::warm_up() {
  const OutsideCapture outside;
  const Ring ring(*this, 1);
  idle_streams_.push_back(take_stream());
}

StreamHandle Transfers::take_stream() {
  StreamHandle stream = nullptr;
  if (const std::scoped_lock lock(mutex_); !idle_streams_.empty()) {
    stream = idle_streams_.back();
    idle_streams_.pop_back();
    return stream;
  }
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return stream;
}

void Transfers::download(void* target, const void* source, std::size_t bytes, std::optional<StreamHandle> after) {
  const OutsideCapture outside;
  StreamHandle stream = after ? *after : take_stream();
  download_on(stream, static_cast<std::byte*>(target), static_cast<const std::byte*>(source), bytes);
  if (const std::scoped_lock lock(mutex_); !after) idle_streams_.push_back(stream);
}

void Transfers::download_on(StreamHandle stream, std::byte* target, const std::byte* source, std::size_t bytes) {
  const auto finish = [&] { check_cuda(cudaStreamSynchronize(stream), "waiting for the GPU"); };
  Ring ring(*this, bytes <= kMaxInlineBytes || is_pageable(target) ? bytes : 0);
  if (ring.length() == 0) {
    queue_copy(target, source, bytes, stream);
    return finish();
  }
  const auto fetch = [&](std::size_t chunk) {
    queue_copy(ring.wait_for(chunk), source + ring.start_of(chunk), ring.bytes_of(chunk), stream);
    if (ring.chunks() == 1) finish();  // which saves an event
    else ring.mark_busy(chunk, stream);
  };
  for (std::size_t chunk = 0; chunk < ring.length(); ++chunk) fetch(chunk);
  for (std::size_t chunk = 0; chunk < ring.chunks(); ++chunk) {
    copy_on_threads(target + ring.start_of(chunk), ring.wait_for(chunk), ring.bytes_of(chunk));
    if (chunk + ring.length() < ring.chunks()) fetch(chunk + ring.length());
  }
}

}  // namespace ndops::detail
