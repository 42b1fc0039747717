#include "proposals/specks.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "common/numbers.h"

namespace cvpattern {
namespace {

constexpr int kAngles = 32;  // samples on a ring
constexpr int kTurns = 32;   // that are tried, in half a circle
// Grain changes by about a radian a pixel, so a ring holds as many harmonics as it is wide.
constexpr std::array<int, kRings> kHighest{3, 5, 8, 10, 11};
constexpr int kPhaseBins = 84;  // two for each harmonic that rings one or two apart share
constexpr float kWaveNorm = 250, kDescriptorNorm = 400;  // hardly a value then overflows a byte

using Series = std::array<float, kHarmonics>;

struct Tables {
  std::array<Point, kAngles> directions;
  std::array<Series, kAngles> cosines, sines;
  std::array<std::array<float, kTurns>, kHarmonics> turn_cosines, turn_sines;

  Tables() noexcept : directions(), cosines(), sines(), turn_cosines(), turn_sines() {
    for (int m = 0; m < kHarmonics; ++m) {
      for (int i = 0; i < kAngles; ++i) {
        cosines[i][m] = static_cast<float>(std::cos(2 * kPi * m * i / kAngles));
        sines[i][m] = static_cast<float>(std::sin(2 * kPi * m * i / kAngles));
        directions[i] = {cosines[i][1], sines[i][1]};
      }
      for (int i = 0; i < kTurns; ++i) {
        turn_cosines[m][i] = static_cast<float>(std::cos(kPi * m * (i + 0.5) / kTurns));
        turn_sines[m][i] = static_cast<float>(std::sin(kPi * m * (i + 0.5) / kTurns));
      }
    }
  }
};
const Tables kTables;

// Divided by its local strength.
Plane evened(const Plane& grain, const SpeckOptions& options) {
  Plane plane = grain;
  for (float& value : plane.values) value = std::isnan(value) ? 0 : value * value;
  plane = blurred(plane, options.surroundings);
  for (std::size_t i = 0; i < plane.values.size(); ++i)
    plane.values[i] = grain.values[i] / std::sqrt(plane.values[i] + options.faint * options.faint);
  return plane;
}

// The top of the peak or the bottom of the pit at this pixel, if it has one.
std::optional<Point> extremum(const Plane& grain, int x, int y, const SpeckOptions& options) {
  const float *up = grain.row(y - 1) + x, *own = grain.row(y) + x, *down = grain.row(y + 1) + x;
  const float v = own[0];
  if (!((v - own[-1]) * v > 0 && (v - own[1]) * v >= 0 && std::abs(v) > options.faint)) return {};
  for (int i = -1; i <= 1; ++i) {
    if (!((v - up[i]) * v > 0 && (v - down[i]) * v >= 0)) return {};
  }
  const float twist = (up[-1] + down[1] - up[1] - down[-1]) / 4;
  const Matrix2 bend{own[-1] + own[1] - 2 * v, twist, twist, up[0] + down[0] - 2 * v};
  if (!(bend.determinant() > 0 && bend.stretch() < options.elongation)) return {};
  const Point step = bend.inverse()({(own[-1] - own[1]) / 2, (up[0] - down[0]) / 2});
  return Point{x + std::clamp(step.x, -1.F, 1.F), y + std::clamp(step.y, -1.F, 1.F)};
}

// Each ring counts by its length, so that sums of products are those over the disc.
Waves waves_at(const Plane& plane, Point centre) {
  std::array<Series, kRings> real{}, imaginary{};
  float energy = 1e-9F;
  for (int ring = 0; ring < kRings; ++ring) {
    Series cosines{}, sines{};
    for (int i = 0; i < kAngles; ++i) {
      const float value =
          plane(centre + (ring + 1) * kSpeckRadius / kRings * kTables.directions[i]).value;
      if (std::isnan(value)) continue;
      for (int m = 0; m < kHarmonics; ++m) {
        cosines[m] += value * kTables.cosines[i][m];
        sines[m] += value * kTables.sines[i][m];
      }
    }
    for (int m = 0; m <= kHighest[ring]; ++m) {
      const float weight = std::sqrt((ring + 1.F) * (m == 0 ? 1 : 2));
      real[ring][m] = weight * cosines[m], imaginary[ring][m] = weight * sines[m];
      energy += squared_norm({real[ring][m], imaginary[ring][m]});
    }
  }
  const float scale = kWaveNorm / std::sqrt(energy);
  const auto byte = [&](float value) {
    return static_cast<std::int8_t>(
        static_cast<int>(std::clamp(scale * value, -127.F, 127.F) + 128.5F) - 128);
  };
  Waves waves{};
  for (int ring = 0; ring < kRings; ++ring) {
    std::transform(real[ring].begin(), real[ring].end(), waves.real[ring].begin(), byte);
    std::transform(imaginary[ring].begin(), imaginary[ring].end(), waves.imaginary[ring].begin(),
                   byte);
  }
  return waves;
}

Descriptor describe(const Waves& waves) {
  const auto wave = [&](int ring, int m) {
    return Point{1.F * waves.real[ring][m], 1.F * waves.imaginary[ring][m]};
  };
  std::array<float, kDescriptorSize> values{};
  int phase = 0, size = kPhaseBins;
  for (int ring = 0; ring < kRings; ++ring) {
    values[size++] = waves.real[ring][0];
    const int first = size;
    float sum = 0;
    for (int m = 1; m <= kHighest[ring]; ++m) {
      const Point own = wave(ring, m);
      sum += values[size++] = norm(own);
      for (int outer = ring + 1; outer < std::min(ring + 3, kRings); ++outer) {
        const Point other = wave(outer, m);
        const float scale = 1 / std::sqrt(2 * norm(own) * norm(other) + 1);
        // A mirror negates the cross product, and so swaps these two.
        values[phase++] = scale * (dot(own, other) + cross(own, other));
        values[phase++] = scale * (dot(own, other) - cross(own, other));
      }
    }
    for (int i = first; i < size; ++i) values[i] -= sum / kHighest[ring];
  }
  const float energy = std::inner_product(values.begin(), values.end(), values.begin(), 1e-9F);
  const float scale = kDescriptorNorm / std::sqrt(energy);
  Descriptor descriptor{};
  std::transform(values.begin(), values.end(), descriptor.begin(), [&](float value) {
    return static_cast<std::uint8_t>(std::clamp(128.5F + scale * value, 0.F, 255.F));
  });
  return descriptor;
}

}  // namespace

Specks find_specks(const Plane& grain, const SpeckOptions& options) {
  const Plane even = evened(grain, options);
  Specks specks;
  for (int y = options.margin; y < grain.height - options.margin; ++y) {
    for (int x = options.margin; x < grain.width - options.margin; ++x) {
      const std::optional<Point> place = extremum(grain, x, y, options);
      if (!place) continue;
      specks.places.push_back(*place);
      specks.waves.push_back(waves_at(even, *place));
      specks.descriptors.push_back(describe(specks.waves.back()));
    }
  }
  return specks;
}

std::array<std::uint8_t, kDescriptorSize> mirrored_speck_order() {
  std::array<std::uint8_t, kDescriptorSize> order{};
  for (int i = 0; i < kDescriptorSize; ++i) order[i] = i < kPhaseBins ? i ^ 1 : i;
  return order;
}

Turn best_turn(const Waves& a, const Waves& b, bool mirrored) {
  // The correlation under a turn by ±t is the sum of even[t] and ±odd[t].
  std::array<float, kTurns> even{}, odd{};
  const int sign = mirrored ? -1 : 1;
  for (int m = 0; m < kHarmonics; ++m) {
    int along = 0, across = 0;
    for (int ring = 0; ring < kRings; ++ring) {
      const std::int8_t x = a.real[ring][m], y = a.imaginary[ring][m];
      along += x * b.real[ring][m] + sign * y * b.imaginary[ring][m];
      across += x * b.imaginary[ring][m] - sign * y * b.real[ring][m];
    }
    for (int i = 0; i < kTurns; ++i) {
      even[i] += along * kTables.turn_cosines[m][i];
      odd[i] += across * kTables.turn_sines[m][i];
    }
  }
  std::array<float, kTurns> sums{};
  for (int i = 0; i < kTurns; ++i) sums[i] = even[i] + std::abs(odd[i]);
  const auto best = std::max_element(sums.begin(), sums.end()) - sums.begin();
  const float c = kTables.turn_cosines[1][best];
  const float s = std::copysign(kTables.turn_sines[1][best], odd[best]);
  return {sums[best] / (kWaveNorm * kWaveNorm), {c, -s * sign, s, c * sign}};
}

}  // namespace cvpattern
