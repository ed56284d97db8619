#include "tests/ops/trial.hpp"

#include <algorithm>

#include "tests/support/checks.hpp"
#include "tests/support/metered_memory.hpp"

namespace tests {

/// Seeds this far apart choose the same dtypes and layouts.
constexpr std::uint64_t kSeedsOfOneForm = 16;

Trial::Trial(const OpCases& cases, const Sample& sample, DType dtype, Layout layout, std::uint64_t seed,
             std::optional<Data> data)
    : cases_(cases),
      sample_(sample),
      layout_(layout),
      seed_(seed),
      description_(cases.op + ", seed " + std::to_string(seed)) {
  for (std::size_t i = 0; i < sample.shapes.size(); ++i) {
    const std::vector<Data>& kinds = sample.data.empty() ? cases.data : sample.data;
    const Data listed = kinds[std::min(i, kinds.size() - 1)],
               kind = needs_integers(listed) ? listed : data.value_or(listed);
    const bool adds_up = kind == Data::offsets || kind == Data::counts;
    DType own = i == 0 ? dtype : sample.other_dtype.value_or(dtype);
    if (i > 0 && needs_integers(kind)) own = nd::kRealDTypes[1 + seed / 2 % 8];
    if (adds_up && highest(own) < sample.bound) own = DType::int32;
    // Half the time, the other inputs are laid out differently from the first.
    const Layout own_layout = (i > 0 && seed % 2 == 0) || (adds_up && layout == Layout::broadcast) ? Layout::c : layout;
    fenced_.emplace_back(random_tensor(own, sample.shapes[i], kind, seed * 8 + i, sample.bound), own_layout);
    given_.push_back(to_tensor(fenced_.back().array()));
    if (i + 1 < sample.shapes.size() || !nd::describe(cases.op).needs_out) inputs_.push_back(fenced_.back().array());
    description_ += ", " + std::string(nd::to_string(own)) + to_string(sample.shapes[i]) + " " + to_string(own_layout);
  }
  for (const auto& [name, value] : sample.attributes) description_ += ", " + name + "=" + nd::to_string(value);
  wanted_ = cases.reference(given_, Settings(sample.attributes));
}

void Trial::check(const nd::Arrays& results, const std::string& how) const {
  INFO(description_ << ", " << how);
  REQUIRE(results.size() == wanted_.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    INFO("output " << i);
    REQUIRE(difference(to_tensor(results[i]), wanted_[i], cases_.tolerance) == "");
  }
}

nd::Arrays Trial::required_outputs() const {
  if (!nd::describe(cases_.op).needs_out) return {};
  return {Fenced(wanted_[0].dtype, wanted_[0].shape, Layout::c).array()};
}

void Trial::check_by_name() const {
  INFO(description_);
  check(nd::execute(cases_.op, inputs_, sample_.attributes, {required_outputs()}), "by name");
}

void Trial::check_into(Layout layout) const {
  if (layout == Layout::broadcast) layout = Layout::c;
  std::vector<Fenced> outputs;
  nd::Call call;
  for (const Tensor& wanted : wanted_)
    call.out.push_back(outputs.emplace_back(wanted.dtype, wanted.shape, layout).array());
  INFO(description_);
  const nd::Arrays results = cases_.typed(inputs_, Settings(sample_.attributes), call);
  check(call.out, "into " + to_string(layout));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    REQUIRE(results.at(i).shares_buffer_with(call.out[i]));
    REQUIRE(outputs[i].fence_is_intact());
  }
  check_inputs();
}

void Trial::check_inputs() const {
  for (std::size_t i = 0; i < inputs_.size(); ++i) REQUIRE(difference(to_tensor(inputs_[i]), given_[i]) == "");
}

nd::Arrays Trial::outputs_in_place() const {
  if (layout_ == Layout::broadcast || wanted_.size() > inputs_.size()) return {};
  for (std::size_t i = 0; i < wanted_.size(); ++i) {
    if (given_[i].dtype != wanted_[i].dtype || given_[i].shape != wanted_[i].shape) return {};
  }
  return {inputs_.begin(), inputs_.begin() + std::ssize(wanted_)};
}

void Trial::check_in_place() const {
  const nd::Call call{outputs_in_place()};
  if (call.out.empty()) return;
  INFO(description_);
  cases_.typed(inputs_, Settings(sample_.attributes), call);
  check(call.out, "in place");
  for (const Fenced& input : fenced_) REQUIRE(input.fence_is_intact());
}

void Trial::check_running_out_of_memory() const {
  const auto memory = std::make_shared<MeteredMemory>(nd::Context::current());
  nd::Call call{outputs_in_place(), nd::Context::current().with_memory(memory)};
  if (const nd::Arrays required = required_outputs(); !required.empty()) call.out = required;
  // A copy on this side stays with its array, and would pass for a leak.
  for (const nd::Arrays& arrays : {inputs_, nd::Arrays(call.out)}) {
    for (const nd::NDArray& array : arrays) upload(array);
  }
  for (memory->refused = 0;; ++memory->refused) {
    INFO(description_ << ", refusing allocation " << memory->refused);
    memory->allocations = 0;
    try {
      check(nd::execute(cases_.op, inputs_, sample_.attributes, call), "by name");
      REQUIRE(memory->allocations <= memory->refused);
      return;
    } catch (const nd::OutOfMemoryError& error) {
      REQUIRE(mentions(error.what(), {cases_.op, std::to_string(error.bytes())}));
    }
    REQUIRE(memory->held == 0);
    check_inputs();
  }
}

void Trial::check_replayed(const Recorder& record) const {
  INFO(description_);
  const nd::Call call{required_outputs()};
  nd::Arrays used = inputs_;
  used.insert(used.end(), call.out.begin(), call.out.end());
  const auto replay = record(used, [&] { return nd::execute(cases_.op, inputs_, sample_.attributes, call); });
  check(replay(), "replayed");

  const Trial next(cases_, sample_, given_.empty() ? DType::int64 : given_[0].dtype, layout_, seed_ + kSeedsOfOneForm);
  for (std::size_t i = 0; i < inputs_.size(); ++i) inputs_[i].assign(next.inputs_[i], nd::Context::cpu());
  next.check(replay(), "replayed on new data");
}

std::vector<DType> dtypes_of(const std::string& op) {
  const auto& inputs = nd::describe(op).inputs;
  if (inputs.empty() ? !nd::describe(op).needs_out : inputs[0].count == nd::InputCount::optional) return {DType::int64};
  std::vector<DType> dtypes;
  std::ranges::copy_if(nd::kRealDTypes, std::back_inserter(dtypes), [&](DType dtype) {
    return (inputs.empty() || inputs[0].dtypes.contains(dtype)) &&
           (dtype != DType::boolean || !cases_of(op).needs_numbers);
  });
  return dtypes;
}

}  // namespace tests
