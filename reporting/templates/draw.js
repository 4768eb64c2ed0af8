// Draws each remaining figure when it comes into view. `vega`, `vegaLite` and `vegaEmbed` are bundled above.
const watcher = new IntersectionObserver(async (changes) => {
  for (const { target, isIntersecting } of changes) {
    if (!isIntersecting) continue;
    watcher.unobserve(target);
    const spec = JSON.parse(target.querySelector("script").textContent);
    const options = { ast: true, actions: false, defaultStyle: false, tooltip: false, renderer: "svg" };
    const { view } = await vegaEmbed(document.createElement("div"), spec, options);
    const image = new Image();
    image.alt = target.dataset.title;
    image.src = "data:image/svg+xml," + encodeURIComponent(await view.toSVG());
    view.finalize();
    const link = document.createElement("a");
    Object.assign(link, { href: image.src, download: target.dataset.key + ".svg", textContent: "SVG" });
    target.closest("figure").querySelector(".downloads").append(link);
    target.replaceWith(image);
  }
}, { rootMargin: "2000px" });
document.querySelectorAll(".undrawn").forEach((figure) => watcher.observe(figure));
