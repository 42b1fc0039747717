// From links to instances and patterns, without chaining and without splitting.
#pragma once

#include "common/execution.h"
#include "patterns/instances.h"

namespace cvpattern {

// Containment is asymmetric: a logo lies in a cover, the cover not in the logo. As in reciprocal
// clustering, two regions are one instance only if each covers much of the other, so what two
// things merely share becomes a pattern of its own. A second pass hands partial views to the one
// pattern that they are a part of. `links` come strongest first.
Instances group_links(Span<ImageSize> images, Span<Link> links, const Execution& execution);

// Whether a link explains all that its two images have in common, as between crops of a picture.
bool fills_frames(const Link& link, Span<ImageSize> images);

}  // namespace cvpattern
