// Declares an op for each functor in the lists that end arithmetic.hpp, logic.hpp and maths.hpp.
#include <ndops/operators.hpp>

#include "ops/complex/helpers.hpp"
#include "ops/declare/declare.hpp"
#include "ops/declare/numbers.hpp"
#include "ops/elementwise/helpers.hpp"
#include "ops/engine/parts.hpp"
#include "ops/fusion/helpers.hpp"
#include "shape/broadcast.hpp"

namespace ndops {

using namespace detail;

namespace {

using namespace elementwise;

/// What the op of this name does to complex numbers, if it computes with them.
std::optional<ComplexOp> complex_form(std::string_view name) {
  constexpr std::pair<std::string_view, ComplexOp> kForms[] = {
      {"add", ComplexOp::add},           {"subtract", ComplexOp::subtract}, {"multiply", ComplexOp::multiply},
      {"divide", ComplexOp::divide},     {"equal", ComplexOp::equal},       {"not_equal", ComplexOp::not_equal},
      {"negative", ComplexOp::negative}, {"abs", ComplexOp::abs},           {"exp", ComplexOp::exp},
      {"sqrt", ComplexOp::sqrt}};
  for (const auto& [own, form] : kForms) {
    if (own == name) return form;
  }
  return std::nullopt;
}

/// A functor's constants, as values.
struct Rules {
  OpDoc doc;
  int inputs;
  Domain domain;
  bool returns_bool, has_condition, is_comparison;
  std::optional<ComplexOp> on_complex = complex_form(doc.name);

  const char* name_of(int input) const {
    if (has_condition) return std::array{"condition", "a", "b"}[input];
    return inputs == 2 ? std::array{"a", "b"}[input] : std::array{"x", "low", "high"}[input];
  }

  DTypeSet accepted(int input) const {
    const bool takes_complex = on_complex || (has_condition && input > 0);
    return takes_complex ? accepted_reals() | DTypeSet::complexes() : accepted_reals();
  }

  DTypeSet accepted_reals() const {
    if (domain == Domain::bits || domain == Domain::integers) return DTypeSet::integers() | DTypeSet{DType::boolean};
    return domain == Domain::numbers && inputs == 1 ? DTypeSet::integers() | DTypeSet::floats() : DTypeSet::reals();
  }

  /// `op` is an Inference or a Launch.
  DType working_dtype(const auto& op) const {
    if (domain == Domain::logical) return DType::boolean;
    bool needs_floats = domain == Domain::real;
    for (int i = 0; needs_floats && i < inputs; ++i) needs_floats = !is_floating(part_dtype(op.input(i).dtype));
    if (needs_floats) return DType::float64;
    DType dtype = op.input(inputs - 1).dtype;
    for (int i = has_condition ? 1 : 0; i < inputs - 1; ++i) dtype = promote(op.input(i).dtype, dtype);
    if (dtype == DType::boolean && (domain == Domain::numbers || domain == Domain::integers)) {
      fail<DTypeError>("'a' or 'b' must be a number, got bool and bool");
    }
    return dtype;
  }

  /// The dtype in which the functor takes each input. Casting an input to its own changes none of them.
  std::array<DType, 3> working_dtypes(const auto& op) const {
    if (is_comparison) {
      const DType a = op.input(0).dtype, b = op.input(1).dtype;
      const std::optional<DType> common = lossless_dtype(a, b);
      if (common) return {*common, *common};
      return {is_complex(a) ? DType::complex128 : widest_dtype(a), is_complex(b) ? DType::complex128 : widest_dtype(b)};
    }
    const DType dtype = working_dtype(op);
    return {has_condition ? DType::boolean : dtype, dtype, dtype};
  }

  /// Other inputs are converted as they load. One element is cast first, so that the others need no conversion. So is
  /// what becomes a bool or a complex number, or may round to a 16-bit float, for which the kernels have no type.
  static bool is_cast_first(const ArrayInfo& input, DType dtype) {
    return input.dtype != dtype && (input.size() == 1 || dtype == DType::boolean || is_complex(dtype) ||
                                    (is_floating(dtype) && size_of(dtype) == 2 && size_of(input.dtype) > 1));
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
    const std::array<DType, 3> dtypes = working_dtypes(op);
    for (int i = 0; i < inputs; ++i) {
      if (is_cast_first(op.input(i), dtypes[i])) op.cast_input(i, dtypes[i]);
      else if (dtypes[i] != DType::boolean || (has_condition && i == 0)) op.accept_any_bool_byte(i);
    }
    const DType dtype = on_complex == ComplexOp::abs ? part_dtype(dtypes[0]) : dtypes[inputs - 1];
    op.add_output(returns_bool ? DType::boolean : dtype, shape);
  }

  DType number_dtype(Arguments given, int position) const {
    if (domain == Domain::logical || (has_condition && position == 0)) return DType::boolean;
    std::optional<DType> beside;
    for (int i = has_condition ? 1 : 0; i < inputs; ++i) {
      if (const NDArray* array = given.array(i)) beside = promote(beside.value_or(array->dtype()), array->dtype());
    }
    const Scalar number = *given.number(position);
    if (is_comparison) return dtype_for_comparing(number, beside);
    const DType dtype = dtype_for(number, beside);
    return domain == Domain::real && !number.fits(dtype) ? DType::float64 : dtype;
  }
};

/// The functor that an op's options choose.
template <class List>
const List& chosen(const List& functor, const NoOptions& /*options*/) {
  return functor;  // NOLINT(bugprone-return-const-ref-from-parameter)
}
Maths chosen(const Maths& functor, const GeluOptions& options) { return options.approximate ? GeluTanh() : functor; }

/// For a call with a complex input.
void run_on_complex(auto launch, const Rules& rules) {
  const Operand &out = launch->output(0), &last = launch->input(rules.inputs - 1);
  if (rules.on_complex) {
    // Only a comparison can have a real input here, and it is symmetric.
    const Operand& first = launch->input(0);
    const bool swaps = !is_complex(first.dtype);
    return helpers::apply_complex(launch, *rules.on_complex, out, swaps ? last : first, swaps ? first : last);
  }
  for_each_word(out.dtype, [&](Word word) {
    const Operand to = word(out), a = word(launch->input(1)), b = word(last);
    helpers::apply(launch, Logic(Where()),
                   {to, {&launch->input(0), &a, &b}, {DType::boolean, to.dtype, to.dtype}, false});
  });
}

template <class List, class Options = NoOptions>
Op<Options> declare(const List& functor, const std::vector<Option<Options>>& options = {}) {
  const Rules rules = std::visit(
      []<class F>(const F&) {
        return Rules{F::kDoc, F::kInputs, F::kDomain, F::kReturnsBool, F::kHasCondition, F::kIsComparison};
      },
      functor);
  Declaration<Options> declaration{.name = rules.doc.name,
                                   .doc = rules.doc.doc,
                                   .outputs = {"result"},
                                   .options = options,
                                   .in_place = InPlace::any_input,
                                   .scalars_by_value = true,
                                   .infer = [rules](Inference& op, Options) { rules.infer(op); },
                                   .number_dtype = std::bind_front(&Rules::number_dtype, rules)};
  declaration.fusible = [functor, rules](const Inference& op, const Options& given, Operation& operation) {
    operation.dtypes = rules.working_dtypes(op);
    operation.functor = number_of(chosen(functor, given));
    return true;
  };
  if (rules.doc.synonym != nullptr) declaration.synonyms = {rules.doc.synonym};
  for (int i = 0; i < rules.inputs; ++i) declaration.inputs.push_back({rules.name_of(i), rules.accepted(i)});
  return kernel_op(std::move(declaration), [functor, rules](auto launch, const Options& given) {
    const std::array<DType, 3> dtypes = rules.working_dtypes(*launch);
    if (is_complex(dtypes[0]) || is_complex(dtypes[1])) return run_on_complex(launch, rules);
    MapJob job{launch->output(0), {}, dtypes, rules.is_comparison && dtypes[0] != dtypes[1]};
    for (int i = 0; i < rules.inputs; ++i) job.inputs[i] = &launch->input(i);
    helpers::apply(launch, chosen(functor, given), job);
  });
}

template <class... Functors>
void declare_all(std::vector<AnyOp>& ops, const std::variant<Functors...>& /*list*/) {
  const auto is_gelu = []<class F>(const F&) { return OneOf<F, Gelu, GeluTanh>; };
  for (const auto& functor : {std::variant<Functors...>(Functors())...}) {
    if (!std::visit(is_gelu, functor)) ops.push_back(declare(functor));
  }
}

const auto& gelu_op() {
  static const auto kOp = declare<Maths, GeluOptions>(
      Gelu(), {{"approximate", &GeluOptions::approximate, "Take the tanh form, and not the erf form."}});
  return kOp;
}

/// NumPy's `same_kind` rule, under which a signed integer does not go into an unsigned one.
bool casts_within_kind(DType from, DType to) {
  return kind_of(from) == kind_of(to) && !(is_signed_integer(from) && is_unsigned_integer(to));
}

}  // namespace

std::vector<AnyOp> detail::elementwise_ops() {
  std::vector<AnyOp> ops{gelu_op()};
  declare_all(ops, Arithmetic());
  declare_all(ops, Logic());
  declare_all(ops, Maths());
  return ops;
}

NDArray detail::run_elementwise(const ErasedOp& op, Arguments inputs, const Call& call) {
  const NoOptions options;
  return only(run(op, inputs, &options, call));
}

NDArray gelu(Argument x, const GeluOptions& options, const Call& call) { return only(gelu_op()({x}, options, call)); }

NDArray detail::update(const NDArray& a, Argument b, decltype(&add) op) {
  if (const NDArray* other = b.array(); other != nullptr && promote(a.dtype(), other->dtype()) != a.dtype()) {
    const NDArray wide = op(a, b, {}, {});
    if (wide.shape() == a.shape() && casts_within_kind(wide.dtype(), a.dtype())) {
      a.assign(wide);
      return a;
    }
  }
  return op(a, b, {}, {.out = {a}});  // which refuses a result that does not suit `a`
}

}  // namespace ndops
