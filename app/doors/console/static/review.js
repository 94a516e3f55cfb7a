// Lights up a finding together with its words, and steps from one finding to the next.

const notes = [...document.querySelectorAll(".note")];
let current = notes.findIndex((note) => `#${note.id}` === location.hash);

const numbersOf = (element) => element.closest("[data-findings]")?.dataset.findings.split(" ") ?? [];

function light({ target }) {
  for (const lit of document.querySelectorAll(".lit")) lit.classList.remove("lit");
  for (const number of [target, document.activeElement].flatMap(numbersOf)) {
    for (const part of document.querySelectorAll(`[data-findings~="${number}"]`)) part.classList.add("lit");
  }
  if (notes.includes(document.activeElement)) current = notes.indexOf(document.activeElement);
}

function step({ step: by, beyond }) {
  const note = notes[current + Number(by)] ?? (beyond ? null : notes.at(by < 0 ? -1 : 0));
  if (!note) return location.assign(beyond);
  note.focus({ preventScroll: true });
  note.scrollIntoView({ block: "center" });
}

document.addEventListener("pointerover", light);
document.addEventListener("focusin", light);
document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-step]")) step(target.dataset);
  // A click that ends a selection is someone copying the words.
  if (target.matches("mark") && getSelection().isCollapsed) document.getElementById(`finding-${numbersOf(target)[0]}`).focus();
});
