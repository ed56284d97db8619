#pragma once

#include <ndops/api.h>

#include <cstddef>
#include <exception>
#include <string>
#include <string_view>

namespace NDOPS_API ndops {

/// The base of everything that ndops throws. `what()` reads "ndops: <op>: <detail>".
class Error : public std::exception {
 public:
  /// `detail` says what was wrong.
  explicit Error(std::string detail);

  /// The whole message, with the op if there was one.
  const char* what() const noexcept override { return message_.c_str(); }
  /// The op that failed; empty for an error outside any op.
  const std::string& op() const { return op_; }
  /// The message without that prefix.
  const std::string& detail() const { return detail_; }
  /// The executor calls this as an error passes, so that ops need not repeat their own names.
  void set_op(std::string_view op);

 private:
  std::string op_, detail_, message_;
};

/// An unknown op, a wrong number of arrays, a bad attribute, or an output that cannot be written.
struct ArgumentError : Error {
  using Error::Error;
};
struct DTypeError : Error {
  using Error::Error;
};
/// Shapes that do not fit together, or a size that overflows.
struct ShapeError : Error {
  using Error::Error;
};
struct AxisError : Error {
  using Error::Error;
};
struct IndexError : Error {
  using Error::Error;
};
/// A use of an array that conflicts with a live guard, or a write to a read-only one.
struct AccessError : Error {
  using Error::Error;
};
/// A missing GPU, or a failed CUDA call.
struct DeviceError : Error {
  using Error::Error;
};
/// Something that a CUDA graph cannot hold, such as a transfer, was asked for during a capture.
struct CaptureError : DeviceError {
  using DeviceError::DeviceError;
};
struct FileError : Error {
  using Error::Error;
};

class OutOfMemoryError : public Error {
 public:
  /// `where` names the memory that ran out.
  OutOfMemoryError(std::size_t bytes, std::string_view where);
  /// The size of the allocation that failed.
  std::size_t bytes() const { return bytes_; }

 private:
  std::size_t bytes_;
};

}  // namespace NDOPS_API ndops
