#include "pixels/patch.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "common/compiler.h"
#include "search/kernel.h"

namespace cvpattern {
namespace {

constexpr int kArea = kPatchSide * kPatchSide;
constexpr float kHalf = (kPatchSide - 1) / 2.F;

using Patch = std::array<float, kArea>;

// Sums in a fixed order that the compiler can vectorise.
float inner(const Patch& p, const Patch& q) {
  std::array<float, 8> lanes{};
  for (int i = 0; i < kArea; i += 8) {
    for (int j = 0; j < 8; ++j) lanes[j] += p[i + j] * q[i + j];
  }
  return ((lanes[0] + lanes[4]) + (lanes[1] + lanes[5])) +
         ((lanes[2] + lanes[6]) + (lanes[3] + lanes[7]));
}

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
  std::array<std::uint32_t, kArea> quads;
  for (int i = 0; i < kArea; ++i) {
    const std::uint8_t *upper = image.data + offsets[i], *lower = upper + image.width;
    quads[i] = (upper[0] | upper[1] << 8U) | static_cast<std::uint32_t>(lower[0] | lower[1] << 8U)
                                                 << 16U;
  }
  int hidden = 0;
  for (int i = 0; i < kArea; ++i) {
    const auto byte = [&](unsigned shift) { return static_cast<int>(quads[i] >> shift & 255U); };
    const float upper = byte(0) + right[i] * (byte(8) - byte(0));
    const float lower = byte(16) + right[i] * (byte(24) - byte(16));
    patch[i] = upper + down[i] * (lower - upper);
    hidden |= byte(0) == 0;
  }
  return hidden == 0;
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
  // Gathered first, so that one long loop converts them.
  std::array<std::array<std::uint8_t, kArea>, 5> shifted;
  const std::array<int, 5> steps{0, 1, -1, a.width, -a.width};
  for (std::size_t n = 0; n < steps.size(); ++n) {
    for (int y = 0, i = 0; y < kPatchSide; ++y, i += kPatchSide)
      std::memcpy(&shifted[n][i], a.row(top + y) + left + steps[n], kPatchSide);
  }
  int hidden = 0;
  for (int i = 0; i < kArea; ++i) {
    own[i] = shifted[0][i];
    dx[i] = 0.5F * (shifted[1][i] - shifted[2][i]);
    dy[i] = 0.5F * (shifted[3][i] - shifted[4][i]);
    hidden |= shifted[0][i] == 0;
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

  remove_shading(dx);
  remove_shading(dy);
  const float xy = inner(dx, dy);
  const Matrix2 structure{inner(dx, dx), xy, xy, inner(dy, dy)};
  const float trace = structure.xx + structure.yy + 1e-6F;
  const Matrix2 solve = (structure + options.damping * trace * Matrix2{}).inverse();
  const Point own_slope{inner(dx, own), inner(dy, own)};
  Point shift;
  float correlation = 0;
  for (int step = 0;; ++step) {
    correlation = sign * inner(own, other) / (own_length * other_length);
    if (correlation < options.hopeless + options.hopeless_step * std::min(step, 2)) break;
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
// The same sums in the same order, eight at a time.
template <class... Arguments>
CVPATTERN_TARGET("avx2")
CVPATTERN_FLATTEN PatchMatch compare_avx2(const Arguments&... arguments) {
  return compare(arguments...);
}
#endif

}  // namespace

PatchMatch compare_patch(Pixels a, int left, int top, Pixels b, Point guess, const Matrix2& axes,
                         bool inverted, const PatchOptions& options) {
#if defined(CVPATTERN_X86_64)
  static const bool avx2 = search::uses_avx2();
  if (avx2) return compare_avx2(a, left, top, b, guess, axes, inverted, options);
#endif
  return compare(a, left, top, b, guess, axes, inverted, options);
}

}  // namespace cvpattern
