// Scripts only add to pages that already work: treemaps, suggestions, keys and quicker links.

import { listenForKeys } from "./keys.js";
import { followLinksInPlace } from "./navigation.js";
import { offerSuggestions } from "./suggestions.js";
import { asTreemap, drawTreemap } from "./treemap.js";

function enhance() {
  const groups = document.querySelector(".groups > ul");
  if (groups?.children.length > 1) document.querySelector(".aside").prepend(asTreemap(groups));
  document.querySelectorAll(".treemap").forEach(drawTreemap);
  const row = document.querySelector(".row[aria-current]");
  const dendrogram = row?.closest(".dendrogram");
  dendrogram?.scrollBy(0, row.getBoundingClientRect().top - dendrogram.getBoundingClientRect().top - 100);
  const section = document.querySelector(".outline [aria-current]");
  section?.closest("ol").scrollTo(0, section.offsetTop - 60);
  offerSuggestions(document.getElementById("q"));
  const theme = document.getElementById("theme");
  theme.value = document.documentElement.dataset.theme;
  theme.onchange = () => localStorage.setItem("theme", (document.documentElement.dataset.theme = theme.value));
}

// Blank settings would only lengthen the address.
document.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
}, true);
document.addEventListener("change", ({ target }) => {
  // Another tree has other clusters, and a PageRank weight is only for that ranker.
  if (target.name === "tree") target.form.querySelectorAll("[name=cluster], [name=within]").forEach((input) => input.remove());
  if (target.name === "pagerank_weight" && target.value) target.form.elements.ranker.value = "pagerank";
});
// A second press before the next document has come would change the mark of this one.
document.addEventListener("submit", (event) => {
  if (!event.target.matches(".choices")) return;
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => document.querySelector(".choices")?.removeAttribute("aria-busy"));
document.addEventListener("click", ({ target }) => {
  if (!target.closest("#settings")) document.getElementById("settings").open = false;
});

enhance();
listenForKeys();
followLinksInPlace(enhance);
