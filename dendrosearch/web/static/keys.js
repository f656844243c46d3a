// Shortcuts: / to search, j and k through the documents, m to mark one, u to go up a level.

function step(by) {
  const titles = [...document.querySelectorAll(".hit h3 a")];
  const current = titles.indexOf(document.activeElement.closest(".hit")?.querySelector("h3 a"));
  titles[Math.max(0, current + by)]?.focus();
}

const SHORTCUTS = {
  "/": () => document.getElementById("q").select(),
  j: () => step(1),
  k: () => step(-1),
  m: () => {
    const mark = document.activeElement.closest(".hit")?.querySelector(".mark");
    mark?.focus();
    mark?.click();
  },
  u: () => document.querySelector(".crumbs li:last-child a")?.click(),
};

export function listenForKeys() {
  document.addEventListener("keydown", (event) => {
    const settings = document.getElementById("settings");
    if (event.key === "Escape" && settings.open) {
      settings.open = false;
      settings.querySelector("summary").focus();
    }
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
    if (Object.hasOwn(SHORTCUTS, event.key)) {
      event.preventDefault();
      SHORTCUTS[event.key]();
    }
  });
}
