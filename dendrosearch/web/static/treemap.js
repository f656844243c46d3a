// Lays out a list whose items have a data-size, and fills large tiles with their own children.

const SMALLEST_TYPE = 10.5;
const ROOM_FOR_CHILDREN = { side: 110, area: 30_000 }; // in pixels
const ruler = document.createElement("canvas").getContext("2d");

// A copy of the list of groups. Keys and screen readers are better served by the list itself.
export function asTreemap(groups) {
  const map = Object.assign(groups.cloneNode(true), { className: "treemap", ariaHidden: "true" });
  for (const details of map.querySelectorAll("details")) details.replaceWith(details.querySelector("ul"));
  for (const link of map.querySelectorAll("a")) Object.assign(link, { id: `tile-${link.id}`, tabIndex: -1 });
  if (map.querySelector("[aria-current]")) {
    for (const tile of map.children) tile.dataset.light = tile.querySelector("[aria-current]") ? 0.6 : 0;
  }
  return map;
}

export function drawTreemap(list) {
  const asked = new Set(); // the tiles whose children have been asked for
  const draw = () => {
    layOut(list, 4, list.matches(".large") ? 17 : 14);
    for (const tile of list.children) {
      nest(tile);
      if (list.dataset.preview && hasRoom(tile) && !asked.has(tile)) preview(list, tile, asked);
    }
  };
  draw();
  new ResizeObserver(draw).observe(list);
}

function layOut(list, gap, largestType) {
  const tiles = [...list.children];
  const root = d3.hierarchy({ children: tiles }, (node) => (node instanceof Element ? null : node.children));
  root.sum((tile) => Number(tile.dataset?.size ?? 0));
  d3.treemap().tile(d3.treemapSquarify.ratio(1.1)).size([list.clientWidth, list.clientHeight]).paddingInner(gap).round(true)(root);
  const family = getComputedStyle(list).fontFamily;
  for (const { data: tile, x0, x1, y0, y1 } of root.children) {
    const [width, height] = [x1 - x0, y1 - y0];
    const type = Math.min(largestType, fittingType(tile.querySelector("strong").textContent, family, width - 16, height - 8));
    Object.assign(tile.style, { left: `${x0}px`, top: `${y0}px`, width: `${width}px`, height: `${height}px`, fontSize: `${Math.max(type, SMALLEST_TYPE)}px` });
    tile.style.setProperty("--light", Math.sqrt(tile.dataset.light ?? 1));
    tile.classList.toggle("tiny", width < 40 || height < 20);
    tile.classList.toggle("short", height < 80 || width < 90);
  }
}

// The largest size at which no word is broken and all of them fit.
function fittingType(label, family, width, height) {
  ruler.font = `600 100px ${family}`;
  const length = (text) => ruler.measureText(text).width / 100;
  const longest = Math.max(...label.split(/(?<=-)| /).map(length));
  return Math.min(width / longest, height / 1.25, Math.sqrt((width * Math.max(height, 0)) / (1.9 * length(label))));
}

function hasRoom(tile) {
  const [width, height] = [tile.offsetWidth, tile.offsetHeight];
  return Math.min(width, height) >= ROOM_FOR_CHILDREN.side && width * height >= ROOM_FOR_CHILDREN.area;
}

// Lays out a tile's own list, below its heading.
function nest(tile) {
  const inner = tile.querySelector("ul");
  if (!inner || (inner.hidden = !hasRoom(tile))) return;
  const heading = [...tile.querySelectorAll(":scope > a > :not(small)")].map((part) => part.offsetTop + part.offsetHeight);
  inner.style.inset = `${Math.max(...heading) + 5}px 4px 4px`;
  layOut(inner, 2, 13);
}

async function preview(list, tile, asked) {
  asked.add(tile);
  const children = await childrenOf(withCluster(list.dataset.preview, tile.dataset.cluster));
  if (!children.length) return;
  // A tile's light is its hits over the most that any has, so this is that most.
  const { litBy } = list.dataset;
  const most = children.reduce((sum, child) => sum + child[litBy], 0) / tile.dataset.light;
  const tiles = children.map((child) => innerTile(child, child[litBy], most, withCluster(list.dataset.zoom, child.id)));
  tile.appendChild(document.createElement("ul")).append(...tiles);
  nest(tile);
}

async function childrenOf(url) {
  const response = await fetch(url).catch(() => null);
  return response?.ok ? (await response.json()).path.at(-1).children : [];
}

function innerTile(branch, hits, mostHits, href) {
  const tile = document.createElement("li");
  tile.dataset.size = branch.size;
  if (hits !== null) tile.dataset.light = hits && Math.min(1, (2 * hits) / mostHits);
  const facts = [`${branch.size.toLocaleString("en")} documents`, branch.matches && `${branch.matches} matching`, branch.new && `${branch.new} new`];
  const title = `${branch.label}: ${facts.filter(Boolean).join(", ")}\n${branch.terms.join(", ")}`;
  // Keys go through the outer tiles alone, which lead to these in one more step.
  const link = tile.appendChild(Object.assign(document.createElement("a"), { href, title, tabIndex: -1 }));
  link.dataset.stay = "";
  link.appendChild(document.createElement("strong")).textContent = branch.label;
  return tile;
}

function withCluster(address, cluster) {
  const url = new URL(address, location.href);
  url.searchParams.set("cluster", cluster);
  return url.href;
}
