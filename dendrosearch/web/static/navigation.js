// A link with data-stay changes the page without losing the reader's place or focus.

let latest = null; // the request whose page is wanted
let wanted = null; // its address
let shown = location.pathname + location.search;

async function show(url, enhance, isNew, adjust = () => {}) {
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
  const focused = document.activeElement.id; // keys may have moved it while the page was on its way
  const box = document.getElementById("q");
  const typed = focused === "q" && { value: box.value, selectionStart: box.selectionStart, selectionEnd: box.selectionEnd };
  adjust(page);
  document.title = page.title;
  document.body.replaceChildren(...page.body.children);
  enhance();
  (document.getElementById(focused) ?? document.querySelector("main")).focus({ preventScroll: true });
  if (typed) Object.assign(document.getElementById("q"), typed);
}

export function followLinksInPlace(enhance) {
  document.addEventListener("click", async (event) => {
    const link = event.target.closest("a[data-stay]");
    if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    // By a double click's second click, another topic may lie under the pointer.
    if (event.detail > 1 && link.closest(".treemap, .dendrogram")) return;
    const tile = link.closest(".treemap.large li");
    const origin = tile?.getBoundingClientRect();
    if (link.dataset.kind) return mark(link, enhance);
    await show(link.href, enhance, true);
    if (origin) zoomFrom(origin);
    revealTop();
  });
  addEventListener("popstate", () => {
    if (shown !== location.pathname + location.search) show(location.href, enhance, false);
  });
}

// The mark shows at once. It starts from the address that is on its way, so that quick marks add up.
async function mark(link, enhance) {
  const url = new URL(wanted ?? location.href);
  const { kind, id } = link.dataset;
  const isMarked = !url.searchParams.has(kind, id);
  for (const own of ["relevant", "irrelevant"]) url.searchParams.delete(own, id);
  if (isMarked) url.searchParams.append(kind, id);
  url.searchParams.delete("offset");
  for (const own of link.parentElement.querySelectorAll("[data-kind]")) own.ariaCurrent = isMarked && own === link ? "true" : null;
  await show(url.href, enhance, true, (page) => keepWhatWasRead(page, id));
  document.activeElement.closest(".hit")?.scrollIntoView({ block: "nearest" });
}

// Marks re-rank the hits, but only those below the reader may move.
function keepWhatWasRead(page, markedId) {
  const idOf = (hit) => hit.querySelector(".mark").dataset.id;
  const hits = [...document.querySelectorAll(".hit")];
  const last = hits.findLastIndex((hit) => idOf(hit) === markedId || hit.contains(document.activeElement));
  const fresh = new Map([...page.querySelectorAll(".hit")].map((hit) => [idOf(hit), hit]));
  page.querySelector(".hits")?.prepend(...hits.slice(0, last + 1).map((hit) => fresh.get(idOf(hit)) ?? hit));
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
