// The search of a shard that holds some of the cells, of all images. Each query is sent only to
// the shards that have its cells, and a shard may be fed its cells a few at a time, as from a file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/execution.h"
#include "search/numbering.h"
#include "search/shard.h"
#include "search/top_k.h"

namespace cvpattern::search {

// A feature as a cell lists it. Collections store these bytes.
struct Posting {
  Descriptor descriptor;
  std::int32_t slot;     // names its image; -1 if it has been erased
  std::int32_t feature;  // index in that image
  std::uint32_t check;   // checksum_of the rest, so that any run of postings can be checked
};

std::uint32_t checksum_of(const Posting& posting);

struct Route {
  std::vector<std::int32_t> queries;  // those that probe any of the cells, in order
  Lists visitors;                     // for each of the cells, indices into `queries`
};

// `probed` has `probes` cells for each query, or -1. The shard has the cells in [first, last).
Route route(Span<std::int32_t> probed, int probes, int first, int last);

// The queries of a route. Cell c is visited by visitors[starts[c]] to visitors[starts[c + 1]].
struct Visits {
  Queries queries;  // an image is known by the number of its first feature
  Span<std::size_t> starts;
  Span<std::int32_t> visitors;
};

// Postings of some cells, or of parts of them.
struct Run {
  Span<std::int32_t> cells, counts;   // counted from the shard's first cell
  std::vector<Span<Posting>> pieces;  // the postings of each cell in turn, cut anywhere
  Span<Number> bases;  // for each slot, the number of its first feature; -1 to pass it over
};

// Offers each cell's postings to its visitors. `keys` has the k least keys so far of each query.
// Throws std::invalid_argument if an index is out of range. Serial.
void scan(const Visits& visits, const Run& run, Hidden hidden, Key* keys, int k,
          const Execution& execution);

// Folds the k keys of each of a route's `queries` into that query's row of `keys`.
void merge_keys(Span<std::int32_t> queries, const Key* found, Key* keys, int k);

// Throws std::invalid_argument if a number is out of range.
Neighbours spell_out(Span<Key> keys, const Numbering& numbering);

}  // namespace cvpattern::search
