#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace tests {
namespace {

using namespace std::string_literals;

std::string npy(const std::string& header, const std::string& data, char version = 1) {
  const std::string length{static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return "\x93NUMPY"s + version + '\0' + length + std::string(version == 1 ? 0 : 2, '\0') + header + data;
}

std::string dict(const std::string& descr, const std::string& shape, const std::string& fortran = "False") {
  return "{'descr': '" + descr + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
}

nd::NDArray load(const std::string& bytes) {
  const TemporaryFolder folder;
  write_file(folder / "x.npy", bytes);
  return nd::load_npy(folder / "x.npy");
}

TEST_CASE("every dtype and layout survives .npy") {
  const TemporaryFolder folder;
  for (const DType dtype : nd::kRealDTypes) {
    if (dtype == DType::bfloat16) continue;
    for (const Layout layout : kLayouts) {
      for (const Extents& shape : {Extents{}, {5}, {3, 4, 2}, {0, 3}}) {
        const nd::NDArray x = Fenced(random_tensor(dtype, shape, Data::awkward, shape.size()), layout).array();
        nd::save_npy(folder / "x.npy", x);
        REQUIRE(difference(to_tensor(nd::load_npy(folder / "x.npy")), to_tensor(x)) == "");
      }
    }
  }
}

TEST_CASE("a saved file has NumPy's bytes") {
  const TemporaryFolder folder;
  nd::save_npy(folder / "x.npy", nd::NDArray::from<std::int16_t>({1, 258}));
  std::string header = dict("<i2", "(2,)");
  header.insert(header.size() - 1, 118 - header.size(), ' ');
  CHECK(read_file(folder / "x.npy") == npy(header, "\1\0\2\1"s));
}

TEST_CASE("files load as NumPy and other writers save them") {
  CHECK(ints(load(npy(dict(">i2", "(2,)"), "\0\1\1\2"s))) == Ints{1, 258});
  CHECK(ints(load(npy(dict("|u1", "(2, 2)", "True"), "\1\2\3\4"))) == Ints{1, 3, 2, 4});
  CHECK(ints(load(npy(dict("|u1", "(1L, 2L)"), "\1\2", 2))) == Ints{1, 2});
  CHECK(ints(load(npy(R"({"shape":(),"fortran_order":False,"descr":"|i1"})", "\xFF", 3))) == Ints{-1});
  CHECK(ints(load(npy(dict("|b1", "(2,)"), "\0\7"s))) == Ints{0, 1});
}

TEST_CASE("a damaged file is refused, with the cause") {
  const auto refusal = [](const std::string& bytes) { return message_of<nd::FileError>([&] { load(bytes); }); };
  CHECK(mentions(refusal("a,b\n1,2\n"), {"x.npy", "not a .npy"}));
  CHECK(mentions(refusal(npy(dict("<f4", "(3,)"), "abcd")), {"cut short", "12", "4"}));
  CHECK(mentions(refusal(npy(dict("<f4", "(1000000000000,)"), "")), {"cut short"}));
  CHECK(mentions(refusal(npy(dict("<f4", "(4294967296, 4294967296)"), "")), {"overflow"}));
  CHECK(mentions(refusal(npy(dict("<c32", "()"), "abcdefgh")), {"<c32", "extended precision"}));
  CHECK(mentions(refusal(npy(dict("<f4", "()"), "abcd", 4)), {"version", "4"}));
  const std::string whole = npy(dict("<i2", "(2,)"), "abcd");
  for (std::size_t size = 0; size < whole.size(); ++size) CHECK_THROWS_AS(load(whole.substr(0, size)), nd::FileError);
  CHECK(mentions(message_of<nd::FileError>([] { nd::load_npy("absent.npy"); }), {"absent.npy", "No such file"}));
}

TEST_CASE("a failed save leaves the old file whole") {
  const TemporaryFolder folder;
  write_file(folder / "x.npy", "old");
  const auto save = [&] { nd::save_npy(folder / "x.npy", nd::NDArray::from<nd::bfloat16>({1})); };
  CHECK(mentions(message_of<nd::DTypeError>(save), {"bfloat16", "NumPy has no such dtype"}));
  CHECK(read_file(folder / "x.npy") == "old");
  CHECK(folder.file_count() == 1);
  CHECK_THROWS_AS(nd::save_npy(folder / "absent/x.npy", counting({1})), nd::FileError);
}

}  // namespace
}  // namespace tests
