// A fundamental matrix alone cannot tell one object from two: it fits any two planes that slide
// past each other, and small objects constrain it little. Parts must also lie on one plane, meet
// along an edge, or differ by no more than the depth of a solid object explains.
#include "motions/merging.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace cvpattern::motions {
namespace {

constexpr std::size_t kSample = 150;  // members that stand for an object in the tests
constexpr float kWorsening = 2;       // by how much a joint fit may raise a part's residuals
constexpr float kDepthStep = 0.4F;    // parallax between a part and what it hides, in radii

std::vector<Match> sample(const Scene& scene, const Object& object) {
  std::vector<Match> matches;
  const std::size_t size = object.members.size(), count = std::min(size, kSample);
  matches.reserve(count);
  for (std::size_t k = 0; k < count; ++k)
    matches.push_back(scene.matches[object.members[k * size / count]]);
  return matches;
}

// Where two parts come closest.
struct Seam {
  float gap = std::numeric_limits<float>::infinity();  // in the unit of b
  float jump = gap;  // between the motions that the parts predict there
};

Seam seam_of(const Object& first, Span<Match> own, const Object& second, Span<Match> others) {
  std::vector<std::pair<float, float>> crossings;
  for (const Match& match : own) {
    const auto nearer = [&](Match p, Match q) {
      return squared_norm(p.a - match.a) < squared_norm(q.a - match.a);
    };
    const Match other = *std::min_element(others.begin(), others.end(), nearer);
    const auto jump = [&](const Motion& m) { return norm(m.parallax(match) - m.parallax(other)); };
    crossings.emplace_back(second.scale * norm(other.a - match.a),
                           std::min(jump(first.motion), jump(second.motion)));
  }
  const std::size_t count = std::min<std::size_t>(crossings.size(), 5);
  std::partial_sort(crossings.begin(), crossings.begin() + count, crossings.end());
  std::vector<float> jumps;
  jumps.reserve(count);
  for (std::size_t k = 0; k < count; ++k) jumps.push_back(crossings[k].second);
  return {crossings[count / 2].first, quantile(jumps, 0.5)};
}

// On a plane the ratio is about 3, and noise can raise it. Near that, the relief must also be a
// noticeable share of the object's size.
bool is_solid(const Object& object) {
  const Motion& motion = object.motion;
  const float ratio = motion.relief() / motion.noise();
  return ratio > 6 || (ratio > 3.5F && motion.relief() > 0.025F * motion.radius());
}

// A quick test that spares most pairs a joint fit: the plane of one part roughly places the other.
bool roughly_places(const Object& object, const Object& other) {
  const Motion& own = object.motion;
  const Match centre = other.motion.centre();
  const float distance = object.scale * norm(centre.a - own.centre().a);
  return norm(own.parallax(centre)) < own.radius() + distance / 2;
}

bool belong_together(const Scene& scene, const Object& large, const Object& small) {
  if (!roughly_places(large, small) && !roughly_places(small, large)) return false;
  const std::vector<Match> first = sample(scene, large), second = sample(scene, small);
  std::vector<Match> both = first;
  both.insert(both.end(), second.begin(), second.end());
  const Motion joint(both);
  float error = 0, relief = 0;
  for (const auto* part : {&first, &second}) {
    std::vector<float> errors, reliefs;
    for (const Match& match : *part) {
      errors.push_back(joint.error(match));
      reliefs.push_back(norm(joint.parallax(match)));
    }
    error = std::max(error, quantile(errors, 0.5));
    relief = std::max(relief, quantile(reliefs, 0.5));
  }
  const float noise = std::max(large.motion.noise(), small.motion.noise());
  if (error > 2 * kWorsening * noise) return false;
  const bool fits = error < kWorsening * noise;
  const float own_relief = std::max(large.motion.relief(), small.motion.relief());
  if (fits && relief < std::min(5 * noise, 1.5F * own_relief)) return true;  // one plane

  const Seam seam = seam_of(small, second, large, first);
  const float radius = std::max(large.motion.radius(), small.motion.radius());
  const float bend = kBend * seam.gap;
  if (seam.gap < radius && seam.jump < 6 * noise + bend) return true;  // an edge
  return fits && (is_solid(large) || is_solid(small)) && seam.gap < 2 * radius &&
         seam.jump < kDepthStep * radius + bend;
}

}  // namespace

void merge_objects(const Scene& scene, Labels& labels, std::vector<Object>& objects,
                   const Execution& execution) {
  sort_by_size(objects);
  for (std::size_t i = 0; i < objects.size(); ++i) {
    for (std::size_t j = i + 1; j < objects.size(); ++j) {
      execution.poll();
      if (!belong_together(scene, objects[i], objects[j])) continue;
      std::vector<int> members = objects[i].members;
      for (const int match : objects[j].members) {
        members.push_back(match);
        labels[match] = objects[i].label;
      }
      std::sort(members.begin(), members.end());
      objects[i] = Object(scene, labels, objects[i].label, std::move(members));
      objects.erase(objects.begin() + static_cast<std::ptrdiff_t>(j));
      j = i;  // the larger object may now reach parts that it did not
    }
  }
}

}  // namespace cvpattern::motions
