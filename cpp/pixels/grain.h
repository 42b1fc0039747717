// The grain of a picture: its changes of tone over a few pixels, at two sizes. Noise, specks and
// blades of grass lie there, and shading does not.
#pragma once

#include <array>

#include "pixels/plane.h"
#include "pixels/pyramid.h"

namespace cvpattern {

inline constexpr int kOctaves = 2;

// A Laplacian pyramid (Burt and Adelson 1983), in grey levels. Each octave is the difference of
// blurs by one and by two of its pixels. Pixel p of octave n lies at 2ⁿ p in the picture.
using Grain = std::array<Plane, kOctaves>;
Grain grain_of(Pixels pixels);

// From an octave of `pixels` to the same picture at another size.
Matrix3 from_octave(int octave, Pixels pixels, int width, int height);

}  // namespace cvpattern
