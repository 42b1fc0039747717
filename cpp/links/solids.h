// Joining the faces of a solid object.
#pragma once

#include <vector>

#include "links/tracked.h"

namespace cvpattern {

// Joins links of one pair of images that adjoin in both, move almost alike where they meet and
// obey one fundamental matrix. Epipolar geometry alone would not do: any two objects that slide on
// a table obey one too. `links` come strongest first; a joined one keeps the stronger's plane.
void join_faces(const Picture& a, std::vector<TrackedLink>& links, const SolidOptions& options);

}  // namespace cvpattern
