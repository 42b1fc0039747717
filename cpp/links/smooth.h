// Checking a link between smooth pictures. Any two rows of bands look alike, patch by patch. So
// they are aligned as a whole, their tones are fitted, and what is left is judged against what
// different ones leave.
#pragma once

#include "features/picture.h"
#include "links/options.h"
#include "links/tracked.h"
#include "pixels/strip.h"

namespace cvpattern {

// Between two of these, keypoints prove nothing.
bool is_strip(const Picture& picture, const SmoothOptions& options);

// Whether a smooth picture has enough to it that a copy could pass, if it is not an exact one.
bool can_be_told(const Picture& picture, bool has_features, const SmoothOptions& options = {});

// Both pictures must have pixels. It borrows the options.
class SmoothCheck {
 public:
  SmoothCheck(const Picture& a, const Picture& b, const SmoothOptions& options)
      : grid_a_(a.grid()), grid_b_(b.grid()), a_(a.pixels), b_(b.pixels), options_(options) {}

  // Starts from the link's map, around its matches, and extends along the strips while they agree.
  // Replaces its map and matches, and sets its regions, model and evidence. False if they differ.
  bool passes(TrackedLink& link) const;

 private:
  Grid grid_a_, grid_b_;
  Strip a_, b_;
  const SmoothOptions& options_;
};

}  // namespace cvpattern
