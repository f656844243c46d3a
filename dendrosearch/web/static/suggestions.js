// Turns the search box into a combobox that completes the word being typed.

const PAUSE = 60; // milliseconds

export function offerSuggestions(input) {
  const list = Object.assign(document.createElement("ul"), { id: "suggestions", className: "suggestions", role: "listbox", hidden: true });
  input.after(list);
  Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false" });
  input.setAttribute("aria-controls", list.id);
  let [typed, chosen, timer] = [input.value, -1, 0];

  function offer(suggestions) {
    list.replaceChildren(...suggestions.map((textContent, at) =>
      Object.assign(document.createElement("li"), { textContent, id: `suggestion-${at}`, role: "option" })));
    list.hidden = !suggestions.length;
    input.ariaExpanded = String(!list.hidden);
    chosen = -1;
  }

  function choose(at) {
    chosen = at;
    [...list.children].forEach((option, own) => (option.ariaSelected = String(own === at)));
    input.value = list.children[at]?.textContent ?? typed;
    input.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
  }

  async function ask() {
    const asked = typed;
    const response = await fetch(`${document.documentElement.dataset.api}/suggest?${new URLSearchParams({ q: asked })}`).catch(() => null);
    const { suggestions } = response?.ok ? await response.json() : { suggestions: [] };
    if (asked === input.value && document.activeElement === input) offer(suggestions);
  }

  input.addEventListener("input", () => {
    typed = input.value;
    clearTimeout(timer);
    timer = setTimeout(ask, PAUSE);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (list.hidden || !(step || event.key === "Escape")) return;
    event.preventDefault();
    const places = list.children.length + 1; // the last is what was typed
    choose(step ? ((chosen + 1 + step + places) % places) - 1 : -1);
    if (!step) offer([]);
  });
  input.addEventListener("blur", () => offer([]));
  list.addEventListener("pointerdown", (event) => {
    event.preventDefault(); // or the box would lose its focus first
    choose([...list.children].indexOf(event.target));
    input.form.requestSubmit();
  });
}
