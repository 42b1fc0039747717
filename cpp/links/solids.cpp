#include "links/solids.h"

#include <algorithm>
#include <limits>

#include "geometry/fitting.h"

namespace cvpattern {
namespace {

std::vector<Match> sample(const TrackedLink& link, std::size_t count) {
  std::vector<Match> chosen;
  for (const std::vector<Match>* all : {&link.matches, &link.tracks}) {
    const std::size_t step = 1 + all->size() / count;
    for (std::size_t i = 0; i < all->size(); i += step) chosen.push_back((*all)[i]);
  }
  return chosen;
}

bool meet(const TrackedLink& first, const TrackedLink& second, const SolidOptions& options) {
  // Scraps that prove nothing alone, such as words of a text, do not add up to a thing.
  if (first.evidence.surprise <= 0) return false;
  // Only matches of features can test the geometry below.
  if (first.features.empty() || second.features.empty()) return false;
  const std::vector<Match> own = sample(first, options.sample),
                           other = sample(second, options.sample);
  // A camera that has not moved shows no relief, so what lies elsewhere has moved itself.
  const auto still = [&](const Match& m) {
    return norm(first.b_from_a(m.a) - m.a) < options.still;
  };
  if (std::all_of(own.begin(), own.end(), still)) return false;
  const Matrix2 linear = first.b_from_a.jacobian(centroid(own).a);
  const Matrix2 change = linear.inverse() * second.b_from_a.jacobian(centroid(other).a);
  const float turn = std::abs(std::atan2(change.yx - change.xy, change.xx + change.yy));
  if (!(turn < options.max_turn && change.scale() < options.max_scale_ratio &&
        change.scale() > 1 / options.max_scale_ratio))
    return false;

  // At a shared edge the displacement is continuous: it differs by little more than the faces'
  // slopes explain.
  const float size = side_of(first.region_a), scale = linear.scale();
  const float slope =
      std::min(options.max_slope, options.min_slope + std::hypot(change.xx - 1, change.xy) +
                                      std::hypot(change.yx, change.yy - 1));
  int continuous = 0;
  for (const Match& m : other) {
    continuous += std::any_of(own.begin(), own.end(), [&](const Match& n) {
      const float gap = norm(m.a - n.a);
      return gap < options.gap + options.gap_per_side * size &&
             norm(m.b - n.b - linear(m.a - n.a)) <
                 scale * (options.jump + options.jump_per_side * size + slope * gap);
    });
  }
  if (continuous < options.min_continuous) return false;
  // Two motions that both explain the same pixels are one.
  if (share_in(second.region_a, first.region_a) > options.overlap &&
      share_in(second.region_b, first.region_b) > options.overlap)
    return true;

  // Patches on straight edges slide along them, so only the matches can test the geometry.
  std::vector<Match> both = first.matches;
  both.insert(both.end(), second.matches.begin(), second.matches.end());
  const auto fundamental = fit_fundamental(both);
  const auto astray = [&](const Match& m) {
    return sampson_distance(*fundamental, m) > options.epipolar_error;
  };
  const auto obeys = [&](const std::vector<Match>& matches) {
    return std::count_if(matches.begin(), matches.end(), astray) <=
           options.max_outliers * matches.size();
  };
  return fundamental && obeys(first.matches) && obeys(second.matches);
}

template <class T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

void absorb(TrackedLink& into, const TrackedLink& face, const Grid& grid) {
  for (std::size_t i = 0; i < face.features.size(); ++i) {
    if (holds(into.region_a, grid.cell(face.matches[i].a))) continue;
    into.features.push_back(face.features[i]);
    into.matches.push_back(face.matches[i]);
  }
  append(into.tracks, face.tracks);
  into.region_a = united(into.region_a, face.region_a);
  into.region_b = united(into.region_b, face.region_b);
  into.model = Model::kFundamental;
  if (into.patches && face.patches) {
    into.patches->corners += face.patches->corners;
    into.patches->edges += face.patches->edges;
  }
}

}  // namespace

void join_faces(const Picture& a, std::vector<TrackedLink>& links, const SolidOptions& options) {
  for (std::size_t i = 0; i < links.size(); ++i) {
    for (std::size_t j = i + 1; j < links.size(); ++j) {
      const Link &first = links[i], &second = links[j];
      if (first.variant.code() != second.variant.code() || !meet(links[i], links[j], options))
        continue;
      const bool sound = links[j].evidence.surprise > options.bridging_surprise;
      absorb(links[i], links[j], a.grid());
      links.erase(links.begin() + static_cast<std::ptrdiff_t>(j));
      // It has grown, and may now reach a face that it did not. But a scrap bridges nothing.
      j = sound ? i : j - 1;
    }
  }
}

}  // namespace cvpattern
