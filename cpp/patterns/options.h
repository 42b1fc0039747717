// The thresholds of grouping. Lengths are in working pixels, and times are counted in pictures.
#pragma once

namespace cvpattern {

struct PatternOptions {
  float sliver = 0.1F;  // a crop or tile that shows less of the other frame is a thing of its own
  // A link moves against its surroundings if this share of them differs, and it covers no more of
  // its picture than the second.
  float min_elsewhere = 0.4F, max_moving_area = 0.15F;
  float max_elsewhere = 0.2F, min_still_area = 0.6F;  // the same two, for a scene that stands still

  float spacing = 18;   // between places: a third of the least thing, and cheap on a large one
  float rim_from = 56;  // a region with a longer side overshoots by a cell, onto other things
  float copy_distance = 0.5F;    // of a region's side: nearer places are one, as copies lie apart,
  float min_copy_distance = 40;  // and no thing is smaller than this
  float twin = 0.75F;  // of the first's surprise, for a second link from a place to show a copy

  float present = 0.25F;  // share of the fullest instance from which another counts in full
  float slack = 0.3F;     // share of their distance by which relief may move two neighbours
  float touching = 0.5F;  // share of their two sides within which the middles of moving ones lie
  // The next two are times for each time that two things are seen together.
  float max_apart = 0.6F;   // each without the other: beyond this they merely met
  float max_parts = 0.22F;  // one as a mere part, as glare and blur leave of a thing
  // The sides of a solid are often seen apart. They move as one this many times, and lie otherwise
  // than side by side this seldom.
  float min_moving = 2, max_displaced = 0.45F;
  float unseen = 0.3F;     // what an absence counts for, if out of frame or hidden
  float min_fill = 0.42F;  // a partial view shows this share of what is in view, and a part less

  float usual_count = 0.6F;   // quantile of how often a thing's places are seen: over half of them
  float usual_area = 0.75F;   // quantile of its instances' areas: a whole one, but no outlier
  float min_support = 0.55F;  // of the usual count, for a place to be in the outline
  float min_fit = 0.08F;      // share of what is in view that an instance must show,
  float min_fit_of_copy = 0.3F;  // or this beside a fuller one: else it is one window on the next
  float min_fit_of_weak = 0.4F;  // of a large instance, for a link too weak to make a pattern
  float complete = 0.85F;        // of the usual area, to count as whole: regions are that coarse
};

}  // namespace cvpattern
