// The state of grouping: instances, the patterns that they form and the links between them.
#pragma once

#include <array>
#include <vector>

#include "common/disjoint_sets.h"
#include "common/span.h"
#include "links/link.h"

namespace cvpattern {

struct ImageSize {
  int width, height;

  Grid grid() const { return region_grid(width, height); }
};

struct Sighting {
  int image = 0;
  Region region;
  // Set if the whole image is a copy or a crop of another, so that the region ends at a frame
  // and not where the content changes.
  bool whole = false;
  // Set if its strongest link has relief, as a view of a building has and a print has not.
  bool solid = false;
  // Set if it was joined to a pattern of which it shows only a part.
  bool partial = false;
};

// Instances are numbered as they are made. One that is folded into another lives on in it.
class Instances {
 public:
  Instances(std::size_t images, std::size_t links) : ends(links, {-1, -1}), in_image_(images) {}

  int add(Sighting sighting);
  // Gives `from`'s links to `into`. With `grow`, `into` takes in its region too.
  void fold(int from, int into, bool grow);
  void remove(int instance);

  int current(int instance);  // -1 if it was removed
  int pattern(int instance) { return patterns_.find(instance); }
  void join(int a, int b) { patterns_.join(a, b); }

  Sighting& operator[](int instance) { return sightings_[instance]; }
  const std::vector<int>& in_image(int image) const { return in_image_[image]; }
  // The live instances of each pattern, in the order in which the patterns began.
  std::vector<std::vector<int>> by_pattern();

  std::vector<std::array<int, 2>> ends;  // for each link, the instances that it joined, or -1

 private:
  std::vector<Sighting> sightings_;
  std::vector<int> successor_;
  std::vector<std::vector<int>> in_image_;
  DisjointSets patterns_;
};

}  // namespace cvpattern
