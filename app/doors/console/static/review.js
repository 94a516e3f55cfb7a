// Lights up a finding together with its words, and steps from one finding to the next.

const notes = [...document.querySelectorAll(".note")];
let current = null;

const numbersOf = (element) => element?.closest("[data-findings]")?.dataset.findings.split(" ") ?? [];
const noteOf = (number) => document.getElementById(`finding-${number}`);

function light(target) {
  for (const lit of document.querySelectorAll(".lit")) lit.classList.remove("lit");
  for (const number of [target, current].flatMap(numbersOf)) {
    for (const part of document.querySelectorAll(`[data-findings~="${number}"]`)) part.classList.add("lit");
  }
}

function choose(note) {
  if (note === current) return;
  current?.classList.remove("current", "pinned");
  current = note;
  current?.classList.add("current");
  light(null);
  document.dispatchEvent(new Event("chosen"));
}

/** Brings a finding's words, or its PDF page, into view. Its note is pinned to the screen if it would be out of sight. */
function show(note) {
  choose(note);
  note.classList.remove("pinned");
  const words = document.querySelector(`mark[data-findings~="${note.dataset.findings}"]`) ?? note;
  const picture = note.closest(".pictured")?.querySelector(".picture");
  const scroll = () => {
    if (picture) return picture.scrollIntoView({ block: "low" in note.dataset && picture.offsetHeight > innerHeight * 0.75 ? "end" : "start" });
    words.scrollIntoView({ block: "start", inline: "nearest" });
    scrollBy(0, words.getBoundingClientRect().top - innerHeight * 0.25);
  };
  scroll();
  const { top, bottom } = note.getBoundingClientRect();
  if ((picture || words !== note) && (top < 64 || bottom > innerHeight - 72)) note.classList.add("pinned");
  scroll();
  document.getElementById("announcement").textContent = [...note.querySelectorAll("p")].map((line) => line.textContent).join(" ");
}

/** The focus stays on the button, so that the same key goes on to the next finding. */
function step({ step: by, beyond }) {
  const note = notes[notes.indexOf(current) + Number(by)] ?? (beyond ? null : notes.at(by < 0 ? -1 : 0));
  if (note) show(note);
  else location.assign(beyond);
}

/** Opens at the finding that a step from another part leads to, or at the first that a filter has left. */
function arrive() {
  const [, button, number] = location.hash.match(/^#(next|previous|finding)-(\d+)$/) ?? [];
  const isFresh = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  const note = number ? noteOf(number) : isFresh && document.querySelector("[data-filtered] .note");
  if (!note) return;
  show(note);
  document.getElementById(button ?? "next")?.focus({ preventScroll: true });
}

/** A picture may have to wait for a worker, so it is asked for again before the page gives up. */
function retry(picture) {
  picture.dataset.tries = Number(picture.dataset.tries ?? 0) + 1;
  if (picture.dataset.tries < 3) setTimeout(() => (picture.src = `${picture.src}&again`), 1000);
  else [picture.parentElement.hidden, picture.parentElement.nextElementSibling.hidden] = [true, false];
}

for (const picture of document.querySelectorAll(".picture img")) {
  picture.onerror = () => retry(picture);
  if (picture.complete && picture.currentSrc && !picture.naturalWidth) retry(picture);
}
document.addEventListener("pointerover", ({ target }) => light(target));
document.addEventListener("focusin", ({ target }) => target.closest(".note") && choose(target.closest(".note")));
document.addEventListener("keydown", ({ key }) => key === "Escape" && current?.classList.remove("pinned"));
document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.matches("[data-step]")) step(target.dataset);
  else if (!target.closest(".note, .stepper")) current?.classList.remove("pinned");
  // A click that ends a selection is someone copying the words.
  const words = target.closest("mark, .reference");
  if (!words || !getSelection().isCollapsed) return;
  event.preventDefault();
  show(noteOf(numbersOf(words)[0]));
  current.focus({ preventScroll: true });
});
arrive();
