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

  const Shape& shape() const { return layout.shape(); }
  int rank() const { return layout.rank(); }
  std::int64_t size() const { return layout.size(); }
};

/// An array in the memory of the device that runs the helper.
struct Operand : ArrayInfo {
  /// The first element. An empty array may have no address.
  void* data = nullptr;
  /// Set only for an op that takes scalars by value: this is one element, and `data` is host memory.
  bool on_host = false;

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
  /// Other elements of the same memory, starting `shift` elements from `data`.
  Operand view(const ShapeInfo& other, std::int64_t shift = 0) const {
    return {{dtype, other}, other.size() > 0 ? as<std::byte>() + shift * size_of(dtype) : data, on_host};
  }
};

/// An index that a kernel found out of range.
struct IndexFault {
  std::int64_t index, extent;
  bool is_unsigned;
  /// Null until there is a fault.
  const char* op;
};

/// A kernel reports a fault by writing it, with this `op`, to `*fault`. Reading the op's outputs on the host then
/// throws IndexError.
struct IndexReport {
  IndexFault* fault = nullptr;
  const char* op = nullptr;
};

/// One run of a helper. The operands are validated and in place; a CUDA helper queues its work on `stream()`.
class Launch {
 public:
  virtual int input_count() const = 0;
  virtual const Operand& input(int i) const = 0;
  virtual const Operand& output(int i) const = 0;
  /// Provides an output whose shape depends on the data, once that shape is known.
  virtual const Operand& resolve_output(int i, const Shape& shape) = 0;

  virtual StreamHandle stream() const = 0;
  /// Only for a CUDA helper.
  virtual IndexReport index_report() = 0;
  /// Only for a CUDA helper. Waits for the work queued so far, and copies GPU memory to the host.
  virtual void read_back(void* target, const void* source, std::size_t bytes) = 0;

  /// Uninitialised memory that lasts until the helper's work is done. Take it before writing any output, so that
  /// running out of memory changes nothing.
  template <class T>
  T* scratch(std::int64_t count) {
    return static_cast<T*>(scratch_bytes(static_cast<std::size_t>(count) * sizeof(T)));
  }
  Operand scratch(DType dtype, const Shape& shape) {
    const ShapeInfo layout(shape);
    return {{dtype, layout}, scratch<std::byte>(layout.size() * size_of(dtype))};
  }

 protected:
  ~Launch() = default;
  virtual void* scratch_bytes(std::size_t bytes) = 0;
};

}  // namespace NDOPS_API ndops
