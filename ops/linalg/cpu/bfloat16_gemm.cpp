// A packed GEMM after Goto's, for bfloat16, which CBLAS lacks. First a and b are packed whole, in panels of 32 rows or
// columns. Then each task multiplies one panel of a by a few of b, which stay in L2 for the tasks that follow.
#include <atomic>
#include <cstring>

#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/cpu/vectorised.hpp"
#include "ops/linalg/cpu/bfloat16_kernels.hpp"
#include "ops/linalg/cpu/product.hpp"
#include "ops/linalg/cpu/tuning.hpp"

namespace ndops::detail::multiplying {
namespace {

constexpr std::int64_t kSide = PackedBlock::kSide, kPairs = PackedBlock::kPairs;

/// The lowest biased exponent of the elements that are not zero. A subnormal has 0.
int lowest_exponent(const PackedBlock* blocks, std::int64_t count) {
  int exponent = 0;
  vectorised([blocks, count, result = &exponent] {
    // Subtracting 1 makes a zero the highest.
    std::uint16_t least = 0x7FFE;
    for (std::int64_t i = 0; i < count * kSide * kSide; ++i) {
      std::uint16_t bits = 0;
      std::memcpy(&bits, reinterpret_cast<const std::byte*>(blocks) + i * sizeof bits, sizeof bits);
      least = std::min<std::uint16_t>(least, (bits & 0x7FFF) - 1);
    }
    *result = (least + 1) >> 7;
  });
  return exponent;
}

/// Whether neither a factor nor a sum can be subnormal. Every sum is a multiple of the product of the factors' last
/// places, and a biased exponent of e has its last place at 2^(e - 134).
bool stays_normal(int lowest_of_a, int lowest_of_b) {
  return std::min(lowest_of_a, lowest_of_b) > 0 && lowest_of_a + lowest_of_b - 2 * 134 >= -126;
}

/// The left operand of a product, in blocks that are padded with zeros. What the batch broadcasts is packed once.
class Packed {
 public:
  Packed(Cpu launch, const Product& job) : job_(job), size_(ceil_div(job.rows, kSide) * ceil_div(job.depth, kSide)) {
    tasks_.add({ceil_div(job.rows, kSide), {kSide * job.a.strides.row, ceil_div(job.depth, kSide), kSide}});
    for (int i = 0; i < job.batches.rank(); ++i) {
      const auto& [extent, strides] = job.batches[i];
      if (strides[1] == 0) continue;
      batch_strides_[i] = size_;
      tasks_.add({extent, {strides[1], size_, 0}});
      size_ *= extent;
    }
    blocks_ = static_cast<PackedBlock*>(launch->workspace(size_ * sizeof(PackedBlock)));
  }

  /// Returns the lowest exponent.
  int pack(bool by_depth) const {
    std::atomic<int> lowest = 0xFF;
    parallel_for_each(threads_for(size_ * kSide * kSide), tasks_, [&](const Offsets<3>& at) {
      const auto* from = static_cast<const bfloat16*>(job_.a.data) + at[0];
      PackedBlock* to = blocks_ + at[1];
      PackedBlock spare;
      for (std::int64_t k = 0; k < job_.depth; k += kSide, ++to) {
        const TileShape shape{std::min(kSide, job_.rows - at[2]), std::min(kSide, job_.depth - k)};
        PackedBlock& by_row = by_depth ? spare : *to;
        if (shape != TileShape{kSide, kSide}) by_row = {};
        move_tile(&by_row, {kSide, 1}, from + k * job_.a.strides.column, job_.a.strides, shape, sizeof(bfloat16));
        if (by_depth) move_tile(to, {kSide, 1}, &by_row, {1, kPairs}, {kPairs, kSide}, sizeof(std::uint32_t));
      }
      const int own = lowest_exponent(blocks_ + at[1], ceil_div(job_.depth, kSide));
      for (int seen = lowest; own < seen;) lowest.compare_exchange_weak(seen, own);
    });
    return lowest;
  }

  const PackedBlock* blocks() const { return blocks_; }
  std::int64_t batch_stride(int axis) const { return batch_strides_[axis]; }

 private:
  Product job_;
  std::int64_t size_;
  /// Over the panels. Offsets: the operand, the blocks, and the first row.
  Loop<3> tasks_;
  std::int64_t batch_strides_[kMaxRank] = {};
  PackedBlock* blocks_;
};

}  // namespace

bool has_bfloat16_products() { return bfloat16_kernel() != nullptr; }

bool multiply_bfloat16(Cpu launch, const Product& job) {
  const Packed a(launch, job), b(launch, job.transposed());
  if (!stays_normal(a.pack(false), b.pack(true))) return false;

  const std::int64_t blocks = ceil_div(job.depth, kSide);
  const std::int64_t panels =
      std::clamp<std::int64_t>(kPanelBytesPerTask / (blocks * sizeof(PackedBlock)), 1, kMaxPanelsPerTask);
  const std::int64_t width = panels * kSide;
  // Offsets: c, the blocks of a and of b, the first row and the first column.
  Loop<5> tasks;
  tasks.add({ceil_div(job.rows, kSide), {kSide * job.c.strides.row, blocks, 0, kSide, 0}});
  tasks.add({ceil_div(job.columns, width), {width, 0, panels * blocks, 0, width}});
  for (int i = 0; i < job.batches.rank(); ++i) {
    tasks.add({job.batches[i].extent, {job.batches[i].strides[0], a.batch_stride(i), b.batch_stride(i), 0, 0}});
  }

  MicroKernel* const kernel = bfloat16_kernel();
  const Conversion narrow = narrowing_to(DType::bfloat16);
  const int threads = threads_for(job.batches.size() * job.rows * job.columns * blocks);
  parallel_for_each(threads, tasks, [&](const Offsets<5>& at) {
    alignas(64) float sums[kSide * kMaxPanelsPerTask * kSide];
    const std::int64_t columns = std::min(width, job.columns - at[4]), pitch = round_up(columns, kSide);
    kernel(sums, a.blocks() + at[1], b.blocks() + at[2], blocks, pitch / kSide);
    for (std::int64_t r = 0; r < std::min(kSide, job.rows - at[3]); ++r) {
      narrow(static_cast<bfloat16*>(job.c.data) + at[0] + r * job.c.strides.row, sums + r * pitch, columns);
    }
  });
  return true;
}

}  // namespace ndops::detail::multiplying
