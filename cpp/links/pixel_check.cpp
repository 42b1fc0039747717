#include "links/pixel_check.h"

#include <algorithm>

#include "common/quantile.h"
#include "geometry/fitting.h"
#include "layout/ground.h"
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
      link.variant.inverted};
  auto found =
      find_agreement(pyramid_a_, pyramid_b_, link.b_from_a, link.matches, task, options_.flood);
  if (!found) return false;
  const bool on_features = !link.features.empty();
  adopt(*found, link);
  if (on_features && found->paper > 0.15F && found->differing > 0.06F) {
    look_within_panels(link, task, *found);
    if (!link.panel) shed_strays(link, task, *found);
  }
  return true;
}

void PixelCheck::adopt(const Agreement& found, TrackedLink& link) const {
  link.b_from_a = found.b_from_a;
  link.region_a = found.region_a;
  link.region_b = found.region_b;
  link.model = found.off_plane > options_.relief_share ? Model::kFundamental : Model::kHomography;
  link.evidence = {0, found.differing, found.elsewhere, found.ground, 0, false, true};
  link.patches = found.inside;
  link.tracks = found.tracks;
  if (link.features.empty()) {
    link.matches = link.tracks;
  } else {
    rematch(link);
  }
}

// Beside an ornament on a page, words may agree by chance, and the text between would make it a
// template. If the matches that are not bursty lie close together, the link keeps to them.
void PixelCheck::shed_strays(TrackedLink& link, FloodTask task, const Agreement& found) {
  std::vector<Point> distinct;
  for (const FeatureMatch& m : link.features) {
    if (!is_bursty(a_, b_, m, options_.significance))
      distinct.push_back(position(a_.keypoints[m.a]));
  }
  const std::vector<Point> core = without_strays(distinct, 3);
  if (found.differing < 0.1F || core.size() < 10 || core.size() < 0.9 * distinct.size()) return;
  Box bounds;
  for (const Point p : core) {
    for (const float margin : {-8.F, 8.F}) bounds.add(p + Point{margin, margin});
  }
  std::vector<Match> seeds;
  for (const Match& m : link.matches) {
    if (bounds.holds(m.a)) seeds.push_back(m);
  }
  task.bounds = bounds;
  const auto piece =
      find_agreement(pyramid_a_, pyramid_b_, found.b_from_a, seeds, task, options_.flood);
  if (!piece || piece->differing > 0.1F || piece->inside.corners < 30) return;
  adopt(*piece, link);
}

// Two figures with one layout agree along every gutter and label. If a panel agrees too, that
// alone is the link. If none does, and panels differ, the link is a template.
void PixelCheck::look_within_panels(TrackedLink& link, FloodTask task, const Agreement& found) {
  std::vector<Match> content;
  for (std::size_t i = 0; i < link.features.size(); ++i) {
    const Match match = link.matches[i];
    const float radius_a = 6 + 2 * a_.keypoints[link.features[i].a].scale;
    const float radius_b = 6 + 2 * b_.keypoints[link.features[i].b].scale;
    if (!touches_paper(a_.pixels, b_.pixels, match, radius_a, radius_b)) content.push_back(match);
  }
  const bool much_differs = found.differing > 0.25F;
  if (content.size() >= std::max<std::size_t>(5, link.features.size() / (much_differs ? 12 : 3))) {
    task.stop_at_paper = true;
    auto panel =
        find_agreement(pyramid_a_, pyramid_b_, found.b_from_a, content, task, options_.flood);
    const auto in_panel = [&](const Match& m) {
      return holds(panel->region_a, a_.grid().cell(m.a));
    };
    if (panel && std::count_if(content.begin(), content.end(), in_panel) >= 10 &&
        panel->paper < 0.5F && panel->differing < 0.4F * found.differing) {
      adopt(*panel, link);
      link.panel = true;
      return;
    }
  }
  if (much_differs && found.paper > 0.5F) link.evidence.ground = 1;
}

// Matches the features again, within the region alone and where the patches were found.
void PixelCheck::rematch(TrackedLink& link) const {
  const Grid grid = a_.grid();
  std::vector<Window> offsets(grid.size());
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
  link.features = matcher_.match(link.b_from_a, link.variant, [&](Point p) -> Window {
    const int cell = grid.cell(p);
    if (cell < 0 || offsets[cell].radius == 0) return {};
    return {link.b_from_a(p) + offsets[cell].centre, offsets[cell].radius};
  });
  link.matches = matcher_.positions(link.features);
}

}  // namespace cvpattern
