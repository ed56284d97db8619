// NumPy's subscripts. Positions and slices give a view; arrays then gather from that view, or scatter into it.
#include <algorithm>
#include <ndops/ndops.hpp>
#include <numeric>

#include "src/python/bindings.hpp"
#include "src/python/operands.hpp"

namespace ndops::python {
namespace {

/// A basic subscript, or an array of integers or bools.
struct Subscript {
  Index basic = all;
  const NDArray* array = nullptr;

  bool is_mask() const { return array != nullptr && array->dtype() == DType::boolean; }
  int axes_taken() const {
    if (is_mask()) return array->rank();
    return basic.kind == Index::Kind::position || basic.kind == Index::Kind::range ? 1 : 0;
  }
};

Range range_from(nb::handle slice) {
  Py_ssize_t start = 0, stop = 0, step = 0;
  if (PySlice_Unpack(slice.ptr(), &start, &stop, &step) != 0) nb::raise_python_error();
  return {start, stop, step};
}

Subscript subscript_from(nb::handle item, Operands& operands) {
  if (item.is_none()) return {new_axis};
  if (item.is(Py_Ellipsis)) return {ellipsis};
  if (PySlice_Check(item.ptr())) return {range_from(item)};
  if (!PyBool_Check(item.ptr()) && PyIndex_Check(item.ptr()) != 0 && !nb::hasattr(item, "__len__")) {
    const Py_ssize_t position = PyNumber_AsSsize_t(item.ptr(), nullptr);  // which clips, and so stays out of range
    if (PyErr_Occurred() != nullptr) nb::raise_python_error();
    return {position};
  }
  const NDArray& array = operands.input(item);
  const bool is_empty_list = is_floating(array.dtype()) && array.size() == 0;
  if (!is_integer(array.dtype()) && !is_empty_list && (array.dtype() != DType::boolean || array.rank() == 0))
    throw IndexError("a subscript must be an int, a slice, ..., None, or an array of integers or of bools");
  return {all, &array};
}

/// Moves `count` axes from `from` to `to`.
NDArray moved(const NDArray& x, int count, int from, int to) {
  std::vector<std::int64_t> order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  const auto first = order.begin() + std::min(from, to), last = order.begin() + std::max(from, to) + count;
  std::rotate(first, from < to ? first + count : last - count, last);
  return x.permute(order);
}

NDArray as_int64(const NDArray& indices) {
  if (indices.dtype() == DType::int64) return indices;
  // The largest unsigned indices must not wrap into range.
  return (indices.dtype() == DType::uint64 ? minimum(indices, INT64_MAX) : indices).astype(DType::int64);
}

/// As in NumPy, a value may have extra leading axes of extent 1.
NDArray fitted(NDArray value, const Shape& shape) {
  while (value.rank() > shape.size() && value.extent(0) == 1) value = value[0];
  return value.broadcast_to(shape);
}

class Subscripted {
 public:
  Subscripted(const NDArray& x, const std::vector<Subscript>& subscripts) {
    int unnamed = x.rank();
    for (const Subscript& each : subscripts) unnamed -= each.axes_taken();
    std::vector<Index> basic;
    std::vector<std::int64_t> order;
    int axis = 0, runs = 0;
    bool in_run = false;
    for (const Subscript& each : subscripts) {
      // The arrays' shape takes their place if they and the positions are all neighbours, and otherwise comes first.
      const bool is_position = each.basic.kind == Index::Kind::position, picks = is_position || each.array != nullptr;
      if (picks && !in_run) place_ = ++runs == 1 ? axis : 0;
      in_run = picks;
      if (each.array == nullptr) {
        basic.push_back(each.basic);
        axis += each.basic.kind == Index::Kind::ellipsis ? unnamed : is_position ? 0 : 1;
        continue;
      }
      arrays_.push_back(is_floating(each.array->dtype()) ? each.array->astype(DType::int64) : *each.array);
      for (int i = 0; i < each.axes_taken(); ++i) {
        basic.emplace_back(all);
        order.push_back(axis++);
      }
    }
    view_ = x.slice(basic);
    if (arrays_.empty()) return;
    picked_axes_ = static_cast<int>(order.size());
    for (axis = 0; axis < view_.rank(); ++axis) {
      if (std::ranges::count(order, axis) == 0) order.push_back(axis);
    }
    view_ = view_.permute(order);
    check_masks();
  }

  NDArray read() const {
    if (arrays_.empty()) return view_;
    const NDArray picked = arrays_.size() == 1 ? NDArray(view_[arrays_[0]]) : gather_nd(view_, coordinates());
    return moved(picked, picked.rank() - (view_.rank() - picked_axes_), 0, place_);
  }

  NDArray write(const Argument& given) const {
    const NDArray value = given.number() != nullptr                 ? NDArray::scalar(*given.number(), view_.dtype())
                          : given.array()->dtype() == view_.dtype() ? *given.array()
                                                                    : given.array()->astype(view_.dtype());
    if (arrays_.empty()) return assign(fitted(value, view_.shape()), {}, {.out = {view_}});
    if (is_one_mask() && value.rank() == 0) {  // which needs no count, and so no wait
      NDArray mask = arrays_[0];
      while (mask.rank() < view_.rank()) mask = mask.expand_dims(-1);
      return where(mask, value, view_, {}, {.out = {view_}});
    }
    const bool is_one_index = arrays_.size() == 1 && !is_one_mask();
    const NDArray at = is_one_index ? arrays_[0] : coordinates();
    const int index_rank = at.rank() - (is_one_index ? 0 : 1);
    std::vector<std::int64_t> shape(view_.shape().begin() + picked_axes_, view_.shape().end());
    shape.insert(shape.begin() + place_, at.shape().begin(), at.shape().begin() + index_rank);
    const NDArray values = moved(fitted(value, Shape(shape)), index_rank, place_, 0);
    return is_one_index ? put(view_, at, values, {}, {.out = {view_}})
                        : scatter_nd(view_, at, values, {}, {.out = {view_}});
  }

 private:
  bool is_one_mask() const { return arrays_.size() == 1 && arrays_[0].dtype() == DType::boolean; }

  void check_masks() const {
    const std::int64_t* extent = view_.shape().begin();
    for (const NDArray& array : arrays_) {
      const bool is_mask = array.dtype() == DType::boolean;
      if (is_mask && !std::equal(array.shape().begin(), array.shape().end(), extent))
        throw IndexError("a mask of shape " + to_string(array.shape()) + " differs from the axes that it subscripts");
      extent += is_mask ? array.rank() : 1;
    }
  }

  /// The arrays broadcast together, with a last axis that has a coordinate for each axis that they subscript.
  NDArray coordinates() const {
    if (is_one_mask()) return nonzero(arrays_[0]);
    Arrays columns;
    for (const NDArray& array : arrays_) {
      if (array.dtype() != DType::boolean) {
        columns.push_back(as_int64(array));
        continue;
      }
      const NDArray rows = nonzero(array);
      for (int i = 0; i < array.rank(); ++i) columns.push_back(rows.slice(all, i));
    }
    std::vector<std::int64_t> shape;
    for (const NDArray& column : columns) {
      if (column.rank() > std::ssize(shape)) shape.insert(shape.begin(), column.rank() - shape.size(), 1);
      std::transform(column.shape().begin(), column.shape().end(), shape.end() - column.rank(),
                     shape.end() - column.rank(), [](std::int64_t its, std::int64_t common) {
                       if (its != 1 && common != 1 && its != common)
                         throw IndexError("the arrays of a subscript must broadcast together");
                       return common == 1 ? its : common;
                     });
    }
    for (NDArray& column : columns) column = column.broadcast_to(Shape(shape));
    return stack(columns, -1);
  }

  /// The result of the basic subscripts, with the axes that the arrays subscript moved to the front.
  NDArray view_;
  Arrays arrays_;
  int picked_axes_ = 0, place_ = 0;
};

std::vector<Subscript> subscripts_from(nb::handle key, Operands& operands) {
  if (!nb::isinstance<nb::tuple>(key)) return {subscript_from(key, operands)};
  std::vector<Subscript> subscripts;
  for (const nb::handle item : nb::borrow<nb::tuple>(key)) subscripts.push_back(subscript_from(item, operands));
  return subscripts;
}

}  // namespace

void bind_subscripts(nb::class_<Array>& array) {
  array.def(
      "__getitem__",
      [](nb::handle self, nb::handle key) {
        Operands operands;
        const NDArray& x = operands.input(self);
        const std::vector subscripts = subscripts_from(key, operands);
        return operands.result_of([&] { return Subscripted(x, subscripts).read(); });
      },
      nb::arg("key").none(), nb::sig("def __getitem__(self, key: object, /) -> NDArray"));
  array.def(
      "__setitem__",
      [](nb::handle self, nb::handle key, nb::handle value) {
        Operands operands;
        const NDArray& x = operands.output(self);
        const std::vector subscripts = subscripts_from(key, operands);
        const nb::object source = as_number(value) ? nb::borrow(value) : read_as(value, x.dtype());
        const Argument given = operands.argument(source);
        operands.run([&] { return Subscripted(x, subscripts).write(given); });
      },
      nb::arg("key").none(), nb::arg("value"),
      nb::sig("def __setitem__(self, key: object, value: ndops._types.ArrayLike, /) -> None"));
}

}  // namespace ndops::python
