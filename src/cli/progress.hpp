#pragma once

#include <unistd.h>

#include <cstdint>
#include <iostream>
#include <string>

namespace ndops::cli {

/// A percentage that rewrites itself on the standard error, if that is a terminal and the job is long.
class ProgressLine {
 public:
  explicit ProgressLine(std::string label) : label_(std::move(label)) {}
  ~ProgressLine() {
    if (shown_ >= 0) std::cerr << kErase;
  }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(std::uint64_t bytes_done, std::uint64_t bytes) {
    if (!on_terminal_ || bytes < kLongJobBytes) return;
    const auto percent = static_cast<int>(100 * bytes_done / bytes);
    if (percent != shown_) std::cerr << kErase + label_ + ": " + std::to_string(percent) + '%';
    shown_ = percent;
  }

 private:
  static constexpr const char* kErase = "\r\033[K";
  static constexpr std::uint64_t kLongJobBytes = 64 << 20;

  std::string label_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  int shown_ = -1;
};

}  // namespace ndops::cli
