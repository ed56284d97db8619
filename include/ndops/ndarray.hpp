#pragma once

#include <iosfwd>
#include <memory>
#include <ndops/axes.hpp>
#include <ndops/context.hpp>
#include <ndops/guard.hpp>
#include <ndops/index.hpp>
#include <ndops/scalar.hpp>
#include <ndops/shape_info.hpp>
#include <span>
#include <string>
#include <vector>

namespace NDOPS_API ndops {

namespace detail {
class Buffer;

template <class Values>
using ElementOf = std::remove_cvref_t<decltype(*std::data(std::declval<const Values&>()))>;
template <class Values>
concept ContiguousElements = Element<ElementOf<Values>> && requires(const Values& values) { std::span(values); };
}  // namespace detail

class Selection;

/// A handle on a strided array. Copies of the handle, and views, share the elements.
///
/// The elements move between host and GPU when they are needed on the other side, and only then.
class NDArray {
 public:
  /// An empty float32 vector.
  NDArray() : NDArray(empty({0})) {}
  NDArray(const NDArray&) = default;
  NDArray(NDArray&&) = default;
  /// Rebinds the handle. To write elements, use `assign`.
  NDArray& operator=(const NDArray&) & = default;
  NDArray& operator=(NDArray&&) & = default;
  ~NDArray() = default;

  /// An array whose elements are not yet set.
  static NDArray empty(const Shape& shape, DType dtype = DType::float32, Order order = Order::C);

  /// Copies of `values`, which are in C order.
  template <Element T>
  static NDArray from(const Shape& shape, std::span<const T> values) {
    return from_bytes(shape, dtype_of<T>, values.data(), values.size());
  }
  template <detail::ContiguousElements Values>
  static NDArray from(const Shape& shape, const Values& values) {
    return from(shape, std::span<const detail::ElementOf<Values>>(std::data(values), std::size(values)));
  }
  template <Element T>
  static NDArray from(const Shape& shape, std::initializer_list<T> values) {
    return from(shape, std::span<const T>(values));
  }
  template <Element T>
  static NDArray from(const Shape& shape, const std::vector<T>& values) {
    if constexpr (std::same_as<T, bool>) {  // vector<bool> packs its bits
      const std::vector<std::uint8_t> bytes(values.begin(), values.end());
      return from_bytes(shape, DType::boolean, bytes.data(), bytes.size());
    } else {
      return from(shape, std::span<const T>(values));
    }
  }
  /// The same, as a vector.
  template <Element T>
  static NDArray from(std::initializer_list<T> values) {
    return from({static_cast<std::int64_t>(values.size())}, values);
  }
  template <Element T>
  static NDArray from(const std::vector<T>& values) {
    return from({static_cast<std::int64_t>(values.size())}, values);
  }
  template <detail::ContiguousElements Values>
  static NDArray from(const Values& values) {
    return from({static_cast<std::int64_t>(std::size(values))}, values);
  }
  /// A rank-0 array of the value's own dtype.
  template <Element T>
  static NDArray scalar(T value) {
    return from_bytes({}, dtype_of<T>, &value, 1);
  }
  /// A rank-0 array of a dtype. The value converts as in `cast`, but an integer that does not fit is an error.
  static NDArray scalar(Scalar value, DType dtype);

  /// An array over the caller's memory on `context`'s device, whose first element is at `data`. Nothing is copied.
  /// `owner` is released once the last view has gone and queued work has finished with the memory.
  static NDArray wrap(void* data, const ShapeInfo& layout, DType dtype, const Context& context,
                      std::shared_ptr<void> owner = nullptr);
  /// The same, but read-only: whatever would write the elements throws AccessError.
  template <std::same_as<void> Void = void>  // a template, so that a null pointer picks the other
  static NDArray wrap(const std::type_identity_t<Void>* data, const ShapeInfo& layout, DType dtype,
                      const Context& context, std::shared_ptr<void> owner = nullptr) {
    return wrap(const_cast<void*>(data), layout, dtype, context, std::move(owner)).made_read_only();
  }

  /// The type of the elements.
  DType dtype() const { return usable().dtype_; }
  /// The shape and the strides together.
  const ShapeInfo& shape_info() const { return usable().layout_; }
  /// The extent of each axis.
  const Shape& shape() const { return shape_info().shape(); }
  /// The distance between neighbours along each axis, in elements.
  const Dims& strides() const { return shape_info().strides(); }
  /// The number of axes.
  int rank() const { return shape_info().rank(); }
  /// The number of elements.
  std::int64_t size() const { return shape_info().size(); }
  /// The length of one axis. A negative axis counts from the end.
  std::int64_t extent(std::int64_t axis) const { return shape()[axis]; }
  /// Whether writing the elements would throw AccessError.
  bool is_read_only() const;
  /// Whether both are views of one allocation. They need not share any element.
  bool shares_buffer_with(const NDArray& other) const { return buffer_ == other.buffer_; }

  /// NumPy's basic indexing: `x.slice(0, nd::Range{1, 5}, nd::ellipsis, nd::new_axis)`.
  NDArray slice(std::span<const Index> subscripts) const;
  NDArray slice(std::initializer_list<Index> subscripts) const;
  NDArray slice(std::convertible_to<Index> auto... subscripts) const { return slice({Index(subscripts)...}); }
  /// A view of one position, or a range, along the first axis.
  NDArray operator[](Index subscript) const { return slice({subscript}); }
  /// A copy of some slices along the first axis: `take` for integers, and `boolean_mask` for bools.
  Selection operator[](const NDArray& subscript) const;

  /// A view with the axes in the given order.
  NDArray permute(const Axes& axes) const;
  /// Reverses the order of all the axes.
  NDArray transpose() const;
  /// Swaps two axes.
  NDArray transpose(std::int64_t first, std::int64_t second) const;
  /// A view that runs backwards along the given axes, or along all.
  NDArray flip(const Axes& axes = {}) const;
  /// A view that repeats the elements to fill `shape`, by NumPy's rules.
  NDArray broadcast_to(const Shape& shape) const;
  /// Drops the given axes of extent 1, or every such axis.
  NDArray squeeze(const Axes& axes = {}) const;
  /// Adds axes of extent 1, at these positions of the result.
  NDArray expand_dims(const Axes& axes) const;
  /// The diagonals of the last two axes; a positive offset is above the main one.
  NDArray diagonal(std::int64_t offset = 0) const;
  /// A view of a complex array's real parts. Any other array is its own.
  NDArray real() const;
  /// A view of a complex array's imaginary parts. Throws DTypeError for any other array.
  NDArray imag() const;
  /// A view where the strides allow one, else a copy. One extent may be -1, and is then worked out.
  NDArray reshape(const Shape& shape) const;
  /// The same, where any copy runs on `context`.
  NDArray reshape(const Shape& shape, const Context& context) const;

  /// `reshape` to one axis.
  [[nodiscard]] NDArray flatten() const { return reshape({size()}); }
  /// This array if it is dense and in C order, else a copy that is.
  [[nodiscard]] NDArray contiguous() const;
  /// `cast`: always a copy.
  [[nodiscard]] NDArray astype(DType dtype) const;

  /// `reduce_sum`, over the given axes or over all: `x.sum(1)`, `x.sum({0, 2}, true)`.
  [[nodiscard]] NDArray sum(const Axes& axes = {}, StrictBool keep_dims = false) const;
  /// `reduce_prod`, over the given axes or over all.
  [[nodiscard]] NDArray prod(const Axes& axes = {}, StrictBool keep_dims = false) const;
  /// `reduce_mean`, over the given axes or over all.
  [[nodiscard]] NDArray mean(const Axes& axes = {}, StrictBool keep_dims = false) const;
  /// `reduce_min`, over the given axes or over all.
  [[nodiscard]] NDArray min(const Axes& axes = {}, StrictBool keep_dims = false) const;
  /// `reduce_max`, over the given axes or over all.
  [[nodiscard]] NDArray max(const Axes& axes = {}, StrictBool keep_dims = false) const;
  /// `reduce_any`, over the given axes or over all.
  [[nodiscard]] NDArray any(const Axes& axes = {}, StrictBool keep_dims = false) const;
  /// `reduce_all`, over the given axes or over all.
  [[nodiscard]] NDArray all(const Axes& axes = {}, StrictBool keep_dims = false) const;
  /// `argmin`, over the given axes or over all.
  [[nodiscard]] NDArray argmin(const Axes& axes = {}, StrictBool keep_dims = false) const;
  /// `argmax`, over the given axes or over all.
  [[nodiscard]] NDArray argmax(const Axes& axes = {}, StrictBool keep_dims = false) const;

  /// Writes `source` over these elements, broadcasting and casting it.
  void assign(const NDArray& source, const Context& context = Context::current()) const;
  /// Sets every element. An integer that does not fit the dtype is an error.
  void fill(Scalar value, const Context& context = Context::current()) const;
  /// A dense copy on `context`'s device. This is the way from one GPU to another.
  NDArray to(const Context& context) const;

  /// A guard to read on the host, which waits for the GPU if it has newer elements. `T` must match the dtype. Like
  /// every read on the host, it throws IndexError if the elements were computed from an index that was out of range.
  template <Element T>
  HostGuard<const T> read() const {
    return HostGuard<const T>(lease(dtype_of<T>, false, Context::cpu()));
  }
  /// The same, to write the elements.
  template <Element T>
  HostGuard<T> write() const {
    return HostGuard<T>(lease(dtype_of<T>, true, Context::cpu()));
  }
  /// A guard to read on `context`'s device, for work that the caller queues on its stream.
  template <Element T>
  Guard<const T> read(const Context& context) const {
    return Guard<const T>(lease(dtype_of<T>, false, context));
  }
  /// The same, to write the elements.
  template <Element T>
  Guard<T> write(const Context& context) const {
    return Guard<T>(lease(dtype_of<T>, true, context));
  }

  /// The elements in C order, converted as by `cast`. One that an integer `T` cannot hold throws DTypeError.
  template <Element T>
  std::vector<T> to_vector() const {
    std::vector<std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>> values(static_cast<std::size_t>(size()));
    copy_to_host(values.data(), dtype_of<T>);
    if constexpr (std::same_as<T, bool>) return {values.begin(), values.end()};
    else return values;
  }
  /// The only element, converted in the same way.
  template <Element T>
  T item() const {
    alignas(sizeof(T)) T value{};
    only_element().copy_to_host(&value, dtype_of<T>);
    return value;
  }

  /// For the library's own use: the parts of the handle.
  NDArray(std::shared_ptr<detail::Buffer> buffer, const ShapeInfo& layout, DType dtype, std::int64_t offset)
      : buffer_(std::move(buffer)), layout_(layout), dtype_(dtype), offset_(offset) {}
  /// For the library's own use: the allocation.
  const std::shared_ptr<detail::Buffer>& buffer() const { return usable().buffer_; }
  /// False for a handle that has been moved from, or that stands for a missing array. Any other use of one throws.
  bool is_usable() const { return buffer_ != nullptr; }
  /// For the library's own use: where the first element is in the allocation.
  std::int64_t offset() const { return offset_; }

 private:
  NDArray(const Shape& shape, DType dtype, Order order);
  const NDArray& usable() const {
    if (!is_usable()) throw_unusable();
    return *this;
  }
  [[noreturn]] void throw_unusable() const;
  static NDArray from_bytes(const Shape& shape, DType dtype, const void* values, std::size_t count);
  NDArray view(const ShapeInfo& layout, std::int64_t shift = 0) const;
  const NDArray& made_read_only() const;
  const NDArray& only_element() const;
  void copy_to_host(void* target, DType dtype) const;
  detail::Lease lease(DType dtype, bool write, const Context& context) const;

  std::shared_ptr<detail::Buffer> buffer_;
  ShapeInfo layout_;
  DType dtype_;
  std::int64_t offset_ = 0;
};

/// NumPy-style text. An array of more than 1,000 elements shows three at each end of each axis.
std::string to_string(const NDArray& array);
/// The same text. Floats get the fewest decimals that tell them apart, up to 8, or up to the stream's precision if that
/// is not its default of 6. Under `std::fixed` or `std::scientific` they get exactly the precision.
std::ostream& operator<<(std::ostream& stream, const NDArray& array);

}  // namespace NDOPS_API ndops
