#include "patterns/instances.h"

#include <algorithm>

namespace cvpattern {

int Instances::add(Sighting sighting) {
  const int instance = patterns_.add();
  in_image_[sighting.image].push_back(instance);
  sightings_.push_back(std::move(sighting));
  successor_.push_back(instance);
  return instance;
}

void Instances::fold(int from, int into, bool grow) {
  if (grow) {
    sightings_[into].region = united(sightings_[into].region, sightings_[from].region);
    sightings_[into].whole |= sightings_[from].whole;
  }
  remove(from);
  successor_[from] = into;
}

void Instances::remove(int instance) {
  std::vector<int>& neighbours = in_image_[sightings_[instance].image];
  neighbours.erase(std::find(neighbours.begin(), neighbours.end(), instance));
  successor_[instance] = -1;
}

int Instances::current(int instance) {
  while (instance >= 0 && successor_[instance] != instance) instance = successor_[instance];
  return instance;
}

std::vector<std::vector<int>> Instances::by_pattern() {
  std::vector<std::vector<int>> groups(sightings_.size());
  for (int instance = 0; instance < static_cast<int>(sightings_.size()); ++instance) {
    if (successor_[instance] == instance) groups[pattern(instance)].push_back(instance);
  }
  const auto empty = [](const std::vector<int>& group) { return group.empty(); };
  groups.erase(std::remove_if(groups.begin(), groups.end(), empty), groups.end());
  return groups;
}

}  // namespace cvpattern
