// The class NDArray: its properties and methods.
#include <nanobind/stl/complex.h>
#include <nanobind/stl/string.h>

#include <ndops/ndops.hpp>

#include "src/python/bindings.hpp"
#include "src/python/operands.hpp"

namespace ndops::python {

using namespace nb::literals;

DType dtype_from(nb::handle dtype) {
  const nb::object name =
      nb::isinstance<nb::str>(dtype) ? nb::borrow(dtype) : from_package("ndops._types", "dtype_name")(dtype);
  return parse_dtype(nb::str(name).c_str());
}

namespace {

nb::object as_array(nb::object source, nb::handle dtype, nb::handle device) {
  const std::optional<DType> asked = dtype.is_none() ? std::nullopt : std::optional(dtype_from(dtype));
  if (asked) source = read_as(source, *asked);
  nb::object array = nb::isinstance<Array>(source) ? source : nb::cast(import_array(source));
  const Array& given = nb::cast<const Array&>(array);
  const DType wanted = asked.value_or(given.elements.dtype());
  if (!device.is_none() && context_from(device).context.device() != given.home.context.device())
    array = applied(array, [](const NDArray& x) { return x.to(Context::current()); }, device);
  if (wanted == nb::cast<const Array&>(array).elements.dtype()) return array;
  return applied(array, [&](const NDArray& x) { return x.astype(wanted); }, device);
}

nb::object item(const Array& self) {
  const auto read = [&]<class T>(T) {
    const WithoutGil unlocked;
    return self.elements.item<T>();
  };
  const DType dtype = self.elements.dtype();
  if (dtype == DType::boolean) return nb::cast(read(bool{}));
  if (is_floating(dtype) || is_float8(dtype)) return nb::cast(read(double{}));
  if (is_complex(dtype)) return nb::cast(read(std::complex<double>()));
  return is_signed_integer(dtype) ? nb::cast(read(std::int64_t{})) : nb::cast(read(std::uint64_t{}));
}

nb::typed<nb::tuple, nb::int_, nb::ellipsis> shape(const Array& self) {
  nb::list extents;
  for (const std::int64_t extent : self.elements.shape()) extents.append(extent);
  return nb::tuple(extents);
}

std::int64_t length(const Array& self) {
  if (self.elements.rank() == 0) throw nb::type_error("an array of rank 0 has no length");
  return self.elements.extent(0);
}

std::string text(const Array& self) {
  const WithoutGil unlocked;
  return to_string(self.elements);
}

std::string representation(const Array& self) {
  const std::string opening = "NDArray(";
  std::string result = opening;
  for (const char letter : text(self)) {
    if (result.back() == '\n' && letter != '\n') result.append(opening.size(), ' ');
    result += letter;
  }
  if (self.elements.size() == 0 || self.elements.size() > 1000)
    result += ", shape=" + std::string(nb::repr(shape(self)).c_str());
  return result + ", dtype=" + std::string(to_string(self.elements.dtype())) +
         ", device=" + to_string(self.home.context.device()) + ")";
}

/// These take NumPy's keywords, since `numpy.sum(x)` and its like call them.
void bind_reductions(nb::class_<Array>& array) {
  for (const std::string name : {"sum", "prod", "mean", "min", "max", "any", "all", "argmin", "argmax"}) {
    const OpInfo& op = describe(name.starts_with("arg") ? name : "reduce_" + name);
    const std::string signature = "def " + name + "(self, axis: int | typing.Sequence[int] | None = None, *, " +
                                  "keepdims: bool = False, **options: typing.Any) -> NDArray";
    array.def(
        name.c_str(),
        [&op](Self self, nb::handle axis, nb::handle keepdims, const nb::kwargs& options) {
          nb::dict keywords;
          for (const auto [key, value] : options) {
            if (!value.is_none()) keywords[key] = value;
          }
          if (!axis.is_none()) keywords["axes"] = axis;
          if (!keepdims.is(Py_False)) keywords["keep_dims"] = keepdims;
          return call_op(op, {}, nb::make_tuple(self), keywords);
        },
        "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false, "options"_a, nb::sig(signature.c_str()),
        ("`" + op.name + "`, over the given axes or over all.").c_str());
  }
}

/// Adds a method that takes integers one by one, or as one sequence, and passes them to an op as its only option.
void def_by_integers(nb::class_<Array>& array, const std::string& name, const char* op_name, const char* doc) {
  const OpInfo& op = describe(op_name);
  const std::string option = op.options[0].name;
  const std::string signature = "def " + name + "(self, *" + option + ": int | typing.Sequence[int] | None) -> NDArray";
  array.def(
      name.c_str(),
      [&op, option](Self self, const nb::args& integers) {
        nb::dict keywords;
        if (!integers.empty())
          keywords[option.c_str()] = integers.size() == 1 ? nb::handle(integers[0]) : nb::handle(integers);
        return call_op(op, {}, nb::make_tuple(self), keywords);
      },
      nb::sig(signature.c_str()), doc);
}

void bind_numbers(nb::class_<Array>& array) {
  array.def("item", item, nb::sig("def item(self) -> typing.Any"), "The only element, as a Python number.")
      .def(
          "tolist", [](Self self) { return from_package("ndops._foreign", "to_list")(self); },
          nb::sig("def tolist(self) -> typing.Any"), "The elements, as nested lists of Python numbers.")
      .def("__bool__", [](const Array& self) { return nb::bool_(item(self)); })
      .def("__int__", [](const Array& self) { return nb::int_(item(self)); })
      .def("__float__", [](const Array& self) { return nb::float_(item(self)); })
      .def(
          "__complex__", [](const Array& self) { return nb::cast<std::complex<double>>(item(self)); },
          nb::sig("def __complex__(self) -> builtins.complex"))
      .def("__index__",
           [](const Array& self) {
             if (self.elements.rank() != 0 || !is_integer(self.elements.dtype()))
               throw DTypeError("only an integer array of rank 0 can stand for an int");
             return nb::int_(item(self));
           })
      .def("__format__", [](const Array& self, const nb::str& format) {
        return nb::len(format) == 0 ? text(self) : nb::cast<std::string>(item(self).attr("__format__")(format));
      });
}

}  // namespace

void bind_array(nb::module_& module) {
  nb::class_<Array> array(module, "NDArray", nb::is_weak_referenceable(),
                          "A strided array on the CPU or a GPU. Ops and `asarray` make one.");
  array.def_prop_ro("shape", shape, "The extent of each axis.")
      .def_prop_ro(
          "dtype",
          [](const Array& self) {
            return from_package("ndops._types", "DType")(std::string(to_string(self.elements.dtype())));
          },
          nb::sig("def dtype(self) -> ndops._types.DType"), "The type of the elements.")
      .def_prop_ro(
          "ndim", [](const Array& self) { return self.elements.rank(); }, "The number of axes.")
      .def_prop_ro(
          "size", [](const Array& self) { return self.elements.size(); }, "The number of elements.")
      .def_prop_ro(
          "device", [](const Array& self) { return to_string(self.home.context.device()); }, "'cpu' or 'cuda:N'.")
      .def_prop_ro(
          "context", [](const Array& self) { return self.home; }, "The device and stream on which it was made.")
      .def_prop_ro(
          "T", [](Self self) -> Result { return applied(self, [](const NDArray& x) { return x.transpose(); }); },
          "A view with the axes reversed.")
      .def_prop_ro(
          "real", [](Self self) -> Result { return applied(self, [](const NDArray& x) { return real(x); }); },
          "A view of the real parts.")
      .def_prop_ro(
          "imag", [](Self self) -> Result { return applied(self, [](const NDArray& x) { return imag(x); }); },
          "A view of the imaginary parts, or zeros for a real array.")
      .def(
          "conj", [](Self self) -> Result { return applied(self, [](const NDArray& x) { return conj(x); }); },
          "A copy with the imaginary parts negated.")
      .def(
          "astype",
          [](Self self, nb::handle dtype) {
            return applied(self, [wanted = dtype_from(dtype)](const NDArray& x) { return x.astype(wanted); });
          },
          "dtype"_a, nb::sig("def astype(self, dtype: ndops._types.DTypeLike) -> NDArray"), "A copy in another dtype.")
      .def(
          "copy", [](Self self) -> Result { return applied(self, [](const NDArray& x) { return copy(x); }); },
          "A dense copy.")
      .def(
          "to",
          [](Self self, nb::handle device) {
            return applied(self, [](const NDArray& x) { return x.to(Context::current()); }, device);
          },
          "device"_a, nb::sig("def to(self, device: str | Context) -> NDArray"), "A dense copy on a device.")
      .def(
          "flatten",
          [](Self self) -> Result { return applied(self, [](const NDArray& x) { return copy(x).flatten(); }); },
          "A copy with one axis.")
      .def("__deepcopy__", [](Self self, nb::handle /*memo*/) -> Result { return self.attr("copy")(); })
      .def("__len__", length)
      .def(
          "__iter__",
          [](Self self) {
            const nb::module_ builtins = nb::module_::import_("builtins");
            return builtins.attr("map")(self.attr("__getitem__"), builtins.attr("range")(nb::len(self)));
          },
          nb::sig("def __iter__(self) -> typing.Iterator[NDArray]"))
      .def("__str__", text)
      .def("__repr__", representation);
  def_by_integers(array, "reshape", "reshape",
                  "A view where the strides allow one, else a copy. One extent may be -1.");
  def_by_integers(array, "transpose", "permute", "A view with the axes in the given order, or reversed.");
  bind_numbers(array);
  bind_operators(array);
  bind_reductions(array);
  bind_subscripts(array);
  bind_export(array);

  module.def("asarray", as_array, "source"_a, "dtype"_a = nb::none(), nb::kw_only(), "device"_a = nb::none(),
             nb::sig("def asarray(source: ndops._types.ArrayLike, dtype: ndops._types.DTypeLike | None = None, *, "
                     "device: str | Context | None = None) -> NDArray"),
             "An NDArray over another library's array, or of a list or a number. An array is copied only to change its "
             "dtype or its device.");
  module.def("from_dlpack", import_dlpack, "source"_a,
             "An NDArray over the memory of anything that has `__dlpack__`. Nothing is copied.");
}

}  // namespace ndops::python
