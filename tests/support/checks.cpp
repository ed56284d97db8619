#include "tests/support/checks.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <numeric>

#ifdef NDOPS_SANITIZED
/// LLVM's OpenMP does not free all of its own bookkeeping. What ndops allocates, on any thread, is still checked.
extern "C" const char* __lsan_default_suppressions() {  // NOLINT(bugprone-reserved-identifier)
  return "leak:___kmp_allocate";
}
#endif

namespace tests {

nd::Context gpu() {
  if (nd::cuda_device_count() == 0) SKIP("there is no GPU");
  return nd::Context::cuda();
}

void skip_without_blas() {
  try {
    if (!nd::Context::current().device().is_cuda()) nd::cpu_blas();
  } catch (const nd::DeviceError& error) {
    SKIP(error.what());
  }
}

void skip_if_sanitized([[maybe_unused]] const std::string& reason) {
#ifdef NDOPS_SANITIZED
  SKIP(reason);
#endif
}

void on_each_backend(const std::function<void()>& test) {
  SECTION("CPU") {
    const nd::ContextScope scope(nd::Context::cpu());
    test();
  }
  SECTION("GPU") {
    const nd::ContextScope scope(gpu());
    test();
  }
}

nd::NDArray counting(const nd::Shape& shape) {
  Ints values(nd::ShapeInfo(shape).size());
  std::iota(values.begin(), values.end(), 0);
  return nd::NDArray::from(shape, values);
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "ndops-XXXXXX";
  REQUIRE(mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::int64_t TemporaryFolder::file_count() const {
  return std::distance(std::filesystem::directory_iterator(path_), {});
}

std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

void write_file(const std::filesystem::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

Outcome run_program(const std::string& name, const std::string& arguments, const std::string& environment) {
  const TemporaryFolder folder;
  const std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
  const std::string command =
      environment + " '" + program + "' " + arguments + " >" + folder / "out" + " 2>" + folder / "errors";
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor, concurrency-mt-unsafe)
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(folder / "out"), read_file(folder / "errors")};
}

}  // namespace tests
