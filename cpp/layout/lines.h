// Lines of type: rows of simple marks of like height that stand on one baseline.
#pragma once

#include <vector>

#include "common/span.h"

namespace cvpattern {

// A connected piece of ink: a letter, letters that touch, or anything else. In pixels.
struct Mark {
  float left, top, width, height;
  float crossings;  // strokes that a vertical line through it meets, on average
};

// Lengths are in heights of the marks concerned.
struct LineOptions {
  float min_height = 3;         // pixels: anything less is a speck or a hairline
  float max_crossings = 3.3F;   // no letter has more, and an ornament has many
  float max_width = 12;         // of letters that touch; a rule is longer
  float max_ratio = 2.3F;       // between the heights of neighbours: "j" beside "a"
  float min_overlap = 0.65F;    // of the lower one, in their rows
  float max_gap = 1.3F;         // of the higher one: spaced capitals, and the gaps between words
  float baseline = 0.16F;       // feet this near are level, as are those within a pixel
  float min_level = 0.6F;       // share of a line's marks that are level with a neighbour
  float min_letters = 3;        // in a line, where a wide mark counts for several
  float min_length = 1.8F;      // of a line: hatching gives short rows of upright strokes
  float max_piled = 2;          // their widths over its length: hatching piles up
  float min_crossings = 1.12F;  // over a line: a row of dots, dashes or bands has just one
};

// For each mark the number of its line, or -1. Lines run from left to right, within some degrees.
std::vector<int> find_lines(Span<Mark> marks, const LineOptions& options = {});

}  // namespace cvpattern
