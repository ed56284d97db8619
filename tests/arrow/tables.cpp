// from_arrow and to_arrow, against Arrow itself.
#include <arrow/api.h>
#include <arrow/json/from_string.h>
#include <parquet/arrow/writer.h>

#include "docs/examples/analytics/files.hpp"
#include "tests/support/checks.hpp"

namespace tests {
namespace {

using examples::checked;
using Type = std::shared_ptr<arrow::DataType>;
using Table = std::shared_ptr<arrow::Table>;
using Printed = std::map<std::string, std::string>;

std::shared_ptr<arrow::Array> parsed(const Type& type, const char* json) {
  return checked(arrow::json::ArrayFromJSONString(type, json));
}

std::shared_ptr<arrow::Array> encoded(const Type& labels, const char* indices, const char* dictionary) {
  return checked(arrow::json::DictArrayFromJSONString(arrow::dictionary(arrow::int8(), labels), indices, dictionary));
}

/// It has the one column "x".
Table table_of(const Type& type, const arrow::ArrayVector& chunks) {
  return arrow::Table::Make(arrow::schema({{"x", type}}), {std::make_shared<arrow::ChunkedArray>(chunks, type)});
}
Table table_of(const arrow::ArrayVector& chunks) { return table_of(chunks[0]->type(), chunks); }

nd::NamedArrays imported(const Table& table, const nd::FromArrowOptions& options = {}) {
  ArrowArrayStream stream;
  examples::check(arrow::ExportRecordBatchReader(std::make_shared<arrow::TableBatchReader>(table), &stream));
  return nd::from_arrow(&stream, options);
}

std::shared_ptr<arrow::RecordBatch> exported(const nd::NamedArrays& arrays, const nd::ToArrowOptions& options = {}) {
  ArrowSchema schema;
  ArrowArray array;
  nd::to_arrow(arrays, &schema, &array, options);
  auto batch = checked(arrow::ImportRecordBatch(&array, &schema));
  examples::check(batch->ValidateFull());
  return batch;
}

Printed printed(const nd::NamedArrays& arrays) {
  Printed texts;
  for (const auto& [name, array] : arrays) {
    std::ostringstream text;
    for (const double value : array.to_vector<double>()) text << (text.tellp() > 0 ? " " : "") << value;
    texts[name] = text.str();
  }
  return texts;
}

TEST_CASE("numbers and times keep their values, in sliced, chunked and empty columns") {
  using enum DType;
  const std::pair<Type, DType> types[] = {{arrow::int8(), int8},
                                          {arrow::uint8(), uint8},
                                          {arrow::int16(), int16},
                                          {arrow::uint16(), uint16},
                                          {arrow::int32(), int32},
                                          {arrow::uint32(), uint32},
                                          {arrow::int64(), int64},
                                          {arrow::uint64(), uint64},
                                          {arrow::float16(), float16},
                                          {arrow::float32(), float32},
                                          {arrow::float64(), float64},
                                          {arrow::date32(), int32},
                                          {arrow::time32(arrow::TimeUnit::MILLI), int32},
                                          {arrow::time64(arrow::TimeUnit::NANO), int64},
                                          {arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"), int64},
                                          {arrow::duration(arrow::TimeUnit::SECOND), int64}};
  for (const auto& [type, dtype] : types) {
    INFO(type->ToString());
    const auto x = parsed(type, "[0, 1, 2, 3, 4, 5, 6, 7, 8, null, 10]");
    CHECK(printed(imported(table_of({x->Slice(2, 3)}))) == Printed{{"x", "2 3 4"}});
    const nd::NamedArrays gaps = imported(table_of({x->Slice(7), x->Slice(3, 0), x->Slice(1, 1)}));
    CHECK(gaps["x"].dtype() == dtype);
    CHECK(printed(gaps) == (is_floating(dtype) ? Printed{{"x", "7 8 nan 10 1"}}
                                               : Printed{{"x", "7 8 0 10 1"}, {"x.valid", "1 1 0 1 1"}}));
    const nd::NDArray nothing = imported(table_of(type, {}))["x"];
    CHECK((nothing.dtype() == dtype && nothing.shape() == nd::Shape{0}));
  }
  const auto bools = parsed(arrow::boolean(), "[true, true, true, true, true, true, true, false, null, true]");
  CHECK(printed(imported(table_of({bools->Slice(6)}))) == Printed{{"x", "1 0 0 1"}, {"x.valid", "1 1 0 1"}});
  CHECK(printed(imported(table_of({parsed(arrow::null(), "[null, null]")}))) == Printed{{"x", "nan nan"}});
}

TEST_CASE("a plain column is a read-only view, which keeps Arrow's memory until it goes") {
  auto column = parsed(arrow::int32(), "[3, 1, 2]");
  const std::weak_ptr<arrow::Buffer> memory = column->data()->buffers[1];
  std::optional<nd::NDArray> x = imported(table_of({column}))["x"];
  CHECK(x->read<std::int32_t>().data() == column->data()->GetValues<std::int32_t>(1));
  CHECK(x->is_read_only());
  column.reset();
  CHECK(ints(*x) == Ints{3, 1, 2});
  CHECK(!memory.expired());
  x.reset();
  CHECK(memory.expired());
}

TEST_CASE("a batch's own offset applies to its columns, and a lone column needs no batch") {
  const auto rows = parsed(arrow::struct_({{"a", arrow::int8()}}), "[[1], [2], [null], [4]]")->Slice(1, 2);
  ArrowSchema schema;
  ArrowArray array;
  examples::check(arrow::ExportArray(*rows, &array, &schema));
  CHECK(printed(nd::from_arrow(&schema, &array)) == Printed{{"a", "2 0"}, {"a.valid", "1 0"}});
  CHECK_THROWS_AS(nd::from_arrow(&schema, &array), nd::ArgumentError);
  examples::check(arrow::ExportArray(*parsed(arrow::int8(), "[7]"), &array, &schema));
  CHECK(printed(nd::from_arrow(&schema, &array)) == Printed{{"", "7"}});
}

TEST_CASE("dictionaries are unified across chunks, and across tables that share labels") {
  for (const Type& type : {arrow::utf8(), arrow::large_utf8(), arrow::utf8_view()}) {
    nd::Labels labels;
    const Table first = table_of({encoded(type, "[1, 0, null, 1]", R"(["a", ""])")->Slice(1),
                                  encoded(type, "[0, 1, 2]", R"(["too long to lie inline", null, "a"])")});
    CHECK(printed(imported(first, {.labels = &labels})) == Printed{{"x", "0 -1 1 2 -1 0"}, {"x.valid", "1 0 1 1 0 1"}});
    CHECK(printed(imported(table_of({encoded(type, "[0, 1]", R"(["b", "a"])")}), {.labels = &labels})) ==
          Printed{{"x", "3 0"}});
    CHECK(labels == nd::Labels{{"x", {"a", "", "too long to lie inline", "b"}}});
  }
  nd::Labels labels;
  imported(table_of({encoded(arrow::int64(), "[0]", "[-9007199254740993, 5]")}), {.labels = &labels});
  CHECK(labels == nd::Labels{{"x", {"-9007199254740993", "5"}}});
}

TEST_CASE("a list gives ragged rows, and a fixed-size list a matrix") {
  for (const Type& type : {arrow::list(arrow::int16()), arrow::large_list(arrow::int16())}) {
    const auto x = parsed(type, "[[9], [1, 2], null, [], [null, 3]]");
    CHECK(printed(imported(table_of({x->Slice(1), x->Slice(0, 1)}))) == Printed{{"x", "1 2 0 3 9"},
                                                                                {"x.offsets", "0 2 2 2 4 5"},
                                                                                {"x.valid", "1 0 1 1 1"},
                                                                                {"x.item.valid", "1 1 0 1 1"}});
    CHECK(printed(imported(table_of(type, {}))) == Printed{{"x", ""}, {"x.offsets", "0"}});
  }
  const auto pairs = parsed(arrow::fixed_size_list(arrow::float32(), 2), "[[9, 9], [1, null], null, [3, 4]]");
  const nd::NamedArrays matrix = imported(table_of({pairs->Slice(1)}));
  CHECK(matrix["x"].shape() == nd::Shape{3, 2});
  CHECK(printed(matrix) == Printed{{"x", "1 nan nan nan 3 4"}, {"x.valid", "1 0 1"}});
}

TEST_CASE("the items under a null list are left out") {
  for (const Type& type : {arrow::list(arrow::int8()), arrow::fixed_size_list(arrow::int8(), 1)}) {
    const auto data = parsed(type, "[[1], [2], [3]]")->data()->Copy();
    data->buffers[0] = arrow::Buffer::FromString("\5");
    data->null_count = arrow::kUnknownNullCount;
    CHECK(printed(imported(table_of({arrow::MakeArray(data)})))["x"] ==
          (type->id() == arrow::Type::LIST ? "1 3" : "1 0 3"));
  }
}

TEST_CASE("a type that has no dtype is an error that names the column, unless it is left out") {
  for (const Type& type : {arrow::utf8(), arrow::decimal128(9, 2), arrow::month_interval(), arrow::struct_({}),
                           arrow::list(arrow::list(arrow::int8()))}) {
    const Table table = arrow::Table::Make(arrow::schema({{"odd", type}, {"x", arrow::int8()}}),
                                           {parsed(type, "[null]"), parsed(arrow::int8(), "[7]")});
    CHECK(mentions(message_of<nd::DTypeError>([&] { imported(table); }), {"column 'odd'", "'names'"}));
    CHECK(printed(imported(table, {.names = {"x"}})) == Printed{{"x", "7"}});
    CHECK(mentions(message_of<nd::ArgumentError>([&] { imported(table, {.names = {"odds"}}); }), {"'odds'", "'odd'"}));
  }
}

TEST_CASE("clashing names, stray codes and a failing stream are errors, which leave the labels alone") {
  const auto gap = parsed(arrow::int8(), "[null]");
  const Table clash = arrow::Table::Make(arrow::schema({{"x", gap->type()}, {"x.valid", gap->type()}}), {gap, gap});
  CHECK(mentions(message_of<nd::ArgumentError>([&] { imported(clash); }), {"two arrays", "'x.valid'"}));

  const auto stray = encoded(arrow::utf8(), "[1]", R"(["a", "b"])")->data()->Copy();
  stray->dictionary = stray->dictionary->Slice(0, 1);
  nd::Labels labels;
  CHECK_THROWS_AS(imported(table_of({arrow::MakeArray(stray)}), {.labels = &labels}), nd::IndexError);
  CHECK(labels.empty());

  const auto failing = arrow::MakeErrorIterator<std::shared_ptr<arrow::RecordBatch>>;
  ArrowArrayStream stream;
  examples::check(arrow::ExportRecordBatchReader(checked(arrow::RecordBatchReader::MakeFromIterator(
                                                     failing(arrow::Status::IOError("disk on fire")), clash->schema())),
                                                 &stream));
  CHECK(mentions(message_of<nd::FileError>([&] { nd::from_arrow(&stream); }), {"disk on fire"}));
  CHECK(stream.release == nullptr);
}

TEST_CASE("what comes from Arrow goes back as it was") {
  const arrow::ArrayVector columns{parsed(arrow::uint64(), "[18446744073709551615, null]"),
                                   parsed(arrow::float16(), "[1.5]"),
                                   parsed(arrow::boolean(), "[true, null, false, true, true, true, true, false, true]"),
                                   parsed(arrow::large_list(arrow::int8()), "[[1, null], null, []]"),
                                   parsed(arrow::fixed_size_list(arrow::int8(), 2), "[[1, null], null]"),
                                   parsed(arrow::dictionary(arrow::int32(), arrow::utf8()), R"(["b", null, "", "b"])")};
  for (const auto& column : columns) {
    for (const auto& part : {column, column->Slice(0, 0)}) {
      nd::Labels labels;
      const nd::NamedArrays arrays = imported(table_of({part}), {.labels = &labels});
      const auto batch = exported(arrays, {labels});
      INFO(batch->ToString());
      CHECK((batch->num_columns() == 1 && batch->column(0)->Equals(part)));
    }
  }
}

TEST_CASE("to_arrow copies any strides, keeps the columns' order, and refuses what is no table") {
  const nd::NDArray x = counting({2, 2});
  ArrowSchema schema;
  ArrowArray array;
  nd::to_arrow({{"z", x.transpose()}, {"a", x[0].flip()}}, &schema, &array);
  x.fill(9);
  const auto batch = checked(arrow::ImportRecordBatch(&array, &schema));
  CHECK(batch->column(0)->Equals(parsed(arrow::fixed_size_list(arrow::int64(), 2), "[[0, 2], [1, 3]]")));
  CHECK(batch->GetColumnByName("a")->Equals(parsed(arrow::int64(), "[1, 0]")));

  CHECK(mentions(message_of<nd::ShapeError>([&] { exported({{"a", x}, {"b", counting({3})}}); }),
                 {"'b'", "2 rows", "got 3"}));
  CHECK(
      mentions(message_of<nd::DTypeError>([&] { exported({{"a", x.astype(DType::bfloat16)}}); }), {"'a'", "bfloat16"}));
  CHECK_THROWS_AS(exported({{"a", counting({1, 1, 1})}}), nd::ShapeError);
  CHECK_THROWS_AS(exported({{"a", x[0]}, {"a.offsets", counting({2})}}), nd::IndexError);
  CHECK_THROWS_AS(exported({{"a", x[0]}, {"a.valid", x[0]}}), nd::DTypeError);
  CHECK_THROWS_AS(exported({{"a", x[0]}}, {{{"a", {"only"}}}}), nd::IndexError);
}

TEST_CASE("the analytics example gives one report from CSV and from Parquet, whatever the gaps") {
  const TemporaryFolder folder;
  write_file(folder / "events.csv",
             "\xEF\xBB\xBFuser,note,amount\r\nann,a,1\r\nbo,b,5\r\nann,,9\r\n,c,70\r\nann,d,\r\ncy,e,\r\nann,f,"
             "2\r\nann,g,4\r\n");
  write_file(folder / "users.csv", "user,age\ndee,50\ncy,\nann,31\n");
  const auto file = checked(arrow::io::FileOutputStream::Open(folder / "events.parquet"));
  examples::check(parquet::arrow::WriteTable(*examples::read_file(folder / "events.csv", "user"),
                                             arrow::default_memory_pool(), file, 3));
  examples::check(file->Close());
  for (const char* events : {"events.csv", "events.parquet"}) {
    const Outcome outcome = run_program("example_analytics", folder / events + " " + folder / "users.csv");
    INFO(outcome.errors);
    CHECK(outcome.out == R"("user","age","count","mean","median","first","second","third"
"ann",31,4,4,3,9,4,2
"bo",nan,1,5,5,5,nan,nan
"cy",nan,0,nan,nan,nan,nan,nan
)");
  }
  CHECK(mentions(run_program("example_analytics", folder / "users.csv" + " " + folder / "users.csv").errors,
                 {"no column 'amount'"}));
}

}  // namespace
}  // namespace tests
