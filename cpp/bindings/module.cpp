#include <pybind11/pybind11.h>

namespace cvpattern::bindings {

void bind_search(pybind11::module_ module);
void bind_routing(pybind11::module_ module);
void bind_pruning(pybind11::module_ module);
void bind_hierarchy(pybind11::module_ module);
void bind_pairs(pybind11::module_ module);
void bind_motions(pybind11::module_ module);
void bind_layout(pybind11::module_ module);
void bind_verified(pybind11::module_ module);

}  // namespace cvpattern::bindings

PYBIND11_MODULE(_core, module) {
  using namespace cvpattern::bindings;
  bind_search(module.def_submodule("search"));
  bind_routing(module.def_submodule("routing"));
  bind_pruning(module.def_submodule("pruning"));
  bind_hierarchy(module.def_submodule("hierarchy"));
  bind_pairs(module.def_submodule("pairs"));
  bind_motions(module.def_submodule("motions"));
  bind_layout(module.def_submodule("layout"));
  bind_verified(module.def_submodule("verified"));
}
