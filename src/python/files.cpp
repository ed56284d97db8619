// Arrays by name: files, and tables through Arrow's PyCapsule interface.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <ndops/arrow.hpp>
#include <ndops/error.hpp>
#include <ndops/io.hpp>

#include "src/python/bindings.hpp"

namespace ndops::python {
namespace {

using namespace nb::literals;
using Path = std::filesystem::path;
using Names = std::optional<std::vector<std::string>>;
using Objects = std::map<std::string, nb::object>;
using ArraysByName = std::map<std::string, Array>;

template <class Work>
auto without_gil(Work work) {
  const WithoutGil unlocked;
  return work();
}

Array on_cpu(const NDArray& elements) { return {.home = {nullptr, Context::cpu()}, .elements = elements}; }

ArraysByName on_cpu(const NamedArrays& arrays) {
  ArraysByName result;
  for (const auto& [name, array] : arrays) result.emplace(name, on_cpu(array));
  return result;
}

/// The elements of any library's arrays, whose contexts live as long as this does.
struct Imported {
  explicit Imported(const Objects& objects) {
    for (const auto& [name, object] : objects) elements.emplace(name, held.emplace_back(import_array(object)).elements);
  }

  std::vector<Array> held;
  NamedArrays elements;
};

template <class T>
T* contents(nb::handle capsule, const char* name) {
  void* pointer = PyCapsule_GetPointer(capsule.ptr(), name);
  if (pointer == nullptr) nb::raise_python_error();
  return static_cast<T*>(pointer);
}

/// A capsule with an empty structure of Arrow's, which it releases unless a receiver has moved it out.
template <class T>
nb::capsule new_capsule(const char* name) {
  return {new T{}, name, [](void* pointer) noexcept {
            const std::unique_ptr<T> structure(static_cast<T*>(pointer));
            if (structure->release != nullptr) structure->release(structure.get());
          }};
}

NamedArrays import_table(nb::handle table, const FromArrowOptions& options) {
  if (nb::hasattr(table, "__arrow_c_stream__")) {
    const nb::object capsule = table.attr("__arrow_c_stream__")();
    auto* stream = contents<ArrowArrayStream>(capsule, "arrow_array_stream");
    return without_gil([&] { return from_arrow(stream, options); });
  }
  if (!nb::hasattr(table, "__arrow_c_array__"))
    throw DTypeError("from_arrow: expected a table with __arrow_c_stream__, got " + class_name(table));
  const nb::tuple capsules(table.attr("__arrow_c_array__")());
  auto* schema = contents<ArrowSchema>(nb::object(capsules[0]), "arrow_schema");
  auto* batch = contents<ArrowArray>(nb::object(capsules[1]), "arrow_array");
  return without_gil([&] { return from_arrow(schema, batch, options); });
}

ArraysByName columns_of(nb::handle table, const Names& names, std::optional<nb::dict> given_labels) {
  Labels labels;
  if (given_labels && !nb::try_cast(*given_labels, labels))
    throw ArgumentError("from_arrow: 'labels' must map the names of columns to lists of strings");
  const NamedArrays columns = import_table(table, {.names = names.value_or(Names::value_type{}), .labels = &labels});
  if (given_labels) given_labels->update(nb::cast(labels));
  return on_cpu(columns);
}

struct ArrowBatch {
  nb::tuple capsules(nb::handle /*requested_schema*/) const {
    const nb::capsule schema = new_capsule<ArrowSchema>("arrow_schema"), batch = new_capsule<ArrowArray>("arrow_array");
    auto* schema_contents = static_cast<ArrowSchema*>(schema.data());
    auto* batch_contents = static_cast<ArrowArray*>(batch.data());
    without_gil([&] { to_arrow(columns.elements, schema_contents, batch_contents, options); });
    return nb::make_tuple(schema, batch);
  }

  Imported columns;
  ToArrowOptions options;
};

void bind_tables(nb::module_& module) {
  nb::class_<ArrowBatch>(module, "ArrowBatch",
                         "Columns for Arrow's readers, such as `pyarrow.table`, which get a copy.")
      .def("__arrow_c_array__", &ArrowBatch::capsules, "requested_schema"_a = nb::none(),
           nb::sig("def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]"));
  module.def(
      "from_arrow", columns_of, "table"_a, nb::kw_only(), "names"_a = nb::none(), "labels"_a = nb::none(),
      nb::sig("def from_arrow(table: object, *, names: typing.Sequence[str] | None = None, "
              "labels: dict[str, list[str]] | None = None) -> dict[str, NDArray]"),
      "The columns of anything with `__arrow_c_stream__` or `__arrow_c_array__`. `labels` receives what the codes "
      "of each dictionary column stand for.");
  module.def(
      "to_arrow",
      [](const Objects& columns, const std::optional<Labels>& labels) {
        return ArrowBatch{Imported(columns), {labels.value_or(Labels{})}};
      },
      "columns"_a, nb::kw_only(), "labels"_a = nb::none(),
      "A table of the columns, in the order of their names. Those in `labels` become dictionaries.");
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def(
      "load_npy", [](const Path& path) { return on_cpu(without_gil([&] { return load_npy(path); })); }, "path"_a,
      "The array of a .npy file.");
  module.def(
      "save_npy",
      [](const Path& path, nb::handle source) {
        const Array array = import_array(source);
        without_gil([&] { save_npy(path, array.elements); });
      },
      "path"_a, "array"_a, "Writes a .npy file. A save that fails leaves the old file as it was.");
  module.def(
      "load_npz",
      [](const Path& path, const Names& names, std::uint64_t limit) {
        return on_cpu(without_gil([&] { return load_npz(path, {names.value_or(Names::value_type{}), limit}); }));
      },
      "path"_a, nb::kw_only(), "names"_a = nb::none(), "max_inflated_bytes"_a = LoadOptions{}.max_inflated_bytes,
      "The arrays of a .npz file, or those in `names`.");
  module.def(
      "save_npz",
      [](const Path& path, const Objects& objects, bool compressed) {
        const Imported arrays(objects);
        without_gil([&] { save_npz(path, arrays.elements, {compressed}); });
      },
      "path"_a, "arrays"_a, nb::kw_only(), "compressed"_a = false, "Writes a .npz file.");
  module.def(
      "load_safetensors",
      [](const Path& path, const Names& names) {
        return on_cpu(without_gil([&] { return load_safetensors(path, {names.value_or(Names::value_type{})}); }));
      },
      "path"_a, nb::kw_only(), "names"_a = nb::none(), "The arrays of a safetensors file, or those in `names`.");
  module.def("load_safetensors_metadata", load_safetensors_metadata, "path"_a, nb::call_guard<WithoutGil>(),
             "A safetensors file's metadata, without reading any array.");
  module.def(
      "save_safetensors",
      [](const Path& path, const Objects& objects, const std::optional<Metadata>& metadata) {
        const Imported arrays(objects);
        without_gil([&] { save_safetensors(path, arrays.elements, {metadata.value_or(Metadata{})}); });
      },
      "path"_a, "arrays"_a, nb::kw_only(), "metadata"_a = nb::none(), "Writes a safetensors file.");
  bind_tables(module);
}

}  // namespace ndops::python
