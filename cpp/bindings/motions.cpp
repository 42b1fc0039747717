#include "bindings/arrays.h"
#include "motions/grouping.h"

namespace cvpattern::bindings {

void bind_motions(py::module_ module) {
  module.def("group_matches", [](const Array<float>& positions) {
    const auto matches = rows<Match>(positions, "matches");
    require(matches.size() < (1U << 25), "there must be fewer than 2^25 matches");
    return to_array<int>(without_gil(
        1, [&](const Execution& execution) { return motions::group_matches(matches, execution); }));
  });
}

}  // namespace cvpattern::bindings
