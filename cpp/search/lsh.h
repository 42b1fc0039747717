// Co-sets by p-stable hashing (Datar, Immorlica, Indyk and Mirrokni), with E2LSH's choice of
// parameters. Candidates are checked by exact distance, so there are misses but no false pairs.
#pragma once

#include "search/cosets.h"

namespace cvpattern::search {

// The chance that floor((a.d + b) / width) is equal for two points this far apart.
double collision_chance(double distance, double width);

struct LshPlan {
  double width;
  int hashes;  // concatenated in each table
  int tables;
};

// The cheapest plan, judged on a sample of the set's distances, under which a pair at the
// limit shares a bucket with at least the chance `recall`, which lies in (0, 1).
LshPlan plan_lsh(const DescriptorSet& set, std::int32_t limit, double recall);

CosetGraph lsh_cosets(const DescriptorSet& set, const CosetOptions& options, double recall,
                      const Execution& execution);

}  // namespace cvpattern::search
