// A rigid object, planar or solid: its matches and what they say about any other match.
#pragma once

#include <optional>
#include <vector>

#include "motions/scene.h"

namespace cvpattern::motions {

// How fast parallax may change along a surface, per unit of length.
inline constexpr float kBend = 0.15F;

// A solid object departs from its dominant plane by a parallax that changes little from point to
// point and obeys a fundamental matrix. For a planar object that parallax is only noise.
class Motion {
 public:
  // Robust to a few false matches. Needs at least one match.
  explicit Motion(Span<Match> matches);

  Point parallax(Match match) const { return match.b - plane_(match.a); }
  Match centre() const { return centre_; }
  // How far a match is from obeying the epipolar constraint.
  float error(Match match) const;

  // Medians over the matches, corrected for the parameters fitted.
  float noise() const { return noise_; }    // of error()
  float relief() const { return relief_; }  // of the length of parallax()
  float radius() const { return radius_; }  // of the distance from their centre in b

 private:
  Match centre_;
  Matrix3 plane_;
  std::optional<Matrix3> fundamental_;
  float noise_ = 0, relief_ = 0, radius_ = 0;
};

// How a match compares with the members of an object around it.
struct Support {
  float jump;      // the difference in parallax that two of them stay within
  float distance;  // to the second nearest of them, in the unit of b
  float density;   // members per area of a
};

struct Object {
  // `members` must be the matches that have this label.
  Object(const Scene& scene, const Labels& labels, int label, std::vector<int> members);

  // Empty if too few members are among the match's neighbours. It never supports itself.
  std::optional<Support> support(const Scene& scene, const Labels& labels, int match) const;
  // False for too few matches, or for clumps that are matched with no geometry.
  bool is_rigid() const;

  int label;
  std::vector<int> members;
  Motion motion;
  float scale = 1;      // lengths in b over lengths in a
  float roughness = 0;  // the members' median jump
  float spacing = 0;    // their median distance
};

// Largest first.
void sort_by_size(std::vector<Object>& objects);

// Reorders the values. 0 if there are none.
float quantile(std::vector<float>& values, double share);

}  // namespace cvpattern::motions
