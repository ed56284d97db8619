// Arrow's part of the job: reading and writing files.
#pragma once

#include <arrow/c/bridge.h>
#include <arrow/csv/api.h>
#include <arrow/io/file.h>
#include <arrow/io/stdio.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>

#include <ndops/arrow.hpp>

namespace examples {

namespace nd = ndops;

inline void check(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <class T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

/// Reads a Parquet or a CSV file, with the column `key` as a dictionary of strings.
inline std::shared_ptr<arrow::Table> read_file(const std::string& path, const std::string& key) {
  const auto file = checked(arrow::io::ReadableFile::Open(path));
  if (path.ends_with(".parquet")) {
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(file));
    parquet::ArrowReaderProperties properties;
    properties.set_read_dictionary(builder.raw_reader()->metadata()->schema()->ColumnIndex(key), true);
    return checked(checked(builder.properties(properties)->Build())->ReadTable());
  }
  auto types = arrow::csv::ConvertOptions::Defaults();
  types.column_types[key] = arrow::dictionary(arrow::int32(), arrow::utf8());
  types.strings_can_be_null = true;
  return checked(checked(arrow::csv::TableReader::Make({}, file, {}, {}, types))->Read());
}

inline nd::NamedArrays read_table(const std::string& path, const std::string& key,
                                  const nd::FromArrowOptions& options) {
  ArrowArrayStream stream;
  check(arrow::ExportRecordBatchReader(std::make_shared<arrow::TableBatchReader>(read_file(path, key)), &stream));
  return nd::from_arrow(&stream, options);
}

inline void print_csv(ArrowSchema* schema, ArrowArray* array) {
  arrow::io::StdoutStream out;
  check(arrow::csv::WriteCSV(*checked(arrow::ImportRecordBatch(array, schema)), {}, &out));
}

}  // namespace examples
