// .npz and safetensors. tests/python compares them with the files of NumPy and the safetensors package.
#include <algorithm>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace tests {
namespace {

struct Format {
  const char* name;
  std::function<void(const std::string&, const nd::NamedArrays&)> save;
  nd::NamedArrays (*load)(const std::filesystem::path&, const nd::LoadOptions&);
};

const Format kFormats[] = {
    {"npz", [](auto& path, auto& arrays) { nd::save_npz(path, arrays); }, nd::load_npz},
    {"deflated npz", [](auto& path, auto& arrays) { nd::save_npz(path, arrays, {true}); }, nd::load_npz},
    {"safetensors", [](auto& path, auto& arrays) { nd::save_safetensors(path, arrays); }, nd::load_safetensors},
};

struct Archive {
  TemporaryFolder folder;
  std::string path = folder / "arrays";

  std::string refusal(const Format& format, const nd::LoadOptions& options = {}) const {
    return message_of<nd::FileError>([&] { format.load(path, options); });
  }
  std::string refusal_of(const std::string& header, const std::string& data) const {
    const std::uint64_t length = header.size();
    write_file(path, std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + data);
    return refusal(kFormats[2]);
  }
};

TEST_CASE_METHOD(Archive, "every dtype, layout and name survives an archive") {
  for (const Format& format : kFormats) {
    nd::NamedArrays arrays{{"", counting({1})}, {"größe/a.npy", counting({2})}, {std::string(900, 'x'), counting({})}};
    for (const DType dtype : nd::kRealDTypes) {
      if (dtype == DType::bfloat16 && format.load == nd::load_npz) continue;
      for (const Layout layout : kLayouts) {
        for (const Extents& shape : {Extents{}, {5}, {3, 4, 2}, {0, 3}}) {
          arrays[std::to_string(arrays.size())] = Fenced(random_tensor(dtype, shape, Data::awkward, 1), layout).array();
        }
      }
    }
    INFO(format.name);
    format.save(path, arrays);
    const nd::NamedArrays loaded = format.load(path, {});
    REQUIRE(loaded.size() == arrays.size());
    for (const auto& [name, array] : arrays) REQUIRE(difference(to_tensor(loaded.at(name)), to_tensor(array)) == "");
    format.save(path, {});
    CHECK(format.load(path, {}).empty());
  }
}

TEST_CASE_METHOD(Archive, "a load takes only the arrays that are named, and reports its progress") {
  for (const Format& format : kFormats) {
    INFO(format.name);
    format.save(path, {{"a", counting({2})}, {"b", counting({3})}});
    std::vector<std::uint64_t> reports;
    const auto note = [&](std::uint64_t done, std::uint64_t total) { reports.push_back(100 * done / total); };
    const nd::NamedArrays loaded = format.load(path, {.names = {"b"}, .progress = note});
    CHECK(loaded.size() == 1);
    CHECK(ints(loaded.at("b")) == Ints{0, 1, 2});
    CHECK(std::ranges::is_sorted(reports));
    CHECK(reports.back() == 100);
    CHECK(mentions(refusal(format, {.names = {"c"}}), {"no array 'c'", "a, b"}));
  }
}

TEST_CASE_METHOD(Archive, "what a progress callback throws ends the load") {
  for (const Format& format : kFormats) {
    format.save(path, {{"a", nd::random_uniform({.shape = {100000}, .seed = 1})}});
    const auto give_up = [](std::uint64_t, std::uint64_t) { throw std::runtime_error("cancelled"); };
    CHECK(message_of<std::runtime_error>([&] { format.load(path, {.progress = give_up}); }) == "cancelled");
  }
}

TEST_CASE_METHOD(Archive, "an archive that is cut short, anywhere, is refused") {
  for (const Format& format : kFormats) {
    format.save(path, {{"a", counting({2})}, {"b", counting({3})}});
    const std::string whole = read_file(path);
    for (std::size_t size = 0; size < whole.size(); ++size) {
      write_file(path, whole.substr(0, size));
      REQUIRE(mentions(refusal(format), {path, "cut short"}));
    }
  }
}

TEST_CASE_METHOD(Archive, "no change to one byte of a .npz gives a wrong array") {
  for (const Format& format : std::span(kFormats, 2)) {
    format.save(path, {{"a", counting({40})}});
    const std::string whole = read_file(path);
    for (std::size_t at = 0; at < whole.size(); ++at) {
      write_file(path, std::string(whole).replace(at, 1, 1, static_cast<char>(whole[at] ^ 4)));
      try {
        for (const auto& [name, array] : format.load(path, {})) REQUIRE(ints(array) == ints(counting({40})));
      } catch (const nd::FileError& error) {
        REQUIRE(mentions(error.what(), {path}));
      }
    }
  }
}

TEST_CASE_METHOD(Archive, "a .npz that inflates past the limit is refused") {
  const nd::NamedArrays arrays{{"a", nd::zeros({.shape = {1000}})}, {"b", nd::zeros({.shape = {1000}})}};
  nd::save_npz(path, arrays, {.compressed = true});
  CHECK(mentions(refusal(kFormats[0], {.max_inflated_bytes = 8000}), {"8256", "'max_inflated_bytes' is 8000"}));
  CHECK(nd::load_npz(path, {.max_inflated_bytes = 8256}).size() == 2);
  nd::save_npz(path, arrays);
  CHECK(nd::load_npz(path, {.max_inflated_bytes = 0}).size() == 2);
}

TEST_CASE_METHOD(Archive, "a damaged safetensors header is refused, with the cause") {
  const auto entry = [](const std::string& dtype, const std::string& shape, const std::string& offsets) {
    return R"({"dtype":")" + dtype + R"(","shape":[)" + shape + R"(],"data_offsets":[)" + offsets + "]}";
  };
  const auto one = [&](auto... parts) { return R"({"a":)" + entry(parts...) + "}"; };
  CHECK(mentions(refusal_of("[]", ""), {"JSON object"}));
  CHECK(mentions(refusal_of(std::string(100000, '['), ""), {"JSON object"}));
  CHECK(mentions(refusal_of(one("F8_E8M0", "1", "0,1"), "x"), {"'a'", "F8_E8M0"}));
  CHECK(mentions(refusal_of(one("U8", "2", "0,1"), "x"), {"needs 2 bytes", "has 1"}));
  CHECK(mentions(refusal_of(one("U8", "-1", "0,1"), "x"), {"'shape'"}));
  CHECK(mentions(refusal_of(one("U8", "1000000000000", "0,1000000000000"), "x"), {"cut short"}));
  CHECK(mentions(refusal_of(one("U8", "4294967296,4294967296", "0,0"), ""), {"overflow"}));
  CHECK(mentions(refusal_of(one("U8", "1", "0,1"), "xy"), {"belong to no array"}));
  CHECK(mentions(refusal_of(R"({"b":)" + entry("U8", "1", "0,1") + "," + one("U8", "1", "0,1").substr(1), "x"),
                 {"overlap"}));
  CHECK(mentions(refusal_of(R"({"__metadata__":{"a":1}})", ""), {"strings"}));
}

TEST_CASE_METHOD(Archive, "safetensors keeps metadata") {
  const nd::Metadata metadata{{"format", "pt"}, {"note", "\"π\"\n"}};
  nd::save_safetensors(path, {{"a", counting({2})}}, {metadata});
  CHECK(nd::load_safetensors_metadata(path) == metadata);
  CHECK(nd::load_safetensors(path).size() == 1);
}

TEST_CASE_METHOD(Archive, "a failed save of an archive leaves the old file whole") {
  write_file(path, "old");
  const nd::NDArray x = counting({2});
  CHECK_THROWS_AS(nd::save_npz(path, {{"a", x}, {"b", nd::NDArray::from<nd::bfloat16>({1})}}), nd::DTypeError);
  CHECK_THROWS_AS(nd::save_npz(path, {{"/a", x}}), nd::ArgumentError);
  CHECK_THROWS_AS(nd::save_safetensors(path, {{"__metadata__", x}}), nd::ArgumentError);
  for (const Format& format : kFormats) {
    CHECK_THROWS_AS(format.save(path, {{"\xFF", x}}), nd::ArgumentError);
    CHECK(mentions(message_of<nd::FileError>([&] { format.save("/dev/full", {{"a", x}}); }), {"No space"}));
  }
  CHECK(read_file(path) == "old");
  CHECK(folder.file_count() == 1);
}

}  // namespace
}  // namespace tests
