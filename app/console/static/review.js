// Lights up a finding together with its words, and steps from one finding to the next.

const notes = [...document.querySelectorAll(".note")];
let current = -1;

const numbersOf = (element) => element.closest("[data-findings]")?.dataset.findings.split(" ") ?? [];

function light({ target }) {
  for (const lit of document.querySelectorAll(".lit")) lit.classList.remove("lit");
  for (const number of numbersOf(target)) {
    for (const part of document.querySelectorAll(`[data-findings~="${number}"]`)) part.classList.add("lit");
  }
  if (notes.includes(document.activeElement)) current = notes.indexOf(document.activeElement);
}

function step(by) {
  const note = notes.at(by < 0 ? Math.max(current, 0) - 1 : (current + 1) % notes.length);
  note.focus({ preventScroll: true });
  note.scrollIntoView({ block: "center" });
}

document.addEventListener("pointerover", light);
document.addEventListener("focusin", light);
document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-step]")) step(Number(target.dataset.step));
  // A click that ends a selection is someone copying the words.
  if (target.matches("mark") && getSelection().isCollapsed) document.getElementById(`finding-${numbersOf(target)[0]}`).focus();
});
