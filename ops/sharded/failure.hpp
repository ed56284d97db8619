// An exception as text, so that other processes can throw its like.
#pragma once

#include <exception>
#include <string>

#include "shape/fail.hpp"

namespace ndops::detail::sharded {

/// Numbers the kinds of error from 1. Each comes after its base.
template <class... Kinds>
struct ErrorKinds {
  static char number_of(const Error* error) {
    char next = 0, found = 0;
    ((++next, found = dynamic_cast<const Kinds*>(error) != nullptr ? next : found), ...);
    return found;
  }
  [[noreturn]] static void throw_numbered(char number, const std::string& detail) {
    ((--number == 0 ? throw Kinds(detail) : void()), ...);
    throw Error(detail);
  }
};
using NumberedErrors = ErrorKinds<ArgumentError, DTypeError, ShapeError, AxisError, IndexError, AccessError,
                                  DeviceError, CaptureError, FileError>;
inline constexpr char kPlainError = 0, kOutOfMemory = 'm';

/// A byte for its kind, and then its message. An exception that is not ndops's becomes a plain Error.
inline std::string describe_failure(const std::exception_ptr& failure) try {
  std::rethrow_exception(failure);
} catch (const OutOfMemoryError& error) {
  return kOutOfMemory + std::to_string(error.bytes());
} catch (const Error& error) {
  return NumberedErrors::number_of(&error) + error.detail();
} catch (const std::exception& error) {
  return kPlainError + std::string(error.what());
} catch (...) {
  return kPlainError + std::string("an exception of an unknown type");
}

[[noreturn]] inline void throw_described(const std::string& description, int process) {
  const std::string detail = description.substr(1);
  if (description[0] == kOutOfMemory) throw OutOfMemoryError(std::stoull(detail), text("process {}'s", process));
  NumberedErrors::throw_numbered(description[0], text("on process {}: {}", process, detail));
}

}  // namespace ndops::detail::sharded
