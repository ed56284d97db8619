#include <ndops/op.hpp>

#include "tests/support/checks.hpp"

namespace tests {
namespace {

using nd::ArgumentError;
using nd::NDArray;

TEST_CASE("ops are found by name and by synonym, and near misses get a hint") {
  const NDArray x = counting({2, 2});
  CHECK(ints(nd::execute("MatrixDiagPart", {x})[0]) == Ints{0, 3});
  CHECK(nd::describe("MatrixSetDiag").name == "matrix_set_diag");
  CHECK(nd::signature(nd::describe("top_k")) ==
        "top_k(x; k, axis=-1, largest=true, index_dtype=int64, skip_nan=false) -> values, indices");
  CHECK(message_of<ArgumentError>([&] { nd::execute("cumsun", {x}); }) ==
        "ndops: unknown op 'cumsun'; did you mean 'cumsum'?");
  CHECK(mentions(message_of<ArgumentError>([&] { nd::execute("cumsum", {x}, {{"axes", 0}}); }), {"'axes'", "'axis'"}));
  CHECK(
      mentions(message_of<ArgumentError>([&] { nd::execute("sort", {x}, {{"stable", true}}); }), {"axis, descending"}));
}

TEST_CASE("a mistyped attribute is named, with what was required and what was given") {
  const auto refusal = [](const nd::Attributes& attributes) {
    return message_of<ArgumentError>([&] { nd::execute("sort", {counting({2})}, attributes); });
  };
  CHECK(mentions(refusal({{"axis", 0.5}}), {"sort", "'axis'", "int64", "0.5"}));
  CHECK(mentions(refusal({{"axis", UINT64_MAX}}), {"'axis'", "18446744073709551615"}));
  CHECK(mentions(refusal({{"axis", {0, 1}}}), {"'axis'", "[0, 1]"}));
  CHECK(mentions(refusal({{"descending", "yes"}}), {"'descending'", "true or false", "'yes'"}));
  CHECK(mentions(refusal({{"axis", 0}, {"axis", 0}}), {"'axis'", "once"}));
  CHECK(mentions(message_of<ArgumentError>([] { nd::top_k(counting({2})); }), {"top_k", "'k'", "required"}));
}

TEST_CASE("attribute text keeps integers exact") {
  for (const char* text : {"true", "-9223372036854775808", "18446744073709551615", "0.25", "float32"}) {
    CHECK(to_string(nd::Attribute::parse(text)) == text);
  }
  CHECK(nd::Attribute::parse(to_string(nd::Attribute::parse("-0,4.0"))).floats() != nullptr);
  CHECK(*nd::Attribute::parse("0,-2").list() == Ints{0, -2});
  CHECK(nd::Attribute::parse("").list()->empty());
}

TEST_CASE("a bad output is refused, and every array is left as it was") {
  on_each_backend([] {
    const NDArray x = counting({4}), out = counting({2});
    const auto top_two = [&](const nd::Arrays& outputs) { return [=] { nd::top_k(x, {.k = 2}, {.out = outputs}); }; };
    CHECK(mentions(message_of<nd::ShapeError>(top_two({out, counting({3})})), {"top_k", "'indices'", "[2]", "[3]"}));
    CHECK(mentions(message_of<nd::DTypeError>(top_two({out, NDArray::empty({2})})), {"'indices'", "int64", "float32"}));
    CHECK(mentions(message_of<ArgumentError>(top_two({out})), {"'out'", "2", "1"}));
    CHECK(mentions(message_of<ArgumentError>(top_two({out, out.flip()})), {"overlap"}));
    CHECK(mentions(message_of<ArgumentError>(top_two({out, x[0].broadcast_to({2})})), {"overlap itself"}));
    CHECK_THROWS_AS(nd::nonzero(x, {}, {.out = {out.expand_dims(1)}}), nd::ShapeError);
    CHECK(ints(x) == Ints{0, 1, 2, 3});
    CHECK(ints(out) == Ints{0, 1});
  });
}

TEST_CASE("an output that partly overlaps an input is staged") {
  on_each_backend([] {
    const NDArray x = counting({6});
    nd::cumsum(x[nd::Range{0, 5}], {}, {.out = {x[nd::Range{1, 6}]}});
    CHECK(ints(x) == Ints{0, 0, 1, 3, 6, 10});

    const NDArray keys = NDArray::from<std::int64_t>({2, 0, 1}), values = counting({3});
    nd::sort_by_key(keys, values, {}, {.out = {values, keys}});
    CHECK(ints(keys) == Ints{1, 2, 0});
    CHECK(ints(values) == Ints{0, 1, 2});
  });
}

struct RepeatOptions {
  nd::Required<std::int64_t> times{};
};

TEST_CASE("a user's op is registered and called like a built-in one") {
  const nd::Op<RepeatOptions> op({.name = "test_repeated_cumsum",
                                  .inputs = {{"x", nd::DTypeSet::integers()}},
                                  .outputs = {"result"},
                                  .options = {{"times", &RepeatOptions::times, "How often."}},
                                  .compose = [](auto inputs, const RepeatOptions& options, const nd::Context& context) {
                                    NDArray x = inputs[0];
                                    for (int i = 0; i < *options.times; ++i)
                                      x = nd::cumsum(x, {}, {.context = context});
                                    return nd::Arrays{x};
                                  }});
  nd::register_op(op);
  CHECK(ints(nd::execute("test_repeated_cumsum", {counting({4})}, {{"times", 2}})[0]) == Ints{0, 1, 4, 10});
  CHECK(ints(op({counting({3})}, {.times = 1})[0]) == Ints{0, 1, 3});
  CHECK_THROWS_AS(op({NDArray::empty({3})}, {.times = 1}), nd::DTypeError);
  CHECK(mentions(message_of<ArgumentError>([&] { nd::register_op(op); }), {"test_repeated_cumsum"}));
}

}  // namespace
}  // namespace tests
