// Marking lines by keyboard. The focus rests on the current line's radio button, so that screen readers follow.
"use strict";

const grading = document.getElementById("grading");
const takeBack = []; // for each stroke not yet saved, a function that reverts it
let current = null;

const linesOf = (parent) => [...(parent?.querySelectorAll(".line") ?? [])];
const gradeOf = (line) => line.querySelector(":checked")?.value;
const neighbour = (by) => linesOf(grading)[linesOf(grading).indexOf(current) + by];

function visit(line) {
  if (!line) return;
  (line.querySelector(":checked") ?? line.querySelector("input")).focus({ preventScroll: true });
  line.scrollIntoView({ block: "nearest" });
}

function setGrade(line, grade) {
  for (const radio of line.querySelectorAll("input")) radio.checked = radio.defaultChecked = radio.value === grade;
}

function showTally() {
  for (const figure of document.querySelectorAll("[data-count]")) {
    const count = grading.querySelectorAll(`[value=${figure.dataset.count}]:checked`).length;
    figure.textContent = count;
    figure.parentElement.hidden = !count && figure.dataset.count !== "accepted";
  }
}

function mark(lines, grade) {
  // The attribute still has the earlier grade when the browser has just changed a button itself.
  const before = lines.map((line) => line.querySelector("[checked]")?.value);
  takeBack.push(() => {
    lines.forEach((line, n) => setGrade(line, before[n]));
    visit(lines[0]);
  });
  for (const line of lines) setGrade(line, grade);
  showTally();
}

function toggle(line) {
  if (!line) return;
  mark([line], gradeOf(line) === "accepted" ? "rejected" : "accepted");
  visit(line);
}

function gradeAndGoOn(grade) {
  mark([current], grade);
  visit(neighbour(1) ?? current);
}

function gradingKey(key, focused) {
  if (key === "Enter") {
    if (focused.matches("a, button, summary")) return false;
    grading.requestSubmit();
    return true;
  }
  if (key === "u" && takeBack.length) {
    takeBack.pop()();
    showTally();
    return true;
  }
  // Outside the lines, arrows and the space bar scroll and press as usual.
  if (!current || (["ArrowDown", "ArrowUp", " "].includes(key) && !focused.closest(".line"))) return false;
  const list = linesOf(current.parentElement);
  const place = list.indexOf(current);
  if (/^\d$/.test(key)) {
    toggle(list[(Number(key) + 9) % 10]);
    return true;
  }
  const stroke = {
    a: () => gradeAndGoOn("accepted"),
    b: () => gradeAndGoOn("too_broad"),
    r: () => gradeAndGoOn("rejected"),
    A: () => (mark(list.slice(0, place + 1), "accepted"), visit(current)),
    R: () => (mark(list.slice(place), "rejected"), visit(current)),
    " ": () => toggle(current),
    j: () => visit(neighbour(1)),
    k: () => visit(neighbour(-1)),
    ArrowDown: () => visit(neighbour(1)),
    ArrowUp: () => visit(neighbour(-1)),
    t: () => current.querySelector("a")?.click(),
  }[key];
  stroke?.();
  return Boolean(stroke);
}

if (grading) {
  keyHandlers.unshift(gradingKey);
  grading.addEventListener("focusin", ({ target }) => {
    const line = target.closest(".line");
    if (!line) return;
    current?.classList.remove("current");
    (current = line).classList.add("current");
    line.dispatchEvent(new Event("current", { bubbles: true }));
  });
  // Folding the line that is left would move the one under the pointer, and the click would miss or hit another.
  grading.addEventListener("pointerdown", () => current?.classList.add("unfolded"));
  // A click, or a sideways arrow, is a stroke too.
  grading.addEventListener("change", ({ target }) => {
    if (target.type === "radio") mark([target.closest(".line")], target.value);
  });
  // A label's name is a link, and following it would lose the marks.
  grading.addEventListener("submit", () => (takeBack.length = 0));
  addEventListener("beforeunload", (event) => takeBack.length && event.preventDefault());
  grading.addEventListener("click", ({ target }) => {
    if (target.dataset.markAll) mark(linesOf(grading), target.dataset.markAll);
    if (!target.closest("a, label")) visit(target.dataset.markAll ? current : target.closest(".line"));
  });
  // The browser would click the focused button when the space bar comes up.
  grading.addEventListener("keyup", (event) => {
    if (event.key === " " && event.target.type === "radio" && useKeys.checked) event.preventDefault();
  });
  addEventListener("DOMContentLoaded", () => {
    showTally();
    visit(grading.querySelector(".clash") ?? linesOf(grading)[0]);
  });
}
