// Places are one thing if they stay together, as in motion segmentation (Brox and Malik 2010).
// "Where x is seen, y is" is an asymmetric relation: both ways it means one thing, one way a part.
#pragma once

#include "common/disjoint_sets.h"
#include "patterns/places.h"

namespace cvpattern {

// Each thing has a plane, in which its trajectories are laid out. This maps it to a picture.
struct Pose {
  Point at, in_plane;
  Matrix2 linear;

  Point operator()(Point p) const { return at + linear(p - in_plane); }
};

// An instance as it grows: the mean of some places in one picture.
struct GrowingInstance : Pose {
  int picture = 0, place = 0;  // one of its places
  float count = 0, cells = 0;
  std::array<float, kSlots> links{};  // how many of its places each carries

  float area() const { return cells / std::abs(linear.determinant()); }
};

struct Thing {
  std::vector<GrowingInstance> instances;  // in the order of their pictures
  std::vector<Point> layout = {Point{}};   // of its trajectories
  float fullest = 1;                       // the most places in an instance
};

// How two things occur. All geometry is in the plane of the first.
struct Relation {
  std::array<Thing*, 2> things;
  Pose first_from_second;
  std::vector<std::array<int, 2>> pairs = {};  // their instances that are side by side
  // Seen without the other, where that would be in view; and there, as a mere part.
  std::array<float, 2> alone{}, parts{};
  std::array<float, 2> cells{};  // of each, when together
  float likeness = -1;  // if they may be one thing: the share of their times that they are together
};

class Things {
 public:
  // Merges trajectories, those that are most often together first.
  Things(Span<Grid> grids, Places places, const PatternOptions& options,
         const Execution& execution);

  // Shares of a thing, were it beside an instance.
  struct InView {
    float in_frame, unhidden;  // and not behind something that moves on its own
  };
  InView in_view(const GrowingInstance& beside, const Thing& thing, const Pose& to_plane);
  int thing_at(int place) { return thing_of_.find(places.all[place].trajectory); }
  int instance_at(int place) { return instance_of_.find(place); }

  Places places;           // `pairs` keeps one for any two things that were not merged
  std::vector<Thing> all;  // each at its first trajectory

 private:
  const GrowingInstance& instance(int place);
  void thin_pairs();
  // Of the things at two neighbouring places. It stops once they are less alike than `least`.
  Relation relate(int one, int other, float least);
  float misfit(const Pose& p, const Pose& q, float cells) const;
  bool move_as_one(const GrowingInstance& p, const GrowingInstance& q) const;
  void note_lone(int side, const GrowingInstance& lone, float weight, Relation& relation);
  void merge(const Relation& relation, int one, int other);
  void join(Thing& thing, GrowingInstance& into, GrowingInstance& from);
  void join_pieces(Thing& thing);

  Span<Grid> grids_;
  const PatternOptions& options_;
  DisjointSets thing_of_, instance_of_;  // over trajectories, and over places
};

}  // namespace cvpattern
