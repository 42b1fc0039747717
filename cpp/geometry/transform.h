// Points and plane-to-plane maps.
#pragma once

#include <array>
#include <cmath>

namespace cvpattern {

struct Point {
  float x = 0, y = 0;
};

inline Point operator+(Point p, Point q) { return {p.x + q.x, p.y + q.y}; }
inline Point operator-(Point p, Point q) { return {p.x - q.x, p.y - q.y}; }
inline Point operator*(float factor, Point p) { return {factor * p.x, factor * p.y}; }
inline float dot(Point p, Point q) { return p.x * q.x + p.y * q.y; }
inline float cross(Point p, Point q) { return p.x * q.y - p.y * q.x; }
inline float squared_norm(Point p) { return dot(p, p); }
inline float norm(Point p) { return std::sqrt(dot(p, p)); }

// A point in image a and its counterpart in image b.
struct Match {
  Point a, b;
};

// A linear map of the plane, row by row.
struct Matrix2 {
  float xx = 1, xy = 0, yx = 0, yy = 1;

  Point operator()(Point p) const { return {xx * p.x + xy * p.y, yx * p.x + yy * p.y}; }
  float determinant() const { return xx * yy - xy * yx; }
  // The mean factor by which lengths grow.
  float scale() const { return std::sqrt(std::abs(determinant())); }
  // How many times longer than wide a circle becomes.
  float stretch() const {
    const float mean = (xx * xx + xy * xy + yx * yx + yy * yy) / (2 * std::abs(determinant()));
    return mean + std::sqrt(std::fmax(mean * mean - 1, 0.F));
  }
  Matrix2 transposed() const { return {xx, yx, xy, yy}; }
  Matrix2 inverse() const {
    const float d = 1 / determinant();
    return {d * yy, -d * xy, -d * yx, d * xx};
  }
};

inline Matrix2 operator*(float f, const Matrix2& m) {
  return {f * m.xx, f * m.xy, f * m.yx, f * m.yy};
}
inline Matrix2 operator+(const Matrix2& m, const Matrix2& n) {
  return {m.xx + n.xx, m.xy + n.xy, m.yx + n.yx, m.yy + n.yy};
}
inline Matrix2 operator*(const Matrix2& m, const Matrix2& n) {
  return {m.xx * n.xx + m.xy * n.yx, m.xx * n.xy + m.xy * n.yy, m.yx * n.xx + m.yy * n.yx,
          m.yx * n.xy + m.yy * n.yy};
}
inline Matrix2 outer(Point p, Point q) { return {p.x * q.x, p.x * q.y, p.y * q.x, p.y * q.y}; }

// A homography or a fundamental matrix, row by row. A homography is scaled so that the points it
// was fitted to have positive depth.
struct Matrix3 {
  std::array<double, 9> m{1, 0, 0, 0, 1, 0, 0, 0, 1};

  // The affine map with this linear part that takes anchor.a to anchor.b.
  static Matrix3 affine(const Matrix2& linear, Match anchor);

  double depth(Point p) const { return m[6] * p.x + m[7] * p.y + m[8]; }
  // Points at or beyond the horizon, and only those, land at kNowhere.
  Point operator()(Point p) const {
    const double w = depth(p);
    const double x = m[0] * p.x + m[1] * p.y + m[2], y = m[3] * p.x + m[4] * p.y + m[5];
    if (!(std::abs(x) + std::abs(y) < w * kNowhere)) return {kNowhere, kNowhere};
    return {static_cast<float>(x / w), static_cast<float>(y / w)};
  }
  // The derivative at p.
  Matrix2 jacobian(Point p) const {
    const Point q = (*this)(p);
    const double w = 1 / depth(p);
    const auto slope = [&](int i, float at) {
      return static_cast<float>((m[i] - m[6 + i % 3] * at) * w);
    };
    return {slope(0, q.x), slope(1, q.x), slope(3, q.y), slope(4, q.y)};
  }
  Matrix3 inverse() const;

  static constexpr float kNowhere = 1e12F;
};

// The map that applies `first`, then `second`.
Matrix3 operator*(const Matrix3& second, const Matrix3& first);

}  // namespace cvpattern
