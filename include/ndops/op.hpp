// Declares and registers ops. For authors of ops.
#pragma once

#include <functional>
#include <ndops/error.hpp>
#include <ndops/launch.hpp>
#include <ndops/option.hpp>

namespace NDOPS_API ndops {

namespace detail {
struct Operation;
}

/// What an op's `infer` works with: it checks the inputs' metadata, throws if they are bad, and states the outputs.
class Inference {
 public:
  /// How many inputs there are, up to the last that was given.
  virtual int input_count() const = 0;
  /// False for an optional input that was left out.
  virtual bool has_input(int i) const = 0;
  /// Whether an input was given as a C++ number.
  virtual bool is_number(int i) const = 0;
  /// An input's dtype and layout. A number is an array of rank 0.
  virtual const ArrayInfo& input(int i) const = 0;
  /// The caller's array for an output, in an op that declares `needs_out`.
  virtual ArrayInfo supplied_output(int i) const = 0;

  /// States the next output.
  virtual void add_output(DType dtype, const Shape& shape, Order order = Order::C) = 0;
  /// States the next output, whose shape the helper will give to `Launch::resolve_output`.
  virtual void add_unsized_output(DType dtype) = 0;
  /// Has an input cast before the helper sees it.
  virtual void cast_input(int i, DType dtype) = 0;
  /// Says that the helper takes any nonzero byte of a bool input as true. Otherwise bools that others may have written
  /// are copied first, so that each is 0 or 1.
  virtual void accept_any_bool_byte(int i) = 0;
  /// Has the helper run even if every output is empty, so that it can report bad data.
  virtual void always_run() = 0;

 protected:
  ~Inference() = default;
};

/// The input that a helper can take as an output too. Other overlaps are staged through a temporary.
enum class InPlace : std::uint8_t { never, matching_input, any_input };

/// Everything about an op. It is a kernel (`infer` and the helpers), a `view`, or a composition of other ops.
template <class Options>
struct Declaration {
  std::string name{};
  std::vector<std::string> synonyms{};
  std::string doc{};
  std::vector<InputInfo> inputs{};
  std::vector<std::string> outputs{};
  std::vector<Option<Options>> options{};

  /// Whether the output takes its shape from an array that the caller must supply.
  bool needs_out = false;
  /// Whether the one output of a composition, or of an op that `needs_out`, stands for any number of arrays.
  bool output_repeats = false;
  InPlace in_place = InPlace::never;
  /// Whether the CUDA helper takes one-element inputs from the host, which saves their upload.
  bool scalars_by_value = false;
  std::function<void(Inference&, const Options&)> infer{};
  std::function<void(Launch&, const Options&)> cpu{};
  std::function<void(Launch&, const Options&)> cuda{};

  std::function<NDArray(const NDArray&, const Options&)> view{};
  /// An optional input that was left out is past the end of the span, or is not `is_usable()`.
  std::function<Arrays(std::span<const NDArray>, const Options&, const Context&)> compose{};

  /// The dtype for input `i`, which is a number. By default that of the arrays whose inputs accept the same dtypes,
  /// unless the number is of a higher kind.
  std::function<DType(Arguments inputs, int i)> number_dtype{};
  /// Whether it waits for the GPU, as it must if the size of a result depends on the data. No graph can hold it.
  bool waits = false;
  /// The dtypes that an output may have, besides the real ones and those that an input accepts.
  DTypeSet more_output_dtypes{};
  /// For the library's own ops. Describes a call to `fuse`, or returns false if it needs a kernel of its own.
  std::function<bool(const Inference&, const Options&, detail::Operation&)> fusible{};
};

namespace detail {

/// A declaration without its options type, as the registry and the executor hold it.
struct ErasedOp {
  OpInfo info;
  std::vector<ErasedOption> options;
  InPlace in_place;
  bool scalars_by_value;
  std::function<void(Inference&, const void*)> infer;
  std::function<void(Launch&, const void*)> cpu, cuda;
  std::function<NDArray(const NDArray&, const void*)> view;
  std::function<Arrays(std::span<const NDArray>, const void*, const Context&)> compose;
  std::function<DType(Arguments, int)> number_dtype;
  std::function<bool(const Inference&, const void*, Operation&)> fusible;
  DTypeSet output_dtypes;
  Arrays (*run_by_name)(const ErasedOp&, Arguments, const Attributes&, const Call&);
  std::shared_ptr<const void> (*copy_options)(const void*);
};

/// The one executor.
Arrays run(const ErasedOp& op, Arguments inputs, const void* options, const Call& call);
void set_options(const ErasedOp& op, const Attributes& attributes, void* options);
/// Keeps `op` until the process ends, so that it can be used while globals are being destroyed.
const ErasedOp& keep(ErasedOp op);

template <class Result, class First, class Options, class... Rest>
std::function<Result(First, const void*, Rest...)> erase(std::function<Result(First, const Options&, Rest...)> f) {
  if (!f) return nullptr;
  return [f = std::move(f)](First first, const void* options, Rest... rest) {
    return f(first, *static_cast<const Options*>(options), rest...);
  };
}

}  // namespace detail

/// A handle on a declared op, whatever its options.
class AnyOp {
 public:
  /// For the library's own use.
  const detail::ErasedOp& erased() const { return *op_; }

 protected:
  explicit AnyOp(detail::ErasedOp op) : op_(&detail::keep(std::move(op))) {}

 private:
  const detail::ErasedOp* op_;
};

/// A declared op. Calling it runs the executor without a lookup.
template <class Options>
class Op : public AnyOp {
 public:
  /// Checks a declaration, and throws if it cannot work.
  explicit Op(Declaration<Options> d)
      : AnyOp({{d.name, d.synonyms, d.doc, d.inputs, d.outputs, {}, d.needs_out, d.output_repeats, d.waits},
               {d.options.begin(), d.options.end()},
               d.in_place,
               d.scalars_by_value,
               detail::erase(d.infer),
               detail::erase(d.cpu),
               detail::erase(d.cuda),
               detail::erase(d.view),
               detail::erase(d.compose),
               d.number_dtype,
               detail::erase(d.fusible),
               d.more_output_dtypes,
               run_by_name,
               copy_options}) {}

  /// Runs the op: `op({x, 2}, {.axis = 0})`.
  Arrays operator()(Arguments inputs, const Options& options = {}, const Call& call = {}) const {
    return detail::run(erased(), inputs, &options, call);
  }

 private:
  static Arrays run_by_name(const detail::ErasedOp& op, Arguments inputs, const Attributes& attributes,
                            const Call& call) {
    Options options{};
    detail::set_options(op, attributes, &options);
    return detail::run(op, inputs, &options, call);
  }
  static std::shared_ptr<const void> copy_options(const void* options) {
    if constexpr (std::copy_constructible<Options>) {
      return std::make_shared<Options>(*static_cast<const Options*>(options));
    } else {
      throw CaptureError("cannot be recorded, because its options cannot be copied");
    }
  }
};

/// Makes an op callable by name. Throws if its name or a synonym is taken.
void register_op(const AnyOp& op);

}  // namespace NDOPS_API ndops
