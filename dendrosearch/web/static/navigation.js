// A link with data-stay changes the page without losing the reader's place or focus.

let latest = null; // the request whose page is wanted
let wanted = null; // its address
let shown = location.pathname + location.search;

async function show(url, enhance, isNew) {
  latest?.abort();
  wanted = url;
  const { signal } = (latest = new AbortController());
  document.querySelector("main").setAttribute("aria-busy", "true");
  let page;
  try {
    const response = await fetch(url, { signal });
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    if (signal.aborted) return;
  }
  if (!page?.querySelector("main")) return location.assign(url); // let the browser say what failed

  wanted = null;
  if (isNew) history.pushState(null, "", url);
  shown = location.pathname + location.search;
  const focused = document.activeElement.id;
  document.title = page.title;
  document.body.replaceChildren(...page.body.children);
  enhance();
  (document.getElementById(focused) ?? document.querySelector("main")).focus({ preventScroll: true });
}

export function followLinksInPlace(enhance) {
  document.addEventListener("click", async (event) => {
    const link = event.target.closest("a[data-stay]");
    if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    const tile = link.closest(".treemap.large li");
    const origin = tile?.getBoundingClientRect();
    await show(link.matches(".mark") ? withMark(link.dataset.id) : link.href, enhance, true);
    if (origin) zoomFrom(origin);
    if (link.matches(".mark")) document.getElementById(link.id)?.scrollIntoView({ block: "nearest" });
    else revealTop();
  });
  addEventListener("popstate", () => {
    if (shown !== location.pathname + location.search) show(location.href, enhance, false);
  });
}

// From the address that is on its way, so that a quick second mark does not undo the first.
function withMark(id) {
  const url = new URL(wanted ?? location.href);
  if (url.searchParams.has("relevant", id)) url.searchParams.delete("relevant", id);
  else url.searchParams.append("relevant", id);
  return url.href;
}

function revealTop() {
  if (document.querySelector("h1").getBoundingClientRect().top < 0) scrollTo(0, 0);
}

// The new map grows out of the tile that was clicked.
function zoomFrom(tile) {
  const map = document.querySelector(".treemap.large");
  if (!map || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const box = map.getBoundingClientRect();
  const start = `translate(${tile.x - box.x}px, ${tile.y - box.y}px) scale(${tile.width / box.width}, ${tile.height / box.height})`;
  map.animate({ transform: [start, "none"], transformOrigin: ["0 0", "0 0"], opacity: [0.4, 1] }, { duration: 260, easing: "ease-out" });
}
