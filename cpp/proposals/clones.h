// Guessing at clones: places in one picture whose specks have the same surroundings.
#pragma once

#include <cstddef>
#include <vector>

#include "common/span.h"
#include "proposals/proposal.h"
#include "proposals/specks.h"

namespace cvpattern {

// Lengths are in pixels of the octave.
struct CloneGuessOptions {
  float min_distance = 16;  // nearer specks share their surroundings
  // Of a speck's look-alikes, the first few are tried if their squared distance is under this share
  // of the last one's, and the rest if it is far less, as that of many copies is.
  std::size_t tried = 2;
  float near = 0.93F, far_nearer = 0.75F;
  float min_correlation = 0.55F;  // the best of unrelated specks has about 0.5
  // A pair must leave less than this share of what the last one leaves, so a lattice has few.
  float distinct = 0.75F;
  float reach = 28;             // within which pairs support each other,
  float tolerance = 2;          // if they agree to this much,
  float slack = 0.18F;          // plus this share of their distance, for a change of size
  float min_cosine = 0.94F;     // and their turns to 20 degrees
  float min_strength = 1.3F;    // sum of -ln(1 - r²) over those: one pair at 0.86, or two at 0.7
  float certain = 0.95F;        // correlation beyond which r adds nothing: exact pairs stay finite
  float covered = 100;          // a proposal stands for the pairs that agree with it this far off
  std::size_t proposals = 300;  // at most: bounds the cost of verifying
};

// For each speck, as many others as for the next, nearest first. -1 stands for none.
struct LookAlikes {
  Span<int> specks, distances;  // squared, between descriptors
};

// The proposals are dense, strongest first, and in the pixels that `to_picture` leads to. Their
// radius is a speck's.
std::vector<Proposal> propose_clones(Span<Point> places, Span<Waves> waves, const LookAlikes& alike,
                                     bool mirrored, const Matrix3& to_picture,
                                     const CloneGuessOptions& options = {});

}  // namespace cvpattern
