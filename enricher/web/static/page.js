// Keys that every page has. An element with data-key="x" is pressed by the key x.
"use strict";

const useKeys = document.getElementById("use-keys");
if (useKeys) {
  useKeys.checked = localStorage.getItem("keys") !== "off";
  useKeys.addEventListener("change", () => localStorage.setItem("keys", useKeys.checked ? "on" : "off"));
}

// Tried in turn until one returns true. A page's own script puts its handler first.
const keyHandlers = [
  function pressMarkedElement(key) {
    const element = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (element?.matches("input")) element.focus();
    else element?.click();
    return Boolean(element);
  },
  function stepThroughList(key) {
    const steps = [...document.querySelectorAll("[data-step]")];
    const by = { j: 1, k: -1 }[key];
    if (by) steps[steps.indexOf(document.activeElement) + by]?.focus();
    return Boolean(by);
  },
];

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("select, input:not([type=radio], [type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.key.length === 1 && !useKeys?.checked) return;
  // A held key must not save one book after another, nor undo more than was meant.
  const held = event.repeat && ["Enter", "u"].includes(event.key);
  if (held || keyHandlers.some((handle) => handle(event.key, event.target))) event.preventDefault();
});

for (const button of document.querySelectorAll("[data-opens]")) {
  button.addEventListener("click", () => document.getElementById(button.dataset.opens).showModal());
}

// A topic group belongs to one package.
const filters = document.querySelector(".filters")?.elements;
filters?.package.addEventListener("change", () => {
  if (filters.group) filters.group.value = "";
});

// A second press while the first is under way would send the form twice.
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => document.querySelector("form[aria-busy]")?.removeAttribute("aria-busy"));
