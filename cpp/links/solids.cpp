#include "links/solids.h"

#include <algorithm>
#include <limits>

#include "geometry/fitting.h"

namespace cvpattern {
namespace {

constexpr float kSoundFace = 20;      // surprise
constexpr std::size_t kSample = 100;  // of each draft's matches

std::vector<Match> sample(const Draft& draft) {
  std::vector<Match> chosen;
  for (const std::vector<Match>* all : {&draft.link.matches, &draft.tracks}) {
    const std::size_t step = 1 + all->size() / kSample;
    for (std::size_t i = 0; i < all->size(); i += step) chosen.push_back((*all)[i]);
  }
  return chosen;
}

float side(const Region& region) {
  return kRegionCell * std::sqrt(static_cast<float>(region.size()));
}

bool meet(const Draft& first, const Draft& second) {
  // Scraps that prove nothing alone, such as words of a text, do not add up to a thing.
  if (first.link.evidence.surprise <= 0) return false;
  // The gutters and labels around a panel are no face of it.
  if (first.panel || second.panel) return false;
  const std::vector<Match> own = sample(first), other = sample(second);
  const Matrix2 linear = first.link.b_from_a.jacobian(centroid(own).a);
  const Matrix2 change = linear.inverse() * second.link.b_from_a.jacobian(centroid(other).a);
  const float turn = std::abs(std::atan2(change.yx - change.xy, change.xx + change.yy));
  if (!(turn < 0.45F && change.scale() < 1.7F && change.scale() > 1 / 1.7F)) return false;

  // At a shared edge the displacement is continuous: it differs by little more than the faces'
  // slopes explain.
  const float size = side(first.link.region_a), scale = linear.scale();
  const float slope = std::min(
      0.3F, 0.1F + std::hypot(change.xx - 1, change.xy) + std::hypot(change.yx, change.yy - 1));
  int continuous = 0;
  for (const Match& m : other) {
    continuous += std::any_of(own.begin(), own.end(), [&](const Match& n) {
      const float gap = norm(m.a - n.a);
      return gap < 16 + 0.2F * size &&
             norm(m.b - n.b - linear(m.a - n.a)) < scale * (3 + 0.03F * size + slope * gap);
    });
  }
  if (continuous < 3) return false;
  // Two motions that both explain the same pixels are one.
  if (share_in(second.link.region_a, first.link.region_a) > 0.3F &&
      share_in(second.link.region_b, first.link.region_b) > 0.3F)
    return true;

  // Patches on straight edges slide along them, so only the matches can test the geometry.
  std::vector<Match> both = first.link.matches;
  both.insert(both.end(), second.link.matches.begin(), second.link.matches.end());
  const auto fundamental = fit_fundamental(both);
  const auto astray = [&](const Match& m) { return sampson_distance(*fundamental, m) > 2; };
  const auto obeys = [&](const std::vector<Match>& matches) {
    return std::count_if(matches.begin(), matches.end(), astray) <= 0.3 * matches.size();
  };
  return fundamental && obeys(first.link.matches) && obeys(second.link.matches);
}

template <class T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

void absorb(Draft& into, const Draft& face, const Grid& grid) {
  for (std::size_t i = 0; i < face.features.size(); ++i) {
    if (holds(into.link.region_a, grid.cell(face.link.matches[i].a))) continue;
    into.features.push_back(face.features[i]);
    into.link.matches.push_back(face.link.matches[i]);
  }
  append(into.tracks, face.tracks);
  into.link.region_a = united(into.link.region_a, face.link.region_a);
  into.link.region_b = united(into.link.region_b, face.link.region_b);
  into.link.model = Model::kFundamental;
  if (into.patches && face.patches) {
    into.patches->corners += face.patches->corners;
    into.patches->edges += face.patches->edges;
  }
}

}  // namespace

void join_faces(const View& a, std::vector<Draft>& drafts) {
  for (std::size_t i = 0; i < drafts.size(); ++i) {
    for (std::size_t j = i + 1; j < drafts.size(); ++j) {
      const Link &first = drafts[i].link, &second = drafts[j].link;
      if (first.variant.code() != second.variant.code() || !meet(drafts[i], drafts[j])) continue;
      const bool sound = drafts[j].link.evidence.surprise > kSoundFace;
      absorb(drafts[i], drafts[j], a.grid());
      drafts.erase(drafts.begin() + static_cast<std::ptrdiff_t>(j));
      // It has grown, and may now reach a face that it did not. But a scrap bridges nothing.
      j = sound ? i : j - 1;
    }
  }
}

}  // namespace cvpattern
