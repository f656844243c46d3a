// Shows the one topic that the address names, and draws its map when it is first seen.

document.documentElement.classList.add("scripted");

function showTopic() {
  const target = document.getElementById(location.hash.slice(1));
  const topic = target?.closest(".topic") ?? document.querySelector(".topic");
  document.querySelector(".shown")?.classList.remove("shown");
  topic.classList.add("shown");
  const map = topic.querySelector(".treemap:not(.drawn)");
  map?.classList.add("drawn");
  if (map) drawTreemap(map);
  if (target?.id === "trends") target.scrollIntoView();
}

showTopic();
addEventListener("hashchange", showTopic);
