// The thresholds of verification. Lengths are in working pixels, and cells are those of regions.
// "Differing" is Evidence::differing: the share of a link's textured patches that disagree.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pixels/options.h"

namespace cvpattern {

struct MatchingOptions {
  // Squared descriptor distances. A match must be nearer than its features' look-alikes in their
  // own pictures, unless it is within the first: many copies are each other's look-alikes.
  std::int32_t same_feature = 170 * 170;
  std::int32_t unrelated = 380 * 380;  // no match is further
  float tolerance = 2.5F;        // what keypoints err by, in the picture that shows them smaller
  float error_per_size = 0.1F;   // and more, by this share of their size
  float max_scale_ratio = 1.6F;  // between a keypoint and what the map expects: two SIFT levels
  float min_cosine = 0.87F;      // between their orientations: 30 degrees

  int rounds = 8;            // of matching and fitting; the reach doubles in each,
  float first_reach = 40;    // plus this, so that a tiny proposal gets going
  double min_growth = 1.05;  // they end when the matches grow by less than this factor
  float trusted = 0.7F;      // share of its radius in which a map needs no slack
  float slack = 0.08F;       // beyond that its error grows by this share of the distance,
  float max_slack = 10;      // up to this: wider windows let chance matches in
};

struct SignificanceOptions {
  // Burstiness (Jégou, Douze and Schmid 2009): letters, bricks and windows match their own kind.
  std::int32_t bursty_isolation = 245 * 245;  // squared distance of such a feature's look-alikes
  double bursty_share = 0.4;  // of a link's matches, from which they are discounted,
  double bursty_span = 0.45;  // down to nothing at this much more
  // Squared distances between matches that count as one: twice the match's own, within these.
  std::int32_t min_alike = 160 * 160, max_alike = 220 * 220;
  float same_orientation = 0.94F;  // cosine: 20 degrees
  std::size_t sample = 128;        // matches compared with each other: bounds a quadratic step

  // Bursty matches do count in a dense block, such as a page or an ornament, if they are varied:
  double min_words = 50;           // this many differ in looks,
  double min_words_exact = 35;     // or this many,
  float exact_differing = 0.03F;   // if next to no patch differs;
  double min_turned_words = 20;    // or this many differ in looks or orientation,
  double min_turned_share = 0.8;   // and they are this share of all, as a rosette's petals are,
  float turned_differing = 0.14F;  // with no more differing than wear explains
  float block_differing = 0.2F;    // in a block, no more differs,
  float block_width = 15;          // it is this many keypoints wide, which a word is not,
  double block_density = 0.2;      // and this share of its features match;
  int block_corners = 100;         // or else, as in small type, this many patches agree
  float block_exact_differing = 0.05F;  // and hardly any differs

  double min_distinct = 3.5;  // matches: any three fit a map
  // A feature has a chance match if another lies within its window, has its orientation and scale,
  // and passes for it.
  double window_area = 25;          // square pixels
  double pose_odds = 12;            // one in this many
  double descriptor_odds = 50;      // one in this many, in similar texture
  double patches_per_trial = 2.25;  // they overlap: 12 pixels wide and 8 apart
  double edges_per_corner = 3;      // unrelated edges often agree
  double patch_chance = 0.2;        // that a patch agrees under a wrong map
  // A heat map or a table has a few numbers where a photograph has a patch of pixels.
  double some_blocks = 0.4, all_blocks = 0.65;  // block_share, between which the evidence falls
  double block_rarity = 0.25;                   // to this share
  // In a line drawing a bent line fits many another, all along its length.
  float drawing_ground = 0.5F;  // the share of plain ground that makes one
  double drawing_matches = 9;   // distinct matches, past three, until its patches count in full
};

// When two planes are faces of one solid.
struct SolidOptions {
  float still = 1;               // pixels that the first face must move by, somewhere
  float max_turn = 0.45F;        // radians between their maps: faces turn together
  float max_scale_ratio = 1.7F;  // between their maps: what a turn of the solid explains
  float gap = 16;                // their nearest points are this close,
  float gap_per_side = 0.2F;     // plus this share of the first face's side
  float jump = 3;                // and their displacements differ by this much,
  float jump_per_side = 0.03F;   // plus this share of that side,
  float min_slope = 0.1F, max_slope = 0.3F;  // plus a share of their distance, as the maps differ
  int min_continuous = 3;                    // points that must meet so: fewer do by chance
  float overlap = 0.3F;       // share of the pixels that, explained by both, makes them one motion
  double epipolar_error = 2;  // pixels, for a match to obey their common fundamental matrix
  double max_outliers = 0.3;  // share of either's matches that may not
  float bridging_surprise = 20;  // a weaker face is joined, but leads on to no other
  std::size_t sample = 100;      // points of each that are compared: bounds a quadratic step
};

// Copies side by side. A step is the distance from one copy to the next.
struct RepeatOptions {
  float swap_error = 0.2F;   // of a step: a map that comes back this near swaps two copies
  float axis_width = 1.5F;   // cells: patches that move less lie on a mirror's axis
  double axis_share = 0.15;  // of the axis that must agree for the picture to run across it
  double axis_tail = 0.125;  // without this share of the greys at either end,
  int gutter_range = 16;     // a plain gutter spans no more grey levels than this
  float lane_gap = 0.2F;     // steps: a band without matches that parts two shelves,
  float lane_width = 0.6F;   // each at least this many steps wide
  double end_tail = 0.01;    // of the matches at either end of a row, which may be strays
  float last_copy = 0.75F;   // steps: matches that span one less this still show a copy
  int min_matches = 4;       // a smaller slice is a shaving,
  int shaving_ratio = 5;     // and so is one this many times smaller than the largest
  float own_overlap =
      0.02F;  // a link that its own map lays on this share of itself has two copies;
  float other_overlap = 0.25F;  // under another link's map it takes this share
  float in_row = 0.6F;          // share of a link in a row, to be cut at the same lines

  // Between two pictures, a row shows as a main link and others that lie a step beside it.
  std::size_t row_matches = 16;  // each has this many matches,
  float row_differing = 0.2F;    // and differs no more than this
  float row_elsewhere = 0.3F;  // the pictures differ this much around them: they are not one scene
  float row_overlap = 0.3F;    // share of a region in another, for both to be of one row
  std::size_t row_ratio = 3;   // the main link has at most this many times the other's matches,
  float row_density =
      0.7F;                // which are this dense beside it: tiles that are only alike match worse
  float min_step = 6;      // cells: smaller copies could not be found
  float min_trace = 1.5F;  // of the step's map: copies in a row are turned by under 40 degrees
};

// When two pictures are copies or crops of one.
struct FrameOptions {
  float max_differing = 0.06F;  // in all that both show: what compression and a small mark explain
  float min_matched = 0.25F;    // share of that which must agree: the rest may be plain
  float same_frame = 0.95F;     // share of both frames from which nothing more is asked
  float min_border = 0.25F;     // otherwise, share of the common border that the region must reach,
  int reach = 2;                // within this many cells, as no patch touches a frame,
  float reach_per_side = 0.033F;  // plus this share of its side, as patches grow with it
};

// Between smooth pictures. A misfit is the share of the changes of tone along a strip that the
// other leaves unexplained. Lengths are in pixels of a Strip.
struct SmoothOptions {
  float strip = 1.7F;  // length over height, from which keypoints prove nothing: they are of bands
  int steps = 10;      // of alignment, at most,
  float settled = 0.08F;   // which ends when no corner moves further than this,
  int first_steps = 2;     // or after this many,
  double hopeless = 0.35;  // at a greater misfit
  double extension = 4;  // columns further on fit if they leave this many times the squared tones,
  double noise = 5e-4;   // plus those of three grey levels, where 1 is half the range
  // Of 5,000 pairs of different strips that aligned, none had a misfit under 0.04, and the longer
  // ones none under 0.1. Each tenfold less than that gives these digits of surprise, and more for
  // each column in which the tone changes.
  double unrelated = 0.1, digits = 12, digits_per_column = 1.5;
  // One or two even bands fit many others far better. Three swing this often, by these grey levels.
  double unrelated_bands = 0.015;
  int min_swings = 6;
  float swing = 10;
  // Under the first share of the overlap, a span is the best of many, which fits better by the
  // second.
  double whole = 0.8, spliced = 0.5;
  double exact = 1e-4;  // the misfit that rounding leaves
  double min_surprise =
      15;  // different strips reached 13, and must not join a pattern as weak links
};

// Between scans, which glow on a black ground. Errors are in the pixels that patches are made of.
struct ScanOptions {
  int black = 24;                 // grey level of that ground, at most, with its noise
  int samples = 32;               // along each side of the frame, of which most must be black
  int dark_sides = 3;             // a neck leaves by one, and the bars of a film take only two
  float max_stretch = 1.25F;      // scans have one view: under a map with more, this is a solid,
  std::size_t sure_corners = 60;  // if the map rests on this many
  int rounds = 4;                 // of fitting a fundamental matrix,
  double inliers = 0.75;          // each to this share of the corners
  // Copies leave 0.03 to 0.08, most solids under 0.15, and the two halves of one brain over 0.2.
  // Less is allowed by the second, if all the patches between the corners differ.
  float max_deformation = 0.2F, per_differing = 0.25F;
  float pasted = 0.05F;  // differing, of a flat link that holds beside a larger one of look-alikes
};

// Within one picture. Cells are the squares of a GrainLikeness, at the octave where a clone was
// proposed. Tones are those of the grain.
struct CloneOptions {
  // What compression, and resampling, leave between two copies: grey levels, and a share of them.
  struct Leeway {
    float noise, share;
    float of(float energy) const { return noise * noise + share * share * energy; }
  };
  // In the median cell: a JPEG of quality 75 leaves 0.6 to 0.8, and like windows 0.12 of theirs.
  Leeway usual{0.75F, 0.05F};
  Leeway most{0.9F, 0.2F};  // a cell that leaves more differs
  float faint = 0.08F;      // grey levels a pixel: slopes that rounding gives
  float agreement = 0.5F;   // correlation of the weak slopes, which 1 in 30 unrelated cells reach

  float first_reach = 15;     // pixels around a proposal, which are aligned first,
  int first_steps = 3;        // in this many steps
  float alignable = 0.3F;     // correlation from which a cell helps to fit the map
  double stiffness = 100;     // Prior::linear_weight: a step turns or scales by about a tenth
  std::size_t fitted = 400;   // cells at most: bounds the cost
  std::size_t min_cells = 4;  // the least block that fixes a map
  float max_scale = 1.35F;    // or stretch: specks do not match across more
  int gap = 2;                // cells to the next that agrees, across an edge or a flat spot
  int min_neighbours = 2;     // that agree too: lone cells do so by chance
  double min_growth = 1.05;   // factor in the cells, under which spreading ends
  float same_map = 0.2F;      // share of a speck's radius within which two maps are one

  // A cell gives these digits for each tenfold less that it leaves, up to this correlation. That is
  // under half of what its 16 values would, as the map was the best of many.
  float digits = 3, certain = 0.95F;
  // Where the weak slopes are below the first, they may be the steps between a JPEG's blocks or the
  // end of a band, which are alike all over. The digits then fall to none as GrainLikeness::square
  // rises.
  float steps = 1, some_square = 0.15F, all_square = 0.45F;
  float drawn = 13;  // a cell with more grain gives none: it is of a letter or a drawn line
  // A map that departs further than this from a shift or a flip was the best of far more.
  float upright = 0.03F, turned_digits = 8;
  float min_surprise = 22;    // look-alikes in untouched photographs reach 20
  float solid = 0.8F;         // share of its hull that must not differ
  float overlap = 0.1F;       // share of its cells that a lattice or a symmetry lays on others
  float lattice_turn = 0.3F;  // how far the map of a lattice departs from a shift, in perspective
  float on_lattice = 0.5F;    // share of either end from which a clone lies on a lattice
  float beside_lattice = 0.25F;  // such a clone must leave less than this share of what it does
  float like_lattice = 0.5F;     // and its first cells, which are few and vary, less than this
  // Squared grey levels that rounding leaves. No copy counts as closer, or an exact lattice's maps
  // would be told apart by the errors of arithmetic.
  float rounding = 0.005F;
  // A link of keypoints with the same map is of a larger thing, and stands, if the clone and these
  // cells around it hold less than this share of it.
  int rim = 2;
  float same_thing = 0.6F;
};

struct LinkOptions {
  CloneOptions clones;
  SmoothOptions smooth;
  ScanOptions scans;
  FrameOptions frames;
  MatchingOptions matching;
  FloodOptions flood;
  SolidOptions solids;
  RepeatOptions repeats;
  SignificanceOptions significance;

  float max_stretch = 4;  // SIFT does not match across more foreshortening,
  float max_scale = 32;   // nor across a greater change of size
  int seeds_across = 7;   // the disc of a dense proposal: enough for some to fall on texture
  std::size_t min_rare_seeds =
      10;                       // matches on pages that are not bursty, to start from those alone,
  double rare_share = 0.3;      // if they are this share of all
  double grain_quantile = 0.3;  // of the keypoints' sizes, which tells how blurred a place is
  float relief_share = 0.2F;    // of the corners off the plane, from which the thing is a solid
  float affine_error = 1;       // pixels: a homography this near an affine map is called one
  float min_surprise = 5;       // too little for any collection
  float plain_bonus = 1.3F;     // factor: a symmetric thing is not a mirrored copy of its twin

  // Without pixels, a region is drawn around the matches.
  float stray_factor = 2.3F;         // those this many median distances out are taken for chance
  int min_reach = 2, max_reach = 8;  // cells that it reaches from each, by their spacing

  // A match is explained by a link whose map carries it this near, or this near on a solid;
  float explained_error = 4, relief_error = 16;
  std::size_t overwhelming = 12;  // or that joins its two places with this many times its support
  double redundant_share = 0.7;   // of its matches explained, for a link to add nothing

  // An alias lays one window on the next, or a symmetric part on itself. It lies in a stronger
  // link's region by these shares, at its two ends; by the last at both, if it is another variant.
  float alias_most = 0.6F, alias_least = 0.35F, alias_variant = 0.2F;
  float faint_alias = 0.15F;  // with less of the stronger one's surprise,
  int alias_reach = 3;        // it is one also within this many cells of that region
};

}  // namespace cvpattern
