#include "tests/bench/workload.hpp"

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>

#include "docs/examples/neighbours.hpp"
#include "docs/examples/roc_auc.hpp"
#include "tests/bench/data.hpp"

namespace bench {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::istringstream stream(text);
  std::vector<std::string> parts;
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

nd::Dims integers(const std::string& text, char separator) {
  nd::Dims dims;
  for (const std::string& part : split(text, separator)) dims.push_back(std::stoll(part));
  return dims;
}

Distribution distribution_named(const std::string& name) {
  const std::vector<std::string> names{"random", "sorted", "reversed", "equal",  "few",
                                       "masked", "nans",   "narrow",   "sparse", "near_one"};
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw nd::ArgumentError("unknown data '" + name + "'");
  return static_cast<Distribution>(found - names.begin());
}

nd::NDArray random_array(nd::Shape shape, nd::DType dtype, const std::string& layout, const std::string& data,
                         double density = 0) {
  static std::mt19937_64 seeds{std::random_device()()};
  if (layout == "transposed") std::ranges::reverse(shape);
  const std::int64_t skipped = layout == "offset" ? 1 : 0;
  const nd::NDArray flat = nd::NDArray::empty({nd::ShapeInfo(shape).size() + skipped}, dtype);
  fill_randomly(flat, distribution_named(data), density, seeds());
  const nd::NDArray array = flat[nd::Range{.start = skipped}].reshape(shape);
  return layout == "transposed" ? array.transpose() : array;
}

}  // namespace

Workload::Workload(std::map<std::string, std::string> row)
    : id(row["id"]),
      op(row["op"]),
      param(row["param"]),
      layout(row["layout"]),
      data(row["data"]),
      dtype(nd::parse_dtype(row["dtype"])),
      shape(integers(row["shape"], 'x')),
      axes(integers(row["axes"], ' ')),
      in_place_(layout == "in_place"),
      replayed_(row["calls"] == "replayed"),
      registered_op_(op == "permute_copy" ? "copy"
                     : op == "add_row"    ? "add"
                                          : op) {
  if (data.empty()) data = op.starts_with("nonzero") ? "sparse" : op == "cumprod" ? "near_one" : "random";
  if (op == "sampling" || op == "roc_auc" || op == "neighbours" || op == "argsort_take") return;
  for (const nd::OptionInfo& option : nd::describe(registered_op_).options) {
    if (option.name == "axis") attributes.push_back({"axis", axes[0]});
    if (option.name == "axes") attributes.push_back({"axes", axes});
    if (option.required) attributes.push_back({option.name, nd::Attribute::parse(param)});
  }
  for (const std::string& setting : split(row["attributes"], ' '))
    attributes.push_back(nd::NamedAttribute::parse(setting));
}

nd::Arrays Workload::inputs() const {
  nd::Arrays arrays{random_array(shape, dtype, layout, data, data == "sparse" ? std::stod(param) : 0)};
  const nd::NDArray x = arrays[0];
  if (data == "sorted" || data == "reversed") nd::sort(x, {axes[0], data == "reversed"}, {.out = {x}});
  if (op == "sort_by_key") arrays.push_back(random_array(shape, nd::DType::float32, layout, "random"));
  if (op == "sampling") arrays.push_back(nd::random_uniform({.shape = {shape[0]}, .seed = 1}));
  if (op == "roc_auc") arrays.push_back(random_array(shape, nd::DType::boolean, "", "sparse", 0.5));
  if (op == "add" || op == "matmul") arrays.push_back(random_array(shape, dtype, layout, "random"));
  if (op == "cumsumprod") arrays.push_back(random_array(shape, dtype, layout, "near_one"));
  if (op == "add_row") arrays.push_back(random_array({shape.back()}, dtype, "", "random"));
  if (op == "matrix_set_diag") arrays.push_back(random_array(x.diagonal().shape(), dtype, "", "random"));
  return arrays;
}

nd::Arrays Workload::run(const nd::Arrays& inputs, const nd::Context& context) const {
  if (!replayed_) return call(inputs, context);
  if (!graph_)
    graph_ = std::make_shared<nd::Graph>([=, this] { return call(inputs, nd::Context::current()); }, context);
  return graph_->replay();
}

nd::Arrays Workload::call(const nd::Arrays& inputs, const nd::Context& context) const {
  if (op == "argsort_take") {
    const nd::NDArray order =
        nd::argsort(inputs[0], {.descending = true}).slice(nd::all, nd::Range{0, std::stoll(param)});
    return {nd::take_along_axis(inputs[0], order), order};
  }
  if (op == "sampling") return {nd::sample(inputs[0], inputs[1], {.top_k = std::stoll(param), .top_p = 0.9})};
  if (op == "roc_auc") return {nd::NDArray::scalar(examples::roc_auc(inputs[0], inputs[1]))};
  if (op == "neighbours") return {examples::nearest_neighbours(inputs[0], std::stoll(param)).columns};
  return nd::execute(registered_op_, op == "permute_copy" ? nd::Arrays{inputs[0].permute(axes)} : inputs, attributes,
                     {in_place_ ? nd::Arrays{inputs[0]} : nd::Arrays{}, context});
}

double Workload::floor_bytes(const nd::Arrays& inputs, const nd::Arrays& outputs) const {
  const auto bytes = [](const nd::NDArray& array) {
    return static_cast<double>(array.size() * size_of(array.dtype()));
  };
  if (in_place_ && op == "matrix_set_diag") return 2 * bytes(inputs[1]);
  double total = 0;
  for (const nd::NDArray& array : inputs) total += bytes(array);
  for (const nd::NDArray& array : outputs) total += bytes(array);
  return total;
}

std::vector<Workload> read_workloads(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw nd::FileError("cannot read '" + path + "'");
  const std::vector<std::string> columns = split(line, ',');
  std::vector<Workload> workloads;
  while (std::getline(file, line)) {
    std::map<std::string, std::string> row;
    for (std::size_t i = 0; const std::string& cell : split(line, ',')) row[columns.at(i++)] = cell;
    workloads.emplace_back(row);
  }
  return workloads;
}

}  // namespace bench
