#include "src/interop/arrow/chunks.hpp"

#include <algorithm>
#include <cmath>
#include <ndops/type_switch.hpp>
#include <unordered_map>

namespace ndops::detail::arrow {
namespace {

bool is_string(std::string_view format) {
  return format == "u" || format == "U" || format == "z" || format == "Z" || format == "vu" || format == "vz";
}

DType dtype_for(std::string_view format) {
  for (const auto& [known, dtype] : kNumberFormats) {
    if (known == format) return dtype;
  }
  // Dates, times of day, timestamps and durations are integers. Intervals, "ti", are not.
  if (format == "tdD" || format == "tts" || format == "ttm") return DType::int32;
  if (format.starts_with('t') && !format.starts_with("ti")) return DType::int64;
  if (is_string(format)) fail<DTypeError>("it holds strings: encode it as a dictionary, or leave it out by 'names'");
  fail<DTypeError>(
      "it has the Arrow format '{}', for which there is no dtype here: cast it, or leave it out by 'names'", format);
}

std::optional<NDArray> viewed(const Column& column, DType dtype) {
  if (column.chunks.size() != 1 || dtype == DType::boolean) return std::nullopt;
  const Chunk& chunk = column.chunks[0];
  const void* first = chunk.buffer(1) + chunk.start * size_of(dtype);
  if (reinterpret_cast<std::uintptr_t>(first) % size_of(dtype) != 0) return std::nullopt;
  return NDArray::wrap(first, ShapeInfo({chunk.length}), dtype, Context::cpu(), chunk.batch);
}

template <class T>
NDArray joined_chunks(const Column& column) {
  NDArray values = NDArray::empty({column.length()}, dtype_of<T>);
  const auto guard = values.write<T>();
  const T null = is_floating(dtype_of<T>) ? T(NAN) : T(0);
  T* out = guard.data();
  for (const Chunk& chunk : column.chunks) {
    if constexpr (std::same_as<T, bool>) {
      for (std::int64_t i = 0; i < chunk.length; ++i) out[i] = chunk.bit(1, i);
    } else {
      std::memcpy(static_cast<void*>(out), chunk.buffer(1) + chunk.start * sizeof(T), chunk.length * sizeof(T));
    }
    for (std::int64_t i = 0; i < chunk.length && chunk.may_have_nulls(); ++i) out[i] = chunk.bit(0, i) ? out[i] : null;
    out += chunk.length;
  }
  return values;
}

std::string string_at(const Chunk& chunk, std::string_view format, std::int64_t i) {
  if (format.starts_with('v')) {
    // A view holds a string of up to 12 bytes itself, and else says where it is.
    struct View {
      std::int32_t size, prefix, buffer, offset;
    };
    const auto view = chunk.element<View>(i);
    const char* first = view.size <= 12 ? reinterpret_cast<const char*>(&view) + sizeof view.size
                                        : chunk.buffer(std::int64_t{2} + view.buffer) + view.offset;
    return {first, first + std::max(view.size, 0)};
  }
  const bool is_large = format == "U" || format == "Z";
  const std::int64_t begin = chunk.offset(i, is_large), end = chunk.offset(i + 1, is_large);
  return begin < end ? std::string(chunk.buffer(2) + begin, chunk.buffer(2) + end) : "";
}

/// A null entry has none. Numbers are spelled so that they read back exactly.
std::vector<std::optional<std::string>> labels_in(const ArrowSchema* schema, const Chunk& dictionary) {
  std::vector<std::optional<std::string>> labels(dictionary.length);
  if (dictionary.length == 0 || std::string_view(schema->format) == "n") return labels;
  const auto spell = [&](const auto& label_at) {
    for (std::int64_t i = 0; i < dictionary.length; ++i) {
      if (dictionary.is_valid(i)) labels[i] = label_at(i);
    }
  };
  if (is_string(schema->format)) {
    spell([&](std::int64_t i) { return string_at(dictionary, schema->format, i); });
    return labels;
  }
  const NDArray numbers = read_numbers({schema, {dictionary}}).values;
  const auto spell_as = [&]<class T>(T) {
    spell([values = numbers.to_vector<T>()](std::int64_t i) { return text("{}", values[i]); });
  };
  if (is_floating(numbers.dtype())) spell_as(double{});
  else if (is_signed_integer(numbers.dtype())) spell_as(std::int64_t{});
  else spell_as(std::uint64_t{});
  return labels;
}

/// Chunks often share a dictionary, which must not be read once for each.
bool is_same_memory(const ArrowArray& a, const ArrowArray& b) {
  return a.offset == b.offset && a.length == b.length &&
         std::equal(a.buffers, a.buffers + a.n_buffers, b.buffers, b.buffers + b.n_buffers);
}

class Unifier {
 public:
  explicit Unifier(std::vector<std::string>& labels) : labels_(labels) {
    for (std::size_t i = 0; i < labels.size(); ++i) codes_.emplace(labels[i], i);
  }

  /// The code of each entry in a chunk's dictionary.
  const std::vector<std::int32_t>& codes_for(const ArrowSchema* schema, const Chunk& chunk) {
    const ArrowArray* dictionary = chunk.array->dictionary;
    if (dictionary == nullptr) fail<ArgumentError>("it lacks its dictionary");
    if (last_ != nullptr && is_same_memory(*last_, *dictionary)) return last_codes_;
    last_ = dictionary;
    last_codes_.clear();
    for (const auto& label : labels_in(schema, chunk.in(dictionary, 0, dictionary->length)))
      last_codes_.push_back(label ? code_of(*label) : -1);
    return last_codes_;
  }

 private:
  std::int32_t code_of(const std::string& label) {
    if (labels_.size() >= INT32_MAX) fail<ArgumentError>("it has more labels than int32 can number");
    const auto [found, is_new] = codes_.try_emplace(label, labels_.size());
    if (is_new) labels_.push_back(label);
    return found->second;
  }

  std::vector<std::string>& labels_;
  std::unordered_map<std::string, std::int32_t> codes_;
  const ArrowArray* last_ = nullptr;
  std::vector<std::int32_t> last_codes_;
};

}  // namespace

std::int64_t Column::length() const {
  std::int64_t total = 0;
  for (const Chunk& chunk : chunks) total += chunk.length;
  return total;
}

std::optional<NDArray> validity_of(const Column& column) {
  if (std::ranges::none_of(column.chunks, &Chunk::may_have_nulls)) return std::nullopt;
  NDArray valid = NDArray::empty({column.length()}, DType::boolean);
  const auto guard = valid.write<bool>();
  bool* out = guard.data();
  for (const Chunk& chunk : column.chunks) {
    for (std::int64_t i = 0; i < chunk.length; ++i) *out++ = chunk.is_valid(i);
  }
  return std::all_of(guard.data(), out, std::identity()) ? std::nullopt : std::optional(valid);
}

Elements read_numbers(const Column& column) {
  // This is the type that Arrow's readers give a column with nothing in it.
  if (column.format() == "n") return {NDArray::from(std::vector<double>(column.length(), NAN)), std::nullopt};
  const DType dtype = dtype_for(column.format());
  const std::optional<NDArray> valid = validity_of(column);
  if (const std::optional<NDArray> view = viewed(column, dtype); view && !valid) return {*view, valid};
  return {switch_dtype(dtype, [&]<class T>(T) { return joined_chunks<T>(column); }),
          is_floating(dtype) ? std::nullopt : valid};
}

Elements read_codes(const Column& column, std::vector<std::string>& labels) {
  Unifier unifier(labels);
  std::vector<std::int32_t> codes;
  codes.reserve(column.length());
  for (const Chunk& chunk : column.chunks) {
    const std::vector<std::int32_t>& known = unifier.codes_for(column.schema->dictionary, chunk);
    const auto indices = read_numbers({column.schema, {chunk}}).values.to_vector<std::int64_t>();
    for (std::int64_t i = 0; i < chunk.length; ++i) {
      if (chunk.is_valid(i) && (indices[i] < 0 || indices[i] >= std::ssize(known)))
        fail<IndexError>("it has the index {} in a dictionary of {}", indices[i], known.size());
      codes.push_back(chunk.is_valid(i) ? known[indices[i]] : -1);
    }
  }
  if (std::ranges::count(codes, -1) == 0) return {NDArray::from(codes), std::nullopt};
  std::vector<bool> valid(codes.size());
  std::transform(codes.begin(), codes.end(), valid.begin(), [](std::int32_t code) { return code >= 0; });
  return {NDArray::from(codes), NDArray::from(valid)};
}

}  // namespace ndops::detail::arrow
