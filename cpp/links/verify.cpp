#include "links/verify.h"

#include <algorithm>
#include <utility>

#include "common/quantile.h"
#include "geometry/fitting.h"
#include "geometry/polygon.h"
#include "links/draft.h"
#include "links/repeats.h"
#include "links/significance.h"
#include "links/solids.h"
#include "pixels/paper.h"

namespace cvpattern {
namespace {

constexpr float kMinSurprise = 5;  // too little for any collection

// Whether a plane could look so: not folded, nor foreshortened beyond what SIFT matches.
bool plausible(const Matrix3& b_from_a, Variant variant, Span<Match> matches) {
  const auto sane = [&](const Match& m) {
    const Matrix2 jacobian = b_from_a.jacobian(m.a);
    return b_from_a.depth(m.a) > 0 && (jacobian.determinant() < 0) == variant.mirrored &&
           jacobian.stretch() < 4 && jacobian.scale() < 32 && jacobian.scale() > 1 / 32.F;
  };
  return matches.size() >= 3 && std::all_of(matches.begin(), matches.end(), sane);
}

// The cells between the points, but not far from them. Far-flung points are taken for chance.
Region region_around(std::vector<Point> points, const Grid& grid) {
  points = without_strays(points, 2.3F);
  const ConvexHull hull(points);
  std::vector<int> cells;
  cells.reserve(points.size());
  for (const Point p : points) cells.push_back(grid.cell(p));
  const float spacing = std::sqrt(hull.area() / points.size()) / grid.side;
  Region region;
  for (const int cell : widened(make_region(cells), grid, std::clamp<int>(spacing + 1, 2, 8))) {
    if (hull.distance(grid.centre(cell)) < 0.71F * grid.side) region.push_back(cell);
  }
  return region;
}

std::array<std::vector<Point>, 2> sides_of(Span<Match> matches) {
  std::array<std::vector<Point>, 2> sides;
  for (const Match& m : matches) {
    sides[0].push_back(m.a);
    sides[1].push_back(m.b);
  }
  return sides;
}

// The size of the finer keypoints, matched or not, among these points. Blur makes it large.
float grain_around(const std::vector<Point>& points, const View& view) {
  Box box;
  for (const Point p : points) box.add(p);
  std::vector<float> scales;
  for (const Keypoint& k : view.keypoints) {
    if (box.holds(position(k))) scales.push_back(k.scale);
  }
  return quantile(scales, 0.3);
}

Model simplest_model(const Link& link) {
  const Point centre = centroid(link.matches).a;
  const Matrix3 affine =
      Matrix3::affine(link.b_from_a.jacobian(centre), {centre, link.b_from_a(centre)});
  const auto same = [&](const Match& m) { return norm(affine(m.a) - link.b_from_a(m.a)) < 1; };
  return std::all_of(link.matches.begin(), link.matches.end(), same) ? Model::kAffine
                                                                     : Model::kHomography;
}

// Plain copies win ties: a symmetric thing is not a mirrored copy of its twin.
float strength(const Draft& draft) {
  return draft.link.evidence.surprise * (draft.link.variant.code() == 0 ? 1.3F : 1.F);
}

class PairVerifier {
 public:
  PairVerifier(int image_a, const View& a, int image_b, const View& b)
      : image_a_(image_a),
        image_b_(image_b),
        a_(a),
        b_(b),
        within_(image_a == image_b),
        matcher_(a, b),
        pyramid_a_(a.pixels),
        pyramid_b_(b.pixels) {}

  void consider(const Proposal& proposal) {
    const Variant variant = Variant::from_code(proposal.variant);
    if (explained(proposal.anchor, variant, proposal.support)) return;
    Consensus consensus =
        matcher_.grow(proposal, [&](Span<Match> matches) { return redundant(matches, variant); });
    Draft draft;
    Link& link = draft.link;
    link.a = image_a_;
    link.b = image_b_;
    link.variant = variant;
    link.b_from_a = consensus.b_from_a;
    link.matches = matcher_.positions(consensus.matches);
    draft.features = std::move(consensus.matches);
    if (!plausible(link.b_from_a, variant, link.matches)) return;
    if (redundant(link.matches, variant)) return;
    if (a_.pixels.data != nullptr && b_.pixels.data != nullptr) {
      if (!check_pixels(draft)) return;
    } else {
      outline_matches(link);
    }
    if (!plausible(link.b_from_a, variant, link.matches)) return;
    if (link.model != Model::kFundamental) link.model = simplest_model(link);
    weigh(a_, b_, draft);
    drafts_.push_back(std::move(draft));
  }

  std::vector<Link> links() && {
    const auto stronger = [](const Draft& d, const Draft& e) { return strength(d) > strength(e); };
    std::stable_sort(drafts_.begin(), drafts_.end(), stronger);
    // A compromise between two motions may have come first. It would join them.
    for (Draft& draft : std::exchange(drafts_, {})) {
      if (!redundant(draft.link.matches, draft.link.variant)) drafts_.push_back(std::move(draft));
    }
    if (within_) {
      drafts_ = separate_copies(a_, drafts_);
    } else {
      join_faces(a_, drafts_);
      drafts_ = separate_rows(a_, b_, std::move(drafts_));
    }
    std::vector<Link> links;
    for (Draft& draft : drafts_) {
      weigh(a_, b_, draft);
      if (draft.link.evidence.surprise < kMinSurprise) continue;
      const auto overrules = [&](const Link& other) { return is_echo(draft.link, other); };
      if (std::none_of(links.begin(), links.end(), overrules))
        links.push_back(std::move(draft.link));
    }
    return links;
  }

 private:
  // One window laid on the next is not a second way in which two views of a house match, nor is a
  // symmetric part laid on itself.
  bool is_echo(const Link& link, const Link& stronger) const {
    const bool faint = !within_ && link.evidence.surprise < 0.15F * stronger.evidence.surprise;
    const int reach = faint ? 3 : 0;
    const float in_a = share_in(link.region_a, widened(stronger.region_a, a_.grid(), reach));
    const float in_b = share_in(link.region_b, widened(stronger.region_b, b_.grid(), reach));
    if (link.variant.code() != stronger.variant.code()) return std::min(in_a, in_b) > 0.2F;
    return std::max(in_a, in_b) > 0.6F && std::min(in_a, in_b) > 0.35F;
  }

  // Whether a draft has this match already, or one so much stronger joins these two places that
  // another map between them could only be an echo.
  bool explained(Match match, Variant variant, std::size_t support) const {
    const auto has = [&](const Draft& draft, Match m) {
      const Link& link = draft.link;
      if (!holds(link.region_a, a_.grid().cell(m.a))) return false;
      const float scale = std::max(link.b_from_a.jacobian(m.a).scale(), 1.F);
      if (link.variant.code() == variant.code() && norm(link.b_from_a(m.a) - m.b) < 4 * scale) {
        return true;
      }
      const bool relief = link.model == Model::kFundamental &&
                          link.variant.code() == variant.code() &&
                          norm(link.b_from_a(m.a) - m.b) < 16 * scale;
      return !within_ && (relief || link.matches.size() > 12 * support) &&
             holds(link.region_b, b_.grid().cell(m.b));
    };
    return std::any_of(drafts_.begin(), drafts_.end(), [&](const Draft& draft) {
      return has(draft, match) || (within_ && has(draft, {match.b, match.a}));
    });
  }

  bool redundant(Span<Match> matches, Variant variant) const {
    const auto known = [&](const Match& m) { return explained(m, variant, matches.size()); };
    return std::count_if(matches.begin(), matches.end(), known) > 0.7 * matches.size();
  }

  void outline_matches(Link& link) const {
    const auto [in_a, in_b] = sides_of(link.matches);
    link.region_a = region_around(in_a, a_.grid());
    link.region_b = region_around(in_b, b_.grid());
  }

  bool check_pixels(Draft& draft) {
    Link& link = draft.link;
    const auto [in_a, in_b] = sides_of(link.matches);
    const float scale = link.b_from_a.jacobian(centroid(link.matches).a).scale();
    const FloodOptions options{std::max(grain_around(in_a, a_), grain_around(in_b, b_) / scale),
                               link.variant.inverted};
    auto found = find_agreement(pyramid_a_, pyramid_b_, link.b_from_a, link.matches, options);
    if (!found) return false;
    adopt(*found, draft);
    if (found->paper > 0.15F && found->differing > 0.06F) {
      look_within_panels(draft, options, *found);
      if (!draft.panel) shed_strays(draft, options, *found);
    }
    return true;
  }

  void adopt(const Agreement& found, Draft& draft) const {
    Link& link = draft.link;
    link.b_from_a = found.b_from_a;
    link.region_a = found.region_a;
    link.region_b = found.region_b;
    link.model = found.off_plane > 0.2F ? Model::kFundamental : Model::kHomography;
    link.evidence = {0, found.differing, found.elsewhere, found.ground};
    draft.patches = found.inside;
    draft.tracks = found.tracks;
    rematch(draft);
  }

  // Beside an ornament on a page, words may agree by chance, and the text between would make it a
  // template. If the matches that are no stock lie close together, the link keeps to them.
  void shed_strays(Draft& draft, FloodOptions options, const Agreement& found) {
    std::vector<Point> telling;
    for (const FeatureMatch& m : draft.features) {
      if (!is_stock(a_, b_, m)) telling.push_back(position(a_.keypoints[m.a]));
    }
    const std::vector<Point> core = without_strays(telling, 3);
    if (found.differing < 0.1F || core.size() < 10 || core.size() < 0.9 * telling.size()) return;
    Box bounds;
    for (const Point p : core) {
      for (const float margin : {-8.F, 8.F}) bounds.add(p + Point{margin, margin});
    }
    std::vector<Match> seeds;
    for (const Match& m : draft.link.matches) {
      if (bounds.holds(m.a)) seeds.push_back(m);
    }
    options.bounds = bounds;
    const auto piece = find_agreement(pyramid_a_, pyramid_b_, found.b_from_a, seeds, options);
    if (!piece || piece->differing > 0.1F || piece->inside.corners < 30) return;
    adopt(*piece, draft);
  }

  // Two figures with one layout agree along every gutter and label. If a panel agrees too, that
  // alone is the link. If none does, and panels differ, the link is a template.
  void look_within_panels(Draft& draft, FloodOptions options, const Agreement& found) {
    std::vector<Match> content;
    for (std::size_t i = 0; i < draft.features.size(); ++i) {
      const Match match = draft.link.matches[i];
      const float radius_a = 6 + 2 * a_.keypoints[draft.features[i].a].scale;
      const float radius_b = 6 + 2 * b_.keypoints[draft.features[i].b].scale;
      if (!touches_paper(a_.pixels, b_.pixels, match, radius_a, radius_b)) content.push_back(match);
    }
    const bool much_differs = found.differing > 0.25F;
    if (content.size() >=
        std::max<std::size_t>(5, draft.features.size() / (much_differs ? 12 : 3))) {
      options.stop_at_paper = true;
      auto panel = find_agreement(pyramid_a_, pyramid_b_, found.b_from_a, content, options);
      const auto in_panel = [&](const Match& m) {
        return holds(panel->region_a, a_.grid().cell(m.a));
      };
      if (panel && std::count_if(content.begin(), content.end(), in_panel) >= 10 &&
          panel->paper < 0.5F && panel->differing < 0.4F * found.differing) {
        adopt(*panel, draft);
        draft.panel = true;
        return;
      }
    }
    if (much_differs && found.paper > 0.5F) draft.link.evidence.ground = 1;
  }

  // Matches the features again, within the region alone and where the patches were found.
  void rematch(Draft& draft) const {
    Link& link = draft.link;
    const Grid grid = a_.grid();
    std::vector<Window> offsets(grid.size());
    const float scale = link.b_from_a.jacobian(centroid(link.matches).a).scale();
    for (const int cell : link.region_a) offsets[cell].radius = 2.5F * std::max(scale, 1.F);
    if (link.model == Model::kFundamental) {
      for (const int reach : {2, 1}) {
        for (const Match& track : draft.tracks) {
          const int cell = grid.cell(track.a);
          if (cell < 0) continue;
          const Point offset = track.b - link.b_from_a(track.a);
          grid.around(cell, reach, [&](int near) { offsets[near].centre = offset; });
        }
      }
    }
    draft.features = matcher_.match(link.b_from_a, link.variant, [&](Point p) -> Window {
      const int cell = grid.cell(p);
      if (cell < 0 || offsets[cell].radius == 0) return {};
      return {link.b_from_a(p) + offsets[cell].centre, offsets[cell].radius};
    });
    link.matches = matcher_.positions(draft.features);
  }

  int image_a_, image_b_;
  const View &a_, &b_;
  bool within_;
  GuidedMatcher matcher_;
  Pyramid pyramid_a_, pyramid_b_;
  std::vector<Draft> drafts_;
};

}  // namespace

std::vector<Link> verify(int image_a, const View& a, int image_b, const View& b,
                         Span<Proposal> proposals) {
  PairVerifier verifier(image_a, a, image_b, b);
  for (const Proposal& proposal : proposals) verifier.consider(proposal);
  return std::move(verifier).links();
}

}  // namespace cvpattern
