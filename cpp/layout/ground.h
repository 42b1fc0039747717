// The ground that a page or a figure is laid out on.
#pragma once

#include <vector>

#include "pixels/pyramid.h"

namespace cvpattern {

struct Ground {
  int tone = 0;
  bool drawn = false;  // it is one exact tone, as in a figure or a screenshot; else it is paper
};

// Tones are in grey levels, and lengths in pixels of the sample.
struct GroundOptions {
  int sample = 20000;  // pixels that are looked at

  int light = 200;  // a drawn ground this light is preferred: panels are often black, seldom white
  int noise = 9;    // ringing around sharp edges
  int grain = 5;    // what it may vary by, in a scanned figure that shows too little paper
  float min_flat = 0.6F;      // of the pixels that near its tone, those that are flat
  float min_gutters = 0.01F;  // share of a figure, whose panels may fill all else,
  float across = 0.95F;       // if it has this share of some row or column;
  float min_open = 0.35F;     // or else its share of the figure

  int stroke = 4;          // what is no further than this from paper is filled in
  int min_tone = 90;       // anything darker is not paper,
  int white = 253;         // and from here on it shows no grain
  float stains = 0.15F;    // share of its tone by which paper varies,
  float ink = 0.25F;       // and by which ink is darker
  float min_paper = 0.6F;  // share of a page's middle
  // Between lines of type, the ink changes from row to row: by this much, for the root of its
  // share, and more by the second times what the paper's share lacks to the third.
  float min_rhythm = 0.08F, rhythm_for_paper = 0.3F, ample_paper = 0.85F;
};

// None for nearly all photographs, at next to no cost. A scan in a white margin has two, the drawn
// one first.
std::vector<Ground> find_grounds(Pixels pixels, const GroundOptions& options = {});

}  // namespace cvpattern
