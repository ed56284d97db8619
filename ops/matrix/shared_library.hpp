#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <ndops/error.hpp>
#include <vector>

#include "shape/fail.hpp"

namespace ndops {

/// A library that is loaded at first use, so that programs that never need it run without it. It is never unloaded.
class SharedLibrary {
 public:
  /// The file named by an environment variable, which must then load, or else the first of `files` that does.
  SharedLibrary(const char* variable, const std::vector<std::string>& files) {
    // NOLINTBEGIN(concurrency-mt-unsafe): callers load once, under a static's lock
    if (const char* chosen = std::getenv(variable); chosen != nullptr && *chosen != '\0') {
      handle_ = dlopen(chosen, RTLD_LAZY);
      if (handle_ == nullptr) fail<FileError>("cannot load the library that {} names: {}", variable, dlerror());
    }
    // NOLINTEND(concurrency-mt-unsafe)
    for (const std::string& file : files) handle_ = handle_ != nullptr ? handle_ : dlopen(file.c_str(), RTLD_LAZY);
  }

  /// Null if there is no library, or it lacks the function.
  template <class Function>
  Function* find(const char* name) const {
    return handle_ != nullptr ? reinterpret_cast<Function*>(dlsym(handle_, name)) : nullptr;
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace ndops
