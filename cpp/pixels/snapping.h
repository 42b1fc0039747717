// Placing an outline's sides to a fraction of a working pixel.
#pragma once

#include <vector>

#include "geometry/transform.h"
#include "pixels/pyramid.h"

namespace cvpattern {

// The polygon with each side moved onto the straight edge that runs within `reach` pixels of it, if
// any. Reducing an image keeps the place of a long edge to a fraction of a pixel, so this recovers
// much of the precision of the full-size image without reading it again. A shape that is nearly a
// quadrilateral with straight edges becomes one: plain corners give no evidence of their own.
std::vector<Point> snap_outline(const std::vector<Point>& polygon, Pixels pixels, float reach);

}  // namespace cvpattern
