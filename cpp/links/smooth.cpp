#include "links/smooth.h"

#include <Eigen/Dense>
#include <algorithm>

#include "geometry/fitting.h"

namespace cvpattern {
namespace {

constexpr int kTones = 4, kUnknowns = kTones + 6;  // a cubic, and an affine map

float unit(float grey) { return grey / 128 - 1; }

// Of some columns of a: the squared changes of tone along the strip, and what b leaves of them.
struct Misfit {
  double signal = 0, left = 0, squares = 0;  // `squares` are of the tones that it leaves
  int pixels = 0;

  Misfit& operator+=(const Misfit& other) {
    signal += other.signal, left += other.left, squares += other.squares, pixels += other.pixels;
    return *this;
  }
  double share() const { return (left + 1e-9) / (signal + 1e-9); }
};

// Strip b laid over columns `first` to `last` of strip a.
class Overlay {
 public:
  Overlay(const Strip& a, const Strip& b, const Matrix3& b_from_a, bool inverted, int first,
          int last)
      : map(b_from_a), first(first), last(last), a_(a), b_(b), tones_(0, inverted ? -1 : 1, 0, 0) {}

  // One step of Gauss and Newton's method. Returns how far it moved a corner, or NaN if it failed.
  float refine() {
    const Point centre{(first + last) / 2.F, a_.height() / 2.F};
    const Point half{(last - first + 1) / 2.F, centre.y};
    Eigen::Matrix<float, Eigen::Dynamic, kUnknowns + 1> rows((last - first + 1) * a_.height(),
                                                             kUnknowns + 1);
    int count = 0;
    const Matrix2 linear = map.jacobian(centre);
    const Point there = map(centre);
    for (int x = first; x <= last; ++x) {
      for (int y = 0; y < a_.height(); ++y) {
        const Point step = Point{1.F * x, 1.F * y} - centre;
        const auto [grey, slope] = b_(there + linear(step));
        if (std::isnan(grey + a_.at(x, y))) continue;
        const float t = unit(grey), u = step.x / half.x, v = step.y / half.y;
        const Point g = (tones_[1] + t * (2 * tones_[2] + 3 * t * tones_[3])) / 128 * slope;
        rows.row(count++) << 1, t, t * t, t * t * t, g.x, g.x * u, g.x * v, g.y, g.y * u, g.y * v,
            unit(a_.at(x, y));
      }
    }
    if (count < rows.rows() / 3 || count < 10 * kUnknowns) return NAN;
    Eigen::Matrix<double, kUnknowns + 1, kUnknowns + 1> sums;
    for (int i = 0; i <= kUnknowns; ++i) {
      for (int j = 0; j <= i; ++j)
        sums(i, j) = sums(j, i) = rows.col(i).head(count).dot(rows.col(j).head(count));
    }
    sums.diagonal().array() += 1e-6 * count;
    const Eigen::Matrix<float, kUnknowns, 1> s = sums.topLeftCorner<kUnknowns, kUnknowns>()
                                                     .ldlt()
                                                     .solve(sums.col(kUnknowns).head<kUnknowns>())
                                                     .cast<float>();
    tones_ = s.head<kTones>();
    map = Matrix3::affine(
        linear + Matrix2{s[5] / half.x, s[6] / half.y, s[8] / half.x, s[9] / half.y},
        {centre, there + Point{s[4], s[7]}});
    return std::max(s.segment<3>(4).cwiseAbs().sum(), s.segment<3>(7).cwiseAbs().sum());
  }

  // For each column of a, as the strips lie now.
  std::vector<Misfit> misfits(int from, int to) const {
    std::vector<Misfit> columns(a_.width());
    const Point along = map.jacobian({})({1, 0});
    for (int y = 0; y < a_.height(); ++y) {
      const Point start = map({0, 1.F * y});
      float before = NAN;
      for (int x = std::max(from - 1, 0); x <= to; ++x) {
        const float t = unit(b_(start + x * along).value);
        const float left =
            unit(a_.at(x, y)) - (tones_[0] + t * (tones_[1] + t * (tones_[2] + t * tones_[3])));
        if (!std::isnan(left + before)) {
          const float change = unit(a_.at(x, y)) - unit(a_.at(x - 1, y));
          columns[x] += {change * change, (left - before) * (left - before), left * left, 1};
        }
        before = left;
      }
    }
    return columns;
  }

  Misfit total(const std::vector<Misfit>& columns) const {
    Misfit sum;
    for (int x = first; x <= last; ++x) sum += columns[x];
    return sum;
  }

  // False if the strips are too unlike to go on.
  bool align(const SmoothOptions& options) {
    for (int step = 0; step < options.steps; ++step) {
      const float moved = refine();
      if (!(moved < a_.height())) return false;
      if (moved < options.settled) break;
      if (step == options.first_steps && total(misfits(first, last)).share() > options.hopeless)
        return false;
    }
    return total(misfits(first, last)).share() < options.hopeless;
  }

  // Takes in the columns on either side that fit about as well, by the best running sum.
  bool extend(const SmoothOptions& options) {
    const std::vector<Misfit> columns = misfits(0, a_.width() - 1);
    const Misfit known = total(columns);
    const double usual = options.extension * known.squares / known.pixels + options.noise;
    const int reach = last - first, before = reach;
    for (const int direction : {-1, 1}) {
      int& end = direction < 0 ? first : last;
      double sum = 0, best = 0;
      for (int x = end + direction, n = 0; n < reach && x >= 0 && x < a_.width();
           x += direction, ++n) {
        if (x > 0 && columns[x].pixels == 0) break;
        sum += usual * columns[x].pixels - columns[x].squares;
        if (sum >= best) best = sum, end = x;
      }
    }
    return last - first > before;
  }

  Matrix3 map;
  int first, last;

 private:
  const Strip &a_, &b_;
  Eigen::Vector4f tones_;
};

// How often the tone turns by more than `least` between two columns, in the row where it does most.
int swings(const Strip& strip, int first, int last, float least) {
  int most = 0;
  for (int y = 0; y < strip.height(); ++y) {
    int count = 0, direction = 0;
    float low = INFINITY, high = -INFINITY;
    for (int x = first; x <= last; ++x) {
      const float grey = strip.at(x, y);
      low = std::fmin(low, grey), high = std::fmax(high, grey);
      const bool up = direction <= 0 && grey - low > least;
      if (!up && !(direction >= 0 && high - grey > least)) continue;
      ++count;
      direction = up ? 1 : -1;
      low = high = grey;
    }
    most = std::max(most, count);
  }
  return most;
}

}  // namespace

bool is_strip(const Picture& picture, const SmoothOptions& options) {
  const auto [least, most] = std::minmax(picture.pixels.width, picture.pixels.height);
  return picture.smooth && most >= options.strip * least;
}

bool can_be_told(const Picture& picture, bool has_features, const SmoothOptions& options) {
  if (has_features && !is_strip(picture, options)) return true;
  const Strip strip(picture.pixels);
  return swings(strip, 0, strip.width() - 1, options.swing) >= options.min_swings;
}

bool SmoothCheck::passes(TrackedLink& link) const {
  const Matrix3 to_strip = a_.to_picture().inverse();
  const Point centre = centroid(link.matches).a;
  const Matrix3 guess =
      Matrix3::affine(link.b_from_a.jacobian(centre), {centre, link.b_from_a(centre)});
  float low = to_strip(centre).x - a_.height() / 2.F, high = low + a_.height();
  for (const Match& m : link.matches)
    low = std::min(low, to_strip(m.a).x), high = std::max(high, to_strip(m.a).x);
  const auto column = [&](float x) {
    return static_cast<int>(std::clamp(x, 0.F, a_.width() - 1.F));
  };
  Overlay overlay(a_, b_, b_.to_picture().inverse() * guess * a_.to_picture(),
                  link.variant.inverted, column(low), column(high));
  do {
    if (!overlay.align(options_)) return false;
  } while (overlay.extend(options_));

  const std::vector<Misfit> columns = overlay.misfits(0, a_.width() - 1);
  const Misfit fit = overlay.total(columns);
  Misfit all;
  for (const Misfit& each : columns) all += each;
  // In how many columns the changes lie, were they all alike.
  double squares = 1e-12;
  for (int x = overlay.first; x <= overlay.last; ++x)
    squares += columns[x].signal * columns[x].signal;
  const double busy = fit.signal * fit.signal / squares;
  const bool spliced = fit.pixels < options_.whole * all.pixels;
  const double unrelated =
      swings(a_, overlay.first, overlay.last, options_.swing) < options_.min_swings
          ? options_.unrelated_bands
          : options_.unrelated;
  const double surprise = (options_.digits + options_.digits_per_column * busy) *
                          std::log10((spliced ? options_.spliced : 1) * unrelated /
                                     std::max(fit.share(), options_.exact));
  if (!(surprise > options_.min_surprise)) return false;

  link.b_from_a = b_.to_picture() * overlay.map * to_strip;
  const Matrix3 a_from_b = link.b_from_a.inverse();
  // At a strip's end, its margin belongs to it too.
  const auto seen = [&](int x) { return x > 0 && x < a_.width() && columns[x].pixels > 0; };
  const float from = seen(overlay.first - 1) ? overlay.first : -INFINITY;
  const float to = seen(overlay.last + 1) ? overlay.last : INFINITY;
  const auto shown = [&](Point p) {
    return to_strip(p).x >= from && to_strip(p).x <= to && grid_a_.cell(p) >= 0 &&
           grid_b_.cell(link.b_from_a(p)) >= 0;
  };
  link.region_a.clear(), link.region_b.clear(), link.matches.clear(), link.features.clear();
  for (int cell = 0; cell < grid_a_.size(); ++cell) {
    const Point p = grid_a_.centre(cell);
    if (!shown(p)) continue;
    link.region_a.push_back(cell);
    if (cell % grid_a_.columns % 2 == 0 && cell / grid_a_.columns % 2 == 0)
      link.matches.push_back({p, link.b_from_a(p)});
  }
  for (int cell = 0; cell < grid_b_.size(); ++cell) {
    if (shown(a_from_b(grid_b_.centre(cell)))) link.region_b.push_back(cell);
  }
  link.tracks = link.matches;
  link.model = Model::kAffine;
  link.smooth = true;
  link.evidence = {};
  link.evidence.surprise = static_cast<float>(surprise);
  link.evidence.elsewhere = 1 - static_cast<float>(fit.pixels) / all.pixels;
  link.evidence.compared = true;
  return !link.matches.empty() && !link.region_b.empty();
}

}  // namespace cvpattern
