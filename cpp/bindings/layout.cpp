#include "bindings/arrays.h"
#include "layout/ground.h"
#include "layout/lines.h"
#include "layout/pieces.h"

namespace cvpattern::bindings {
namespace {

Pixels plane_of(const Array<std::uint8_t>& array) {
  require(array.ndim() == 2 && array.size() < (1U << 30),
          "the pixels must be a small enough plane");
  return {array.data(), static_cast<int>(array.shape(1)), static_cast<int>(array.shape(0))};
}

}  // namespace

void bind_layout(py::module_ module) {
  py::class_<Ground>(module, "Ground")
      .def_readonly("tone", &Ground::tone)
      .def_readonly("drawn", &Ground::drawn);
  module.def("find_grounds", [](const Array<std::uint8_t>& array) {
    const Pixels pixels = plane_of(array);
    return without_gil(1, [&](const Execution&) { return find_grounds(pixels); });
  });
  module.def("find_lines", [](const Array<float>& array) {
    const auto marks = rows<Mark>(array, "marks");
    return to_array<int>(without_gil(1, [&](const Execution&) { return find_lines(marks); }));
  });
  py::class_<Pieces>(module, "Pieces")
      .def(py::init([](const Array<std::uint8_t>& array) {
        const Pixels mask = plane_of(array);
        return without_gil(1, [&](const Execution&) { return Pieces(mask); });
      }))
      .def("table", [](const Pieces& pieces) { return to_array<int>(pieces.all()); })
      .def("count",
           [](const Pieces& pieces, const Array<std::uint8_t>& array) {
             const Pixels mask = plane_of(array);
             require(mask.width == pieces.width() && mask.height == pieces.height(),
                     "the masks must have one size");
             return to_array<int>(
                 without_gil(1, [&](const Execution&) { return pieces.count(mask); }));
           })
      .def("paint", [](const Pieces& pieces, const Array<std::uint8_t>& array) {
        const auto chosen = rows<std::uint8_t>(array, "chosen");
        require(chosen.size() == pieces.all().size(), "chosen needs one value for each piece");
        return to_array<std::uint8_t>(
                   without_gil(1, [&](const Execution&) { return pieces.paint(chosen); }))
            .reshape({pieces.height(), pieces.width()});
      });
}

}  // namespace cvpattern::bindings
