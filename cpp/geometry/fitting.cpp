#include "geometry/fitting.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>

namespace cvpattern {
namespace {

// Moves both sides to the origin and divides them by one common spread.
struct Normalisation {
  Match centre;
  float spread = 0;

  explicit Normalisation(Span<Match> matches) : centre(centroid(matches)) {
    double sum = 0;
    for (const Match& m : matches) sum += norm(m.a - centre.a) + norm(m.b - centre.b);
    spread = sum > 1e-12 ? static_cast<float>(sum / (2.0 * matches.size())) : 1;
  }
  Match operator()(Match m) const {
    return {1 / spread * (m.a - centre.a), 1 / spread * (m.b - centre.b)};
  }
  Matrix3 matrix(Point origin) const {
    const double f = 1.0 / spread;
    return {{f, 0, -f * origin.x, 0, f, -f * origin.y, 0, 0, 1}};
  }
};

}  // namespace

std::array<std::vector<Point>, 2> sides_of(Span<Match> matches) {
  std::array<std::vector<Point>, 2> sides;
  for (const Match& m : matches) {
    sides[0].push_back(m.a);
    sides[1].push_back(m.b);
  }
  return sides;
}

Match centroid(Span<Match> matches) {
  double ax = 0, ay = 0, bx = 0, by = 0;
  for (const Match& m : matches) {
    ax += m.a.x;
    ay += m.a.y;
    bx += m.b.x;
    by += m.b.y;
  }
  const auto mean = [&](double sum) {
    return static_cast<float>(sum / std::max<std::size_t>(matches.size(), 1));
  };
  return {{mean(ax), mean(ay)}, {mean(bx), mean(by)}};
}

std::optional<Matrix3> fit_homography(Span<Match> matches, const Prior& prior,
                                      Span<Matrix2> certainty) {
  using Vector = Eigen::Matrix<double, 8, 1>;
  if (matches.empty()) return {};
  const Normalisation normalise(matches);

  // The residual of a match is (row 1 · p, row 2 · p) − b (row 3 · p) with p = (a, 1), so the
  // normal equations are made of six weighted sums of p p'.
  enum { kXX, kXY, kYY, kXW, kYW, kWW };
  std::array<std::array<double, 6>, 6> sums{};
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const auto [a, b] = normalise(matches[i]);
    const Matrix2 w = certainty.empty() ? Matrix2{} : certainty[i];
    const double wx = double{w.xx} * b.x + double{w.xy} * b.y;
    const double wy = double{w.xy} * b.x + double{w.yy} * b.y;
    const double weights[6] = {w.xx, w.xy, w.yy, -wx, -wy, wx * b.x + wy * b.y};
    const double x = a.x, y = a.y, moments[6] = {x * x, x * y, x, y * y, y, 1};
    for (int k = 0; k < 6; ++k) {
      for (int j = 0; j < 6; ++j) sums[k][j] += weights[k] * moments[j];
    }
  }
  constexpr int kBlock[3][3] = {{kXX, kXY, kXW}, {kXY, kYY, kYW}, {kXW, kYW, kWW}};
  constexpr int kMoment[3][3] = {{0, 1, 2}, {1, 3, 4}, {2, 4, 5}};
  const auto entry = [&](int r, int c) {
    return sums[kBlock[r / 3][c / 3]][kMoment[r % 3][c % 3]];
  };
  Eigen::Matrix<double, 8, 8> normal;
  Vector target;
  for (int row = 0; row < 8; ++row) {
    for (int column = 0; column < 8; ++column) normal(row, column) = entry(row, column);
    target(row) = -entry(row, 8);
  }

  const double area = double{normalise.spread} * normalise.spread;
  const Matrix2& linear = prior.linear;
  for (const auto& [index, value] :
       {std::pair{0, linear.xx}, {1, linear.xy}, {3, linear.yx}, {4, linear.yy}}) {
    normal(index, index) += prior.linear_weight / area;
    target(index) += prior.linear_weight / area * value;
  }
  for (const int index : {6, 7}) normal(index, index) += prior.flatness_weight / (area * area);

  const Eigen::LLT<Eigen::Matrix<double, 8, 8>> solver(normal);
  if (solver.info() != Eigen::Success) return {};
  if (!(solver.matrixLLT().diagonal().minCoeff() > 1e-5)) return {};
  const Vector h = solver.solve(target);
  if (!h.allFinite()) return {};
  const Matrix3 fitted{{h[0], h[1], h[2], h[3], h[4], h[5], h[6], h[7], 1}};
  return normalise.matrix(normalise.centre.b).inverse() * fitted *
         normalise.matrix(normalise.centre.a);
}

std::optional<Matrix3> fit_affine(Span<Match> matches, Prior prior) {
  prior.flatness_weight = 1e100;
  return fit_homography(matches, prior);
}

Matrix3 refine_homography(Matrix3 b_from_a, Span<Match> matches, float tolerance,
                          Span<Matrix2> certainty) {
  // The derivative may be a quarter off, and the horizon is rarely nearer than 600 pixels.
  const double variance = 0.25 * tolerance * tolerance;
  const Prior prior{b_from_a.jacobian(centroid(matches).a), variance * 16, variance * 600 * 600};
  std::vector<Matrix2> weights(matches.size());
  for (const float scale : {4 * tolerance, 2 * tolerance, tolerance}) {
    for (std::size_t i = 0; i < matches.size(); ++i) {
      const Matrix2 own = certainty.empty() ? Matrix2{} : certainty[i];
      const Point error = b_from_a(matches[i].a) - matches[i].b;
      const float loss = 1 + std::abs(dot(error, own(error))) / (scale * scale);
      weights[i] = 1 / (loss * loss) * own;
    }
    b_from_a = fit_homography(matches, prior, weights).value_or(b_from_a);
  }
  return b_from_a;
}

std::optional<Matrix3> fit_fundamental(Span<Match> matches) {
  using Square = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;
  if (matches.size() < 8) return {};
  const Normalisation normalise(matches);
  Eigen::Matrix<double, 9, 9> normal = Eigen::Matrix<double, 9, 9>::Zero();
  for (const Match& match : matches) {
    const auto [a, b] = normalise(match);
    Eigen::Matrix<double, 9, 1> row;
    row << b.x * a.x, b.x * a.y, b.x, b.y * a.x, b.y * a.y, b.y, a.x, a.y, 1;
    normal.noalias() += row * row.transpose();
  }
  const Eigen::SelfAdjointEigenSolver<decltype(normal)> nine(normal);
  const Square full(nine.eigenvectors().data());
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> three;
  const Eigen::Vector3d epipole =
      three.computeDirect(full.transpose() * full).eigenvectors().col(0);

  const Matrix3 from_a = normalise.matrix(normalise.centre.a);
  const Matrix3 from_b = normalise.matrix(normalise.centre.b);
  Matrix3 result;
  Eigen::Map<Square> fundamental(result.m.data());
  fundamental = Square(from_b.m.data()).transpose() *
                (full - full * epipole * epipole.transpose()) * Square(from_a.m.data());
  if (!fundamental.allFinite()) return {};
  return result;
}

double sampson_distance(const Matrix3& fundamental, Match match) {
  const auto& f = fundamental.m;
  const auto [a, b] = match;
  const double bx = f[0] * a.x + f[1] * a.y + f[2], by = f[3] * a.x + f[4] * a.y + f[5];
  const double ax = f[0] * b.x + f[3] * b.y + f[6], ay = f[1] * b.x + f[4] * b.y + f[7];
  const double error = b.x * bx + b.y * by + fundamental.depth(a);
  return std::abs(error) / std::sqrt(bx * bx + by * by + ax * ax + ay * ay + 1e-300);
}

}  // namespace cvpattern
