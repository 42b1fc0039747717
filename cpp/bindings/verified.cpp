#include <pybind11/pybind11.h>

namespace cvpattern::bindings {

void bind_verified(pybind11::module_) {}

}  // namespace cvpattern::bindings
