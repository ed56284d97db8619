// A column as Arrow holds it, in chunks, and how its elements are read.
#pragma once

#include <cstring>
#include <optional>

#include "src/interop/arrow/formats.hpp"

namespace ndops::detail::arrow {

/// Some neighbouring elements of an Arrow array.
struct Chunk {
  /// The elements from `first` on, of an array that the same batch owns.
  Chunk in(const ArrowArray* other, std::int64_t first, std::int64_t count) const {
    if (other == nullptr || first < 0 || count < 0 || other->offset < 0 || first > other->length - count)
      fail<ArgumentError>("its lengths and offsets do not agree");
    return {other, other->offset + first, count, batch};
  }
  Chunk in_child(std::int64_t child, std::int64_t first, std::int64_t count) const {
    return in(child < array->n_children ? array->children[child] : nullptr, first, count);
  }

  const char* buffer(std::int64_t i) const {
    if (i < 0 || i >= array->n_buffers || array->buffers[i] == nullptr) fail<ArgumentError>("it lacks buffer {}", i);
    return static_cast<const char*>(array->buffers[i]);
  }
  bool bit(std::int64_t in_buffer, std::int64_t i) const {
    return (static_cast<unsigned char>(buffer(in_buffer)[(start + i) / 8]) >> (start + i) % 8 & 1U) != 0;
  }
  /// Arrow's buffers need not be aligned.
  template <class T>
  T element(std::int64_t i) const {
    T value;
    std::memcpy(&value, buffer(1) + (start + i) * sizeof(T), sizeof(T));
    return value;
  }
  /// Of a list or a string.
  std::int64_t offset(std::int64_t i, bool is_large) const {
    return is_large ? element<std::int64_t>(i) : element<std::int32_t>(i);
  }

  bool may_have_nulls() const { return array->null_count != 0 && array->n_buffers > 0 && array->buffers[0] != nullptr; }
  bool is_valid(std::int64_t i) const { return !may_have_nulls() || bit(0, i); }

  const ArrowArray* array;
  /// It counts from the start of the array's buffers.
  std::int64_t start, length;
  std::shared_ptr<void> batch;
};

struct Column {
  std::string_view format() const { return schema->format; }
  std::int64_t length() const;

  const ArrowSchema* schema;
  /// None is empty.
  std::vector<Chunk> chunks;
};

struct Elements {
  NDArray values;
  /// None if there are no nulls.
  std::optional<NDArray> valid;
};

std::optional<NDArray> validity_of(const Column& column);
/// A null is NaN among floats, and else 0. Throws DTypeError if the column holds no numbers.
Elements read_numbers(const Column& column);
/// The int32 codes of a dictionary column, as positions in `labels`, to which it adds those that are new. A null is -1.
Elements read_codes(const Column& column, std::vector<std::string>& labels);

}  // namespace ndops::detail::arrow
