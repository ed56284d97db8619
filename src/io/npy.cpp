#include "src/io/npy.hpp"

#include <algorithm>

#include "src/io/array_file.hpp"
#include "src/io/input_file.hpp"

namespace ndops {

using namespace detail;

namespace {

/// A header that ndops can use has a few hundred bytes, but writers may pad it to align the data.
constexpr std::uint32_t kMaxHeaderBytes = 1 << 20;
constexpr std::size_t kDataAlignment = 64;

class NpyReader final : public detail::FormatReader {
 public:
  explicit NpyReader(detail::InputFile& file) : file_(file) {}

  std::vector<std::string> names() const override { return {""}; }
  ArrayInfo describe(const std::string& /*name*/) override {
    detail::ByteSource source = from_start();
    return describe_npy(source);
  }
  NDArray read(const std::string& /*name*/) override {
    detail::ByteSource source = from_start();
    return read_npy(source);
  }
  void write_updated(detail::AtomicFile& /*output*/, const NamedArrays& /*arrays*/,
                     const SaveNpzOptions& /*options*/) override {
    throw ArgumentError("a .npy file has no named arrays to add to");
  }

 private:
  detail::ByteSource from_start() { return {file_.size(), std::bind_front(&detail::InputFile::read_at, &file_)}; }

  detail::InputFile& file_;
};

}  // namespace

std::unique_ptr<detail::FormatReader> detail::npy_reader(InputFile& file) { return std::make_unique<NpyReader>(file); }

NpyHeader detail::read_npy_header(ByteSource& source) {
  if (source.left() < kNpyMagic.size() || source.read_text(kNpyMagic.size(), "the signature") != kNpyMagic) {
    throw FileError("it is not a .npy file");
  }
  const int version = static_cast<unsigned char>(source.read_text(2, "the version")[0]);
  if (version < 1 || version > 3) fail<FileError>("its format version must be 1, 2 or 3, got {}", version);
  std::uint32_t length = 0;
  std::ranges::copy(source.read_text(version == 1 ? 2 : 4, "the header's length"), reinterpret_cast<char*>(&length));
  if (length > kMaxHeaderBytes)
    fail<FileError>("its header must take at most {} bytes, got {}", kMaxHeaderBytes, length);
  return parse_npy_header(source.read_text(length, "the header"));
}

ArrayInfo detail::describe_npy(ByteSource& source) {
  const NpyHeader header = read_npy_header(source);
  return {header.dtype, ShapeInfo(header.shape, header.order)};
}

NDArray detail::read_npy(ByteSource& source) {
  const NpyHeader header = read_npy_header(source);
  return source.read_array(header.dtype, header.shape, header.order, header.big_endian);
}

std::string detail::npy_file_header(const NpyHeader& array) {
  if (traits_of(array.dtype).npy.empty()) {
    fail<DTypeError>(
        "cannot save {} as .npy or .npz, because NumPy has no such dtype; use safetensors, or cast it to "
        "float32",
        array.dtype);
  }
  std::string header = format_npy_header(array);
  const std::size_t preamble = kNpyMagic.size() + 4;
  header.append(kDataAlignment - 1 - (preamble + header.size()) % kDataAlignment, ' ') += '\n';
  const auto length = std::bit_cast<std::array<char, 2>>(static_cast<std::uint16_t>(header.size()));
  return std::string(kNpyMagic) + '\1' + '\0' + length[0] + length[1] + header;
}

void detail::with_npy_bytes(const NDArray& array,
                            const std::function<void(std::span<const std::byte>, std::span<const std::byte>)>& use) {
  const Order order = array.shape_info().ews() == 1 ? array.shape_info().order() : Order::C;
  const std::string header = npy_file_header({array.dtype(), array.shape(), order});
  with_dense_bytes(array, order, [&](std::span<const std::byte> data) { use(std::as_bytes(std::span(header)), data); });
}

void detail::write_npy(AtomicFile& file, const NDArray& array) {
  with_npy_bytes(array, [&](std::span<const std::byte> header, std::span<const std::byte> data) {
    file.write(header);
    file.write(data);
  });
}

NDArray load_npy(const std::filesystem::path& path, const LoadOptions& options) {
  return detail::ArrayFile(path, options, detail::Format::npy).load({}).at("");
}

void save_npy(const std::filesystem::path& path, const NDArray& array) {
  detail::AtomicFile file(path);
  detail::write_npy(file, array);
  file.commit();
}

}  // namespace ndops
