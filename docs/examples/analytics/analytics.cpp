// For each user who has events: their age if it is known, and the count, mean, median and three largest of their
// amounts.
#include <cmath>
#include <iostream>
#include <ndops/ndops.hpp>

#include "files.hpp"

namespace nd = ndops;

namespace {

/// A column of whole numbers marks its gaps apart. This makes them NaN, as they are among floats.
nd::NDArray with_nans(const nd::NamedArrays& table, const std::string& name) {
  const nd::NDArray values = table[name].astype(nd::DType::float64);
  return table.contains(name + ".valid") ? nd::where(table[name + ".valid"], values, NAN) : values;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: example_analytics EVENTS USERS, each .csv or .parquet");
  nd::Labels labels;  // shared, so that a user has one code in both tables
  const nd::NamedArrays events =
      examples::read_table(argv[1], "user", {.names = {"user", "amount"}, .labels = &labels});
  const std::int64_t count = std::ssize(labels["user"]);
  const nd::NamedArrays users = examples::read_table(argv[2], "user", {.names = {"user", "age"}, .labels = &labels});

  const nd::NDArray user = nd::arange({.stop = count});
  const nd::NDArray age = nd::take(with_nans(users, "age"), nd::index_of(users["user"], user), {.fill = NAN});

  const nd::NDArray amount = with_nans(events, "amount"), is_whole = (events["user"] >= 0) & ~nd::isnan(amount);
  const auto [order, offsets] = nd::group(events["user"][is_whole], {.count = count});
  const nd::NDArray amounts = nd::take(amount[is_whole], order);
  const nd::NDArray largest = nd::take(amounts, nd::ragged_top_k(amounts, offsets, {.k = 3}).indices, {.fill = NAN});

  ArrowSchema schema;
  ArrowArray array;
  nd::to_arrow({{"user", user},
                {"age", age},
                {"count", nd::diff(offsets)},
                {"mean", nd::ragged_reduce(amounts, offsets, {.reduction = nd::Aggregate::mean})},
                {"median", nd::ragged_quantile(amounts, offsets, {.q = {0.5}})[0]},
                {"first", largest.slice(nd::all, 0)},
                {"second", largest.slice(nd::all, 1)},
                {"third", largest.slice(nd::all, 2)}},
               &schema, &array, {.labels = labels});
  examples::print_csv(&schema, &array);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
