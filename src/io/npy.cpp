#include "src/io/npy.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <ndops/io.hpp>
#include <ndops/type_switch.hpp>

#include "shape/fail.hpp"
#include "src/io/npy_header.hpp"

namespace ndops {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kDataAlignment = 64;

/// Reads a file from front to back, and checks that the bytes are there before anything is allocated for them.
class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) {
    std::error_code error;
    left_ = std::filesystem::file_size(path, error);
    if (error) throw FileError(error.message());
    file_.open(path, std::ios::binary);
    if (!file_) throw FileError(std::generic_category().message(errno));
  }

  std::uintmax_t left() const { return left_; }

  void require(std::uintmax_t bytes, std::string_view what) const {
    if (bytes > left_) fail<FileError>("it is cut short: {} needs {} bytes, got {}", what, bytes, left_);
  }

  void read(std::span<std::byte> bytes) {
    if (!file_.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) throw FileError("reading it failed");
    left_ -= bytes.size();
  }

  std::string read_text(std::size_t bytes, std::string_view what) {
    require(bytes, what);
    std::string result(bytes, '\0');
    read(std::as_writable_bytes(std::span(result)));
    return result;
  }

 private:
  std::ifstream file_;
  std::uintmax_t left_ = 0;
};

detail::NpyHeader read_header(Reader& reader) {
  if (reader.left() < kMagic.size() || reader.read_text(kMagic.size(), "the signature") != kMagic) {
    throw FileError("it is not a .npy file");
  }
  const int version = static_cast<unsigned char>(reader.read_text(2, "the version")[0]);
  if (version < 1 || version > 3) fail<FileError>("its format version must be 1, 2 or 3, got {}", version);
  std::uint32_t length = 0;
  std::ranges::copy(reader.read_text(version == 1 ? 2 : 4, "the header's length"), reinterpret_cast<char*>(&length));
  return detail::parse_npy_header(reader.read_text(length, "the header"));
}

NDArray read_npy(Reader& reader) {
  const detail::NpyHeader header = read_header(reader);
  const NDArray array = NDArray::empty(header.shape, header.dtype, header.order);
  reader.require(array.size() * size_of(header.dtype), text("{} {}", header.dtype, header.shape));
  switch_dtype(header.dtype, [&]<class T>(T) {
    const auto guard = array.write<T>();
    const auto bytes = std::as_writable_bytes(std::span(guard.data(), array.size()));
    reader.read(bytes);
    for (auto at = bytes.begin(); header.big_endian && at != bytes.end(); at += sizeof(T)) {
      std::reverse(at, at + sizeof(T));
    }
    if constexpr (std::same_as<T, bool>) {  // a C++ bool must be exactly 0 or 1
      for (std::byte& byte : bytes) byte = std::min(byte, std::byte{1});
    }
  });
  return array;
}

}  // namespace

NDArray load_npy(const std::filesystem::path& path) try {
  Reader reader(path);
  return read_npy(reader);
} catch (const OutOfMemoryError&) {
  throw;
} catch (const Error& error) {
  fail<FileError>("cannot load '{}': {}", path.string(), error.detail());
}

void detail::write_npy(AtomicFile& file, const NDArray& array) {
  if (array.dtype() == DType::bfloat16) {
    fail<DTypeError>("cannot save bfloat16 as .npy, because NumPy has no such dtype; cast it to float32 first");
  }
  const NDArray dense = array.shape_info().ews() == 1 ? array : array.to(Context::cpu());
  switch_dtype(dense.dtype(), [&]<class T>(T) {
    const auto guard = dense.read<T>();
    std::string header = format_npy_header({dense.dtype(), dense.shape(), guard.shape_info().order()});
    const std::size_t preamble = kMagic.size() + 4;
    header.append(kDataAlignment - 1 - (preamble + header.size()) % kDataAlignment, ' ') += '\n';
    const auto length = std::bit_cast<std::array<char, 2>>(static_cast<std::uint16_t>(header.size()));
    header.insert(0, std::string(kMagic) + '\1' + '\0' + length[0] + length[1]);
    file.write(std::as_bytes(std::span(header)));
    file.write(std::as_bytes(std::span(guard.data(), dense.size())));
  });
}

void save_npy(const std::filesystem::path& path, const NDArray& array) {
  detail::AtomicFile file(path);
  detail::write_npy(file, array);
  file.commit();
}

}  // namespace ndops
