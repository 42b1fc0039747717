// Pruning after Yuan et al., with geometry: a match stays when matches near it agree with the
// rotation and scale that its two keypoints imply. What stays proposes links.
#pragma once

#include <vector>

#include "links/view.h"

namespace cvpattern {

// A match from the descriptor search, between one image and any other, or itself.
struct Candidate {
  int feature;        // of the searching image
  int image;          // that the match lies in
  int variant;        // Variant::code()
  Keypoint keypoint;  // of the match
};

// A guess that the surroundings of anchor.a show at anchor.b.
struct Proposal {
  int image = 0;
  int variant = 0;
  int support = 0;  // matches that agree with it
  // Set if stronger proposals cover the same features. One object in hundreds of images costs a
  // few links an image, since a spare is verified only if its ends stay in different patterns.
  int spare = 0;
  Match anchor;
  Matrix2 linear;
  float radius = 0;  // around anchor.a, within which the map has support
};

// The same guess, from b to a.
inline Proposal reversed(Proposal proposal) {
  proposal.anchor = {proposal.anchor.b, proposal.anchor.a};
  proposal.radius *= proposal.linear.scale();
  proposal.linear = proposal.linear.inverse();
  return proposal;
}

// The proposals of image number `image`, bounded in number.
std::vector<Proposal> propose(int image, Span<Keypoint> keypoints,
                              std::vector<Candidate> candidates);

}  // namespace cvpattern
