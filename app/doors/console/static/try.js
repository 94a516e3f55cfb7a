// Try it: sends a file to its one-time upload address, or holds a conversation.

import { failure, parse, request } from "./console.js";

const byId = (id) => document.getElementById(id);

function showTrouble(message) {
  Object.assign(byId("trouble"), { textContent: message, hidden: !message });
}

/** With XMLHttpRequest, since fetch tells nothing of an upload's progress. */
function upload(address, file, signal, sent) {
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

async function submit(form, file) {
  const files = [file, ...(byId("supporting")?.files ?? [])];
  showTrouble(objection(files));
  if (objection(files) || byId("drop").hidden) return;
  const [stopping, bar, fields] = [new AbortController(), form.querySelector("progress"), new FormData(form)];
  files.forEach(({ name }, index) => fields.append(index ? "supporting" : "filename", name));
  Object.assign(bar, { max: files.reduce((sum, { size }) => sum + size, 0), value: 0 });
  showSending(`Sending ${file.name}`);
  byId("stop").onclick = () => stopping.abort();
  let job;
  try {
    job = await (await request(form.action, fields)).json();
    for (const [index, { url }] of job.uploads.entries()) {
      const before = bar.value;
      await upload(url, files[index], stopping.signal, (bytes) => (bar.value = before + bytes));
    }
    location.assign(`/jobs/${job.job_id}`);
  } catch (error) {
    showSending("");
    if (!stopping.signal.aborted) showTrouble(error.message);
    if (job) request("/jobs", { csrf: fields.get("csrf"), do: "cancel", job: job.job_id }).catch(() => {});
  }
}

function showSending(text) {
  byId("drop").hidden = Boolean(text);
  byId("sending").hidden = !text;
  byId("sending-name").textContent = text;
  byId(text ? "stop" : "file").focus();
}

function takeFiles(form) {
  byId("file").addEventListener("change", ({ target }) => {
    if (target.files.length) submit(form, target.files[0]);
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
      else submit(form, file);
    });
  }
  addEventListener("pageshow", (event) => event.persisted && showSending(""));
}

async function ask(form) {
  const [fields, button, { message, conversation_id }] = [new FormData(form), form.querySelector("button"), form.elements];
  if (button.disabled || !message.value.trim()) return;
  const line = (className, textContent) => Object.assign(document.createElement("p"), { className, textContent, dir: "auto" });
  const [question, waiting] = [line("question", message.value), line("muted", "Working on the answer…")];
  byId("conversation").append(question, waiting);
  [message.value, button.disabled] = ["", true];
  showTrouble("");
  try {
    const answer = parse(await (await request(form.action, fields)).text()).body.firstElementChild;
    conversation_id.value = answer.dataset.conversation;
    waiting.replaceWith(answer);
  } catch (error) {
    question.remove();
    waiting.remove();
    message.value ||= question.textContent;
    showTrouble(error.message);
  }
  button.disabled = false;
  message.focus();
}

function converse(form) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    ask(form);
  });
  form.elements.message.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
}

document.querySelectorAll("#upload").forEach(takeFiles);
document.querySelectorAll("#chat").forEach(converse);
