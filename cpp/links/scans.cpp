#include "links/scans.h"

#include <algorithm>

#include "common/quantile.h"
#include "geometry/fitting.h"

namespace cvpattern {
namespace {

constexpr float kOneAxis = 0.42F;  // Sampson's distance over that in one picture, for even errors
constexpr std::size_t kFixHomography = 4, kFixFundamental = 7;  // matches that fit any

// The fewer the matches, the more of their errors a fit absorbs.
float usual_error(std::vector<float> errors, std::size_t fitted) {
  return quantile(errors, 0.5) * errors.size() / (errors.size() - fitted);
}

}  // namespace

bool is_scan(const Picture& picture, const ScanOptions& options) {
  if (picture.printed) return false;
  const Pixels pixels = picture.pixels;
  const auto dark = [&](Point from, Point to) {
    int count = 0;
    for (int i = 0; i < options.samples; ++i) {
      const int grey = pixels.at(from + (i + 0.5F) / options.samples * (to - from));
      count += grey > 0 && grey <= options.black;
    }
    return 2 * count > options.samples;
  };
  const float left = 2, top = 2, right = pixels.width - 3, bottom = pixels.height - 3;
  return dark({left, top}, {right, top}) + dark({left, bottom}, {right, bottom}) +
             dark({left, top}, {left, bottom}) + dark({right, top}, {right, bottom}) >=
         options.dark_sides;
}

float deformation(Span<Match> matches, const Matrix3& b_from_a, const ScanOptions& options) {
  if (matches.size() < 2 * kFixHomography) return INFINITY;
  std::vector<float> errors;
  for (const Match& m : matches) errors.push_back(kOneAxis * norm(b_from_a(m.a) - m.b));
  float least = usual_error(errors, kFixHomography);
  std::vector<Match> kept(matches.begin(), matches.end());
  for (int round = 0; round < options.rounds && matches.size() >= 2 * kFixFundamental; ++round) {
    const auto fundamental = fit_fundamental(kept);
    if (!fundamental) break;
    std::transform(matches.begin(), matches.end(), errors.begin(),
                   [&](const Match& m) { return sampson_distance(*fundamental, m); });
    least = std::min(least, usual_error(errors, kFixFundamental));
    std::vector<float> ranked = errors;
    const float limit = quantile(ranked, options.inliers);
    kept.clear();
    for (std::size_t i = 0; i < errors.size(); ++i) {
      if (errors[i] <= limit) kept.push_back(matches[i]);
    }
  }
  return least;
}

bool are_look_alikes(const Agreement& found, const ScanOptions& options) {
  const Matrix2 linear = found.b_from_a.jacobian(centroid(found.tracks).a);
  if (linear.stretch() > options.max_stretch && found.corners.size() >= options.sure_corners)
    return false;
  const float pixel = found.pixel * std::max(linear.scale(), 1.F);
  const float left = deformation(found.corners, found.b_from_a, options) / pixel;
  return left + options.per_differing * found.differing > options.max_deformation;
}

}  // namespace cvpattern
