// Runs before the page is painted, so that it never flashes in the wrong theme or layout.
document.documentElement.classList.add("scripted");
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
