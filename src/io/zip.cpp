#include "src/io/zip.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace ndops::detail {

void Zip::check(bool succeeded, std::string_view problem) {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (!succeeded) fail<FileError>("{} ({})", problem, mz_zip_get_error_string(mz_zip_get_last_error(&archive_)));
}

ZipReader::ZipReader(InputFile& file) : file_(file) {
  archive_.m_pRead = [](void* zip, mz_uint64 offset, void* target, std::size_t bytes) {
    auto& self = static_cast<ZipReader&>(*static_cast<Zip*>(zip));
    return self.transfer(bytes, [&] { self.file_.read_at(offset, {static_cast<std::byte*>(target), bytes}); });
  };
  check(mz_zip_reader_init(&archive_, file.size(), MZ_ZIP_FLAG_DO_NOT_SORT_CENTRAL_DIRECTORY) != 0,
        "it is cut short, or is not a ZIP archive");
}

std::vector<ZipReader::Member> ZipReader::members() {
  std::vector<Member> members;
  for (unsigned number = 0; number < mz_zip_reader_get_num_files(&archive_); ++number) {
    mz_zip_archive_file_stat stat;
    check(mz_zip_reader_file_stat(&archive_, number, &stat) != 0, "its directory is damaged");
    std::string name(mz_zip_reader_get_filename(&archive_, number, nullptr, 0), '\0');
    name.resize(mz_zip_reader_get_filename(&archive_, number, name.data(), name.size()) - 1);

    constexpr std::uint64_t kBestDeflation = 1032;
    const std::uint64_t stored = std::min<std::uint64_t>(stat.m_comp_size, file_.size());
    if (stat.m_is_supported != 0 && stat.m_uncomp_size > stored * (stat.m_method == 0 ? 1 : kBestDeflation)) {
      fail<FileError>("its directory claims {} bytes for '{}', which {} cannot hold", stat.m_uncomp_size, name, stored);
    }
    members.push_back({name, stat.m_uncomp_size, number, stat.m_is_supported != 0});
  }
  return members;
}

ZipReader::Stream ZipReader::open(const Member& member) {
  Stream stream(mz_zip_reader_extract_iter_new(&archive_, member.number, 0), mz_zip_reader_extract_iter_free);
  check(stream != nullptr, "it cannot be unpacked");
  return stream;
}

ByteSource ZipReader::source_of(const Member& member, const Stream& stream) {
  return {member.bytes, [this, &stream](std::uint64_t /*offset*/, std::span<std::byte> bytes) {
            constexpr std::size_t kBytesBetweenReports = 16 << 20;
            for (std::size_t count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
              count = std::min(bytes.size(), kBytesBetweenReports);
              check(mz_zip_reader_extract_iter_read(stream.get(), bytes.data(), count) == count, "its data is damaged");
            }
          }};
}

void ZipReader::peek(const Member& member, const std::function<void(ByteSource&)>& use) {
  const Stream stream = open(member);
  ByteSource source = source_of(member, stream);
  use(source);
}

void ZipReader::read(const Member& member, const std::function<void(ByteSource&)>& use) {
  Stream stream = open(member);
  ByteSource source = source_of(member, stream);
  use(source);

  // miniz compares the checksum only once it has met the end of the data.
  while (source.left() > 0) source.read_text(std::min<std::uint64_t>(source.left(), 1 << 16), "");
  std::array<std::byte, 1> beyond{};
  check(mz_zip_reader_extract_iter_read(stream.get(), beyond.data(), beyond.size()) == 0,
        "its data is longer than its directory says");
  check(mz_zip_reader_extract_iter_free(stream.release()) != 0, "its data is damaged: the checksum is wrong");
}

ZipWriter::ZipWriter(AtomicFile& file, bool compressed) : file_(file), compressed_(compressed) {
  archive_.m_pWrite = [](void* zip, mz_uint64 offset, const void* source, std::size_t bytes) {
    auto& self = static_cast<ZipWriter&>(*static_cast<Zip*>(zip));
    return self.transfer(bytes, [&] { self.file_.write_at(offset, {static_cast<const std::byte*>(source), bytes}); });
  };
  check(mz_zip_writer_init_v2(&archive_, 0, 0) != 0, "cannot start a ZIP archive");
}

void ZipWriter::add(const std::string& name, std::span<const std::byte> head, std::span<const std::byte> tail) {
  using Parts = std::array<std::span<const std::byte>, 2>;
  Parts parts{head, tail};
  const auto supply = [](void* state, mz_uint64 /*offset*/, void* target, std::size_t most) {
    auto& [first, second] = *static_cast<Parts*>(state);
    std::span<const std::byte>& part = first.empty() ? second : first;
    const std::size_t count = std::min(most, part.size());
    std::ranges::copy(std::exchange(part, part.subspan(count)).first(count), static_cast<std::byte*>(target));
    return count;
  };
  // Readers that do not seek, such as Java's, need each member's sizes in the header before it.
  const mz_uint flags =
      (compressed_ ? mz_uint{MZ_DEFAULT_LEVEL} : mz_uint{MZ_NO_COMPRESSION}) | MZ_ZIP_FLAG_WRITE_HEADER_SET_SIZE;
  // With no time given, the same arrays always make the same bytes.
  check(mz_zip_writer_add_read_buf_callback(&archive_, name.c_str(), supply, &parts, head.size() + tail.size(), nullptr,
                                            nullptr, 0, flags, nullptr, 0, nullptr, 0) != 0,
        text("cannot add '{}' to a ZIP archive", name));
}

void ZipWriter::copy(ZipReader& source, const ZipReader::Member& member) {
  const bool succeeded = mz_zip_writer_add_from_zip_reader(&archive_, &source.archive_, member.number) != 0;
  source.check(true, "");
  check(succeeded, text("cannot copy '{}' to a ZIP archive", member.name));
}

void ZipWriter::finish() { check(mz_zip_writer_finalize_archive(&archive_) != 0, "cannot finish a ZIP archive"); }

}  // namespace ndops::detail
