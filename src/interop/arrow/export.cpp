// Turns named arrays into one of Arrow's batches.
#include <algorithm>

#include "src/interop/arrow/formats.hpp"

namespace ndops {

using namespace detail;
using namespace detail::arrow;

namespace {

using Bytes = std::vector<std::uint8_t>;

/// A column, or a part of one, on its way to being a schema and an array.
struct Node {
  std::string format, name;
  std::int64_t length = 0, null_count = 0;
  /// The first is the validity bitmap, which is empty if there are no nulls.
  std::vector<Bytes> buffers{1};
  /// A dictionary is a child too, until it is exported.
  std::vector<Node> children{};
  bool has_dictionary = false;
};

Bytes buffer_of(const NDArray& x) {
  Bytes bytes(x.size() * size_of(x.dtype()));
  NDArray::wrap(bytes.data(), ShapeInfo(x.shape()), x.dtype(), Context::cpu()).assign(x, Context::cpu());
  return bytes;
}

Bytes packed(const Bytes& bools) {
  Bytes bits((bools.size() + 7) / 8);
  for (std::size_t i = 0; i < bools.size(); ++i) bits[i / 8] |= (bools[i] != 0 ? 1U : 0U) << i % 8;
  return bits;
}

void set_validity(Node& node, const Bytes& valid) {
  node.null_count = std::ranges::count(valid, 0);
  if (node.null_count > 0) node.buffers[0] = packed(valid);
}

/// Every element is valid if there is no mask.
Bytes validity(const NDArray* mask, const Shape& shape) {
  if (mask == nullptr)
    return Bytes(ShapeInfo(shape).size(), 1);  // NOLINT(modernize-return-braced-init-list): that would list two bytes
  if (mask->dtype() != DType::boolean) fail<DTypeError>("its validity must be bool, got {}", mask->dtype());
  if (mask->shape() != shape) fail<ShapeError>("its validity must be {}, got {}", shape, mask->shape());
  return buffer_of(*mask);
}

Node strings(const std::vector<std::string>& labels) {
  std::vector<std::int64_t> offsets{0};
  Bytes characters;
  for (const std::string& label : labels) {
    characters.insert(characters.end(), label.begin(), label.end());
    offsets.push_back(std::ssize(characters));
  }
  const bool is_large = offsets.back() > INT32_MAX;
  const NDArray starts =
      is_large ? NDArray::from(offsets) : NDArray::from(std::vector<std::int32_t>(offsets.begin(), offsets.end()));
  return {is_large ? "U" : "u", "", std::ssize(labels), 0, {{}, buffer_of(starts), characters}};
}

Node elements(const NDArray& x, const NDArray* mask, const std::vector<std::string>* labels) {
  const auto* known = std::ranges::find(kNumberFormats, x.dtype(), &std::pair<std::string_view, DType>::second);
  if (known == std::end(kNumberFormats)) {
    fail<DTypeError>("Arrow has no {}: {}", x.dtype(),
                     is_complex(x.dtype()) ? "give its real() and imag() a column each" : "cast it to float32");
  }
  Node node{std::string(known->first), "item", x.size()};
  node.buffers.push_back(x.dtype() == DType::boolean ? packed(buffer_of(x)) : buffer_of(x));
  Bytes valid = validity(mask, x.shape());
  if (labels != nullptr) {
    if (is_floating(x.dtype()) || x.dtype() == DType::boolean)
      fail<DTypeError>("it has labels, so it must hold integers, got {}", x.dtype());
    const auto codes = x.to_vector<std::int64_t>();
    for (std::size_t i = 0; i < codes.size(); ++i) {
      if (codes[i] < 0) valid[i] = 0;
      if (valid[i] != 0 && codes[i] >= std::ssize(*labels))
        fail<IndexError>("it has the code {}, but {} labels", codes[i], labels->size());
    }
    node.children.push_back(strings(*labels));
    node.has_dictionary = true;
  }
  set_validity(node, valid);
  return node;
}

Node list(const NDArray& offsets, std::int64_t item_count) {
  if (offsets.rank() != 1 || !is_integer(offsets.dtype()))
    fail<ArgumentError>("its offsets must be a vector of integers, got {} {}", offsets.dtype(), offsets.shape());
  const auto starts = offsets.to_vector<std::int64_t>();
  if (starts.empty() || starts[0] != 0 || starts.back() != item_count || !std::ranges::is_sorted(starts))
    fail<IndexError>("its offsets must start at 0, never decrease, and end at {}", item_count);
  return {"+L", "", offsets.size() - 1, 0, {{}, buffer_of(NDArray::from(starts))}};
}

Node column(const std::string& name, const NamedArrays& table, const Labels& all_labels) {
  const auto part = [&](const char* suffix) {
    return table.contains(name + suffix) ? &table.at(name + suffix) : nullptr;
  };
  const auto* labels = all_labels.contains(name) ? &all_labels.at(name) : nullptr;
  const NDArray &x = table.at(name), *offsets = part(kOffsets);
  if (x.rank() == 1 && offsets == nullptr) {
    if (part(kItemValid) != nullptr) fail<ArgumentError>("it is no list, so it cannot have '{}'", name + kItemValid);
    return elements(x, part(kValid), labels);
  }
  if (x.rank() != (offsets != nullptr ? 1 : 2))
    fail<ShapeError>("it must be a vector, or a matrix with no offsets, got {}", x.shape());
  Node node = offsets != nullptr ? list(*offsets, x.size()) : Node{text("+w:{}", x.extent(1)), "", x.extent(0)};
  node.children.push_back(elements(x, part(kItemValid), labels));
  set_validity(node, validity(part(kValid), {node.length}));
  return node;
}

bool is_part_of_another(const std::string& name, const NamedArrays& table) {
  return std::ranges::any_of(std::array{kValid, kOffsets, kItemValid}, [&](std::string_view suffix) {
    if (!name.ends_with(suffix)) return false;
    const std::string owner = name.substr(0, name.size() - suffix.size());
    return table.contains(owner) && !is_part_of_another(owner, table);
  });
}

/// What a schema or an array points to. A receiver may move a child out, so each has its own.
template <class Struct>
struct Storage {
  std::string format, name;
  std::vector<Bytes> buffers;
  std::vector<const void*> addresses;
  std::vector<Owned<Struct>> children;
  std::vector<Struct*> child_addresses;
};

template <class Struct>
Owned<Struct> exported(Node& node) {
  Owned<Struct> out;
  auto* storage = new Storage<Struct>;
  out.private_data = storage;
  out.release = [](Struct* self) {
    delete static_cast<Storage<Struct>*>(self->private_data);
    self->release = nullptr;
  };
  for (Node& child : node.children) storage->children.push_back(exported<Struct>(child));
  for (Struct& child : storage->children) storage->child_addresses.push_back(&child);
  out.dictionary = node.has_dictionary ? storage->child_addresses[0] : nullptr;
  out.n_children = node.has_dictionary ? 0 : std::ssize(node.children);
  out.children = storage->child_addresses.data();
  if constexpr (std::same_as<Struct, ArrowSchema>) {
    out.format = (storage->format = node.format).c_str();
    out.name = (storage->name = node.name).c_str();
    out.flags = ARROW_FLAG_NULLABLE;
  } else {
    storage->buffers = std::move(node.buffers);
    for (const Bytes& buffer : storage->buffers) storage->addresses.push_back(buffer.empty() ? nullptr : buffer.data());
    out.length = node.length;
    out.null_count = node.null_count;
    out.n_buffers = std::ssize(storage->addresses);
    out.buffers = storage->addresses.data();
  }
  return out;
}

void export_table(const auto& ordered, const NamedArrays& table, ArrowSchema* schema, ArrowArray* array,
                  const ToArrowOptions& options) {
  if (schema == nullptr || array == nullptr) fail<ArgumentError>("to_arrow: 'schema' and 'array' must not be null");
  if (table.size() != ordered.size()) fail<ArgumentError>("to_arrow: two columns have the same name");
  Node batch{"+s", ""};
  for (const auto& [name, values] : ordered) {
    if (is_part_of_another(name, table)) continue;
    explaining(text("to_arrow: column '{}'", name), [&, &name = name] {
      Node& added = batch.children.emplace_back(column(name, table, options.labels));
      added.name = name;
      batch.length = batch.children[0].length;
      if (added.length != batch.length)
        fail<ShapeError>("it must have {} rows, as '{}' has, got {}", batch.length, batch.children[0].name,
                         added.length);
    });
  }
  Owned<ArrowSchema> fields = exported<ArrowSchema>(batch);
  *array = exported<ArrowArray>(batch).give_up();
  *schema = fields.give_up();
}

}  // namespace

void to_arrow(std::initializer_list<NamedArrays::value_type> columns, ArrowSchema* schema, ArrowArray* array,
              const ToArrowOptions& options) {
  export_table(columns, columns, schema, array, options);
}

void to_arrow(const NamedArrays& columns, ArrowSchema* schema, ArrowArray* array, const ToArrowOptions& options) {
  export_table(columns, columns, schema, array, options);
}

}  // namespace ndops
