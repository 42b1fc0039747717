// The proposer for SIFT. Each match votes for the rotation and scale that its two keypoints imply,
// and votes that agree with others near them propose a link. This is Yuan et al.'s test of spatial
// groups, with geometry.
#pragma once

#include <cstddef>
#include <vector>

#include "features/picture.h"
#include "proposals/proposal.h"

namespace cvpattern {

// Lengths are in working pixels.
struct VoteOptions {
  // Two votes agree if all this holds. It is tolerant enough for a plane turned by some 50 degrees.
  float reach = 50;          // they are no further apart than this,
  float reach_per_size = 8;  // plus this many times their keypoints' sizes;
  float max_change = 0.4F;   // their maps differ by this squared share at most;
  float max_error = 0.12F;   // one places the other within this squared share of their distance,
  float position_noise = 6;  // plus this many squared pixels;
  float min_separation = 2;  // and they are not one point, which SIFT often gives twice.
  int window = 40;           // votes compared on each side along a Z-curve: bounds the cost
  float min_shift = 12;      // within one picture, nearer matches overlap themselves,
  float shift_per_size = 2;  // and so do those within this many more keypoint sizes

  std::size_t min_support = 3;  // votes in a proposal: the fewest that fix an affine map
  std::size_t max_fitted = 24;  // votes that a map is fitted to: more hardly improve a guess
  std::size_t small_cluster =
      8;                     // below this many votes, those left out of the fit count against it
  double prior_weight = 60;  // squared pixels: the pull towards the keypoints' own map
  float fit_tolerance = 3;   // of the robust fit: what SIFT's positions err by under tilt
  float inlier_error = 5;    // a vote further than this from the fit does not support it
  float max_stretch = 4;     // SIFT does not match across more foreshortening
  int max_faces = 5;         // proposals from one cluster: a solid shows few faces
  float face_error = 4;      // a vote this near a face's map needs no face of its own,
  float drift = 0.03F;       // plus this share of its distance, as the map is only affine

  std::ptrdiff_t max_pooled = 400;  // clusters compared for one pair: bounds a quadratic step
  float pool_error = 3;             // clusters share a map within this, plus the drift
  std::size_t min_refitted = 5;     // clusters from which their common map beats the best one's
  float pool_tolerance = 2;         // of that fit: centres of clusters are steadier than keypoints

  int cover = 4;               // pictures that a place proposes links to before the rest are spare
  double covered_share = 0.5;  // of a cluster's votes that must lie on such places to make it spare
  int sibling_ratio = 4;       // a map this much weaker than its pair's best is no step of a row
  float served =
      0.6F;  // of its radius: half the side of the square that a proposal serves in any case
  std::size_t max_targets =
      16;                  // pictures that one proposes links to, whatever the places: likewise
  int max_proposals = 64;  // for one picture: bounds the cost of verifying
  int max_spares = 32;     // likewise, for the second look
};

// A match from the descriptor search, between one picture and any other, or itself.
struct Candidate {
  int feature;        // of the searching picture
  int picture;        // that the match lies in
  int variant;        // Variant::code()
  Keypoint keypoint;  // of the match
};

// The proposals of picture number `picture`, bounded in number. Throws std::invalid_argument if a
// candidate is out of range.
std::vector<Proposal> propose(int picture, Span<Keypoint> keypoints, Span<Candidate> candidates,
                              const VoteOptions& options = {});

}  // namespace cvpattern
