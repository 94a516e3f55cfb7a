// What every signed-in page shares. Each part finds its elements by a data attribute or an id.

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** A request that is answered with data or a fragment. It throws the server's own words for a refusal. */
export async function request(address, fields) {
  const options = { headers: { "X-Requested-With": "fetch" } };
  if (fields) Object.assign(options, { method: "POST", body: new URLSearchParams(fields) });
  const response = await fetch(address, options).catch(() => null);
  if (response?.ok) return response;
  throw failure(response?.status, await response?.json().catch(() => null));
}

export function failure(status, body) {
  const message = body?.error?.message ?? "The server did not answer. Check your connection, and try again.";
  return Object.assign(new Error(message), { status, lasting: status >= 400 && status < 500 });
}

export const parse = (html) => new DOMParser().parseFromString(html, "text/html");

function showLocalTimes(root) {
  const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  for (const time of root.querySelectorAll("time")) time.textContent = format.format(new Date(time.dateTime));
  return root;
}

async function copy(button) {
  const text = button.previousElementSibling;
  getSelection().selectAllChildren(text);
  // The clipboard's own interface exists only on https and on localhost.
  await (navigator.clipboard?.writeText(text.textContent) ?? document.execCommand("copy"));
  const announcement = document.querySelector("#announcement");
  button.firstChild.data = announcement.textContent = "Copied";
  await pause(1800);
  button.firstChild.data = "Copy";
  announcement.textContent = "";
}

let cleared = null; // the form that may go ahead, having been confirmed or checked

function sendCleared(form, submitter) {
  cleared = form;
  form.requestSubmit(submitter);
  cleared = null;
}

function confirmFirst(event) {
  const [dialog, form, { submitter }] = [document.querySelector("#confirmation"), event.target, event];
  event.preventDefault();
  dialog.querySelector("#question").textContent = form.dataset.confirm;
  dialog.querySelector("[value=yes]").textContent = form.dataset.yes ?? submitter.firstChild.data;
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue === "yes" && sendCleared(form, submitter);
  dialog.showModal();
}

/** Sends a draft only if the session still holds, so that the page with the draft is not left for nothing. */
async function checkSessionFirst(event) {
  const [form, { submitter }, trouble] = [event.target, event, document.querySelector("#not-sent")];
  event.preventDefault();
  try {
    form.elements.csrf.value = (await (await request("/account/session")).json()).csrf;
    sendCleared(form, submitter);
  } catch (error) {
    trouble.querySelector("[data-signed-out]").hidden = error.status !== 401;
    trouble.querySelector("[data-cause]").textContent = error.status === 401 ? "" : error.message;
    trouble.hidden = false;
    trouble.focus();
  }
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}

/** Repeats a request for as long as the page is open. Once it is refused, the page itself says why. */
async function keepAsking(address, interval, heard) {
  for (;;) {
    await pause(document.hidden ? 2000 : interval);
    try {
      if (!document.hidden && (await heard(await request(address)))) return location.reload();
    } catch (error) {
      if (error.lasting) return location.reload();
      await pause(2000);
    }
  }
}

function renew(part, fresh) {
  if (!fresh || showLocalTimes(fresh).innerHTML === part.innerHTML) return;
  const focused = part.contains(document.activeElement) && document.activeElement.id;
  part.replaceChildren(...fresh.childNodes);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** Under the pointer no row comes, goes or grows. While a question is open, nothing changes at all. */
function keepLive(region) {
  let pointedAt = false;
  region.addEventListener("pointerover", () => (pointedAt = true));
  region.addEventListener("pointerleave", () => (pointedAt = false));
  keepAsking(location.href, 2000, async (response) => {
    const page = parse(await response.text());
    if (document.querySelector("#confirmation").open) return;
    for (const part of pointedAt ? region.querySelectorAll("[data-in-place]") : [region]) renew(part, page.getElementById(part.id));
  });
}

function followProgress(card) {
  keepAsking(card.dataset.progress, 0, async (response) => {
    const { ended, status, progress, stage } = await response.json();
    const [heading, said] = [card.querySelector("#stage"), stage[0].toUpperCase() + stage.slice(1)];
    card.querySelector("progress").value = progress;
    if (heading.textContent !== said) heading.textContent = said;
    return ended || (card.dataset.status === "awaiting_upload" && status !== "awaiting_upload");
  });
}

function guardEdits(form) {
  let unsaved = form.closest("[data-unsaved]") !== null;
  form.addEventListener("input", () => (unsaved = true));
  form.addEventListener("submit", (event) => form === cleared || checkSessionFirst(event));
  addEventListener("submit", (event) => (unsaved &&= event.defaultPrevented || event.target.method !== "post"));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}

function tick(button) {
  for (const box of document.querySelectorAll("#checks input")) {
    if (box.checked !== (button.dataset.tick === "all")) box.click();
  }
}

showLocalTimes(document);
document.querySelectorAll("#live").forEach(keepLive);
document.querySelectorAll("#editor").forEach(guardEdits);
document.querySelectorAll("[data-progress]").forEach(followProgress);
document.querySelectorAll("[data-address]").forEach((shown) => history.replaceState(null, "", shown.dataset.address));
document.addEventListener("submit", (event) => event.target.dataset.confirm && event.target !== cleared && confirmFirst(event));
document.addEventListener("focusin", (event) => event.target.id === "main" || closeMenus(event.target));
document.addEventListener("click", ({ target }) => {
  closeMenus(target);
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-tick]")) tick(target);
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  document.querySelector(".menu[open] > summary")?.focus();
  closeMenus(null);
});
