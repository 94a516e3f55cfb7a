// Keeps or dismisses findings, and downloads a copy with those that are kept.
// The browser remembers the choice, so that it holds across a review's parts and filters.

import { request } from "./console.js";

const form = document.getElementById("kept");
const [byRule, key] = [JSON.parse(form.dataset.rules), `dismissed:${location.pathname}`];
const total = Object.values(byRule).flat().length;
const all = (selector) => document.querySelectorAll(selector);
let dismissed = new Set();

function load() {
  dismissed = new Set(JSON.parse(localStorage.getItem(key)));
  draw();
}

/** Returns the findings that a button is for: a rule's, its note's, or the current one. */
function subjectOf(button) {
  if ("rule" in button.dataset) return byRule[button.dataset.rule];
  const note = button.closest(".note") ?? document.querySelector(".note.current");
  return note ? [Number(note.dataset.findings)] : [];
}

const areDismissed = (numbers) => numbers.length > 0 && numbers.every((number) => dismissed.has(number));

function draw() {
  for (const part of all("[data-findings]")) part.classList.toggle("dismissed", areDismissed(part.dataset.findings.split(" ").map(Number)));
  for (const button of all("[data-toggle]")) {
    const numbers = subjectOf(button);
    button.firstChild.data = areDismissed(numbers) ? "Keep" : "Dismiss";
    button.hidden = !numbers.length;
  }
  for (const count of all("[data-kept]")) count.textContent = total - dismissed.size;
  for (const part of all("[data-if-dismissed]")) part.hidden = Boolean(dismissed.size) !== (part.dataset.ifDismissed === "some");
}

function set(numbers, dismissing) {
  for (const number of numbers) dismissing ? dismissed.add(number) : dismissed.delete(number);
  if (dismissed.size) localStorage.setItem(key, JSON.stringify([...dismissed]));
  else localStorage.removeItem(key);
  draw();
  document.getElementById("announcement").textContent = `${total - dismissed.size} of ${total} findings kept`;
}

const send = (fields) => request(form.action, { csrf: form.elements.csrf.value, ...fields });

async function acceptWord(button) {
  const [note, said] = [button.closest(".note"), button.nextElementSibling];
  try {
    await send({ do: "accept", finding: note.dataset.findings });
    said.textContent = said.dataset.done;
    note.focus({ preventScroll: true });
    button.hidden = true;
  } catch (error) {
    said.textContent = error.message;
  }
}

async function download() {
  const [said, buttons] = [form.querySelector("[role=status]"), [...form.elements].filter(({ type }) => type === "submit")];
  for (const button of buttons) button.disabled = true;
  said.textContent = "Making the copy…";
  try {
    const { job_id } = await (await send({ do: "keep", dismissed: [...dismissed].join(" ") })).json();
    let job = {};
    while (!job.ended) job = await (await request(`/jobs/${job_id}/progress`)).json();
    said.textContent = "";
    location.assign(`/jobs/${job_id}${job.status === "succeeded" ? "/download" : ""}`);
  } catch (error) {
    said.textContent = error.message;
    form.scrollIntoView({ block: "nearest" });
  }
  for (const button of buttons) button.disabled = false;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  download();
});
document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.matches("[data-toggle]")) set(subjectOf(button), !areDismissed(subjectOf(button)));
  if (button?.matches("[data-keep-all]")) set([...dismissed], false);
  if (button?.matches("[data-accept]")) acceptWord(button);
});
document.addEventListener("chosen", draw);
addEventListener("storage", load);
addEventListener("pageshow", load);
load();
