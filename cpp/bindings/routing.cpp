// Shards of cells. A posting crosses over as a row of bytes, and a key as one integer.
#include "search/routing.h"

#include <algorithm>
#include <cstdint>

#include "bindings/arrays.h"

namespace cvpattern::bindings {
namespace {

using search::Posting;
using Bytes = Array<std::uint8_t>;
using Ints = Array<std::int32_t>;
using Keys = Array<search::Key>;

// They borrow from the objects, which the caller's list keeps alive.
std::vector<Span<Posting>> postings_of(const std::vector<py::buffer>& pieces) {
  std::vector<Span<Posting>> spans;
  spans.reserve(pieces.size());
  for (const py::buffer& piece : pieces) {
    Py_buffer view;
    if (PyObject_GetBuffer(piece.ptr(), &view, PyBUF_SIMPLE) != 0) throw py::error_already_set();
    const void* data = view.buf;
    const auto size = static_cast<std::size_t>(view.len);
    PyBuffer_Release(&view);
    if (size == 0) continue;
    if (size % sizeof(Posting) != 0 ||
        reinterpret_cast<std::uintptr_t>(data) % alignof(Posting) != 0) {
      throw std::invalid_argument("a piece must hold whole postings, aligned");
    }
    spans.emplace_back(static_cast<const Posting*>(data), size / sizeof(Posting));
  }
  return spans;
}

int width_of(const Keys& keys, std::size_t queries) {
  require(keys.ndim() == 2 && keys.shape(1) > 0 && keys.shape(0) == py::ssize_t(queries),
          "keys must have a row for each query");
  return static_cast<int>(keys.shape(1));
}

Bytes postings(const Bytes& descriptors, const Ints& slots, const Ints& features) {
  const auto from = rows<Descriptor>(descriptors, "descriptors");
  const auto slot = rows<std::int32_t>(slots, "slots");
  const auto feature = rows<std::int32_t>(features, "features");
  require(slot.size() == from.size() && feature.size() == from.size(),
          "each descriptor needs a slot and a feature");
  return to_array<std::uint8_t>(without_gil(1, [&](auto&) {
    std::vector<Posting> made(from.size());
    for (std::size_t i = 0; i < made.size(); ++i) {
      made[i] = {from[i], slot[i], feature[i], 0};
      made[i].check = search::checksum_of(made[i]);
    }
    return made;
  }));
}

bool are_intact(const std::vector<py::buffer>& pieces) {
  const auto spans = postings_of(pieces);
  const auto intact = [](const Posting& each) { return each.check == search::checksum_of(each); };
  return without_gil(1, [&](auto&) {
    return std::all_of(spans.begin(), spans.end(), [&](Span<Posting> piece) {
      return std::all_of(piece.begin(), piece.end(), intact);
    });
  });
}

py::tuple route(const Ints& probed, int first, int last) {
  require(probed.ndim() == 2 && probed.shape(1) > 0, "probed must have shape (n, probes)");
  require(0 <= first && first <= last, "the shard's cells are out of range");
  const Span<std::int32_t> cells(probed.data(), probed.size());
  const auto probes = static_cast<int>(probed.shape(1));
  auto made = without_gil(1, [&](auto&) { return search::route(cells, probes, first, last); });
  return py::make_tuple(to_array<std::int32_t>(std::move(made.queries)),
                        to_array<std::size_t>(std::move(made.visitors.starts)),
                        to_array<std::int32_t>(std::move(made.visitors.members)));
}

void scan(const Bytes& queries, const Ints& images, const Array<std::size_t>& starts,
          const Ints& visitors, const Ints& cells, const Ints& counts,
          const std::vector<py::buffer>& pieces, const Ints& bases, const Bytes& hidden,
          Keys& keys) {
  const search::Visits visits{
      {rows<Descriptor>(queries, "queries"), rows<std::int32_t>(images, "images")},
      rows<std::size_t>(starts, "starts"),
      rows<std::int32_t>(visitors, "visitors")};
  const search::Run run{rows<std::int32_t>(cells, "cells"), rows<std::int32_t>(counts, "counts"),
                        postings_of(pieces), rows<std::int32_t>(bases, "bases")};
  require(visits.queries.images.size() == visits.queries.descriptors.size() &&
              run.cells.size() == run.counts.size(),
          "each query needs an image, and each cell a count");
  const search::Hidden passed{rows<std::uint8_t>(hidden, "hidden")};
  const int k = width_of(keys, visits.queries.descriptors.size());
  search::Key* best = keys.mutable_data();
  without_gil(1, [&](auto& execution) { search::scan(visits, run, passed, best, k, execution); });
}

void merge_keys(const Ints& queries, const Keys& found, Keys& keys) {
  const auto chosen = rows<std::int32_t>(queries, "queries");
  const int k = width_of(found, chosen.size());
  require(keys.ndim() == 2 && keys.shape(1) == k, "keys to merge must have one width");
  const auto known = [count = keys.shape(0)](py::ssize_t row) { return row >= 0 && row < count; };
  require(std::all_of(chosen.begin(), chosen.end(), known), "a query has no row");
  search::Key* best = keys.mutable_data();
  without_gil(1, [&](auto&) { search::merge_keys(chosen, found.data(), best, k); });
}

search::Numbering numbering_of(const Ints& counts) {
  search::Numbering numbering;
  for (const std::int32_t count : rows<std::int32_t>(counts, "counts")) numbering.add_image(count);
  return numbering;
}

py::tuple spell_out(const search::Numbering& numbering, const Keys& keys) {
  const Span<search::Key> all = rows<search::Key>(keys, "keys");
  auto found = without_gil(1, [&](auto&) { return search::spell_out(all, numbering); });
  return py::make_tuple(to_array<std::int32_t>(std::move(found.image)),
                        to_array<std::int32_t>(std::move(found.feature)),
                        to_array<std::int32_t>(std::move(found.distance)));
}

}  // namespace

void bind_routing(py::module_ module) {
  module.attr("POSTING_BYTES") = sizeof(Posting);
  module.attr("NO_KEY") = search::kNoKey;
  module.def("postings", postings);
  module.def("are_intact", are_intact);
  module.def("route", route);
  module.def("scan", scan);
  module.def("merge_keys", merge_keys);
  py::class_<search::Numbering>(module, "Numbering")
      .def(py::init(&numbering_of))
      .def("spell_out", spell_out);
}

}  // namespace cvpattern::bindings
