// What every binding needs: checked views of NumPy arrays, and a way to run without the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>
#include <cmath>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "common/execution.h"
#include "common/require.h"
#include "common/span.h"

namespace cvpattern::bindings {

namespace py = pybind11;

// C-contiguous. NumPy converts other input only when that loses nothing.
template <class T>
using Array = py::array_t<T, py::array::c_style>;

// The rows of an (n, k) array as structs of k scalars, or the values of an (n,) array when Row is
// the scalar itself. Floating-point values must be finite.
template <class Row, class T>
Span<Row> rows(const Array<T>& array, const std::string& name) {
  if constexpr (std::is_same_v<Row, T>) {
    require(array.ndim() == 1, name + " must have one dimension");
  } else {
    constexpr py::ssize_t kColumns = sizeof(Row) / sizeof(T);
    require(array.ndim() == 2 && array.shape(1) == kColumns,
            name + " must have shape (n, " + std::to_string(kColumns) + ")");
  }
  if constexpr (std::is_floating_point_v<T>) {
    bool finite = true;
    for (const T value : Span<T>(array.data(), array.size())) finite &= std::isfinite(value);
    require(finite, name + " must be finite");
  }
  return {reinterpret_cast<const Row*>(array.data()), static_cast<std::size_t>(array.shape(0))};
}

// The inverse of rows(): hands a vector to NumPy without copying it.
template <class T, class Row>
Array<T> to_array(std::vector<Row> values) {
  std::vector<py::ssize_t> shape{static_cast<py::ssize_t>(values.size())};
  if constexpr (!std::is_same_v<Row, T>) shape.push_back(sizeof(Row) / sizeof(T));
  auto owned = std::make_unique<std::vector<Row>>(std::move(values));
  const auto* data = reinterpret_cast<const T*>(owned->data());
  const py::capsule owner(owned.release(),
                          [](void* held) { delete static_cast<std::vector<Row>*>(held); });
  return Array<T>(shape, data, owner);
}

// Returns call(execution), run with the GIL released. Ctrl-C raises from execution.poll().
template <class Call>
auto without_gil(int threads, Call&& call) {
  require(threads >= 1, "threads must be at least 1");
  using Clock = std::chrono::steady_clock;
  const Execution execution{threads, [checked = Clock::now()]() mutable {
                              if (Clock::now() - checked < std::chrono::milliseconds(50)) return;
                              const py::gil_scoped_acquire gil;
                              if (PyErr_CheckSignals() != 0) throw py::error_already_set();
                              checked = Clock::now();
                            }};
  const py::gil_scoped_release release;
  return std::forward<Call>(call)(execution);
}

}  // namespace cvpattern::bindings
