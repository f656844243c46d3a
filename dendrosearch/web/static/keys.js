// Shortcuts: / to search, j and k through the documents, m and x to mark one, u to go up a level.
// A button with a data-key takes that key for itself.

function step(by) {
  const titles = [...document.querySelectorAll(".hit h3 a")];
  const current = titles.indexOf(document.activeElement.closest(".hit")?.querySelector("h3 a"));
  titles[Math.max(0, current + by)]?.focus();
}

function press(selector) {
  const link = document.activeElement.closest(".hit")?.querySelector(selector);
  link?.focus();
  link?.click();
}

const SHORTCUTS = {
  "/": () => document.getElementById("q").select(),
  j: () => step(1),
  k: () => step(-1),
  m: () => press(".mark"),
  x: () => press(".reject"),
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
    const button = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
    if (button) {
      if (!event.repeat) button.click(); // a key that is held down must not mark what is unread
    } else if (Object.hasOwn(SHORTCUTS, event.key)) {
      event.preventDefault();
      SHORTCUTS[event.key]();
    }
  });
}
