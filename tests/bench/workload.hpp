#pragma once

#include <map>
#include <ndops/ndops.hpp>
#include <string>
#include <vector>

namespace bench {

namespace nd = ndops;

/// A row of a list of workloads. docs/performance.md explains the columns.
struct Workload {
  std::string id, op, param, layout, data;
  nd::DType dtype;
  nd::Shape shape;
  nd::Dims axes;
  nd::Attributes attributes;

  explicit Workload(std::map<std::string, std::string> row);

  /// Fresh random ones.
  nd::Arrays inputs() const;
  nd::Arrays run(const nd::Arrays& inputs, const nd::Context& context) const;
  /// The bytes to read each input once and write each output once.
  double floor_bytes(const nd::Arrays& inputs, const nd::Arrays& outputs) const;

 private:
  nd::Arrays call(const nd::Arrays& inputs, const nd::Context& context) const;

  bool in_place_ = false, replayed_ = false;
  std::string registered_op_;
  /// Recorded on the inputs of the first run.
  mutable std::shared_ptr<nd::Graph> graph_;
};

std::vector<Workload> read_workloads(const std::string& path);

}  // namespace bench
