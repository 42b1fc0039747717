// Small patches of matches that follow one affine map too well for chance.
#pragma once

#include <vector>

#include "motions/scene.h"

namespace cvpattern::motions {

// The matches that may anchor a seed: those with most neighbours common to both images first.
std::vector<int> anchors(const Scene& scene, const Execution& execution);

// The anchor and those of its unlabelled neighbours that best follow an affine map through it.
// Empty unless randomly paired points would give so good a patch in under one scene in a thousand.
std::vector<int> seed_at(const Scene& scene, const Labels& labels, int anchor);

}  // namespace cvpattern::motions
