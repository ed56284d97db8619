// The GIL, and the return of memory that Python's libraries have lent.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <string>

namespace ndops::python {

namespace nb = nanobind;

/// Releases the GIL while it lives.
class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* thread_;
};

/// Has `release(resource)` called soon, with the GIL. The library lets go of lent memory on any thread, and even during
/// the interpreter's exit, where a lender's deleter that asks for the GIL could deadlock or abort.
void release_later(void (*release)(void*), void* resource) noexcept;
/// Makes those calls now. The caller holds the GIL.
void release_pending() noexcept;
/// A reference to `object` that any thread may drop. Null for None.
std::shared_ptr<void> shared_owner(nb::object object);

/// From this call on, nothing is released: the libraries that own it may have shut down.
void begin_exit();
/// Whether that call has come.
bool is_exiting();
/// Before 3.14, Python ends a daemon thread that asks for the GIL at exit, by an unwinding that C++ cannot pass on.
/// Such a thread stops here.
[[noreturn]] void wait_for_exit();

/// A function or class of one of the package's Python modules.
nb::object from_package(const char* module, const char* name);
/// The name of an object's class, for messages.
std::string class_name(nb::handle object);

}  // namespace ndops::python
