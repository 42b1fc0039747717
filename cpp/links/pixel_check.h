// Checking a link against the pixels of its two pictures.
#pragma once

#include <optional>

#include "links/options.h"
#include "links/tracked.h"

namespace cvpattern {

// Both pictures must have pixels. It borrows all that it is given, and is not thread-safe.
class PixelCheck {
 public:
  PixelCheck(const Picture& a, const Picture& b, const GuidedMatcher& matcher,
             const LinkOptions& options)
      : a_(a),
        b_(b),
        matcher_(matcher),
        options_(options),
        pyramid_a_(a.pixels),
        pyramid_b_(b.pixels) {}

  // Spreads from the link's matches, under its map, and replaces both with what the pixels show.
  // Sets its regions, model and evidence, but for the surprise. False if hardly a patch agrees.
  bool passes(TrackedLink& link);
  // Whether a link that passed is only a piece of what other proposals showed to be look-alikes.
  bool is_of_look_alikes(const TrackedLink& link) const;

 private:
  std::vector<Match> seeds_of(const TrackedLink& link) const;
  void adopt(const Agreement& found, TrackedLink& link) const;
  void rematch(TrackedLink& link) const;

  const Picture &a_, &b_;
  const GuidedMatcher& matcher_;
  const LinkOptions& options_;
  Pyramid pyramid_a_, pyramid_b_;
  std::optional<bool> scans_;  // whether both are
  int alike_corners_ = 0;      // of the largest link that failed as one of look-alikes
};

}  // namespace cvpattern
