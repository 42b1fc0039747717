#include <pybind11/pybind11.h>

namespace cvpattern::bindings {

void bind_motions(pybind11::module_) {}

}  // namespace cvpattern::bindings
