#include "links/pixel_check.h"

#include <algorithm>

#include "common/quantile.h"
#include "geometry/fitting.h"
#include "links/scans.h"
#include "links/significance.h"

namespace cvpattern {
namespace {

// The size of the finer keypoints, matched or not, among these points. Blur makes it large.
float grain_around(const std::vector<Point>& points, const Picture& picture, double share) {
  Box box;
  for (const Point p : points) box.add(p);
  std::vector<float> scales;
  for (const Keypoint& k : picture.keypoints) {
    if (box.holds(position(k))) scales.push_back(k.scale);
  }
  return scales.empty() ? 0 : quantile(scales, share);
}

}  // namespace

bool PixelCheck::passes(TrackedLink& link) {
  const auto [in_a, in_b] = sides_of(link.matches);
  const float scale = link.b_from_a.jacobian(centroid(link.matches).a).scale();
  const double finer = options_.grain_quantile;
  const FloodTask task{
      std::max(grain_around(in_a, a_, finer), grain_around(in_b, b_, finer) / scale),
      link.variant.inverted, a_.typeset && b_.typeset};
  auto found =
      find_agreement(pyramid_a_, pyramid_b_, link.b_from_a, seeds_of(link), task, options_.flood);
  if (!found) return false;
  if (!scans_) scans_ = is_scan(a_, options_.scans) && is_scan(b_, options_.scans);
  if (*scans_ && are_look_alikes(*found, options_.scans)) {
    alike_corners_ = std::max(alike_corners_, found->inside.corners);
    return false;
  }
  adopt(*found, link);
  return true;
}

bool PixelCheck::is_of_look_alikes(const TrackedLink& link) const {
  const bool pasted =
      link.model != Model::kFundamental && link.evidence.differing < options_.scans.pasted;
  return link.patches && link.patches->corners < alike_corners_ && !pasted;
}

// Wherever a map lays one text on another, some letters meet their like. Only rare features show
// where a thing is, if it has enough of them.
std::vector<Match> PixelCheck::seeds_of(const TrackedLink& link) const {
  if (!(a_.typeset && b_.typeset)) return link.matches;
  std::vector<Match> rare;
  for (std::size_t i = 0; i < link.features.size(); ++i) {
    if (!is_bursty(a_, b_, link.features[i], options_.significance))
      rare.push_back(link.matches[i]);
  }
  return rare.size() >= options_.min_rare_seeds &&
                 rare.size() >= options_.rare_share * link.matches.size()
             ? rare
             : link.matches;
}

void PixelCheck::adopt(const Agreement& found, TrackedLink& link) const {
  link.b_from_a = found.b_from_a;
  link.region_a = found.region_a;
  link.region_b = found.region_b;
  link.model = found.off_plane > options_.relief_share ? Model::kFundamental : Model::kHomography;
  link.evidence = {0,     found.differing, found.elsewhere,         found.ground, 0, false, true,
                   false, found.contrast,  a_.typeset && b_.typeset};
  link.patches = found.inside;
  link.blocks = found.blocks;
  link.tracks = found.tracks;
  if (link.features.empty()) {
    link.matches = link.tracks;
  } else {
    rematch(link);
  }
}

// Matches the features again, within the region alone and where the patches were found.
void PixelCheck::rematch(TrackedLink& link) const {
  const Grid grid = a_.grid();
  std::vector<Disc> offsets(grid.size());
  const float scale = link.b_from_a.jacobian(centroid(link.matches).a).scale();
  for (const int cell : link.region_a)
    offsets[cell].radius = options_.matching.tolerance * std::max(scale, 1.F);
  if (link.model == Model::kFundamental) {
    for (const int reach : {2, 1}) {
      for (const Match& track : link.tracks) {
        const int cell = grid.cell(track.a);
        if (cell < 0) continue;
        const Point offset = track.b - link.b_from_a(track.a);
        grid.around(cell, reach, [&](int near) { offsets[near].centre = offset; });
      }
    }
  }
  link.features = matcher_.match(link.b_from_a, link.variant, {{}, INFINITY}, [&](Point p) -> Disc {
    const int cell = grid.cell(p);
    if (cell < 0 || offsets[cell].radius == 0) return {};
    return {link.b_from_a(p) + offsets[cell].centre, offsets[cell].radius};
  });
  link.matches = matcher_.positions(link.features);
}

}  // namespace cvpattern
