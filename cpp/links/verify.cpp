#include "links/verify.h"

#include <algorithm>
#include <utility>

#include "geometry/fitting.h"
#include "geometry/polygon.h"
#include "links/cloned.h"
#include "links/frames.h"
#include "links/identical.h"
#include "links/pixel_check.h"
#include "links/repeats.h"
#include "links/significance.h"
#include "links/smooth.h"
#include "links/solids.h"

namespace cvpattern {
namespace {

constexpr float kHalfDiagonal = 0.71F;  // of a cell

// Whether a plane could look so: not folded, nor foreshortened beyond what SIFT matches.
bool plausible(const Link& link, const LinkOptions& options) {
  const auto sane = [&](const Match& m) {
    const Matrix2 jacobian = link.b_from_a.jacobian(m.a);
    return link.b_from_a.depth(m.a) > 0 && (jacobian.determinant() < 0) == link.variant.mirrored &&
           jacobian.stretch() < options.max_stretch && jacobian.scale() < options.max_scale &&
           jacobian.scale() > 1 / options.max_scale;
  };
  return link.matches.size() >= 3 && std::all_of(link.matches.begin(), link.matches.end(), sane);
}

// The cells between the points, but not far from them. Far-flung points are taken for chance.
Region region_around(std::vector<Point> points, const Grid& grid, const LinkOptions& options) {
  points = without_strays(points, options.stray_factor);
  const ConvexHull hull(points);
  std::vector<int> cells;
  cells.reserve(points.size());
  for (const Point p : points) cells.push_back(grid.cell(p));
  const float spacing = std::sqrt(hull.area() / points.size()) / grid.side;
  Region region;
  for (const int cell :
       widened(make_region(cells), grid,
               std::clamp<int>(spacing + 1, options.min_reach, options.max_reach))) {
    if (hull.distance(grid.centre(cell)) < kHalfDiagonal * grid.side) region.push_back(cell);
  }
  return region;
}

Model simplest_model(const Link& link, float error) {
  const Point centre = centroid(link.matches).a;
  const Matrix3 affine =
      Matrix3::affine(link.b_from_a.jacobian(centre), {centre, link.b_from_a(centre)});
  const auto same = [&](const Match& m) { return norm(affine(m.a) - link.b_from_a(m.a)) < error; };
  return std::all_of(link.matches.begin(), link.matches.end(), same) ? Model::kAffine
                                                                     : Model::kHomography;
}

// Points all over the disc of a proposal, as far as both pictures show them.
std::vector<Match> seeds_of(const Proposal& proposal, const Grid& a, const Grid& b, int across) {
  std::vector<Match> seeds;
  for (int i = 0; i < across * across; ++i) {
    const int column = i % across, row = i / across;
    const Point place = 2.F / across * Point{column + 0.5F, row + 0.5F} - Point{1, 1};
    const Point step = proposal.radius * place;
    const Match seed{proposal.anchor.a + step, proposal.anchor.b + proposal.linear(step)};
    if (norm(place) <= 1 && a.cell(seed.a) >= 0 && b.cell(seed.b) >= 0) seeds.push_back(seed);
  }
  return seeds;
}

class PairVerifier {
 public:
  PairVerifier(int number_a, const Picture& a, int number_b, const Picture& b,
               const LinkOptions& options)
      : number_a_(number_a),
        number_b_(number_b),
        a_(a),
        b_(b),
        options_(options),
        within_(number_a == number_b),
        strips_(is_strip(a, options.smooth) && is_strip(b, options.smooth)),
        matcher_(a, b, options.matching),
        pixels_(a, b, matcher_, options) {
    if (a.smooth && b.smooth && !within_) smooth_.emplace(a, b, options.smooth);
  }

  void consider(const Proposal& proposal) {
    const Variant variant = Variant::from_code(proposal.variant);
    if (explained(proposal.anchor, variant, proposal.support)) return;
    TrackedLink link;
    link.a = number_a_;
    link.b = number_b_;
    link.variant = variant;
    if (proposal.dense != 0) {
      link.b_from_a = Matrix3::affine(proposal.linear, proposal.anchor);
      link.matches = seeds_of(proposal, a_.grid(), b_.grid(), options_.seeds_across);
    } else {
      Consensus consensus =
          matcher_.grow(proposal, [&](Span<Match> matches) { return redundant(matches, variant); });
      link.b_from_a = consensus.b_from_a;
      link.matches = matcher_.positions(consensus.matches);
      link.features = std::move(consensus.matches);
    }
    check(std::move(link));
  }

  // It takes the place of the coarser link that keypoints gave for it.
  void add_clone(TrackedLink clone) {
    clone.a = clone.b = number_a_;
    const Match middle = clone.matches[clone.matches.size() / 2];
    const Region near =
        widened(united(clone.region_a, clone.region_b), a_.grid(), options_.clones.rim);
    for (auto link = links_.begin(); link != links_.end();) {
      if (!explains(*link, middle, clone.variant, 0)) {
        ++link;
      } else if (link->evidence.surprise > options_.clones.min_surprise &&
                 share_in(link->region_a, near) < options_.clones.same_thing) {
        return;
      } else {
        clone.evidence.surprise = std::max(clone.evidence.surprise, link->evidence.surprise);
        link = links_.erase(link);
      }
    }
    links_.push_back(std::move(clone));
  }

  std::vector<Link> links() && {
    const auto strength = [&](const Link& link) {
      return link.evidence.surprise * (link.variant.code() == 0 ? options_.plain_bonus : 1.F);
    };
    std::stable_sort(links_.begin(), links_.end(),
                     [&](const Link& l, const Link& m) { return strength(l) > strength(m); });
    // A compromise between two motions may have come first. It would join them.
    for (TrackedLink& link : std::exchange(links_, {})) {
      if (!redundant(link.matches, link.variant) && !pixels_.is_of_look_alikes(link))
        links_.push_back(std::move(link));
    }
    if (within_) {
      links_ = separate_copies(a_, links_, options_.repeats);
    } else if (!strips_) {
      join_faces(a_, links_, options_.solids);
      links_ = separate_rows(a_, b_, std::move(links_), options_.repeats);
    }
    std::vector<Link> kept;
    for (TrackedLink& link : links_) {
      link.evidence.surprise = surprise_of(a_, b_, link, options_.significance);
      if (link.evidence.surprise < options_.min_surprise) continue;
      const auto overrules = [&](const Link& other) { return is_alias(link, other); };
      if (std::none_of(kept.begin(), kept.end(), overrules)) kept.push_back(std::move(link));
    }
    return kept;
  }

 private:
  // Keeps a link if it holds. It comes as a map and seed points, which may be matches of features.
  void check(TrackedLink link) {
    if (!plausible(link, options_) || redundant(link.matches, link.variant)) return;
    if (smooth_ && (link.features.empty() || strips_)) {
      if (!smooth_->passes(link) || !plausible(link, options_)) return;
    } else if (a_.pixels.data != nullptr && b_.pixels.data != nullptr) {
      if (!pixels_.passes(link) || !plausible(link, options_)) return;
    } else if (link.features.empty()) {
      return;
    } else {
      const auto [in_a, in_b] = sides_of(link.matches);
      link.region_a = region_around(in_a, a_.grid(), options_);
      link.region_b = region_around(in_b, b_.grid(), options_);
    }
    if (link.model != Model::kFundamental) link.model = simplest_model(link, options_.affine_error);
    link.evidence.surprise = surprise_of(a_, b_, link, options_.significance);
    links_.push_back(std::move(link));
  }

  // One window laid on the next is not a second way in which two views of a house match, nor is a
  // symmetric part laid on itself.
  bool is_alias(const Link& link, const Link& stronger) const {
    const bool faint =
        !within_ && link.evidence.surprise < options_.faint_alias * stronger.evidence.surprise;
    const int reach = faint ? options_.alias_reach : 0;
    const float in_a = share_in(link.region_a, widened(stronger.region_a, a_.grid(), reach));
    const float in_b = share_in(link.region_b, widened(stronger.region_b, b_.grid(), reach));
    if (link.variant.code() != stronger.variant.code())
      return std::min(in_a, in_b) > options_.alias_variant;
    return std::max(in_a, in_b) > options_.alias_most &&
           std::min(in_a, in_b) > options_.alias_least;
  }

  // Whether a link has this match already, or joins these two places and is so much stronger that
  // another map between them could only be an alias.
  bool explains(const TrackedLink& link, Match match, Variant variant, std::size_t support) const {
    const auto has = [&](Match m) {
      if (!holds(link.region_a, a_.grid().cell(m.a))) return false;
      const float scale = std::max(link.b_from_a.jacobian(m.a).scale(), 1.F);
      if (link.variant.code() == variant.code() &&
          norm(link.b_from_a(m.a) - m.b) < options_.explained_error * scale) {
        return true;
      }
      const bool relief = link.model == Model::kFundamental &&
                          link.variant.code() == variant.code() &&
                          norm(link.b_from_a(m.a) - m.b) < options_.relief_error * scale;
      return !within_ && (relief || link.matches.size() > options_.overwhelming * support) &&
             holds(link.region_b, b_.grid().cell(m.b));
    };
    return has(match) || (within_ && has({match.b, match.a}));
  }

  bool explained(Match match, Variant variant, std::size_t support) const {
    return std::any_of(links_.begin(), links_.end(), [&](const TrackedLink& link) {
      return explains(link, match, variant, support);
    });
  }

  bool redundant(Span<Match> matches, Variant variant) const {
    const auto known = [&](const Match& m) { return explained(m, variant, matches.size()); };
    return std::count_if(matches.begin(), matches.end(), known) >
           options_.redundant_share * matches.size();
  }

  int number_a_, number_b_;
  const Picture &a_, &b_;
  const LinkOptions& options_;
  bool within_, strips_;
  GuidedMatcher matcher_;
  PixelCheck pixels_;
  std::optional<SmoothCheck> smooth_;
  std::vector<TrackedLink> links_;
};

}  // namespace

std::vector<Link> verify(int number_a, const Picture& a, int number_b, const Picture& b,
                         Span<Proposal> proposals, const LinkOptions& options) {
  PairVerifier verifier(number_a, a, number_b, b, options);
  const bool cloned = number_a == number_b && a.closer.data != nullptr;
  for (const Proposal& proposal : proposals) {
    if (!cloned || proposal.dense == 0)
      verifier.consider(proposal.picture == number_b ? proposal : reversed(proposal));
  }
  if (cloned) {
    for (TrackedLink& clone : find_clones(a, proposals, options.clones))
      verifier.add_clone(std::move(clone));
  }
  std::vector<Link> links = std::move(verifier).links();
  for (Link& link : links)
    link.evidence.frame = shared_frame(link, a.grid(), b.grid(), options.frames);
  link_if_identical(number_a, a, number_b, b, links);
  return links;
}

}  // namespace cvpattern
