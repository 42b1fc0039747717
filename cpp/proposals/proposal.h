// What every proposer gives, and the verifier takes.
#pragma once

#include "geometry/transform.h"

namespace cvpattern {

// A guess that the surroundings of anchor.a, in the proposing picture, show at anchor.b.
struct Proposal {
  int picture = 0;  // that anchor.b lies in
  int variant = 0;  // Variant::code()
  int support = 0;  // matches that agree with it
  // Set if stronger proposals cover the same features. One object in hundreds of images costs a
  // few links an image, since a spare is verified only if its ends stay in different patterns.
  int spare = 0;
  // Set if it does not rest on keypoints. Verification then starts from points all over its disc.
  int dense = 0;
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

}  // namespace cvpattern
