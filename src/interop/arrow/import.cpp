// Turns Arrow's batches into named arrays.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <ndops/type_switch.hpp>
#include <set>

#include "shape/suggest.hpp"
#include "src/interop/arrow/chunks.hpp"

namespace ndops {

using namespace detail;
using namespace detail::arrow;

namespace {

using Batch = std::shared_ptr<Owned<ArrowArray>>;

/// A copy of a matrix, with `null` in the rows that are not valid.
NDArray with_null_rows(const NDArray& matrix, const NDArray& valid, double null) {
  NDArray copy = matrix.to(Context::cpu());
  const auto is_valid = valid.read<bool>();
  const std::int64_t width = matrix.extent(1);
  switch_dtype(copy.dtype(), [&]<class T>(T) {
    const auto guard = copy.write<T>();
    for (std::int64_t row = 0; row < valid.size(); ++row) {
      if (!is_valid(row)) std::fill_n(guard.data() + row * width, width, T(null));
    }
  });
  return copy;
}

class Table {
 public:
  explicit Table(const Labels* known) : labels(known != nullptr ? *known : Labels()) {}

  void add_column(const std::string& name, const Column& column) {
    if (column.format() == "+l" || column.format() == "+L") return add_list(name, column);
    if (column.format().starts_with("+w:")) return add_matrix(name, column);
    const auto [values, valid] = read(name, column);
    add(name, values);
    add(name + kValid, valid);
  }

  NamedArrays arrays;
  Labels labels;

 private:
  void add(const std::string& name, const std::optional<NDArray>& array) {
    if (array && !arrays.emplace(name, *array).second) fail<ArgumentError>("two arrays would have the name '{}'", name);
  }

  Elements read(const std::string& name, const Column& column) {
    return column.schema->dictionary != nullptr ? read_codes(column, labels[name]) : read_numbers(column);
  }

  static Column no_items(const Column& lists) {
    if (lists.schema->n_children != 1) fail<ArgumentError>("it is a list with no type of item");
    return {lists.schema->children[0], {}};
  }

  /// A null list becomes an empty one, whatever items lie under it.
  void add_list(const std::string& name, const Column& column) {
    Column items = no_items(column);
    const bool is_large = column.format() == "+L";
    std::vector<std::int64_t> offsets{0};
    for (const Chunk& chunk : column.chunks) {
      for (std::int64_t i = 0; i < chunk.length; ++i) {
        const std::int64_t first = chunk.offset(i, is_large),
                           end = chunk.is_valid(i) ? chunk.offset(i + 1, is_large) : first;
        if (first < 0 || end < first) fail<ArgumentError>("its offsets decrease");
        if (end > first) append(items, chunk.in_child(0, first, end - first));
        offsets.push_back(offsets.back() + end - first);
      }
    }
    const auto [values, valid] = read(name, items);
    add(name, values);
    add(name + kOffsets, NDArray::from(offsets));
    add(name + kValid, validity_of(column));
    add(name + kItemValid, valid);
  }

  static void append(Column& column, const Chunk& chunk) {
    Chunk* last = column.chunks.empty() ? nullptr : &column.chunks.back();
    if (last != nullptr && last->array == chunk.array && last->start + last->length == chunk.start)
      last->length += chunk.length;
    else column.chunks.push_back(chunk);
  }

  void add_matrix(const std::string& name, const Column& column) {
    const std::string_view digits = column.format().substr(3);
    std::int32_t width = -1;
    std::from_chars(digits.data(), digits.data() + digits.size(), width);
    if (width < 0) fail<ArgumentError>("its format '{}' has no width", column.format());
    Column items = no_items(column);
    for (const Chunk& chunk : column.chunks) {
      if (width > 0) append(items, chunk.in_child(0, chunk.start * width, chunk.length * width));
    }
    const Shape shape{column.length(), width};
    const auto [values, item_valid] = read(name, items);
    const std::optional<NDArray> valid = validity_of(column);
    const double null = is_floating(values.dtype()) ? NAN : items.schema->dictionary != nullptr ? -1 : 0;
    add(name, valid ? with_null_rows(values.reshape(shape), *valid, null) : values.reshape(shape));
    add(name + kValid, valid);
    if (item_valid) add(name + kItemValid, item_valid->reshape(shape));
  }
};

std::string name_of(const ArrowSchema* schema) { return schema->name != nullptr ? schema->name : ""; }

void check_names(const std::vector<std::string>& wanted, std::span<const ArrowSchema* const> fields) {
  std::set<std::string> names;
  for (const ArrowSchema* field : fields) names.insert(name_of(field));
  for (const std::string& name : wanted) {
    if (names.contains(name)) continue;
    fail<ArgumentError>("there is no column '{}'{}", name,
                        did_you_mean(name, std::vector<std::string_view>(names.begin(), names.end())));
  }
}

NamedArrays import_table(const ArrowSchema& schema, const std::vector<Batch>& batches,
                         const FromArrowOptions& options) {
  Column rows{&schema, {}};
  for (const Batch& batch : batches) {
    if (batch->length != 0)
      rows.chunks.push_back(
          Chunk{.array = nullptr, .start = 0, .length = 0, .batch = batch}.in(batch.get(), 0, batch->length));
  }
  const bool has_columns = rows.format() == "+s";
  if (has_columns && validity_of(rows)) fail<ArgumentError>("a table's rows must not be null themselves");
  const auto fields = has_columns ? std::span<const ArrowSchema* const>(schema.children, schema.n_children)
                                  : std::span(&rows.schema, 1);
  check_names(options.names, fields);

  const std::set<std::string> wanted(options.names.begin(), options.names.end());
  Table table(options.labels);
  for (std::int64_t i = 0; i < std::ssize(fields); ++i) {
    const std::string name = name_of(fields[i]);
    if (!wanted.empty() && !wanted.contains(name)) continue;
    explaining(text("column '{}'", name), [&] {
      Column column{fields[i], {}};
      for (const Chunk& chunk : rows.chunks)
        column.chunks.push_back(has_columns ? chunk.in_child(i, chunk.start, chunk.length) : chunk);
      table.add_column(name, column);
    });
  }
  if (options.labels != nullptr) *options.labels = std::move(table.labels);
  return std::move(table.arrays);
}

}  // namespace

NamedArrays from_arrow(ArrowArrayStream* stream, const FromArrowOptions& options) {
  Owned<ArrowArrayStream> source(stream);
  NamedArrays table;
  explaining("from_arrow", [&] {
    if (source.release == nullptr) fail<ArgumentError>("'stream' is null, or has been released");
    const auto check = [&](int status) {
      if (status == 0) return;
      const char* message = source.get_last_error(&source);
      fail<FileError>("from_arrow: the stream failed: {}",
                      message != nullptr ? message : std::generic_category().message(status));
    };
    Owned<ArrowSchema> schema;
    check(source.get_schema(&source, &schema));
    std::vector<Batch> batches;
    do {
      check(source.get_next(&source, batches.emplace_back(std::make_shared<Owned<ArrowArray>>()).get()));
    } while (batches.back()->release != nullptr);
    batches.pop_back();
    table = import_table(schema, batches, options);
  });
  return table;
}

NamedArrays from_arrow(ArrowSchema* schema, ArrowArray* array, const FromArrowOptions& options) {
  const Owned<ArrowSchema> fields(schema);
  const Batch batch = std::make_shared<Owned<ArrowArray>>(array);
  NamedArrays table;
  explaining("from_arrow", [&] {
    if (fields.release == nullptr || batch->release == nullptr)
      fail<ArgumentError>("'schema' or 'array' is null, or has been released");
    table = import_table(fields, {batch}, options);
  });
  return table;
}

}  // namespace ndops
