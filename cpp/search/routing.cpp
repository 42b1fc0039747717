#include "search/routing.h"

#include <algorithm>
#include <cstring>

#include "common/require.h"
#include "search/block.h"

namespace cvpattern::search {
namespace {

// Reads on through the pieces of a run.
class Cursor {
 public:
  explicit Cursor(const std::vector<Span<Posting>>& pieces) : pieces_(pieces) {}

  // The next postings: at least one, and at most `most`.
  Span<Posting> take(std::size_t most) {
    while (rest_.empty()) {
      require(next_ < pieces_.size(), "the cells count more postings than there are");
      rest_ = pieces_[next_++];
    }
    const Span<Posting> taken = rest_.subspan(0, std::min(most, rest_.size()));
    rest_ = rest_.subspan(taken.size(), rest_.size() - taken.size());
    return taken;
  }

 private:
  const std::vector<Span<Posting>>& pieces_;
  std::size_t next_ = 0;
  Span<Posting> rest_;
};

// The number of the first feature of a posting's image, or -1 if it is passed over.
Number base_of(const Posting& posting, Span<Number> bases) {
  if (posting.slot < 0) return -1;
  require(static_cast<std::size_t>(posting.slot) < bases.size(), "a posting has no image");
  const Number base = bases[posting.slot];
  require(posting.feature >= 0 && posting.feature <= kNoDistance - std::max(base, 0),
          "a posting has no feature");
  return base;
}

}  // namespace

std::uint32_t checksum_of(const Posting& posting) {
  constexpr std::size_t kWords = offsetof(Posting, check) / sizeof(std::uint64_t);
  constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
  const auto* bytes = reinterpret_cast<const unsigned char*>(&posting);
  // Fletcher's two sums. Starting from 1, they also refuse a page of zeros.
  std::uint64_t sum = 1, weighted = 0;
  for (std::size_t i = 0; i < kWords; ++i) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + i * sizeof word, sizeof word);
    sum += word;
    weighted += sum;
  }
  const std::uint64_t mixed = ((sum ^ sum >> 32) * kOdd + (weighted ^ weighted >> 32)) * kOdd;
  return static_cast<std::uint32_t>(mixed >> 32);
}

Route route(Span<std::int32_t> probed, int probes, int first, int last) {
  const auto count = static_cast<unsigned>(last - first);
  // Most probes are other shards', in no order that a branch could foresee.
  std::vector<std::int32_t> cells(probes);
  const auto own_cells = [&](std::size_t query) {
    std::size_t found = 0;
    for (const std::int32_t cell : probed.subspan(query * probes, probes)) {
      const unsigned own = static_cast<unsigned>(cell) - static_cast<unsigned>(first);
      cells[found] = static_cast<std::int32_t>(own);
      found += static_cast<std::size_t>(own < count);
    }
    return Span<std::int32_t>(cells.data(), found);
  };
  Route made;
  for (std::size_t query = 0, queries = probed.size() / probes; query < queries; ++query) {
    if (!own_cells(query).empty()) made.queries.push_back(static_cast<std::int32_t>(query));
  }
  made.visitors = make_lists(count, [&](auto add) {
    for (std::size_t i = 0; i < made.queries.size(); ++i) {
      for (const std::int32_t cell : own_cells(made.queries[i])) add(cell, i);
    }
  });
  return made;
}

void scan(const Visits& visits, const Run& run, Hidden hidden, Key* keys, int k,
          const Execution& execution) {
  Cursor cursor(run.pieces);
  Block block;
  for (std::size_t i = 0; i < run.cells.size(); ++i) {
    const auto cell = static_cast<std::size_t>(run.cells[i]);
    require(run.cells[i] >= 0 && cell + 1 < visits.starts.size() && run.counts[i] >= 0,
            "a cell is not the shard's");
    const std::size_t first = visits.starts[cell], last = visits.starts[cell + 1];
    require(first <= last && last <= visits.visitors.size(), "a cell's visitors are out of range");
    const Span<std::int32_t> onward =
        visits.visitors.subspan(first, visits.visitors.size() - first);
    for (const std::int32_t query : onward.subspan(0, last - first)) {
      require(static_cast<std::size_t>(query) < visits.queries.descriptors.size(),
              "a visitor is no query");
    }
    const auto flush = [&] {
      execution.poll();
      offer(block, visits.queries, onward, last - first, keys, k);
    };
    for (std::size_t left = run.counts[i]; left > 0;) {
      const Span<Posting> postings = cursor.take(left);
      left -= postings.size();
      if (first == last) continue;
      for (const Posting& posting : postings) {
        const Number base = base_of(posting, run.bases);
        if (base < 0 || hidden(base + posting.feature)) continue;
        if (block.add(&posting.descriptor, base, base + posting.feature)) flush();
      }
    }
    flush();
  }
}

void merge_keys(Span<std::int32_t> queries, const Key* found, Key* keys, int k) {
  std::vector<Key> known(k);
  for (const std::int32_t query : queries) {
    Key* merged = keys + static_cast<std::size_t>(query) * k;
    std::copy_n(merged, k, known.begin());
    for (int at = 0, i = 0, j = 0; at < k; ++at) {
      const bool older = known[i] <= found[j];
      merged[at] = older ? known[i] : found[j];
      i += static_cast<int>(older);
      j += static_cast<int>(!older);
    }
    found += k;
  }
}

Neighbours spell_out(Span<Key> keys, const Numbering& numbering) {
  Neighbours found = no_neighbours(keys.size());
  for (std::size_t at = 0; at < keys.size(); ++at) {
    const Number number = number_of(keys[at]);
    if (number < 0) continue;
    require(static_cast<std::size_t>(number) < numbering.size(), "a posting has no feature");
    const Numbering::Place place = numbering[number];
    found.image[at] = place.image;
    found.feature[at] = place.feature;
    found.distance[at] = distance_of(keys[at]);
  }
  return found;
}

}  // namespace cvpattern::search
