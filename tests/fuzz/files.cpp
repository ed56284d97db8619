// Loads any bytes as a file. The build sets LOAD to the loader under test.
#include <sys/mman.h>
#include <unistd.h>

#include <ndops/ndops.hpp>

namespace nd = ndops;

namespace {

/// Reads every element, by an op that takes every dtype.
[[maybe_unused]] void use(const nd::NDArray& array) { nd::copy(array); }
[[maybe_unused]] void use(const nd::NamedArrays& arrays) {
  for (const auto& [name, array] : arrays) use(array);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const int kFile = memfd_create("input", 0);
  if (ftruncate(kFile, 0) != 0 || pwrite(kFile, bytes, size, 0) != static_cast<ssize_t>(size)) std::abort();
  try {
    use(nd::LOAD("/proc/self/fd/" + std::to_string(kFile), {.max_inflated_bytes = 1 << 24}));
  } catch (const nd::FileError&) {  // NOLINT(bugprone-empty-catch): any other is a finding
  }
  return 0;
}
