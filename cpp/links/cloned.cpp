#include "links/cloned.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "common/quantile.h"
#include "geometry/fitting.h"
#include "geometry/polygon.h"
#include "pixels/likeness.h"
#include "proposals/specks.h"

namespace cvpattern {
namespace {

constexpr double kAffine = 1e14;  // a weight on perspective that leaves none

enum class Verdict { kDiffers, kNeutral, kAgrees };

// One octave of a picture laid on itself.
class Spread {
 public:
  Spread(const Plane& plane, const Matrix3& b_from_a, const CloneOptions& options)
      : map(b_from_a),
        grid(plane.width, plane.height, kLikenessSide),
        plane_(plane),
        options_(options) {}

  const GrainLikeness& likeness(int cell) {
    const auto [place, fresh] = seen_.try_emplace(cell);
    if (fresh) place->second = compare_grain(plane_, grid.centre(cell), map);
    return place->second;
  }

  Verdict verdict(int cell) {
    const GrainLikeness& like = likeness(cell);
    if (!(like.left <= options_.most.of(like.energy))) return Verdict::kDiffers;
    return like.weak_energy > options_.faint * options_.faint &&
                   std::min(like.correlation, like.weak_correlation) > options_.agreement
               ? Verdict::kAgrees
               : Verdict::kNeutral;
  }

  // One step of Lucas and Kanade's method on these cells. False if too few are alike.
  bool align(const Region& cells) {
    std::vector<Match> matches;
    std::vector<Matrix2> certainty;
    const Matrix2 linear = map.jacobian({}), back = linear.inverse();
    for (std::size_t i = 0; i < cells.size(); i += 1 + cells.size() / options_.fitted) {
      const GrainLikeness& like = likeness(cells[i]);
      if (!(like.correlation > options_.alignable)) continue;
      const Point p = grid.centre(cells[i]);
      matches.push_back({p, map(p + like.shift)});
      certainty.push_back(back.transposed() * like.certainty * back);
    }
    if (matches.size() < options_.min_cells) return false;
    const auto fitted = fit_homography(matches, {linear, options_.stiffness, kAffine}, certainty);
    if (!fitted) return false;
    const Point centre = centroid(matches).a;
    map = Matrix3::affine(fitted->jacobian(centre), {centre, (*fitted)(centre)});
    seen_.clear();
    const Matrix2 now = map.jacobian({});
    return now.stretch() < options_.max_scale && now.scale() < options_.max_scale &&
           now.scale() > 1 / options_.max_scale;
  }

  // The agreeing cells that lie in company, and at most `steps` from those of `start`.
  Region flood(const Region& start, int steps) {
    std::unordered_set<int> reached;
    std::vector<int> found, front = start;
    for (int step = 0; step <= steps && !front.empty(); ++step) {
      for (const int cell : std::exchange(front, {})) {
        if (!reached.insert(cell).second || !in_company(cell)) continue;
        found.push_back(cell);
        grid.around(cell, options_.gap, [&](int near) { front.push_back(near); });
      }
    }
    return make_region(std::move(found));
  }

  // All the cells within the hull of these.
  Region hull_of(const Region& cells) const {
    std::vector<Point> centres;
    for (const int cell : cells) centres.push_back(grid.centre(cell));
    const ConvexHull hull(centres);
    Region inside;
    for (int cell = cells.front(); cell <= cells.back(); ++cell) {
      if (hull.distance(grid.centre(cell)) < 1) inside.push_back(cell);
    }
    return inside;
  }

  Matrix3 map;
  Grid grid;

 private:
  bool in_company(int cell) {
    if (verdict(cell) != Verdict::kAgrees) return false;
    int count = -1;
    grid.around(cell, 1, [&](int near) { count += verdict(near) == Verdict::kAgrees; });
    return count >= options_.min_neighbours;
  }

  const Plane& plane_;
  const CloneOptions& options_;
  std::unordered_map<int, GrainLikeness> seen_;
};

// The cells around `seed`, with the map aligned on them. Empty if too few are alike.
Region first_cells(Spread& spread, Point seed, const CloneOptions& options) {
  Region cells;
  spread.grid.around(std::max(spread.grid.cell(seed), 0), 2, [&](int cell) {
    if (norm(spread.grid.centre(cell) - seed) < options.first_reach) cells.push_back(cell);
  });
  for (int step = 0; step < options.first_steps; ++step) {
    if (!spread.align(cells)) return {};
  }
  return cells;
}

// The cells that agree, starting from these. Empty if there are too few.
Region grow(Spread& spread, Region cells, const CloneOptions& options) {
  for (std::size_t before = 0, steps = 1;; before = cells.size(), steps *= 2) {
    cells = spread.flood(cells, static_cast<int>(steps));
    if (cells.size() < options.min_cells) return {};
    if (cells.size() <= options.min_growth * before) return cells;
    if (!spread.align(cells)) return {};
  }
}

// What an agreeing cell is worth.
float digits_of(const GrainLikeness& like, const CloneOptions& options) {
  if (like.energy > options.drawn * options.drawn) return 0;
  const float r = std::min(like.weak_correlation, options.certain);
  const float blocky =
      like.weak_energy > options.steps * options.steps
          ? 0
          : (like.square - options.some_square) / (options.all_square - options.some_square);
  return -options.digits * std::log10(1 - r * r) * (1 - std::clamp(blocky, 0.F, 1.F));
}

float departure(const Matrix2& m, const Matrix2& from) {
  return std::max({std::abs(m.xx - from.xx), std::abs(m.xy - from.xy), std::abs(m.yx - from.yx),
                   std::abs(m.yy - from.yy)});
}

bool joins_the_same(const Link& l, const Link& m) {
  return (overlaps(l.region_a, m.region_a) && overlaps(l.region_b, m.region_b)) ||
         (overlaps(l.region_a, m.region_b) && overlaps(l.region_b, m.region_a));
}

// What a proposal has spread to, in the picture at its working size.
struct Candidate {
  TrackedLink link;
  int octave = 0;
  float left = 0;         // in its median cell
  bool exact = false;     // no more differs than compression and resampling explain
  bool overlaps = false;  // it lays a part of itself on another: it is of a symmetry,
  Region lattice;         // or of a lattice, which lies here
};

class CloneFinder {
 public:
  CloneFinder(const Picture& picture, const CloneOptions& options)
      : closer_(picture.closer),
        grid_(picture.grid()),
        options_(options),
        grain_(grain_of(closer_)) {}

  void consider(const Proposal& proposal) {
    const float zoom = proposal.radius / kSpeckRadius / to_picture(0).jacobian({}).scale();
    const int octave = std::clamp<int>(std::lround(std::log2(zoom)), 0, kOctaves - 1);
    const auto has = [&](const Candidate& known) { return settles(known, proposal, octave); };
    if (std::any_of(found_.begin(), found_.end(), has)) return;
    Spread spread = laid(octave, Matrix3::affine(proposal.linear, proposal.anchor));
    const Region first =
        first_cells(spread, to_picture(octave).inverse()(proposal.anchor.a), options_);
    if (first.empty() || is_of_lattice(spread, first, proposal.anchor, octave)) return;
    const Region cells = grow(spread, first, options_);
    if (cells.empty()) return;
    Candidate candidate = judged(spread, cells, octave);
    candidate.link.variant = Variant::from_code(proposal.variant);
    if (!candidate.link.matches.empty()) found_.push_back(std::move(candidate));
  }

  // Of those between two places, that of the finest grain: it ends nearest to the clone's border.
  std::vector<TrackedLink> links() && {
    std::stable_sort(found_.begin(), found_.end(), [](const Candidate& c, const Candidate& d) {
      return std::pair(c.octave, -c.link.evidence.surprise) <
             std::pair(d.octave, -d.link.evidence.surprise);
    });
    std::vector<TrackedLink> links;
    for (const Candidate& each : found_) {
      const auto rivals = [&](const Candidate& other) {
        return each.left > options_.beside_lattice * other.left &&
               std::max(share_in(each.link.region_a, other.lattice),
                        share_in(each.link.region_b, other.lattice)) > options_.on_lattice;
      };
      const auto same = [&](const Link& known) { return joins_the_same(each.link, known); };
      if (is_clone(each) && std::none_of(found_.begin(), found_.end(), rivals) &&
          std::none_of(links.begin(), links.end(), same)) {
        links.push_back(each.link);
      }
    }
    return links;
  }

 private:
  Matrix3 to_picture(int octave) const {
    return from_octave(octave, closer_, grid_.width, grid_.height);
  }

  Spread laid(int octave, const Matrix3& b_from_a) const {
    return {grain_[octave], to_picture(octave).inverse() * b_from_a * to_picture(octave), options_};
  }

  bool is_clone(const Candidate& each) const {
    return each.exact && !each.overlaps && each.link.evidence.surprise > options_.min_surprise;
  }

  // Whether a proposal would only lead to this again. A coarser octave may see what a finer missed.
  bool settles(const Candidate& known, const Proposal& proposal, int octave) const {
    const auto has = [&](Point a, Point b) {
      return holds(known.link.region_a, grid_.cell(a)) &&
             norm(known.link.b_from_a(a) - b) < options_.same_map * proposal.radius;
    };
    const auto [a, b] = proposal.anchor;
    return (known.octave == octave || is_clone(known)) &&
           known.link.variant.code() == proposal.variant && (has(a, b) || has(b, a));
  }

  // Whether both places lie on a known lattice, and agree little better than its repeats do. A
  // lattice has hundreds of maps, and each would spread over all of it.
  bool is_of_lattice(Spread& spread, const Region& cells, Match at, int octave) const {
    return std::any_of(found_.begin(), found_.end(), [&](const Candidate& known) {
      const auto closer = [&](int cell) {
        return std::max(spread.likeness(cell).left, options_.rounding) <
               options_.like_lattice * known.left;
      };
      return known.octave == octave && holds(known.lattice, grid_.cell(at.a)) &&
             holds(known.lattice, grid_.cell(at.b)) &&
             2 * std::count_if(cells.begin(), cells.end(), closer) < static_cast<int>(cells.size());
    });
  }

  // Whether the median cell at these places leaves no more than a clone's may, in one octave.
  bool fits(int octave, const Matrix3& b_from_a, const std::vector<Point>& places) const {
    Spread spread = laid(octave, b_from_a);
    const Matrix3 inward = to_picture(octave).inverse();
    // Each octave averages four times the pixels.
    const CloneOptions::Leeway leeway{options_.usual.noise / (1 << octave), options_.usual.share};
    int lead = 0;
    for (std::size_t i = 0; i < places.size(); i += 1 + places.size() / options_.fitted) {
      const GrainLikeness& like = spread.likeness(std::max(spread.grid.cell(inward(places[i])), 0));
      lead += like.left < leeway.of(like.energy) ? 1 : -1;
    }
    return lead > 0;
  }

  Candidate judged(Spread& spread, const Region& cells, int octave) const {
    Candidate found;
    TrackedLink& link = found.link;
    const Matrix3 outward = to_picture(octave);
    link.b_from_a = outward * spread.map * outward.inverse();
    std::vector<float> left;
    std::vector<Point> places;
    std::size_t overlapping = 0;
    for (const int cell : cells) {
      const GrainLikeness& like = spread.likeness(cell);
      link.evidence.surprise += digits_of(like, options_);
      left.push_back(like.left);
      places.push_back(outward(spread.grid.centre(cell)));
      overlapping += holds(cells, spread.grid.cell(spread.map(spread.grid.centre(cell))));
    }
    Region whole = spread.hull_of(cells);
    const std::size_t hull = whole.size();
    const auto differs = [&](int cell) { return spread.verdict(cell) == Verdict::kDiffers; };
    whole.erase(std::remove_if(whole.begin(), whole.end(), differs), whole.end());
    const Matrix2 linear = spread.map.jacobian({});
    found.octave = octave;
    found.left = std::max(quantile(left, 0.5), options_.rounding);
    found.overlaps = overlapping > options_.overlap * cells.size();
    found.exact = whole.size() > options_.solid * hull;
    for (int finer = 0; finer <= octave; ++finer)
      found.exact = found.exact && fits(finer, link.b_from_a, places);
    cover(whole, spread.grid, outward, link);
    if (departure(linear, {}) > options_.upright &&
        departure(linear, {-1, 0, 0, 1}) > options_.upright &&
        departure(linear, {1, 0, 0, -1}) > options_.upright)
      link.evidence.surprise -= options_.turned_digits;
    // A drawn lattice fits itself as well turned as shifted, so no shift may have been proposed.
    const bool repeats =
        departure(linear, {}) < options_.lattice_turn || found.left <= options_.rounding;
    if (found.overlaps && repeats && link.evidence.surprise > options_.min_surprise)
      found.lattice = widened(united(link.region_a, link.region_b), grid_, 1);
    link.smooth = link.evidence.compared = link.evidence.cloned = true;
    return found;
  }

  // Sets the regions to all that these cells touch, and the matches to their corners.
  void cover(const Region& cells, const Grid& of_octave, const Matrix3& outward,
             TrackedLink& link) const {
    const float half = of_octave.side / 2;
    const int reach = static_cast<int>(std::ceil(outward.jacobian({}).scale()));
    std::vector<int> in_a, in_b;
    for (const int cell : cells) {
      for (int y = -reach; y <= reach; ++y) {
        for (int x = -reach; x <= reach; ++x) {
          const Point p = outward(of_octave.centre(cell) + half / reach * Point{1.F * x, 1.F * y});
          const Match match{p, link.b_from_a(p)};
          in_a.push_back(grid_.cell(match.a)), in_b.push_back(grid_.cell(match.b));
          const bool corner = std::abs(x * y) == reach * reach;
          // Cells share their corners: each is taken once, but for those along the rim.
          const int beside =
              of_octave.cell(of_octave.centre(cell) + 2 * half / reach * Point{1.F * x, 1.F * y});
          if (corner && (x + y < 0 || !holds(cells, beside)) &&
              std::min(in_a.back(), in_b.back()) >= 0)
            link.matches.push_back(match);
        }
      }
    }
    link.region_a = make_region(std::move(in_a)), link.region_b = make_region(std::move(in_b));
    link.tracks = link.matches;
  }

  Pixels closer_;
  Grid grid_;
  const CloneOptions& options_;
  Grain grain_;
  std::vector<Candidate> found_;
};

}  // namespace

std::vector<TrackedLink> find_clones(const Picture& picture, Span<Proposal> proposals,
                                     const CloneOptions& options) {
  CloneFinder finder(picture, options);
  for (const Proposal& proposal : proposals) {
    if (proposal.dense != 0) finder.consider(proposal);
  }
  return std::move(finder).links();
}

}  // namespace cvpattern
