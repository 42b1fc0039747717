// Look-alikes among scans. Two brains agree patch by patch, if each patch may shift a little. One
// brain agrees under one map, and one solid under one epipolar geometry.
#pragma once

#include "features/picture.h"
#include "links/options.h"
#include "pixels/agreement.h"

namespace cvpattern {

// Whether a picture glows on a black ground, as scans of bodies and stained cells do.
bool is_scan(const Picture& picture, const ScanOptions& options = {});

// What the better of a homography and a fundamental matrix leaves of the usual match, along one
// axis. Infinite if there are too few to test either.
float deformation(Span<Match> matches, const Matrix3& b_from_a, const ScanOptions& options = {});

// Whether two scans leave what different things of one kind leave.
bool are_look_alikes(const Agreement& found, const ScanOptions& options = {});

}  // namespace cvpattern
