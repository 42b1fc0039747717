// Specks: the peaks and pits of a picture's grain, however faint, with what lies around each.
// There is one in about 50 pixels, in sky as in grass.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "features/keypoint.h"
#include "pixels/grain.h"

namespace cvpattern {

inline constexpr int kRings = 5, kHarmonics = 12;
inline constexpr float kSpeckRadius = 12.5F;  // of the outer ring, in pixels of the octave

struct SpeckOptions {
  float faint = 0.12F;       // grey levels of grain: rounding to whole ones leaves 0.05
  float elongation = 10;     // ratio of its curvatures from which a peak lies anywhere on a ridge
  float surroundings = 2.5;  // pixels, over which contrast is evened, or one edge would decide
  int margin = 4;            // pixels from the frame
};

// The Fourier series of the rings around a speck: cosine and sine terms, by ring and harmonic.
// Turning the picture only shifts their phases.
struct Waves {
  std::array<std::array<std::int8_t, kHarmonics>, kRings> real, imaginary;
};

struct Specks {
  std::vector<Point> places;
  std::vector<Waves> waves;
  // The waves' sizes, and the phases between rings: the same however the picture is turned.
  std::vector<Descriptor> descriptors;
};

Specks find_specks(const Plane& grain, const SpeckOptions& options = {});

// A mirror image's descriptor has the bins in this order.
std::array<std::uint8_t, kDescriptorSize> mirrored_speck_order();

struct Turn {
  float correlation = 0;  // of the two surroundings,
  Matrix2 b_from_a;       // under the rotation, or the reflection, that gives the highest
};
Turn best_turn(const Waves& a, const Waves& b, bool mirrored);

}  // namespace cvpattern
