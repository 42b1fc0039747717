// Joining the faces of a solid object.
#pragma once

#include <vector>

#include "links/draft.h"

namespace cvpattern {

// Joins drafts of one pair of images that adjoin in both, move almost alike where they meet and
// obey one fundamental matrix. Epipolar geometry alone would not do: any two objects that slide on
// a table obey one too. `drafts` come strongest first; a joined one keeps the stronger's plane.
void join_faces(const View& a, std::vector<Draft>& drafts);

}  // namespace cvpattern
