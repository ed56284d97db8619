#include "src/io/npy.hpp"

#include <algorithm>

#include "src/io/input_file.hpp"
#include "src/io/npy_header.hpp"
#include "src/io/writers.hpp"

namespace ndops {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kDataAlignment = 64;

detail::NpyHeader read_header(detail::ByteSource& source) {
  if (source.left() < kMagic.size() || source.read_text(kMagic.size(), "the signature") != kMagic) {
    throw FileError("it is not a .npy file");
  }
  const int version = static_cast<unsigned char>(source.read_text(2, "the version")[0]);
  if (version < 1 || version > 3) fail<FileError>("its format version must be 1, 2 or 3, got {}", version);
  std::uint32_t length = 0;
  std::ranges::copy(source.read_text(version == 1 ? 2 : 4, "the header's length"), reinterpret_cast<char*>(&length));
  return detail::parse_npy_header(source.read_text(length, "the header"));
}

}  // namespace

NDArray detail::read_npy(ByteSource& source) {
  const NpyHeader header = read_header(source);
  return source.read_array(header.dtype, header.shape, header.order, header.big_endian);
}

void detail::with_npy_bytes(const NDArray& array,
                            const std::function<void(std::span<const std::byte>, std::span<const std::byte>)>& use) {
  if (array.dtype() == DType::bfloat16) {
    fail<DTypeError>(
        "cannot save bfloat16 as .npy or .npz, because NumPy has no such dtype; use safetensors, or cast it to "
        "float32");
  }
  const Order order = array.shape_info().ews() == 1 ? array.shape_info().order() : Order::C;
  std::string header = format_npy_header({array.dtype(), array.shape(), order});
  const std::size_t preamble = kMagic.size() + 4;
  header.append(kDataAlignment - 1 - (preamble + header.size()) % kDataAlignment, ' ') += '\n';
  const auto length = std::bit_cast<std::array<char, 2>>(static_cast<std::uint16_t>(header.size()));
  header.insert(0, std::string(kMagic) + '\1' + '\0' + length[0] + length[1]);
  with_dense_bytes(array, order, [&](std::span<const std::byte> data) { use(std::as_bytes(std::span(header)), data); });
}

void detail::write_npy(AtomicFile& file, const NDArray& array) {
  with_npy_bytes(array, [&](std::span<const std::byte> header, std::span<const std::byte> data) {
    file.write(header);
    file.write(data);
  });
}

NDArray load_npy(const std::filesystem::path& path, const LoadOptions& options) {
  return detail::load_file(path, options, [](detail::InputFile& file) {
    detail::ByteSource source(file.size(), std::bind_front(&detail::InputFile::read_at, &file));
    return read_npy(source);
  });
}

void save_npy(const std::filesystem::path& path, const NDArray& array) {
  detail::AtomicFile file(path);
  detail::write_npy(file, array);
  file.commit();
}

}  // namespace ndops
