// A busy server refuses to draw one more figure, so ask again.
"use strict";

const MOST_TRIES = 8;

for (const image of document.querySelectorAll(".report img")) {
  let tries = 0;
  const again = () => {
    tries += 1;
    if (tries <= MOST_TRIES) setTimeout(() => { image.src = image.src; }, tries * 500);
  };
  image.addEventListener("error", again);
  if (image.complete && !image.naturalWidth) again();
}
