#pragma once

#include <array>
#include <mutex>
#include <vector>

#include "src/runtime/cuda/event.hpp"

namespace ndops::detail {

/// Transfers between the host and one GPU, which must be current.
///
/// The link runs at full speed only from pinned memory. So a transfer of ordinary memory is cut into chunks that pass
/// through a ring of pinned blocks: the CPU's threads copy one chunk while the link moves the others.
class Transfers {
 public:
  /// `Driver::upload` and `Driver::download`.
  SourceUse upload(void* target, const void* source, std::size_t bytes, StreamHandle stream, SourceUse allowed);
  void download(void* target, const void* source, std::size_t bytes, std::optional<StreamHandle> after);
  /// Sets up what a small download needs, which would otherwise add a millisecond to the first.
  void warm_up();

 private:
  struct Block {
    std::byte* data = nullptr;
    /// Null unless the link may still be using the block.
    std::unique_ptr<CudaEvent> busy_until;
  };
  /// The pinned blocks of one size.
  struct Shelf {
    std::size_t block_bytes;
    int left_to_pin;
    std::vector<Block> free{};
  };
  class Ring;

  StreamHandle take_stream();
  void download_on(StreamHandle stream, std::byte* target, const std::byte* source, std::size_t bytes);

  std::mutex mutex_;
  /// 208 MB in all, at most.
  std::array<Shelf, 2> shelves_{{{256 << 10, 64}, {4 << 20, 48}}};
  /// Each download that follows no stream takes one, so that it waits for no other.
  std::vector<StreamHandle> idle_streams_;
};

}  // namespace ndops::detail
