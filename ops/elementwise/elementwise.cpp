// Declares an op for each functor in the table.
#include "ops/common/declare.hpp"
#include "ops/common/numbers.hpp"
#include "ops/elementwise/helpers.hpp"
#include "ops/elementwise/run.hpp"
#include "shape/broadcast.hpp"

namespace ndops {
namespace {

using namespace elementwise;

/// A functor's constants, as values.
struct Rules {
  About about;
  int inputs;
  Domain domain;
  bool tests, chooses, compares;

  const char* name_of(int input) const {
    if (chooses) return std::array{"condition", "a", "b"}[input];
    return inputs == 2 ? std::array{"a", "b"}[input] : std::array{"x", "low", "high"}[input];
  }

  DTypeSet accepted() const {
    if (domain == Domain::bits || domain == Domain::integers) return DTypeSet::integers() | DTypeSet{DType::boolean};
    return domain == Domain::numbers && inputs == 1 ? DTypeSet::integers() | DTypeSet::floats() : DTypeSet::all();
  }

  DType working_dtype(const Inference& op) const {
    if (domain == Domain::truth) return DType::boolean;
    bool needs_floats = domain == Domain::real;
    for (int i = 0; needs_floats && i < inputs; ++i) needs_floats = !is_floating(op.input(i).dtype);
    if (needs_floats) return DType::float64;
    DType dtype = op.input(inputs - 1).dtype;
    for (int i = chooses ? 1 : 0; i < inputs - 1; ++i) dtype = promote(op.input(i).dtype, dtype);
    if (dtype == DType::boolean && (domain == Domain::numbers || domain == Domain::integers)) {
      fail<DTypeError>("'a' or 'b' must be a number, got bool and bool");
    }
    return dtype;
  }

  void infer(Inference& op) const {
    Shape shape = op.input(0).shape();
    for (int i = 1; i < inputs; ++i) {
      const Shape& own = op.input(i).shape();
      if (own.empty() || own == shape) continue;
      const std::optional<Shape> wider = broadcast_shapes(shape, own);
      if (!wider) fail<ShapeError>("'{}' must broadcast with {}, got {}", name_of(i), shape, own);
      shape = *wider;
    }
    const DType dtype = working_dtype(op);
    for (int i = 0; i < inputs; ++i) op.cast_input(i, chooses && i == 0 ? DType::boolean : dtype);
    op.add_output(tests ? DType::boolean : dtype, shape);
  }

  /// The array for argument `i`, among arrays that promote to `beside`.
  NDArray array_for(int i, ArrayOrScalar argument, std::optional<DType> beside) const {
    if (compares && beside == DType::boolean) beside = DType::uint8;  // it saves a cast to int64
    if (const Scalar* number = argument.number(); number != nullptr && !number->fits(dtype_for(*number, beside))) {
      // Such an integer is beyond every element, as an infinity is.
      if (compares) return detail::constant(NDArray::scalar(number_as<double>(*number) * INFINITY));
      if (domain == Domain::real || domain == Domain::truth) {
        return detail::constant(NDArray::scalar(number_as<double>(*number)));
      }
    }
    return as_array(name_of(i), argument, beside);
  }
};

struct Declared {
  Rules rules;
  Op<NoOptions> op;
};

template <class List>
Declared declare(const List& functor) {
  const Rules rules = std::visit(
      []<class F>(const F&) { return Rules{F::kAbout, F::kInputs, F::kDomain, F::kTests, F::kChooses, F::kCompares}; },
      functor);
  Declaration<NoOptions> declaration{.name = rules.about.name,
                                     .doc = rules.about.doc,
                                     .outputs = {"result"},
                                     .in_place = InPlace::any_input,
                                     .scalars_by_value = true,
                                     .infer = [rules](Inference& op, NoOptions) { rules.infer(op); }};
  if (rules.about.synonym != nullptr) declaration.synonyms = {rules.about.synonym};
  for (int i = 0; i < rules.inputs; ++i) declaration.inputs.push_back({rules.name_of(i), rules.accepted()});
  return {rules, kernel_op(std::move(declaration), [functor](auto on, NoOptions) { helpers::apply(on, functor); })};
}

/// In the order of the list.
template <class... Functors>
const auto& declared(const std::variant<Functors...>& /*list*/) {
  static const std::array kOps{declare(std::variant<Functors...>(Functors()))...};
  return kOps;
}

NDArray run_declared(const Declared& declared, std::initializer_list<ArrayOrScalar> arguments, const Call& call) {
  const Rules& rules = declared.rules;
  return on_behalf_of(rules.about.name, [&] {
    std::optional<DType> beside;
    const auto values = std::span(arguments).subspan(rules.chooses ? 1 : 0);
    if (std::ranges::any_of(values, &ArrayOrScalar::number)) {
      for (const ArrayOrScalar& value : values) {
        if (const NDArray* array = value.array()) beside = promote(beside.value_or(array->dtype()), array->dtype());
      }
    }
    // Calls `next` with argument `i` as an array, which is made only for a number.
    const auto with_array = [&](int i, const auto& next) {
      const ArrayOrScalar& argument = arguments.begin()[i];
      return argument.array() != nullptr ? next(*argument.array()) : next(rules.array_for(i, argument, beside));
    };
    return with_array(0, [&](const NDArray& a) {
      if (rules.inputs == 1) return only(declared.op({a}, {}, call));
      return with_array(1, [&](const NDArray& b) {
        if (rules.inputs == 2) return only(declared.op({a, b}, {}, call));
        return with_array(2, [&](const NDArray& c) { return only(declared.op({a, b, c}, {}, call)); });
      });
    });
  });
}

}  // namespace

NDArray elementwise::run(const Arithmetic& functor, std::initializer_list<ArrayOrScalar> arguments, const Call& call) {
  return run_declared(declared(functor)[functor.index()], arguments, call);
}
NDArray elementwise::run(const Logic& functor, std::initializer_list<ArrayOrScalar> arguments, const Call& call) {
  return run_declared(declared(functor)[functor.index()], arguments, call);
}
NDArray elementwise::run(const Maths& functor, std::initializer_list<ArrayOrScalar> arguments, const Call& call) {
  return run_declared(declared(functor)[functor.index()], arguments, call);
}

std::vector<AnyOp> elementwise_ops() {
  std::vector<AnyOp> ops;
  for (const Declared& entry : declared(Arithmetic())) ops.push_back(entry.op);
  for (const Declared& entry : declared(Logic())) ops.push_back(entry.op);
  for (const Declared& entry : declared(Maths())) ops.push_back(entry.op);
  return ops;
}

}  // namespace ndops
