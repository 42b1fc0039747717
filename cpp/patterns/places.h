// Following places through the links. A place on one thing only ever leads to that thing.
#pragma once

#include <array>
#include <bitset>

#include "common/execution.h"
#include "common/span.h"
#include "links/link.h"
#include "patterns/options.h"

namespace cvpattern {

// What carries a place: a small link that moves against its surroundings; one between copies and
// crops; one between slivers; and the other links of its picture, which share the remaining slots.
inline constexpr int kMoving = 0, kCrops = 1, kSlivers = 2, kSlots = 32;

// Where one point of a thing shows in one picture. All its places make its trajectory.
struct Place {
  int trajectory, picture;
  Point at;
  Matrix2 linear;  // from the surroundings of the trajectory's first place to this one's
  std::bitset<kSlots> links = {};
  int cells = 0;  // of links' regions, that lie nearer to it than to any other place
};

// Two places in one link, and what was last found of their things.
struct Neighbours {
  int one, other;
  std::size_t size = 0;  // of both together then
  float likeness = 1;    // at most
};

struct Places {
  std::vector<Place> all;                 // trajectory by trajectory
  std::vector<std::vector<int>> nearest;  // for each picture and cell of a link: a place, or -1
  std::vector<Neighbours> pairs;          // once for two trajectories
};

// Covers the links' regions with trajectories. `links` come strongest first.
Places follow_places(Span<Grid> grids, Span<const Link*> links, const PatternOptions& options,
                     const Execution& execution);

}  // namespace cvpattern
