// ZIP archives, through miniz.
#pragma once

#define MINIZ_NO_ZLIB_COMPATIBLE_NAMES
#include <miniz.h>

#include <exception>

#include "src/io/atomic_file.hpp"
#include "src/io/elements.hpp"
#include "src/io/input_file.hpp"

namespace ndops::detail {

class Zip {
 public:
  Zip(const Zip&) = delete;
  Zip& operator=(const Zip&) = delete;

 protected:
  Zip() { archive_.m_pIO_opaque = this; }
  ~Zip() { mz_zip_end(&archive_); }

  /// For miniz's callbacks: returns `bytes`, or 0 if `f` throws. `check` then throws that, clear of the C code.
  template <class F>
  std::size_t transfer(std::size_t bytes, F f) noexcept try {
    f();
    return bytes;
  } catch (...) {
    failure_ = std::current_exception();
    return 0;
  }
  void check(bool succeeded, std::string_view problem);

  mz_zip_archive archive_{};

 private:
  std::exception_ptr failure_;
};

class ZipReader : public Zip {
 public:
  struct Member {
    std::string name;
    std::uint64_t bytes;
    unsigned number;
    /// False if it is encrypted, or compressed by a method other than deflate.
    bool can_be_unpacked;
  };

  explicit ZipReader(InputFile& file);

  std::vector<Member> members();
  /// Calls `use` with a member's bytes, of which it need read only the first.
  void peek(const Member& member, const std::function<void(ByteSource&)>& use);
  /// Calls `use` with a member's bytes, and then compares their checksum.
  void read(const Member& member, const std::function<void(ByteSource&)>& use);

 private:
  friend class ZipWriter;
  using Stream = std::unique_ptr<mz_zip_reader_extract_iter_state, decltype(&mz_zip_reader_extract_iter_free)>;

  Stream open(const Member& member);
  ByteSource source_of(const Member& member, const Stream& stream);

  InputFile& file_;
};

class ZipWriter : public Zip {
 public:
  ZipWriter(AtomicFile& file, bool compressed);

  /// Adds a member whose bytes come in two parts.
  void add(const std::string& name, std::span<const std::byte> head, std::span<const std::byte> tail);
  /// Adds a member of another archive, without unpacking it.
  void copy(ZipReader& source, const ZipReader::Member& member);
  void finish();

 private:
  AtomicFile& file_;
  bool compressed_;
};

}  // namespace ndops::detail
