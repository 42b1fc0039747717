#include "pixels/likeness.h"

#include <algorithm>

namespace cvpattern {
namespace {

constexpr int kSide = kLikenessSide + 2;  // with a rim, for the slopes
constexpr float kCount = kLikenessSide * kLikenessSide;
constexpr float kTiny = 1e-4F, kMaxGain = 1.5F;
constexpr float kDamping = 0.03F;    // share of the slopes' energy: keeps an edge from sliding
constexpr float kLeastLeft = 0.05F;  // added to 1 - correlation: no square is wholly certain
constexpr float kIndependent = 16;   // values in a square of grain

float along(const Matrix2& tensor, Point direction) { return dot(direction, tensor(direction)); }

}  // namespace

GrainLikeness compare_grain(const Plane& plane, Point centre, const Matrix3& map) {
  const Point corner = centre - Point{(kSide - 1) / 2.F, (kSide - 1) / 2.F}, there = map(corner);
  const int left = static_cast<int>(corner.x), top = static_cast<int>(corner.y);
  if (left < 0 || top < 0 || left + kSide > plane.width || top + kSide > plane.height) return {};
  const Matrix2 linear = map.jacobian(corner);
  std::array<std::array<float, kSide>, kSide> b{};
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) b[y][x] = plane(there + linear({1.F * x, 1.F * y})).value;
  }
  float aa = kTiny, bb = kTiny, ab = 0, ll = kTiny, la = 0, lb = 0, square = 0;
  Matrix2 slopes_a{kTiny, 0, 0, kTiny}, slopes_b = slopes_a, slopes_ab{0, 0, 0, 0};
  Point pull_a, pull_b;
  for (int y = 1; y < kSide - 1; ++y) {
    const float* a = plane.row(top + y) + left;
    for (int x = 1; x < kSide - 1; ++x) {
      const Point g = 0.5F * Point{a[x + 1] - a[x - 1], a[x + plane.width] - a[x - plane.width]};
      const Point h = 0.5F * Point{b[y][x + 1] - b[y][x - 1], b[y + 1][x] - b[y - 1][x]};
      aa += a[x] * a[x], bb += b[y][x] * b[y][x], ab += a[x] * b[y][x];
      const float l = a[x - 1] + a[x + 1] + a[x - plane.width] + a[x + plane.width] - 4 * a[x];
      ll += l * l, la += l * a[x], lb += l * b[y][x];
      square += squared_norm(g) - 8 * g.x * g.x * g.y * g.y / (squared_norm(g) + kTiny);
      slopes_a = slopes_a + outer(g, g), slopes_b = slopes_b + outer(h, h);
      slopes_ab = slopes_ab + outer(g, h);
      pull_a = pull_a + a[x] * g, pull_b = pull_b + b[y][x] * g;
    }
  }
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
