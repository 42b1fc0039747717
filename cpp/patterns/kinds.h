#pragma once

#include "patterns/patterns.h"

namespace cvpattern {

// Lines and labels on a plain ground, with content between them that differs.
bool is_template(const Link& link);

// At the same place on pictures that otherwise differ.
bool is_overlay(const Pattern& pattern, Span<ImageSize> images, Span<Link> links);

}  // namespace cvpattern
