// Places are one thing if they stay together, as in motion segmentation (Brox and Malik 2010).
// "Where x is seen, y is" is an asymmetric relation: both ways it means one thing, one way a part.
#pragma once

#include "common/disjoint_sets.h"
#include "patterns/places.h"

namespace cvpattern {

// An instance as it grows: the mean of some places in one picture.
struct GrowingInstance {
  int picture = 0, place = 0;  // one of its places
  float count = 0, cells = 0, moving = 0;
  Point at, in_plane;  // each thing has a plane, in which its trajectories are laid out
  Matrix2 linear;      // from that plane
  std::array<float, kSlots> links{};  // how many of its places each carries

  Point operator()(Point p) const { return at + linear(p - in_plane); }
  float area() const { return cells / std::abs(linear.determinant()); }
};

struct Thing {
  std::vector<GrowingInstance> instances;  // in the order of their pictures
  std::vector<Point> layout;               // of its trajectories
  float fullest = 1;                       // the most places in an instance
};

// How two things occur, in shots. All geometry is in the plane of the first.
struct Relation {
  std::array<Thing*, 2> things;
  GrowingInstance first_from_second;
  std::vector<std::array<int, 2>> pairs = {};  // their instances that are side by side
  float together = 0;
  // Of that, moving as one, and as far as they have the same links; and both seen, but elsewhere.
  float moving = 0, linked = 0, displaced = 0;
  // Seen without the other; the same where the other would be in view; and there, as a mere part.
  std::array<float, 2> apart{}, alone{}, parts{};
  std::array<float, 2> cells{};  // of each, when together
  bool slivers = false;          // slivers show both
  bool related = false;          // some link carries both, and one is seldom seen without the other
  bool sides = false;            // of one solid, each of which may turn out of sight
  bool one_shot = true, cropped = true;  // they are together only in duplicates; or in crops
  float likeness = -1;  // if they may be one thing: the share of their times that they are together
};

class Things {
 public:
  // Merges trajectories, those that are most often together first. `shots` gives each picture a
  // number that it shares with its duplicates.
  Things(Span<Grid> grids, Span<int> shots, Places places, const PatternOptions& options,
         const Execution& execution);

  // Of the things at two places that lie side by side. It stops once they are less alike than
  // `least`.
  Relation relate(int one, int other, float least = 0);
  // Shares of a thing, were it beside an instance: in the frame; not hidden by something that moves
  // on its own either; and where another thing is, which moves along with the instance.
  struct InView {
    float in_frame, unhidden, replaced;
  };
  InView in_view(const GrowingInstance& beside, const Thing& thing,
                 const GrowingInstance& to_plane);
  float share_of_shot(int picture) const { return 1.F / copies_[shots_[picture]]; }
  int thing_at(int place) { return thing_of_.find(places.all[place].trajectory); }
  int instance_at(int place) { return instance_of_.find(place); }

  Places places;           // `pairs` keeps one for any two things that were not merged
  std::vector<Thing> all;  // each at its first trajectory

 private:
  const GrowingInstance& instance(int place);
  void thin_pairs();
  float misfit(const GrowingInstance& p, const GrowingInstance& q) const;
  bool move_as_one(const GrowingInstance& p, const GrowingInstance& q) const;
  void note_lone(int side, const GrowingInstance& lone, float weight, int shot, Relation& relation);
  void merge(const Relation& relation, int one, int other);
  void join(Thing& thing, GrowingInstance& into, GrowingInstance& from);
  void join_pieces(Thing& thing);

  Span<Grid> grids_;
  Span<int> shots_;
  const PatternOptions& options_;
  std::vector<int> copies_;              // of each shot
  DisjointSets thing_of_, instance_of_;  // over trajectories, and over places
};

}  // namespace cvpattern
