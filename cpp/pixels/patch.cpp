#include "pixels/patch.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "common/compiler.h"
#include "common/sums.h"
#include "search/kernel.h"

namespace cvpattern {
namespace {

constexpr int kArea = kPatchSide * kPatchSide;
constexpr float kHalf = (kPatchSide - 1) / 2.F;

using Patch = std::array<float, kArea>;
using PatchBytes = std::array<std::uint8_t, kArea>;

// The constant and the two ramps: orthogonal, and each of the ramps is a coordinate.
struct Basis {
  Patch one{}, x{}, y{};
  float ramp_energy = 0;

  constexpr Basis() {
    for (int i = 0; i < kArea; ++i) {
      const int column = i % kPatchSide, row = i / kPatchSide;
      one[i] = 1;
      x[i] = column - kHalf;
      y[i] = row - kHalf;
      ramp_energy += x[i] * x[i];
    }
  }
};
constexpr Basis kBasis;

void remove_shading(Patch& patch) {
  const float mean = inner(patch, kBasis.one) / kArea;
  const float dx = inner(patch, kBasis.x) / kBasis.ramp_energy;
  const float dy = inner(patch, kBasis.y) / kBasis.ramp_energy;
  for (int i = 0; i < kArea; ++i) patch[i] -= mean + dx * kBasis.x[i] + dy * kBasis.y[i];
}

// Bilinear. False if the patch leaves the image or touches a hidden pixel.
bool sample(Pixels image, Point centre, const Matrix2& axes, Patch& patch) {
  const float reach_x = kHalf * (std::abs(axes.xx) + std::abs(axes.xy)) + 0.01F;
  const float reach_y = kHalf * (std::abs(axes.yx) + std::abs(axes.yy)) + 0.01F;
  if (!(centre.x >= reach_x && centre.x + reach_x < image.width - 1 && centre.y >= reach_y &&
        centre.y + reach_y < image.height - 1)) {
    return false;
  }
  Patch right, down;
  std::array<int, kArea> offsets;
  for (int i = 0; i < kArea; ++i) {
    const Point p = centre + axes({kBasis.x[i], kBasis.y[i]});
    const int x = static_cast<int>(p.x), y = static_cast<int>(p.y);
    right[i] = p.x - x;
    down[i] = p.y - y;
    offsets[i] = y * image.width + x;
  }
  std::array<std::uint16_t, kArea> uppers, lowers;  // each two pixels, the left in the low byte
  for (int i = 0; i < kArea; ++i) {
    const std::uint8_t *upper = image.data + offsets[i], *lower = upper + image.width;
    uppers[i] = upper[0] | upper[1] << 8;
    lowers[i] = lower[0] | lower[1] << 8;
  }
  int hidden = 0;
  for (int i = 0; i < kArea; ++i) {
    const auto between = [&](int two) {
      return (two & 255) + right[i] * ((two >> 8) - (two & 255));
    };
    const float upper = between(uppers[i]), lower = between(lowers[i]);
    patch[i] = upper + down[i] * (lower - upper);
    hidden |= (uppers[i] & 255) == 0;
  }
  return hidden == 0;
}

// Gathered first, so that one long loop converts them.
PatchBytes bytes_at(Pixels image, int left, int top) {
  PatchBytes bytes;
  for (int y = 0, i = 0; y < kPatchSide; ++y, i += kPatchSide)
    std::memcpy(&bytes[i], image.row(top + y) + left, kPatchSide);
  return bytes;
}

void halve_difference(const PatchBytes& p, const PatchBytes& q, Patch& half) {
  for (int i = 0; i < kArea; ++i) half[i] = 0.5F * (p[i] - q[i]);
}

// The length of the first moment of the gradients' energy.
float off_centre(const Patch& dx, const Patch& dy) {
  Patch energy;
  for (int i = 0; i < kArea; ++i) energy[i] = dx[i] * dx[i] + dy[i] * dy[i];
  return norm({inner(energy, kBasis.x), inner(energy, kBasis.y)});
}

PatchMatch compare(Pixels a, int left, int top, Pixels b, Point guess, const Matrix2& axes,
                   bool inverted, const PatchOptions& options) {
  PatchMatch result{Likeness::kUnseen, guess, {}};
  if (left < 1 || top < 1 || left + kPatchSide >= a.width || top + kPatchSide >= a.height) {
    return result;
  }
  Patch own, other, dx, dy;
  if (!sample(b, guess, axes, other)) return result;
  const PatchBytes bytes = bytes_at(a, left, top);
  int hidden = 0;
  for (int i = 0; i < kArea; ++i) {
    own[i] = bytes[i];
    hidden |= bytes[i] == 0;
  }
  if (hidden != 0) return result;
  remove_shading(own);
  remove_shading(other);

  const float own_length = std::sqrt(inner(own, own)), sign = inverted ? -1 : 1;
  float other_length = std::sqrt(inner(other, other));
  const bool textured = std::max(own_length, other_length) > options.plain * kPatchSide;
  result.likeness = textured ? Likeness::kDiffers : Likeness::kNeutral;
  if (std::min(own_length, other_length) < options.faint * kPatchSide) {
    // Glare, shadow and blur flatten one side, so only strong texture counts against it.
    if (std::max(own_length, other_length) < 2 * options.plain * kPatchSide) {
      result.likeness = Likeness::kNeutral;
    }
    return result;
  }

  float correlation = sign * inner(own, other) / (own_length * other_length);
  if (correlation < options.hopeless) return result;
  halve_difference(bytes_at(a, left + 1, top), bytes_at(a, left - 1, top), dx);
  halve_difference(bytes_at(a, left, top + 1), bytes_at(a, left, top - 1), dy);
  remove_shading(dx);
  remove_shading(dy);
  const float xy = inner(dx, dy);
  const Matrix2 structure{inner(dx, dx), xy, xy, inner(dy, dy)};
  const float trace = structure.xx + structure.yy + 1e-6F;
  const Matrix2 solve = (structure + options.damping * trace * Matrix2{}).inverse();
  const Point own_slope{inner(dx, own), inner(dy, own)};
  Point shift;
  for (int step = 0; correlation >= options.hopeless + options.hopeless_step * std::min(step, 2);
       ++step) {
    const float gain = sign * own_length / other_length;
    const Point move = solve(own_slope - gain * Point{inner(dx, other), inner(dy, other)});
    shift = shift + move;
    if (squared_norm(shift) > options.max_shift * options.max_shift) return result;
    if (step == 3 ||
        squared_norm(move) < (correlation >= options.agreement ? options.settled : options.stalled))
      break;
    if (!sample(b, guess + axes(shift), axes, other)) return {Likeness::kUnseen, guess, {}};
    remove_shading(other);
    other_length = std::sqrt(inner(other, other)) + 1e-6F;
    correlation = sign * inner(own, other) / (own_length * other_length);
  }
  if (correlation < options.agreement) {
    if (correlation >= options.disagreement) result.likeness = Likeness::kNeutral;
    return result;
  }
  const bool corner = structure.determinant() > options.corner * trace * trace;
  const Matrix2 back = axes.inverse();
  const float area = std::abs(axes.determinant());
  return {corner ? Likeness::kCorner : Likeness::kEdge, guess + axes(shift),
          area / trace * (back.transposed() * structure * back),
          std::min(own_length, other_length) / kPatchSide, off_centre(dx, dy) / trace};
}

#if defined(CVPATTERN_X86_64)
// The same sums in the same order, eight or sixteen at a time.
template <class... Arguments>
CVPATTERN_TARGET("avx2")
CVPATTERN_FLATTEN PatchMatch compare_avx2(const Arguments&... arguments) {
  return compare(arguments...);
}

template <class... Arguments>
CVPATTERN_TARGET("avx512f,avx512bw")
CVPATTERN_FLATTEN PatchMatch compare_avx512(const Arguments&... arguments) {
  return compare(arguments...);
}
#endif

}  // namespace

PatchMatch compare_patch(Pixels a, int left, int top, Pixels b, Point guess, const Matrix2& axes,
                         bool inverted, const PatchOptions& options) {
#if defined(CVPATTERN_X86_64)
  static const int bits = search::x86_vector_bits();
  if (bits == 512) return compare_avx512(a, left, top, b, guess, axes, inverted, options);
  if (bits == 256) return compare_avx2(a, left, top, b, guess, axes, inverted, options);
#endif
  return compare(a, left, top, b, guess, axes, inverted, options);
}

}  // namespace cvpattern
