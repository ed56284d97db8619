// What most tests include.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <ndops/ndops.hpp>

#include "tests/support/arrays.hpp"

namespace tests {

/// The GPU's context. Skips the test if there is none.
nd::Context gpu();

/// Skips the test if the current context is the CPU, and there is no OpenBLAS for its matmul.
void skip_without_blas();

/// Skips the test in a build with a sanitizer.
void skip_if_sanitized(const std::string& reason);

/// Runs `test` as two sections, with the CPU and then the GPU as the current context.
void on_each_backend(const std::function<void()>& test);

/// The message of the `ErrorType` that `f` throws.
template <class ErrorType>
std::string message_of(const std::function<void()>& f) {
  try {
    f();
  } catch (const ErrorType& error) {
    return error.what();
  }
  return "nothing was thrown";
}

inline bool mentions(const std::string& text, const std::vector<std::string>& words) {
  bool all = true;
  for (const std::string& word : words) all &= text.find(word) != std::string::npos;
  if (!all) UNSCOPED_INFO("the text is: " << text);
  return all;
}

using Ints = std::vector<std::int64_t>;
inline Ints ints(const nd::NDArray& array) { return array.to_vector<std::int64_t>(); }

/// int64 0, 1, 2, ... in C order.
nd::NDArray counting(const nd::Shape& shape);

/// A folder that lasts as long as this does.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::string operator/(const std::string& name) const { return path_ / name; }
  std::int64_t file_count() const;

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& bytes);

struct Outcome {
  int status;
  std::string out, errors;
};
/// Runs a program that was built beside the tests, through the shell.
Outcome run_program(const std::string& name, const std::string& arguments, const std::string& environment = "");

}  // namespace tests
