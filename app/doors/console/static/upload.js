// The drop zone: takes a file, and sends it to a one-time upload address.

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
  const largest = Number(byId("file").dataset.largest);
  for (const { name, size } of files) {
    if (!size) return `${name} is empty. Choose a document that has been saved.`;
    if (size > largest) return `${name} is larger than ${largest / 2 ** 20} MB. Split it or shrink its pictures.`;
  }
  return "";
}

function showSending(text) {
  byId("drop").hidden = Boolean(text);
  byId("sending").hidden = !text;
  byId("sending-name").textContent = text;
  byId(text ? "stop" : "file").focus();
}

/** Shows progress while `send(signal, bar)` sends the files, and its trouble if it fails. */
export async function sending(files, send) {
  showTrouble(objection(files));
  if (objection(files) || byId("drop").hidden) return;
  const [stopping, bar] = [new AbortController(), byId("sending").querySelector("progress")];
  Object.assign(bar, { max: files.reduce((sum, { size }) => sum + size, 0), value: 0 });
  showSending(`Sending ${files[0].name}`);
  byId("stop").onclick = () => stopping.abort();
  try {
    await send(stopping.signal, bar);
  } catch (error) {
    showSending("");
    if (!stopping.signal.aborted) showTrouble(error.message);
  }
}

/** Calls `take` with each file that is chosen or dropped. */
export function takeFiles(take) {
  byId("file").addEventListener("change", ({ target }) => {
    if (target.files.length) take(target.files[0]);
    target.value = "";
  });
  // A file may be dropped anywhere on the page; a near miss would otherwise make the browser open it.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files") || event.target.id === "supporting") return;
      event.preventDefault();
      byId("drop").classList.toggle("over", type === "dragover");
      if (type !== "drop") return;
      const [file, another] = event.dataTransfer.files;
      if (another) showTrouble("Drop one document at a time.");
      else take(file);
    });
  }
  addEventListener("pageshow", (event) => event.persisted && showSending(""));
}
