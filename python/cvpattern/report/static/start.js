// Runs once all the other scripts have.
"use strict";

byId("inert").remove();
recall();
follow();
showReview();
offerStranded();
addEventListener("popstate", follow);
