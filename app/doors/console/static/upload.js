// The drop zone: takes files, and sends each to a one-time upload address.

import { failure } from "./console.js";

export const byId = (id) => document.getElementById(id);

export function showTrouble(message) {
  Object.assign(byId("trouble"), { textContent: message, hidden: !message });
}

/** With XMLHttpRequest, since fetch tells nothing of an upload's progress. */
export function upload(address, file, signal, sent) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const transfer = new XMLHttpRequest();
    transfer.open("PUT", address);
    transfer.responseType = "json";
    transfer.upload.onprogress = (event) => sent(event.loaded);
    transfer.onloadend = () => (transfer.status === 200 ? resolve() : reject(failure(transfer.status, transfer.response)));
    signal.onabort = () => transfer.abort();
    transfer.send(file);
  });
}

function objection(files) {
  const largest = Number(byId("choosing").dataset.largest);
  for (const { name, size } of files) {
    if (!size) return `${name} is empty, or is a folder. Choose documents that have been saved.`;
    if (size > largest) return `${name} is larger than ${largest / 2 ** 20} MB. Split it or shrink its pictures.`;
  }
  return "";
}

function showSending(text) {
  byId("choosing").hidden = Boolean(text);
  byId("sending").hidden = !text;
  byId("sending-name").textContent = text;
  byId(text ? "stop" : "file").focus();
}

/** Shows progress while `send(signal, bar)` sends the files, and its trouble if it fails. It may return where to go next. */
export async function sending(files, send) {
  showTrouble(objection(files));
  if (objection(files) || byId("choosing").hidden) return;
  const [stopping, bar] = [new AbortController(), byId("sending").querySelector("progress")];
  Object.assign(bar, { max: files.reduce((sum, { size }) => sum + size, 0), value: 0 });
  showSending(`Sending ${files[0].name}${files.length > 1 ? ` and ${files.length - 1} more` : ""}`);
  byId("stop").onclick = () => stopping.abort();
  const warn = (event) => event.preventDefault();
  addEventListener("beforeunload", warn);
  try {
    const next = await send(stopping.signal, bar).finally(() => removeEventListener("beforeunload", warn));
    if (next) location.assign(next);
  } catch (error) {
    showSending("");
    if (!stopping.signal.aborted) showTrouble(error.message);
  }
}

/** Calls `take` with the files that are chosen or dropped. */
export function takeFiles(take) {
  const most = Number(byId("choosing").dataset.most);
  const offer = ([...files]) => {
    if (files.length > most) showTrouble(most > 1 ? `Send at most ${most} documents at a time.` : "Drop one document at a time.");
    else if (files.length) take(files);
  };
  byId("file").addEventListener("change", ({ target }) => {
    offer(target.files);
    target.value = "";
  });
  // A file may be dropped anywhere on the page; a near miss would otherwise make the browser open it.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files") || event.target.id === "supporting") return;
      event.preventDefault();
      byId("drop").classList.toggle("over", type === "dragover");
      if (type === "drop" && !byId("drop").closest("details:not([open])")) offer(event.dataTransfer.files);
    });
  }
}

addEventListener("pageshow", (event) => event.persisted && byId("choosing") && showSending(""));
