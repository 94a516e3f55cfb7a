// On every page: a form is sent once, however often its button is pressed.

const PATIENCE = 15_000; // milliseconds, after which a sending is taken to have been stopped
let sentAt = -Infinity;

/** The second click may fall on a dialog, a row or a page that the first has brought up. */
function ignoreSecondClick(event) {
  if (event.detail > 1 && event.target.closest("button")?.type === "submit") event.preventDefault();
}

function ignoreRepeat(event) {
  if (event.target.method !== "post" || performance.now() - sentAt > PATIENCE) return;
  event.preventDefault();
  event.stopPropagation();
}

function noteSending(event) {
  if (event.target.method === "post" && !event.defaultPrevented) sentAt = performance.now();
}

addEventListener("click", ignoreSecondClick, { capture: true });
addEventListener("submit", ignoreRepeat, { capture: true });
addEventListener("submit", noteSending); // on the window, so after every script that may hold the form back
addEventListener("pageshow", () => (sentAt = -Infinity));
