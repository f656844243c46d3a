// Lays out a list whose items have a data-size, and fills large tiles with their own children.

import { arrange } from "./tiling.js";

const LARGE = { types: [12, 16], rounds: 40 };
const SMALL = { types: [10, 14], rounds: 0 }; // its names are in the list beside it too
const ROOM_FOR_CHILDREN = { side: 110, area: 24_000 }; // in pixels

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
    list.classList.remove("cards");
    const boxes = arrange(list, list.matches(".large") ? LARGE : SMALL);
    // Where the names cannot all fit, the tiles stay the cards that they are without scripts.
    if (list.matches(".large") && boxes.some((box) => !box.type)) return asCards(list);
    place(boxes);
    for (const tile of list.children) {
      nest(tile);
      if (list.dataset.preview && hasRoom(tile) && !asked.has(tile)) preview(list, tile, asked);
    }
  };
  draw();
  new ResizeObserver(() => list.clientWidth && requestAnimationFrame(draw)).observe(list);
}

function asCards(list) {
  list.classList.add("cards");
  for (const tile of list.children) {
    tile.removeAttribute("style");
    tile.classList.remove("tiny", "short");
    tile.querySelector("ul")?.setAttribute("hidden", "");
  }
}

function place(boxes) {
  for (const { tile, left, top, width, height, type } of boxes) {
    Object.assign(tile.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px`, fontSize: `${type}px` });
    tile.style.setProperty("--light", Math.sqrt(tile.dataset.light ?? 1));
    tile.classList.toggle("tiny", !type);
  }
  for (const { tile } of boxes) {
    const terms = tile.querySelector(":scope > a > small");
    tile.classList.toggle("short", Boolean(terms) && terms.offsetTop + terms.offsetHeight > tile.offsetHeight);
  }
}

function hasRoom(tile) {
  const [width, height] = [tile.offsetWidth, tile.offsetHeight];
  return Math.min(width, height) >= ROOM_FOR_CHILDREN.side && width * height >= ROOM_FOR_CHILDREN.area;
}

// Fills a tile below its heading with as many of its children as have room.
function nest(tile) {
  const inner = tile.querySelector("ul");
  if (!inner || (inner.hidden = !hasRoom(tile))) return;
  const heading = [...tile.querySelectorAll(":scope > a > :not(small)")].map((part) => part.offsetTop + part.offsetHeight);
  inner.style.inset = `${Math.max(...heading) + 5}px 4px 4px`;
  inner.querySelector(".more")?.remove();
  const children = [...inner.children];
  for (const child of children) child.hidden = false;
  const more = Object.assign(linkTile("", tile.querySelector("a").href, ""), { className: "more" });
  for (let count = 1; inner.scrollHeight > inner.clientHeight && !inner.hidden; count++) {
    children.at(-count).hidden = true;
    inner.appendChild(more).querySelector("strong").textContent = `${count} more`;
    inner.hidden = count === children.length;
  }
}

async function preview(list, tile, asked) {
  asked.add(tile);
  const { litBy, sizedBy } = list.dataset;
  const children = (await childrenOf(withCluster(list.dataset.preview, tile.dataset.cluster))).filter((child) => child[sizedBy]);
  if (!children.length) return;
  // A tile's light is its hits over the most that any has, so this is that most.
  const most = children.reduce((sum, child) => sum + child[litBy], 0) / tile.dataset.light;
  children.sort((first, second) => second[litBy] - first[litBy]);
  const tiles = children.map((child) => innerTile(child, child[sizedBy], child[litBy], most, withCluster(list.dataset.zoom, child.id)));
  tile.appendChild(document.createElement("ul")).append(...tiles);
  nest(tile);
}

async function childrenOf(url) {
  const response = await fetch(url).catch(() => null);
  return response?.ok ? (await response.json()).path.at(-1).children : [];
}

function innerTile(branch, size, hits, mostHits, href) {
  const facts = [`${branch.size.toLocaleString("en")} documents`, branch.matches && `${branch.matches} matching`, branch.new && `${branch.new} new`];
  const tile = linkTile(branch.label, href, `${branch.label}: ${facts.filter(Boolean).join(", ")}\n${branch.terms.join(", ")}`);
  tile.firstChild.appendChild(document.createElement("span")).textContent = size.toLocaleString("en");
  if (hits !== null) {
    tile.dataset.light = hits && Math.min(1, (2 * hits) / mostHits);
    tile.style.setProperty("--light", Math.sqrt(tile.dataset.light));
  }
  return tile;
}

function linkTile(label, href, title) {
  const tile = document.createElement("li");
  // Keys go through the outer tiles alone, which lead to these in one more step.
  const link = tile.appendChild(Object.assign(document.createElement("a"), { href, title, tabIndex: -1 }));
  link.dataset.stay = "";
  link.appendChild(document.createElement("strong")).textContent = label;
  return tile;
}

function withCluster(address, cluster) {
  const url = new URL(address, location.href);
  url.searchParams.set("cluster", cluster);
  return url.href;
}
