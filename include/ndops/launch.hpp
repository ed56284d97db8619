// What an op's helper sees. For authors of ops; it compiles under nvcc too.
#pragma once

#include <cstddef>
#include <ndops/dtype.hpp>
#include <ndops/memory_resource.hpp>
#include <ndops/shape_info.hpp>

namespace NDOPS_API ndops {

/// An array's metadata, which is all that validation sees.
struct ArrayInfo {
  DType dtype = DType::float32;
  ShapeInfo layout;

  /// The extent of each axis.
  const Shape& shape() const { return layout.shape(); }
  /// The number of axes.
  int rank() const { return layout.rank(); }
  /// The number of elements.
  std::int64_t size() const { return layout.size(); }
};

/// An array in the memory of the device that runs the helper.
struct Operand : ArrayInfo {
  /// The first element. An empty array may have no address.
  void* data = nullptr;
  /// Set only for an op that takes scalars by value: this is one element, and `data` is host memory.
  bool on_host = false;

  /// The first element, as a T.
  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
  /// Other elements of the same memory, starting `shift` elements from `data`.
  Operand view(const ShapeInfo& other, std::int64_t shift = 0) const {
    return {{dtype, other}, other.size() > 0 ? as<std::byte>() + shift * size_of(dtype) : data, on_host};
  }
};

/// Bad data that a helper found, such as an index out of range.
struct DataFault {
  /// Null until there is a fault.
  const char* op;
  /// The error's text, in which "{value}" and "{limit}" stand for those numbers.
  const char* message;
  std::int64_t value, limit;
  /// Whether `value` holds the bits of a uint64.
  bool is_unsigned;
};

/// How a helper, or its kernel, reports bad data. On the CPU the call then throws IndexError; on the GPU every read of
/// its outputs on the host does. The helper must go on safely after a report. Of several reports, any one is kept.
struct FaultReport {
  /// Reports a bad value, and the limit that it broke.
  NDOPS_HOST_DEVICE void operator()(std::int64_t value, std::int64_t limit = 0, bool is_unsigned = false) const {
    *slot = {op, message, value, limit, is_unsigned};
  }

  DataFault* slot;
  const char *op, *message;
};

/// One run of a helper. The operands are validated and in place; a CUDA helper queues its work on `stream()`.
class Launch {
 public:
  /// How many inputs there are, up to the last that was given.
  virtual int input_count() const = 0;
  /// False for an optional input that was left out.
  virtual bool has_input(int i) const = 0;
  /// An input, in the dtype that `infer` asked for.
  virtual const Operand& input(int i) const = 0;
  /// An output, as `infer` stated it.
  virtual const Operand& output(int i) const = 0;
  /// Provides an output whose shape depends on the data, once that shape is known.
  virtual const Operand& resolve_output(int i, const Shape& shape) = 0;

  /// The stream on which a CUDA helper queues its work.
  virtual StreamHandle stream() const = 0;
  /// The means to report bad data. `message` must be a literal: see DataFault.
  virtual FaultReport fault_report(const char* message) = 0;
  /// Only for a CUDA helper. Waits for the work queued so far, and copies GPU memory to the host.
  virtual void read_back(void* target, const void* source, std::size_t bytes) = 0;

  /// Uninitialised memory that lasts until the helper's work is done. Take it before writing any output, so that
  /// running out of memory changes nothing.
  template <class T>
  T* scratch(std::int64_t count) {
    return static_cast<T*>(scratch_bytes(static_cast<std::size_t>(count) * sizeof(T)));
  }
  /// The same, as a dense operand.
  Operand scratch(DType dtype, const Shape& shape) {
    const ShapeInfo layout(shape);
    return {{dtype, layout}, scratch<std::byte>(layout.size() * size_of(dtype))};
  }
  /// Scratch memory that is aligned to 256 bytes, as the vendors' libraries want it.
  void* workspace(std::size_t bytes) {
    constexpr std::size_t kAlignment = 256;
    auto* start = scratch<std::byte>(static_cast<std::int64_t>(bytes + kAlignment));
    return start + -reinterpret_cast<std::uintptr_t>(start) % kAlignment;
  }

 protected:
  friend class ScratchScope;

  ~Launch() = default;
  virtual void* scratch_bytes(std::size_t bytes) = 0;
  /// How many blocks of scratch memory are held, and the way to give back all but the first `count`.
  virtual std::size_t scratch_blocks() const = 0;
  virtual void keep_scratch_blocks(std::size_t count) = 0;
};

/// Gives back the scratch memory that was taken while it lived, so that later steps of the call can reuse it. Work that
/// is already queued keeps the use of it.
class ScratchScope {
 public:
  /// Marks the launch's scratch as it now is.
  explicit ScratchScope(Launch& launch) : launch_(launch), blocks_(launch.scratch_blocks()) {}
  ~ScratchScope() { launch_.keep_scratch_blocks(blocks_); }
  ScratchScope(const ScratchScope&) = delete;
  ScratchScope& operator=(const ScratchScope&) = delete;

 private:
  Launch& launch_;
  std::size_t blocks_;
};

}  // namespace NDOPS_API ndops
