// Strongly associated subgraphs of matches, after Wang and Ma (2014) as section 3 of Bouza and
// Cernuschi-Frías describes them. Lengths are in the unit of the matches.
#pragma once

#include <vector>

#include "common/execution.h"
#include "common/span.h"
#include "geometry/transform.h"

namespace cvpattern::pairs {

struct SubgraphOptions {
  int rank = 3;            // n: a node's gamma is its n-th smallest weight
  float floor = 1.5F;      // the least gamma
  double threshold = 0.1;  // nu: the least average link weight
  int min_size = 3;
  int iterations = 100;  // of the replicator dynamics, at most
};

struct Subgraph {
  float scale;               // alpha
  double weight;             // C: the average link weight
  std::vector<int> members;  // ascending indices of matches
};

struct DirectedLink {
  int to;
  float weight;
};
using Digraph = std::vector<std::vector<DirectedLink>>;

// The distances between every two matches, in both images: 8 n^2 bytes.
class PairDistances {
 public:
  PairDistances(Span<Match> matches, const Execution& execution);

  // Eq. 2 on the weights |distance in b - scale * distance in a|. Links beyond three gammas are
  // left out, and so are those between matches that share a position, which cannot both be true.
  Digraph digraph(float scale, const SubgraphOptions& options) const;

 private:
  std::size_t size_;
  std::vector<float> in_a_, in_b_;
};

// For each scale in turn, its disjoint subgraphs that pass the threshold.
std::vector<Subgraph> strong_subgraphs(Span<Match> matches, Span<float> scales,
                                       const SubgraphOptions& options, const Execution& execution);

}  // namespace cvpattern::pairs
