#pragma once

#include "patterns/patterns.h"

namespace cvpattern {

// Lines and labels on a plain ground, with content between them that differs.
bool is_template(const Link& link);

// Whether a pattern is a lesser piece of line drawing in images that share a template, as a tick
// label or a bar is.
bool is_part_of_template(const Pattern& pattern, Span<Pattern> templates, Span<Link> links);

// At the same place on pictures that otherwise differ.
bool is_overlay(const Pattern& pattern, Span<ImageSize> images, Span<Link> links);

}  // namespace cvpattern
