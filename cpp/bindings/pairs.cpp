#include <pybind11/pybind11.h>

namespace cvpattern::bindings {

void bind_pairs(pybind11::module_) {}

}  // namespace cvpattern::bindings
