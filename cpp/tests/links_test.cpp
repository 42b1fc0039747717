#include <gtest/gtest.h>

#include "common/numbers.h"
#include "common/random.h"
#include "geometry/polygon.h"
#include "links/significance.h"
#include "links/verify.h"
#include "pixels/patch.h"
#include "proposals/votes.h"

namespace cvpattern {
namespace {

constexpr int kSide = 240;

// Smooth texture that can be sampled anywhere.
struct Waves {
  std::vector<std::array<double, 3>> waves;

  explicit Waves(int seed) : waves(24) {
    Random random(seed);
    for (auto& w : waves)
      w = {random.uniform(-0.9, 0.9), random.uniform(-0.9, 0.9), random.uniform(0, 7)};
  }
  std::uint8_t operator()(Point p) const {
    double sum = 128;
    for (const auto& [x, y, phase] : waves) sum += 9 * std::sin(x * p.x + y * p.y + phase);
    return static_cast<std::uint8_t>(std::clamp(sum, 1.0, 255.0));
  }
};

struct Image {
  std::vector<Keypoint> keypoints;
  std::vector<Descriptor> descriptors;
  std::vector<std::int32_t> isolation;
  std::vector<std::uint8_t> pixels;

  void add(Keypoint keypoint, const Descriptor& descriptor) {
    keypoints.push_back(keypoint);
    descriptors.push_back(descriptor);
    isolation.push_back(300 * 300);
  }
  Picture picture() const {
    return {keypoints,
            descriptors,
            isolation,
            {pixels.empty() ? nullptr : pixels.data(), kSide, kSide}};
  }
};

// The thing fills [20, 120]² of a. In b it is shifted, and mirrored if asked.
struct Pair {
  Image a, b;
  Matrix3 b_from_a;
  std::vector<Candidate> candidates;

  Pair(bool mirrored, int texture_in_b) {
    const Variant variant{mirrored, false};
    b_from_a = Matrix3::affine({mirrored ? -1.F : 1.F, 0, 0, 1}, {{70, 70}, {160.3F, 149.6F}});
    const Waves thing(1), copy(texture_in_b), behind_a(2), behind_b(3);
    const Box box{{20, 20}, {120, 120}};
    const Matrix3 a_from_b = b_from_a.inverse();
    for (int i = 0; i < kSide * kSide; ++i) {
      const Point p = Grid(kSide, kSide, 1).centre(i), back = a_from_b(p);
      a.pixels.push_back(box.holds(p) ? thing(p) : behind_a(p));
      b.pixels.push_back(box.holds(back) ? copy(back) : behind_b(p));
    }
    Random random(4);
    const auto uniform = [&](double high) { return static_cast<float>(random.uniform(0, high)); };
    for (int i = 0; i < 300; ++i) {
      const Keypoint k{uniform(kSide - 1), uniform(kSide - 1), 2 + uniform(2), uniform(6)};
      Descriptor own, other;
      for (std::uint8_t& bin : own) bin = random.below(80);
      for (int bin = 0; bin < kDescriptorSize; ++bin) other[bin] = own[bin_order(variant)[bin]];
      const bool shared = box.holds(position(k));
      const Point q =
          shared ? b_from_a(position(k)) : Point{uniform(kSide - 1), uniform(kSide - 1)};
      a.add(k, own);
      b.add({q.x, q.y, k.scale, mirrored ? static_cast<float>(kPi) - k.angle : k.angle}, other);
      candidates.push_back({i, 1, variant.code(), b.keypoints.back()});
    }
  }

  std::vector<Link> links() const {
    return verify(0, a.picture(), 1, b.picture(), propose(0, a.keypoints, candidates));
  }
};

TEST(Patch, IsFoundToAFractionOfAPixel) {
  const Pair pair(false, 1);
  const Point truth = pair.b_from_a({65.5F, 65.5F});
  const auto compare = [&](Point guess, bool inverted) {
    return compare_patch(pair.a.picture().pixels, 60, 60, pair.b.picture().pixels, guess, {},
                         inverted);
  };
  const PatchMatch found = compare(truth + Point{0.9F, -0.7F}, false);
  EXPECT_EQ(found.likeness, Likeness::kCorner);
  EXPECT_LT(norm(found.b - truth), 0.2);
  EXPECT_EQ(compare(truth, true).likeness, Likeness::kDiffers);
  EXPECT_EQ(compare({30, 30}, false).likeness, Likeness::kDiffers);
  EXPECT_EQ(compare({2, 30}, false).likeness, Likeness::kUnseen);
}

TEST(Links, APlantedThingIsOneLinkWithItsMapAndRegion) {
  for (const bool mirrored : {false, true}) {
    const Pair pair(mirrored, 1);
    const std::vector<Link> links = pair.links();
    ASSERT_EQ(links.size(), 1);
    EXPECT_EQ(links[0].variant.mirrored, mirrored);
    EXPECT_LT(norm(links[0].b_from_a({20, 20}) - pair.b_from_a({20, 20})), 0.3);
    EXPECT_NEAR(links[0].region_a.size() * kRegionCell * kRegionCell, 100 * 100, 2500);
    EXPECT_GT(link_score(links[0].evidence, 1000000), 50);
  }
}

TEST(Links, MatchesThatThePixelsContradictAreRefused) {
  EXPECT_TRUE(Pair(false, 9).links().empty());
}

TEST(Links, WithoutPixelsGeometryDecides) {
  Pair pair(false, 9);
  pair.b.pixels.clear();
  EXPECT_EQ(pair.links().size(), 1);
}

TEST(Links, ADenseProposalNeedsNoKeypoints) {
  for (const int texture_in_b : {1, 9}) {
    const Pair pair(false, texture_in_b);
    const Picture a{{}, {}, {}, pair.a.picture().pixels}, b{{}, {}, {}, pair.b.picture().pixels};
    const Proposal guess{1, 0, 0, 0, 1, {{70, 70}, {161, 149}}, {}, 30};
    const std::vector<Link> links = verify(0, a, 1, b, std::vector{guess});
    ASSERT_EQ(links.size(), texture_in_b == 1);
    if (links.empty()) continue;
    EXPECT_LT(norm(links[0].b_from_a({20, 20}) - pair.b_from_a({20, 20})), 0.3);
    EXPECT_NEAR(links[0].region_a.size() * kRegionCell * kRegionCell, 100 * 100, 2500);
  }
}

TEST(Links, IdenticalPicturesAreLinkedHoweverPlain) {
  Image plain;
  plain.pixels.assign(kSide * kSide, 90);
  plain.add({50, 50, 3, 0}, {});
  const std::vector<Link> links = verify(0, plain.picture(), 1, plain.picture(), {});
  ASSERT_EQ(links.size(), 1);
  EXPECT_EQ(links[0].region_a.size(), plain.picture().grid().size());
  EXPECT_EQ(link_score(links[0].evidence, 1000000), kMinScore);
}

TEST(Links, ScatteredMatchesGiveNoLink) {
  Pair pair(false, 1);
  for (std::size_t i = 0; i < pair.candidates.size(); ++i) {
    pair.candidates[i].keypoint = pair.b.keypoints[(7 * i + 3) % pair.candidates.size()];
  }
  for (const Proposal& proposal : propose(0, pair.a.keypoints, pair.candidates)) {
    EXPECT_LT(proposal.support, 6);
  }
  EXPECT_TRUE(pair.links().empty());
}

TEST(Links, TheScoreCountsTheCollection) {
  EXPECT_DOUBLE_EQ(link_score({30}, 1000), 24);
  EXPECT_DOUBLE_EQ(link_score({30}, 1000000), 18);
}

TEST(Links, DirectionsAreThoseOfTheLibrary) {
  for (int step = -1000; step < 2000; ++step) {
    const float angle = 0.01F * step;
    EXPECT_LT(norm(direction({0, 0, 1, angle}) - Point{std::cos(angle), std::sin(angle)}), 0.001);
  }
}

}  // namespace
}  // namespace cvpattern
