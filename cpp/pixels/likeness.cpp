#include "pixels/likeness.h"

#include <algorithm>

#include "common/sums.h"

namespace cvpattern {
namespace {

constexpr int kSide = kLikenessSide + 2;  // with a rim, for the slopes
constexpr float kCount = kLikenessSide * kLikenessSide;
constexpr float kTiny = 1e-4F, kMaxGain = 1.5F;
constexpr float kDamping = 0.03F;    // share of the slopes' energy: keeps an edge from sliding
constexpr float kLeastLeft = 0.05F;  // added to 1 - correlation: no square is wholly certain
constexpr float kIndependent = 16;   // values in a square of grain

using Square = std::array<float, std::size_t{kLikenessSide} * kLikenessSide>;

Matrix2 structure_of(const Square& dx, const Square& dy) {
  const float xy = inner(dx, dy);
  return {inner(dx, dx) + kTiny, xy, xy, inner(dy, dy) + kTiny};
}

float along(const Matrix2& tensor, Point direction) { return dot(direction, tensor(direction)); }

}  // namespace

GrainLikeness compare_grain(const Plane& plane, Point centre, const Matrix3& map) {
  const Point corner = centre - Point{(kSide - 1) / 2.F, (kSide - 1) / 2.F}, there = map(corner);
  const int left = static_cast<int>(corner.x), top = static_cast<int>(corner.y);
  if (left < 0 || top < 0 || left + kSide > plane.width || top + kSide > plane.height) return {};
  const Matrix2 linear = map.jacobian(corner);
  std::array<std::array<float, kSide>, kSide> other;
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) other[y][x] = plane(there + linear({1.F * x, 1.F * y})).value;
  }
  Square a, b, gx, gy, hx, hy, l, squareness;  // the values, their slopes, and a's Laplacian
  for (int y = 1, i = 0; y < kSide - 1; ++y) {
    const float *own = plane.row(top + y) + left, *up = own - plane.width,
                *down = own + plane.width;
    for (int x = 1; x < kSide - 1; ++x, ++i) {
      a[i] = own[x], gx[i] = 0.5F * (own[x + 1] - own[x - 1]), gy[i] = 0.5F * (down[x] - up[x]);
      l[i] = own[x - 1] + own[x + 1] + up[x] + down[x] - 4 * own[x];
      b[i] = other[y][x], hx[i] = 0.5F * (other[y][x + 1] - other[y][x - 1]);
      hy[i] = 0.5F * (other[y + 1][x] - other[y - 1][x]);
    }
  }
  for (std::size_t i = 0; i < a.size(); ++i) {
    const float xx = gx[i] * gx[i], yy = gy[i] * gy[i];
    squareness[i] = xx + yy - 8 * xx * yy / (xx + yy + kTiny);
  }
  const float aa = inner(a, a) + kTiny, bb = inner(b, b) + kTiny, ab = inner(a, b);
  const float ll = inner(l, l) + kTiny, la = inner(l, a), lb = inner(l, b),
              square = sum_of(squareness);
  const Matrix2 slopes_a = structure_of(gx, gy), slopes_b = structure_of(hx, hy);
  const Matrix2 slopes_ab{inner(gx, hx), inner(gx, hy), inner(gy, hx), inner(gy, hy)};
  const Point pull_a{inner(a, gx), inner(a, gy)}, pull_b{inner(b, gx), inner(b, gy)};
  const float gain = std::sqrt(aa / bb), undone = std::clamp(gain, 1 / kMaxGain, kMaxGain);
  const Matrix2 both = slopes_a + gain * gain * slopes_b;
  if (std::isnan(both.determinant())) return {};
  const float strong = std::atan2(2 * both.xy, both.xx - both.yy) / 2;
  const Point weak{-std::sin(strong), std::cos(strong)};
  const float weak_energy = std::sqrt(along(slopes_a, weak) * along(slopes_b, weak));
  const float correlation = ab / std::sqrt(aa * bb);
  // Resampling blurs, which to first order adds a share of the Laplacian l.
  const float blur = lb - la * ab / aa;
  const float blurring = undone * blur * blur / (ll - la * la / aa + kTiny);
  const float damping = kDamping * (slopes_a.xx + slopes_a.yy);
  const Matrix2 damped = slopes_a + Matrix2{damping, 0, 0, damping};
  return {std::max(aa, bb) / kCount,
          (aa / undone + bb * undone - 2 * ab - blurring) / kCount,
          correlation,
          weak_energy / kCount,
          along(slopes_ab, weak) / weak_energy,
          square / (slopes_a.xx + slopes_a.yy),
          damped.inverse()(pull_a - gain * pull_b),
          kIndependent / (2 * aa * (1 + kLeastLeft - correlation)) * slopes_a};
}

}  // namespace cvpattern
