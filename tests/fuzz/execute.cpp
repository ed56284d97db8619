// Runs any op by name, on arrays of any dtype, shape and strides, with any attributes. It may refuse, but only with an
// ndops::Error.
#include <fuzzer/FuzzedDataProvider.h>

#include <cmath>
#include <ndops/ndops.hpp>

namespace nd = ndops;

namespace {

/// Refuses what would take long to fill.
class ScarceMemory final : public nd::MemoryResource {
 public:
  void* allocate(std::size_t bytes, nd::StreamHandle /*stream*/) override {
    if (bytes > 1 << 20) throw nd::OutOfMemoryError(bytes, "scarce");
    return ::operator new(bytes);
  }
  void deallocate(void* block, std::size_t /*bytes*/, nd::StreamHandle /*stream*/) noexcept override {
    ::operator delete(block);
  }
};

class Chooser : public FuzzedDataProvider {
 public:
  using FuzzedDataProvider::FuzzedDataProvider;

  std::int64_t up_to(std::int64_t most) { return ConsumeIntegralInRange<std::int64_t>(0, most); }

  std::int64_t integer() {
    constexpr std::int64_t kEdges[] = {INT64_MIN, INT64_MIN + 1, INT32_MIN, INT32_MAX, 1LL << 32, 1LL << 56, INT64_MAX};
    return up_to(7) < 7 ? up_to(12) - 4 : ConsumeBool() ? PickValueInArray(kEdges) : ConsumeIntegral<std::int64_t>();
  }

  /// Subscripts for `einsum`, the only op that takes text.
  std::string text() {
    std::string subscripts;
    for (auto count = up_to(12); count > 0; --count)
      subscripts += PickValueInArray({"i", "j", "k", "l", ",", "->", "...", " "});
    return subscripts;
  }

  nd::Attribute attribute(const nd::OptionInfo& option) {
    const std::string& type = option.type;
    if (up_to(15) == 15) return nd::Attribute::parse(ConsumeRandomLengthString(12));
    if (type == "true or false") return ConsumeBool();
    if (!option.choices.empty()) return option.choices[up_to(std::ssize(option.choices) - 1)];
    if (type == "text") return text();
    if (type == "C or F") return ConsumeBool() ? "C" : "F";
    if (type == "a number" && ConsumeBool()) return std::bit_cast<double>(ConsumeIntegral<std::uint64_t>());
    if (type.ends_with("number") || type.ends_with("numbers")) {
      if (ConsumeBool()) return static_cast<double>(up_to(8)) / 8;  // shares and probabilities
    }
    if (!type.starts_with("a list")) return integer();
    nd::Attribute::List list(up_to(4));
    for (std::int64_t& item : list) item = integer();
    return list;
  }

  /// Indices that are in range, or the offsets of the first input's rows. Random bits would nearly always be refused.
  std::vector<std::int64_t> plausible(std::int64_t count, const std::vector<std::uint8_t>& pattern) {
    std::vector<std::int64_t> values(count);
    const std::int64_t limit = ConsumeBool() ? rows_ : up_to(5);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = pattern[i % pattern.size()] * limit / 256;
    if (ConsumeBool()) return values;
    std::ranges::sort(values);
    values.front() = 0;
    values.back() = limit;
    return values;
  }

  /// Each has memory of its own, of exactly its reach, so that a stray access is caught.
  nd::NDArray array(const nd::Shape& shape, nd::DType dtype) {
    nd::Dims strides = nd::ShapeInfo(shape, ConsumeBool() ? nd::Order::F : nd::Order::C).strides();
    std::int64_t first = 0, count = 1;
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (up_to(3) == 3) strides[axis] *= up_to(4) - 2;
      const std::int64_t reach = std::max<std::int64_t>(shape[axis] - 1, 0) * strides[axis];
      first -= std::min<std::int64_t>(reach, 0);
      count += std::abs(reach);
    }
    const auto memory = std::make_shared<std::vector<std::uint8_t>>(count * size_of(dtype));
    const std::vector<std::uint8_t> pattern = ConsumeBytes<std::uint8_t>(up_to(24));
    for (std::size_t i = 0; !pattern.empty() && i < memory->size(); ++i) {
      (*memory)[i] = pattern[i % pattern.size()] & (dtype == nd::DType::boolean ? 1 : 255);
    }
    if (!pattern.empty() && ConsumeBool()) {
      nd::NDArray::wrap(memory->data(), nd::ShapeInfo({count}), dtype, nd::Context::cpu(), memory)
          .assign(nd::NDArray::from(plausible(count, pattern)).astype(dtype));
    }
    return nd::NDArray::wrap(memory->data() + first * size_of(dtype), {shape, strides}, dtype, nd::Context::cpu(),
                             memory);
  }

  nd::NDArray array(const nd::Arrays& earlier) {
    if (!earlier.empty() && earlier[0].rank() > 0) rows_ = earlier[0].extent(0);
    const nd::DType dtype = earlier.empty() || ConsumeBool() ? PickValueInArray(nd::kDTypes) : earlier[0].dtype();
    if (!earlier.empty() && ConsumeBool()) return array(earlier[0].shape(), dtype);
    nd::Shape shape = nd::Shape::filled(static_cast<int>(up_to(4)), 0);
    std::int64_t room = 5000;
    for (std::int64_t& extent : shape) {
      extent = up_to(std::min<std::int64_t>(up_to(3) < 3 ? 5 : room, room));
      room /= std::max<std::int64_t>(extent, 1);
    }
    return array(shape, dtype);
  }

 private:
  std::int64_t rows_ = 1;
};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const std::vector<std::string> kOps = nd::list_ops();
  static const nd::Context kContext = nd::Context::cpu().with_memory(std::make_shared<ScarceMemory>());
  Chooser choose(bytes, size);
  const nd::OpInfo& op = nd::describe(kOps[choose.up_to(std::ssize(kOps) - 1)]);

  nd::Attributes attributes;
  for (const nd::OptionInfo& option : op.options) {
    if (option.required || choose.ConsumeBool()) attributes.push_back({option.name, choose.attribute(option)});
  }
  nd::Arrays inputs;
  for (const nd::InputInfo& input : op.inputs) {
    for (auto count = input.count == nd::InputCount::one ? 1 : choose.up_to(3); count > 0; --count) {
      inputs.push_back(choose.array(inputs));
    }
  }
  try {
    nd::Call call{.context = kContext};
    if (op.needs_out) call.out = {choose.array(inputs)};
    const nd::Arrays results = nd::execute(op.name, inputs, attributes, call);

    call.out.clear();
    for (const nd::NDArray& result : results) {
      const auto is_small = [](std::int64_t extent) { return extent <= 5000; };
      if (result.size() == 0 || result.size() > 20000 || !std::ranges::all_of(result.shape(), is_small)) return 0;
      call.out.push_back(!inputs.empty() && choose.ConsumeBool() ? inputs[0]
                                                                 : choose.array(result.shape(), result.dtype()));
    }
    nd::execute(op.name, inputs, attributes, call);
  } catch (const nd::Error&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
