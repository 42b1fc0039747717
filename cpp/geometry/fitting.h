// Least-squares models of matches. All of them map image a to image b.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "common/span.h"
#include "geometry/transform.h"

namespace cvpattern {

// What a fit assumes where the matches say nothing, so that any number of them gives a sane map.
// Each weight is in squared pixels: (error of a position / plausible departure)².
struct Prior {
  Matrix2 linear;              // the expected derivative at the matches' centre
  double linear_weight = 0;    // pulls the derivative towards it
  double flatness_weight = 0;  // pulls the perspective terms, in 1 / pixels, towards zero
};

// `certainty` is empty, or holds for each match the inverse covariance of its b. A match on a
// straight edge, which fixes one direction only, has a singular one.
// Empty if the matches and the prior leave the map undetermined.
std::optional<Matrix3> fit_homography(Span<Match> matches, const Prior& prior = {},
                                      Span<Matrix2> certainty = {});
std::optional<Matrix3> fit_affine(Span<Match> matches, Prior prior = {});

// Refits `b_from_a` to the matches near it: reweighted least squares with Cauchy's loss, whose
// scale halves at each step from 4 * `tolerance` pixels.
Matrix3 refine_homography(Matrix3 b_from_a, Span<Match> matches, float tolerance,
                          Span<Matrix2> certainty = {});

// The normalised eight-point algorithm: rank 2, with b' F a = 0. Needs eight matches.
std::optional<Matrix3> fit_fundamental(Span<Match> matches);

// The first-order distance in pixels from a match to the nearest one that obeys `fundamental`.
double sampson_distance(const Matrix3& fundamental, Match match);

// The points of a, and those of b.
std::array<std::vector<Point>, 2> sides_of(Span<Match> matches);

// The mean of each side.
Match centroid(Span<Match> matches);

}  // namespace cvpattern
