#pragma once

#include <ndops/api.h>

#include <deque>

#include "src/io/descriptor.hpp"

namespace ndops::detail {

/// A file that is written in its destination's folder, and takes its place only on `commit`. Until then, and if
/// anything fails, whatever was there stays whole. It has no name until then either, so a process that is killed leaves
/// nothing.
///
/// Links are written through. A pipe, a device or an open descriptor cannot be replaced, so it is appended to.
class NDOPS_API AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// A file is written with one of these alone.
  void write(std::span<const std::byte> bytes);
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes);

  /// Gives the new file a hidden name, by which other processes can write to it. If this one is killed, it stays.
  std::filesystem::path draft();

  void commit();
  /// Commits them all, or leaves every destination that is a file as it was.
  static void commit_all(std::deque<AtomicFile>& files);

 private:
  /// Names the file in any error from `f`.
  template <class F>
  void attempt(const F& f) const;
  void create_beside(const std::filesystem::path& destination);
  std::filesystem::path new_hidden_name() const;

  void flush();
  void take_name();
  void take_place();
  void give_place_back() noexcept;

  std::filesystem::path path_;
  /// Empty if `file_` is the destination itself.
  std::filesystem::path destination_;
  /// A name to remove in the end: that of the new file, or after an exchange that of the old one.
  std::filesystem::path hidden_;
  Descriptor file_;
  /// What `write_at` has for a destination that can only be appended to.
  Descriptor spool_;
  bool replaces_ = false;
};

}  // namespace ndops::detail
