#include "src/python/interpreter.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

namespace ndops::python {
namespace {

struct Pending {
  std::mutex mutex;
  std::vector<std::pair<void (*)(void*), void*>> calls;
  std::atomic<bool> has_calls = false, is_scheduled = false, is_exiting = false;
};

Pending& pending() {
  static Pending* const kPending = [] {  // never destroyed: the library's threads may outlive it
    const auto unlock = [] { pending().mutex.unlock(); };
    pthread_atfork([] { pending().mutex.lock(); }, unlock, unlock);
    return new Pending;
  }();
  return *kPending;
}

int release_on_main_thread(void* /*unused*/) {
  pending().is_scheduled = false;
  release_pending();
  return 0;
}

}  // namespace

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(thread_);
  } catch (...) {
    wait_for_exit();
  }
}

void wait_for_exit() {
  while (true) pause();
}

void release_later(void (*release)(void*), void* resource) noexcept {
  Pending& state = pending();
  const std::scoped_lock lock(state.mutex);
  if (state.is_exiting) return;
  state.calls.emplace_back(release, resource);
  state.has_calls = true;
  if (!state.is_scheduled.exchange(true) && Py_AddPendingCall(release_on_main_thread, nullptr) != 0)
    state.is_scheduled = false;
}

void release_pending() noexcept {
  Pending& state = pending();
  if (!state.has_calls) return;
  std::unique_lock lock(state.mutex);
  const auto calls = std::exchange(state.calls, {});
  state.has_calls = false;
  lock.unlock();
  const nb::error_scope raised_already;
  for (const auto& [release, resource] : calls) release(resource);
}

std::shared_ptr<void> shared_owner(nb::object object) {
  if (object.is_none()) return nullptr;
  return {object.release().ptr(),
          [](void* owned) { release_later([](void* held) { Py_DecRef(static_cast<PyObject*>(held)); }, owned); }};
}

void begin_exit() {
  release_pending();
  const std::scoped_lock lock(pending().mutex);
  pending().is_exiting = true;
}

bool is_exiting() { return pending().is_exiting; }

nb::object from_package(const char* module, const char* name) { return nb::module_::import_(module).attr(name); }

std::string class_name(nb::handle object) { return nb::inst_name(object).c_str(); }

}  // namespace ndops::python
