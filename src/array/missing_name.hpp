#pragma once

#include <string>
#include <vector>

namespace ndops::detail {

class Buffer;

/// What a NamedArrays knows of a name that it lacks. The array that stands for the name has no buffer, and carries this
/// as the deleter of its null pointer, so that any use of the array can name the cause.
struct MissingName {
  [[noreturn]] void throw_error() const;
  void operator()(Buffer* /*null*/) const {}

  std::string name;
  /// The names that sort near it.
  std::vector<std::string> neighbours;
  std::size_t array_count;
};

}  // namespace ndops::detail
