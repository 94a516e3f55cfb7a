// Try it: sends files to their one-time upload addresses, or holds a conversation.

import { parse, request } from "./console.js";
import { byId, sending, showTrouble, takeFiles, upload } from "./upload.js";

const OPENING_BYTES = 4096; // from which the server tells what kind of file it is

async function addOpening(fields, file) {
  const bytes = new Uint8Array(await file.slice(0, OPENING_BYTES).arrayBuffer());
  fields.append("opening.name", file.name);
  fields.append("opening", Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(""));
}

/** `groups` has the files by the field that names them, in the order of their upload addresses. */
function submit(form, groups) {
  const [files, fields] = [Object.values(groups).flat(), new FormData(form)];
  for (const [field, own] of Object.entries(groups)) for (const { name } of own) fields.append(field, name);
  sending(files, async (signal, bar) => {
    // In a batch, a file that cannot be read fails alone.
    if (groups.filename.length === 1) for (const file of [...groups.filename, ...(groups.earlier ?? [])]) await addOpening(fields, file);
    const job = await (await request(form.action, fields)).json();
    const cancel = () => navigator.sendBeacon("/jobs", new URLSearchParams({ csrf: fields.get("csrf"), do: "cancel", job: job.job_id }));
    addEventListener("pagehide", cancel);
    try {
      for (const [index, { url }] of job.uploads.entries()) {
        const before = bar.value;
        await upload(url, files[index], signal, (bytes) => (bar.value = before + bytes));
      }
    } catch (error) {
      cancel();
      throw error;
    } finally {
      removeEventListener("pagehide", cancel);
    }
    return `/jobs/${job.job_id}`;
  });
}

function compare(form) {
  const showNames = () => {
    for (const { files, parentElement } of form.querySelectorAll("[type=file]")) {
      parentElement.classList.toggle("filled", files.length > 0);
      parentElement.querySelector("bdi").textContent = files[0]?.name ?? "Drop or choose a file";
    }
  };
  form.addEventListener("change", showNames);
  addEventListener("pageshow", showNames);
  // A near miss would otherwise make the browser open the file.
  for (const type of ["dragover", "drop"]) document.addEventListener(type, (event) => event.target.type === "file" || event.preventDefault());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(form, { filename: [...byId("file").files], earlier: [...byId("earlier").files] });
  });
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
    history.replaceState(null, "", `/?${new URLSearchParams({ pipeline: fields.get("pipeline"), conversation: conversation_id.value })}`);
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

document.querySelectorAll("#upload").forEach((form) => takeFiles((filename) => submit(form, { filename, supporting: [...(byId("supporting")?.files ?? [])] })));
document.querySelectorAll("#compare").forEach(compare);
document.querySelectorAll("#chat").forEach(converse);
