// The extension module, and how C++ errors reach Python.
#include <ndops/c_api.h>

#include <ndops/error.hpp>

#include "src/python/bindings.hpp"

namespace ndops::python {
namespace {

template <class Thrown>
void translate(const char* name) {
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* python_class) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Thrown& error) {
          // A message may quote a file's name or its bytes, which need not be UTF-8.
          const std::string message = error.what();
          const nb::object text =
              nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
          if (text.is_valid()) PyErr_SetObject(static_cast<PyObject*>(python_class), text.ptr());
        }
      },
      from_package("ndops._errors", name).release().ptr());
}

/// The last is tried first, so a class comes after its base.
void translate_errors() {
  translate<Error>("Error");
  translate<AccessError>("AccessError");
  translate<ArgumentError>("ArgumentError");
  translate<AxisError>("AxisError");
  translate<DeviceError>("DeviceError");
  translate<CaptureError>("CaptureError");
  translate<DTypeError>("DTypeError");
  translate<FileError>("FileError");
  translate<IndexError>("IndexError");
  translate<OutOfMemoryError>("OutOfMemoryError");
  translate<ShapeError>("ShapeError");
  // The unwinding that ends a daemon thread has no exception object. It comes here from Python code that ndops called.
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*unused*/) {
    if (!thrown) wait_for_exit();
    std::rethrow_exception(thrown);
  });
}

}  // namespace
}  // namespace ndops::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace ndops::python;
  // Arrays that a daemon thread or another library holds at exit are not leaks.
  nb::set_leak_warnings(false);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(begin_exit));
  translate_errors();
  module.attr("__version__") = ndops_version();
  bind_contexts(module);
  bind_array(module);
  bind_ops(module);
  bind_files(module);
}
