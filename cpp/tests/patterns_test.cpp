// Grouping, on planted links.
#include "patterns/patterns.h"

#include <gtest/gtest.h>

#include <numeric>
#include <set>

#include "geometry/polygon.h"
#include "patterns/places.h"

namespace cvpattern {
namespace {

const Grid kGrid = region_grid(480, 400);
const Box kCover{{40, 40}, {240, 280}}, kLogo{{48, 48}, {120, 112}};
const Box kDesk{{241, 40}, {420, 280}}, kCoverAndDesk{{40, 40}, {420, 280}};
const Box kFrame{{0, 0}, {480, 400}};

using Links = std::vector<Link>;
using Groups = std::multiset<std::multiset<int>>;

// The box of picture a shows in b, moved by `shift`.
Link link(int a, int b, Box box, Point shift = {}, float surprise = 200) {
  Link made;
  made.a = a;
  made.b = b;
  made.b_from_a = Matrix3::affine({}, {{}, shift});
  made.evidence.surprise = surprise;
  for (int cell = 0; cell < kGrid.size(); ++cell) {
    const Point p = kGrid.centre(cell);
    if (!box.holds(p) || kGrid.cell(p + shift) < 0) continue;
    made.region_a.push_back(cell);
    made.region_b.push_back(kGrid.cell(p + shift));
    made.matches.push_back({p, p + shift});
  }
  return made;
}

// Between copies or crops, which have `frame` of the larger one in common.
Link crop(int a, int b, Box box, float frame, Point shift = {}) {
  Link made = link(a, b, box, shift, 900);
  made.evidence.frame = frame;
  made.evidence.elsewhere = 0;
  return made;
}

// Links each of the pictures to the next.
Links row(const std::vector<int>& pictures, Box box) {
  Links links;
  for (std::size_t i = 1; i < pictures.size(); ++i)
    links.push_back(link(pictures[i - 1], pictures[i], box));
  return links;
}

Links operator+(Links links, const Links& more) {
  links.insert(links.end(), more.begin(), more.end());
  return links;
}

std::vector<Pattern> patterns_of(const Links& links, const PatternOptions& options = {},
                                 std::int64_t features = 1000) {
  return find_patterns(std::vector(12, kGrid), links, features, {}, options);
}

Groups groups_of(const Links& links, const PatternOptions& options = {}) {
  Groups groups;
  for (const Pattern& pattern : patterns_of(links, options)) {
    std::multiset<int> pictures;
    for (const Instance& instance : pattern.instances) pictures.insert(instance.picture);
    groups.insert(pictures);
  }
  return groups;
}

Places follow(const Links& links, const PatternOptions& options) {
  std::vector<const Link*> each;
  for (const Link& one : links) each.push_back(&one);
  return follow_places(std::vector(12, kGrid), each, options, {});
}

PatternOptions with(float PatternOptions::* rule, float value) {
  PatternOptions options;
  options.*rule = value;
  return options;
}

void expect_needs(const Links& links, const Groups& right, const PatternOptions& without_rule) {
  EXPECT_EQ(groups_of(links), right);
  EXPECT_NE(groups_of(links, without_rule), right);
}

const Instance& instance_in(const Pattern& pattern, int picture) {
  return *std::find_if(pattern.instances.begin(), pattern.instances.end(),
                       [&](const Instance& each) { return each.picture == picture; });
}

TEST(Patterns, AChainOfLinksIsOnePatternWithComposedMaps) {
  const auto at = [](float x) { return Box{{40 + x, 40}, {240 + x, 280}}; };
  const auto patterns = patterns_of(
      {link(0, 1, at(0), {16, 0}), link(2, 3, at(32), {16, 0}), link(1, 2, at(16), {16, 0})});
  ASSERT_EQ(patterns.size(), 1);
  ASSERT_EQ(patterns[0].instances.size(), 4);
  const int first = patterns[0].instances[0].picture;
  for (const Instance& each : patterns[0].instances) {
    EXPECT_NEAR(each.from_first({100, 100}).x, 100 + 16 * (each.picture - first), 0.01);
    EXPECT_EQ(each.visible, 1);
  }
}

TEST(Patterns, ASharedLogoJoinsNoCoversAndHasAllItsInstances) {
  const Links links = row({0, 1}, kCover) + row({2, 3}, kCover) + Links{link(1, 2, kLogo, {}, 30)};
  expect_needs(links, {{0, 1}, {2, 3}, {0, 1, 2, 3}}, with(&PatternOptions::max_parts, 9));
  EXPECT_GT(share_in(patterns_of(links)[2].instances[0].region, link(0, 1, kLogo).region_a), 0.7);
}

TEST(Patterns, ASmallLogoIsFoundWhereverItLies) {
  for (const float side : {48.F, 56.F, 64.F, 72.F, 96.F}) {
    for (const float at : {48.F, 56.F, 64.F, 104.F}) {
      const Link logo = link(1, 2, {{at, at}, {at + side, at + side}}, {}, 30);
      EXPECT_EQ(groups_of(row({0, 1}, kCover) + row({2, 3}, kCover) + Links{logo}),
                (Groups{{0, 1}, {2, 3}, {0, 1, 2, 3}}))
          << side << " at " << at;
    }
  }
}

TEST(Patterns, DesignsThatShareAThirdStayApart) {
  const Box band{{40, 40}, {240, 136}};
  const Links links =
      row({0, 1, 2}, kCover) + row({3, 4, 5}, kCover) + Links{link(2, 3, band, {}, 60)};
  expect_needs(links, {{0, 1, 2}, {3, 4, 5}, {0, 1, 2, 3, 4, 5}},
               with(&PatternOptions::min_fill, 0.25F));
}

TEST(Patterns, AWeakLinkWithinAPatternAddsNothing) {
  EXPECT_EQ(groups_of(row({0, 1, 2}, kCover) + Links{link(0, 2, kLogo, {}, 30)}),
            (Groups{{0, 1, 2}}));
}

TEST(Patterns, ThingsThatLieSideBySideTwiceStayApart) {
  const Links links = row({0, 1}, kCoverAndDesk) + row({1, 2, 3}, kCover) + row({0, 4, 5}, kDesk);
  expect_needs(links, {{0, 1, 2, 3}, {0, 1, 4, 5}}, with(&PatternOptions::max_apart, 9));
}

TEST(Patterns, BeingOutOfFrameDoesNotMakeThingsThatMetOneThing) {
  const Links links = row({0, 1}, kCoverAndDesk) +
                      Links{link(1, 2, kCover, {232, 0}), link(1, 3, kCover, {232, 0}),
                            link(0, 4, kDesk, {-240, 0}), link(0, 5, kDesk, {-240, 0})};
  expect_needs(links, {{0, 1, 2, 3}, {0, 1, 4, 5}}, with(&PatternOptions::max_apart, 9));
}

// A can shows its left side in some pictures, its right side in others, and both in a few.
const Box kLeft{{40, 40}, {104, 168}}, kRight{{105, 40}, {168, 168}}, kCan{{40, 40}, {168, 168}};
const Links kTurningCan =
    row({0, 1, 2}, kCan) + row({2, 3, 4, 5}, kLeft) + row({0, 6, 7, 8}, kRight);

TEST(Patterns, TheSidesOfASolidAreOneThing) {
  const Groups can{{0, 1, 2, 3, 4, 5, 6, 7, 8}};
  expect_needs(kTurningCan, can, with(&PatternOptions::min_moving, 99));
  expect_needs(kTurningCan, can, with(&PatternOptions::touching, 0));
}

TEST(Patterns, ThingsThatAreAlsoSeenElsewhereAreNoSides) {
  const Links links =
      kTurningCan + Links{link(6, 3, kRight, {240, 0}), link(7, 4, kRight, {240, 160}),
                          link(3, 9, kLeft), link(4, 10, kLeft)};
  expect_needs(links, {{0, 1, 2, 3, 4, 5, 9, 10}, {0, 1, 2, 3, 4, 6, 7, 8}},
               with(&PatternOptions::max_displaced, 99));
}

TEST(Patterns, ALogoOnAnotherThingIsNoViewOfAHiddenCover) {
  const Links links = row({0, 1, 2}, kCover) + Links{link(2, 3, {{40, 40}, {88, 96}}, {}, 30)} +
                      Links{link(3, 4, {{40, 97}, {240, 280}}), link(3, 5, {{89, 40}, {240, 280}})};
  const auto is_a_cover = [&](const PatternOptions& options) {
    return groups_of(links, options).count({0, 1, 2}) == 0;
  };
  EXPECT_FALSE(is_a_cover({}));
  EXPECT_TRUE(is_a_cover(with(&PatternOptions::unseen, 0)));
}

TEST(Patterns, GlimpsesCountForLittleAgainstJoiningTwoHalves) {
  const Box top{{40, 40}, {240, 160}}, bottom{{40, 161}, {240, 280}};
  const Links links{link(0, 1, kCover), link(1, 6, kCover),        link(0, 2, top),
                    link(1, 3, bottom), link(2, 4, top, {416, 0}), link(3, 5, bottom, {416, 0})};
  expect_needs(links, {{0, 1, 2, 3, 4, 5, 6}}, with(&PatternOptions::present, 1e-4F));
}

TEST(Patterns, TheRimOfALinkLeadsNowhere) {
  const Box cover{{40, 40}, {248, 280}}, desk{{233, 40}, {420, 280}};
  const Links links = row({0, 1, 2}, cover) + Links{link(2, 3, desk), link(3, 4, desk)};
  const auto reached = [&](const PatternOptions& options) {
    const Places places = follow(links, options);
    std::set<int> on_cover, both;
    for (const Place& place : places.all) {
      if (place.picture == 0) on_cover.insert(place.trajectory);
      if (place.picture == 4 && on_cover.count(place.trajectory)) both.insert(place.trajectory);
    }
    return both.size();
  };
  EXPECT_EQ(reached({}), 0);
  EXPECT_GT(reached(with(&PatternOptions::rim_from, 9999)), 0);
}

TEST(Patterns, APieceThatNoLinkIsAboutIsNoPattern) {
  const Links links = row({0, 1, 4, 5, 6, 7}, kCover) + row({2, 3, 8, 9, 10, 11}, kCover) +
                      Links{link(1, 2, {{208, 40}, {470, 280}})};
  for (const auto& pictures : groups_of(links)) EXPECT_LT(pictures.size(), 12);
}

TEST(Patterns, LinksBetweenHostsDoNotVouchForAPart) {
  const Box badge{{104, 120}, {184, 200}};
  const Links links = row({0, 1, 4}, kCover) + row({2, 3}, kCover) +
                      Links{link(1, 2, badge, {}, 9), link(0, 4, {{88, 104}, {200, 216}})};
  EXPECT_EQ(groups_of(links), (Groups{{0, 1, 4}, {2, 3}}));
}

TEST(Patterns, ThePiecesOfOneInstanceAreJoinedAndCopiesAreNot) {
  const Box top{{40, 40}, {240, 160}}, bottom{{40, 161}, {240, 280}};
  const Links pieces =
      row({0, 1, 2, 3, 4, 5}, kCover) + Links{link(5, 6, top), link(4, 6, bottom, {104, 0})};
  expect_needs(pieces, {{0, 1, 2, 3, 4, 5, 6}}, with(&PatternOptions::copy_distance, 0));
  EXPECT_EQ(groups_of({link(0, 1, kCover), link(0, 1, kCover, {224, 0})}), (Groups{{0, 1, 1}}));
}

TEST(Patterns, TwoLikeLinksFromOnePlaceShowCopiesAndAWeakerOneDoesNot) {
  const auto places_in_b = [](float surprise) {
    const Places places = follow({link(0, 1, kCover), link(0, 1, kCover, {224, 0}, surprise)}, {});
    const auto of_first = [](const Place& each) {
      return each.trajectory == 0 && each.picture == 1;
    };
    return std::count_if(places.all.begin(), places.all.end(), of_first);
  };
  EXPECT_EQ(places_in_b(190), 2);
  EXPECT_EQ(places_in_b(60), 1);
}

TEST(Patterns, ALongWayRoundGivesAPictureNoSecondInstance) {
  const Links links = row({0, 1, 2}, kCover) + Links{link(2, 0, kCover, {224, 0}, 50)};
  EXPECT_EQ(groups_of(links), (Groups{{0, 1, 2}}));
}

TEST(Patterns, APlaceOnASolidFollowsTheNearestMatch) {
  Link solid = link(0, 1, kCover);
  solid.model = Model::kFundamental;
  for (Match& m : solid.matches) m.b.x += m.a.y > 160 ? 6 : 0;
  const Places places = follow({solid}, {});
  ASSERT_GT(places.all.size(), 20);
  for (std::size_t i = 0; i < places.all.size(); i += 2) {
    const Place &a = places.all[i], &b = places.all[i + 1];
    if (a.picture == 0) {
      EXPECT_NEAR(b.at.x - a.at.x, a.at.y > 160 ? 6 : 0, 0.01);
    }
  }
}

TEST(Patterns, AnOutlineIsWhatMostInstancesShow) {
  const Links links = row({0, 1}, kCoverAndDesk) + row({1, 2, 3, 4}, kCover);
  const auto on_desk = [&](const PatternOptions& options) {
    return share_in(link(0, 1, kDesk).region_a,
                    instance_in(patterns_of(links, options)[0], 0).region);
  };
  EXPECT_LT(on_desk({}), 0.15);
  EXPECT_GT(on_desk(with(&PatternOptions::min_support, 0)), 0.85);
}

TEST(Patterns, ASmallMovingThingKeepsWhatFewInstancesShow) {
  const Box thing{{40, 40}, {200, 168}}, half{{40, 40}, {120, 168}};
  const Links links = row({0, 1}, thing) + row({1, 2, 3, 4}, half);
  const auto area = [&](const PatternOptions& options) {
    return instance_in(patterns_of(links, options)[0], 0).region.size();
  };
  EXPECT_GT(area({}), 1.5 * area(with(&PatternOptions::max_moving_area, 0)));
}

TEST(Patterns, APartialViewIsAnInstanceAndNeverTheFirst) {
  const Box half{{40, 40}, {240, 160}};
  const auto patterns = patterns_of({link(3, 0, half, {}, 900), link(3, 1, half, {}, 900),
                                     link(0, 1, kCover), link(1, 2, kCover)});
  ASSERT_EQ(patterns.size(), 1);
  EXPECT_NEAR(instance_in(patterns[0], 3).visible, 0.5, 0.1);
  EXPECT_EQ(patterns[0].instances[0].visible, 1);
}

TEST(Patterns, AGlimpseAtTheFrameIsAnInstance) {
  const Link glimpse = link(2, 3, kCover, {400, 0});
  const auto patterns = patterns_of(row({0, 1, 2}, kCover) + Links{glimpse});
  ASSERT_EQ(patterns.size(), 1);
  EXPECT_LT(instance_in(patterns[0], 3).visible, 0.3);
}

TEST(Patterns, AScrapThatTheWholeDoesNotFitIsNoInstance) {
  const Links links =
      row({0, 1, 2, 3, 4, 5}, kCover) + Links{link(5, 6, {{100, 100}, {148, 148}}, {}, 30)};
  expect_needs(links, {{0, 1, 2, 3, 4, 5}}, with(&PatternOptions::min_fit, 0));
}

TEST(Patterns, AWeakLinkAddsAnInstanceOnlyIfMuchOfTheWholeFits) {
  const Links links = row({0, 1, 2}, kCover) + Links{link(2, 3, {{40, 40}, {240, 120}}, {}, 9),
                                                     link(2, 4, {{40, 40}, {240, 220}}, {}, 9)};
  expect_needs(links, {{0, 1, 2, 4}}, with(&PatternOptions::min_fit_of_weak, 0));
}

TEST(Patterns, AWeakLinkToASmallThingMayShowOnlyASideOfIt) {
  const Links links = row({0, 1, 2}, kCan) + Links{link(2, 3, {{40, 40}, {88, 160}}, {}, 9)};
  expect_needs(links, {{0, 1, 2, 3}}, with(&PatternOptions::max_moving_area, 0));
}

TEST(Patterns, AWeakLinkWithinAPictureCutsNothingOutOfAThing) {
  const auto area = [](float surprise) {
    const auto patterns = patterns_of({link(0, 1, kCover), link(1, 1, kLogo, {280, 0}, surprise)});
    return instance_in(patterns[0], 0).region.size();
  };
  EXPECT_LT(area(30), 0.95 * area(9));
  EXPECT_GT(area(9), 0.98 * link(0, 1, kCover).region_a.size());
}

TEST(Patterns, AStillSceneGivesWayToWhatMovesInIt) {
  const auto thing_in = [](int frame) {
    const Point corner{40.F + 64 * frame, 40.F + 48 * frame};
    return Box{corner, corner + Point{72, 72}};
  };
  Links links;
  for (int frame = 0; frame < 6; ++frame) {
    const int next = (frame + 1) % 6;
    Link scene = link(frame, next, kFrame, {}, 900);
    scene.evidence.elsewhere = 0.05F;
    const auto hidden = [&](const Match& m) {
      return thing_in(frame).holds(m.a) || thing_in(next).holds(m.a);
    };
    scene.matches.erase(std::remove_if(scene.matches.begin(), scene.matches.end(), hidden),
                        scene.matches.end());
    const Point shift = thing_in(next).low - thing_in(frame).low;
    links = links + Links{scene, link(frame, next, thing_in(frame), shift)};
  }
  expect_needs(links, {{0, 1, 2, 3, 4, 5}, {0, 1, 2, 3, 4, 5}},
               with(&PatternOptions::max_elsewhere, -1));
}

TEST(Patterns, WhatWasCutOutIsNoPartialViewOfItsNeighbours) {
  const Box left{{40, 40}, {136, 136}}, right{{137, 40}, {232, 136}};
  Links links = row({0, 1, 2, 3, 4, 5}, {left.low, right.high});
  for (int picture = 0; picture < 6; ++picture) {
    links.push_back(crop(picture, 6, left, 0.05F, {-40, -40}));
    links.push_back(crop(picture, 7, right, 0.05F, {-136, -40}));
    for (const int back : {1, 2}) {
      Link& made = links[links.size() - back];
      made.region_b.resize(144);
      std::iota(made.region_b.begin(), made.region_b.end(), 0);
    }
  }
  std::vector grids(6, kGrid);
  grids.resize(8, region_grid(96, 96));
  EXPECT_EQ(find_patterns(grids, links, 1000, {}).size(), 2);
  EXPECT_EQ(find_patterns(grids, links, 1000, {}, with(&PatternOptions::sliver, 0)).size(), 1);
}

TEST(Patterns, OneWindowOnTheNextIsNoSecondCopy) {
  const Links links =
      row({0, 1, 2, 3, 4, 5}, kCover) + Links{link(4, 5, {{60, 60}, {156, 156}}, {264, 0}, 190)};
  expect_needs(links, {{0, 1, 2, 3, 4, 5}}, with(&PatternOptions::min_fit_of_copy, 0));
}

TEST(Patterns, ThingsThatTouchAndMoveSeparatelyStayApart) {
  const Links links{link(0, 1, {{40, 40}, {264, 280}}),
                    link(0, 1, {{233, 40}, {420, 280}}, {8, 16})};
  EXPECT_EQ(groups_of(links), (Groups{{0, 1}, {0, 1}}));
}

TEST(Patterns, CropsThatDoNotOverlapAreOneThing) {
  const Links links{crop(0, 1, {{0, 0}, {160, 400}}, 0.33F, {320, 0}),
                    crop(0, 2, {{320, 0}, {480, 400}}, 0.33F, {-320, 0})};
  EXPECT_EQ(groups_of(links), (Groups{{0, 1, 2}}));
}

TEST(Patterns, TilesThatShareACornerStayApart) {
  const Links links{crop(0, 1, kFrame, 1), crop(2, 3, kFrame, 1),
                    crop(1, 2, {{376, 304}, {480, 400}}, 0.05F, {-376, -304})};
  expect_needs(links, {{0, 1}, {2, 3}, {0, 1, 2, 3}}, with(&PatternOptions::sliver, 0.001F));
}

TEST(Patterns, ALargerCollectionAsksForMoreEvidence) {
  const Links links{link(0, 1, kCover, {}, 18)};
  EXPECT_EQ(patterns_of(links, {}, 1000).size(), 1);
  EXPECT_TRUE(patterns_of(links, {}, 100000000).empty());
}

}  // namespace
}  // namespace cvpattern
