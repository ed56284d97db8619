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
}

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
  template <Element T>
  static NDArray from(const Shape& shape, std::span<T> values) {
    return from(shape, std::span<const T>(values));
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
  /// A rank-0 array. With a dtype, the value converts as in `cast`, but an integer that does not fit is an error.
  template <Element T>
  static NDArray scalar(T value) {
    return from_bytes({}, dtype_of<T>, &value, 1);
  }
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

  DType dtype() const { return dtype_; }
  const ShapeInfo& shape_info() const { return layout_; }
  const Shape& shape() const { return layout_.shape(); }
  const Dims& strides() const { return layout_.strides(); }
  int rank() const { return layout_.rank(); }
  std::int64_t size() const { return layout_.size(); }
  std::int64_t extent(std::int64_t axis) const { return layout_.extent(resolve_axis(axis, rank())); }
  bool is_read_only() const;
  bool shares_buffer_with(const NDArray& other) const { return buffer_ == other.buffer_; }

  /// NumPy's basic indexing: `x.slice(0, nd::Range{1, 5}, nd::ellipsis, nd::new_axis)`.
  NDArray slice(std::span<const Index> subscripts) const;
  NDArray slice(std::initializer_list<Index> subscripts) const { return slice(std::span(subscripts)); }
  NDArray slice(std::convertible_to<Index> auto... subscripts) const { return slice({Index(subscripts)...}); }
  NDArray operator[](Index subscript) const { return slice({subscript}); }

  NDArray permute(const Axes& axes) const;
  /// Reverses the order of all the axes.
  NDArray transpose() const;
  NDArray flip(const Axes& axes = {}) const;
  NDArray broadcast_to(const Shape& shape) const;
  /// Drops the given axes of extent 1, or every such axis.
  NDArray squeeze(const Axes& axes = {}) const;
  /// Adds axes of extent 1, at these positions of the result.
  NDArray expand_dims(const Axes& axes) const;
  /// The diagonals of the last two axes; a positive offset is above the main one.
  NDArray diagonal(std::int64_t offset = 0) const;
  /// A view where the strides allow one, else a copy. One extent may be -1, and is then worked out.
  NDArray reshape(const Shape& shape) const;
  NDArray reshape(const Shape& shape, const Context& context) const;

  /// Writes `source` over these elements, broadcasting and casting it.
  void assign(const NDArray& source, const Context& context = Context::current()) const;
  void fill(Scalar value, const Context& context = Context::current()) const;
  /// A dense copy on `context`'s device. This is the way from one GPU to another.
  NDArray to(const Context& context) const;

  /// Guards on the host, which wait for the GPU if it has newer elements. `T` must match the dtype. Like every read
  /// on the host, they throw IndexError if the elements were computed from an index that was out of range.
  template <Element T>
  HostGuard<const T> read() const {
    return HostGuard<const T>(lease(dtype_of<T>, false, Context::cpu()));
  }
  template <Element T>
  HostGuard<T> write() const {
    return HostGuard<T>(lease(dtype_of<T>, true, Context::cpu()));
  }
  /// Guards on `context`'s device, for work that the caller queues on its stream.
  template <Element T>
  Guard<const T> read(const Context& context) const {
    return Guard<const T>(lease(dtype_of<T>, false, context));
  }
  template <Element T>
  Guard<T> write(const Context& context) const {
    return Guard<T>(lease(dtype_of<T>, true, context));
  }

  /// The elements in C order, converted as by `cast`.
  template <Element T>
  std::vector<T> to_vector() const {
    std::vector<std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>> values(static_cast<std::size_t>(size()));
    copy_to_host(values.data(), dtype_of<T>);
    if constexpr (std::same_as<T, bool>) return {values.begin(), values.end()};
    else return values;
  }
  /// The only element, converted as by `cast`.
  template <Element T>
  T item() const {
    T value{};
    only_element().copy_to_host(&value, dtype_of<T>);
    return value;
  }

  /// For the library's own use: the parts of the handle.
  NDArray(std::shared_ptr<detail::Buffer> buffer, const ShapeInfo& layout, DType dtype, std::int64_t offset)
      : buffer_(std::move(buffer)), layout_(layout), dtype_(dtype), offset_(offset) {}
  const std::shared_ptr<detail::Buffer>& buffer() const {
    if (!buffer_) throw_moved_from();
    return buffer_;
  }
  std::int64_t offset() const { return offset_; }

 private:
  NDArray(const Shape& shape, DType dtype, Order order);
  [[noreturn]] static void throw_moved_from();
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
std::ostream& operator<<(std::ostream& stream, const NDArray& array);

}  // namespace NDOPS_API ndops
