// Finds a box and a size of type for each tile. A tile that is too small for its words can be given more room.

const GROWTH = 1.2;
const [GAP, PADDING] = [4, { across: 18, down: 13 }];
const LINE = 1.27; // lengths of text are in ems
const FIGURE = 0.85;
const ruler = document.createElement("canvas").getContext("2d");

export function arrange(list, { types, rounds }) {
  ruler.font = `600 100px ${getComputedStyle(list).fontFamily}`;
  const items = [...list.children].map((tile) => ({ tile, weight: Number(tile.dataset.size), words: wordsOf(tile) }));
  const treemap = d3.treemap().tile(d3.treemapSquarify.ratio(1.1)).size([list.clientWidth, list.clientHeight]).paddingInner(GAP).round(true);
  for (let round = 0; ; round++) {
    const root = treemap(d3.hierarchy({ children: items }).sum((item) => item.weight ?? 0));
    const boxes = root.children.map(({ data: item, x0, x1, y0, y1 }) => {
      const type = fittingType(item.words, x1 - x0 - PADDING.across, y1 - y0 - PADDING.down, types);
      if (!type) item.weight = Math.max(GROWTH * item.weight, root.value / 200);
      return { tile: item.tile, left: x0, top: y0, width: x1 - x0, height: y1 - y0, type };
    });
    if (round === rounds || boxes.every((box) => box.type)) return boxes;
  }
}

// The lengths of what cannot be broken: the name's words, the count and the badges.
function wordsOf(tile) {
  const length = (text) => ruler.measureText(text).width / 100;
  const link = tile.querySelector("a");
  const figures = [...link.querySelectorAll("span, i, .badge")].filter((part) => getComputedStyle(part).display !== "none");
  return [
    ...link.querySelector("strong").textContent.split(/(?<=\p{L}-)| |(?<=[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])/u).map(length),
    ...figures.map((part) => FIGURE * (length(part.textContent) + (part.matches(".badge") ? 1.5 : 0))),
  ];
}

// The largest size at which all the words fit, or 0 if that would be too small to read.
function fittingType(words, width, height, [smallest, largest]) {
  for (let type = largest; type >= smallest; type--) {
    let [lines, used] = [1, 0];
    for (const word of words) {
      if (used && used + word > width / type) [lines, used] = [lines + 1, 0];
      used += word + 0.35;
    }
    if (Math.max(...words) * type <= width && lines * LINE * type <= height) return type;
  }
  return 0;
}
