#include "motions/grouping.h"

#include <algorithm>
#include <utility>

#include "common/numbers.h"
#include "motions/merging.h"
#include "motions/object.h"
#include "motions/seeds.h"

namespace cvpattern::motions {
namespace {

constexpr int kMaxGrowthRounds = 400, kReassignments = 3;
constexpr float kReach = 4;  // how far an object extends past its members, in their spacings
constexpr double kImageArea = 640 * 480;

// Strict, so that an object does not spread into one that touches it. The allowance for distance
// lets it turn a corner.
bool may_join(const Scene& scene, const Labels& labels, const Object& object, int match) {
  const std::optional<Support> support = object.support(scene, labels, match);
  if (!support || support->distance > kReach * object.spacing) return false;
  return support->jump < 3 * object.roughness + kBend * support->distance &&
         object.motion.error(scene.matches[match]) < 4 * object.motion.noise();
}

// Spreads from a seed over the unlabelled matches, and labels them.
Object grow(const Scene& scene, Labels& labels, int label, std::vector<int> members,
            const Execution& execution) {
  for (const int match : members) labels[match] = label;
  Object object(scene, labels, label, members);
  std::vector<int> candidates;
  std::size_t visited = 0;
  for (int round = 0; round < kMaxGrowthRounds; ++round) {
    execution.poll();
    for (; visited < members.size(); ++visited) {
      for (const int other : scene.in_a.of(members[visited])) {
        if (labels[other] == kFalse) candidates.push_back(other);
      }
    }
    std::sort(candidates.begin(), candidates.end());
    candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
    const auto joining =
        std::stable_partition(candidates.begin(), candidates.end(),
                              [&](int match) { return !may_join(scene, labels, object, match); });
    for (auto match = joining; match != candidates.end(); ++match) labels[*match] = label;
    members.insert(members.end(), joining, candidates.end());
    candidates.erase(joining, candidates.end());

    const bool stalled = visited == members.size();
    if (stalled && object.members.size() == members.size()) break;
    if (stalled || members.size() > 1.1 * object.members.size()) {
      object = Object(scene, labels, label, members);
    }
  }
  std::sort(members.begin(), members.end());
  return {scene, labels, label, std::move(members)};
}

std::vector<Object> find_objects(const Scene& scene, Labels& labels, const Execution& execution) {
  std::vector<Object> objects;
  std::vector<char> tried(scene.size());
  for (const int anchor : anchors(scene, execution)) {
    if (labels[anchor] != kFalse || tried[anchor]) continue;
    execution.poll();
    std::vector<int> seed = seed_at(scene, labels, anchor);
    if (seed.empty()) continue;
    const int label = static_cast<int>(objects.size()) + 1;
    Object object = grow(scene, labels, label, std::move(seed), execution);
    if (object.is_rigid()) {
      objects.push_back(std::move(object));
      continue;
    }
    for (const int match : object.members) {
      labels[match] = kFalse;
      tried[match] = 1;
    }
  }
  return objects;
}

// The density, in the four dimensions of a match, of the object's matches at this one. Errors have
// heavy tails, as those of real matchers do.
double object_density(const Scene& scene, const Labels& labels, const Object& object, int match) {
  const std::optional<Support> support = object.support(scene, labels, match);
  if (!support) return 0;
  const double across = 2 * object.motion.noise();
  const double along = 1.5 * object.roughness + 0.05 * support->distance;
  const double x = object.motion.error(scene.matches[match]) / across, y = support->jump / along;
  const double spread = 1 + (x * x + y * y) / 3;  // Student's t, with three degrees of freedom
  const double beyond = std::pow(support->distance / (kReach * object.spacing + 1e-3), 4);
  return support->density / (1 + beyond) /
         (2 * kPi * across * along * spread * spread * std::sqrt(spread));
}

// The same for false matches, whose two ends are independent but not evenly spread.
double false_density(const Scene& scene, const Labels& labels, double total, int match) {
  const auto at_end = [&](const Neighbours& neighbours) {
    double count = 0;
    for (const int other : neighbours.of(match)) count += labels[other] == kFalse;
    return (count / neighbours.area(match) + total / kImageArea) / 2;
  };
  return at_end(scene.in_a) * at_end(scene.in_b) / total;
}

// Gives every match to its likeliest source, and fits the objects again.
void reassign(const Scene& scene, Labels& labels, std::vector<Object>& objects,
              const Execution& execution) {
  std::vector<int> index_of(*std::max_element(labels.begin(), labels.end()) + 1);
  for (std::size_t k = 0; k < objects.size(); ++k) index_of[objects[k].label] = static_cast<int>(k);
  const double false_matches = 1 + std::count(labels.begin(), labels.end(), kFalse);

  std::vector<std::vector<int>> members(objects.size());
  Labels next(labels.size(), kFalse);
  std::vector<int> seen;
  for (int match = 0; match < scene.size(); ++match) {
    if (match % 1024 == 0) execution.poll();
    double best = false_density(scene, labels, false_matches, match);
    seen = {kFalse};
    for (const int other : scene.in_a.of(match)) {
      const int label = labels[other];
      if (std::find(seen.begin(), seen.end(), label) != seen.end()) continue;
      seen.push_back(label);
      const double density = object_density(scene, labels, objects[index_of[label]], match);
      if (density > best) {
        best = density;
        next[match] = label;
      }
    }
    if (next[match] != kFalse) members[index_of[next[match]]].push_back(match);
  }

  labels = std::move(next);
  std::vector<Object> kept;
  for (std::size_t k = 0; k < objects.size(); ++k) {
    if (members[k].empty()) continue;
    kept.emplace_back(scene, labels, objects[k].label, members[k]);
    if (kept.back().is_rigid()) continue;
    kept.pop_back();
    for (const int match : members[k]) labels[match] = kFalse;
  }
  objects = std::move(kept);
}

}  // namespace

Labels group_matches(Span<Match> matches, const Execution& execution) {
  Labels labels(matches.size(), kFalse);
  if (matches.size() < 2) return labels;
  const Scene scene(matches, execution);
  std::vector<Object> objects = find_objects(scene, labels, execution);
  for (int round = 0; round < kReassignments; ++round) {
    merge_objects(scene, labels, objects, execution);
    reassign(scene, labels, objects, execution);
  }
  sort_by_size(objects);
  for (std::size_t k = 0; k < objects.size(); ++k) {
    for (const int match : objects[k].members) labels[match] = static_cast<int>(k) + 1;
  }
  return labels;
}

}  // namespace cvpattern::motions
