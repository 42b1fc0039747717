#pragma once

#include <vector>

#include "motions/object.h"

namespace cvpattern::motions {

// Unites objects that are parts of one, such as the faces of a box, and relabels their members.
void merge_objects(const Scene& scene, Labels& labels, std::vector<Object>& objects,
                   const Execution& execution);

}  // namespace cvpattern::motions
