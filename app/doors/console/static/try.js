// Try it: sends a file to its one-time upload address, or holds a conversation.

import { parse, request } from "./console.js";
import { byId, sending, showTrouble, takeFiles, upload } from "./upload.js";

function submit(form, file) {
  const [files, fields] = [[file, ...(byId("supporting")?.files ?? [])], new FormData(form)];
  files.forEach(({ name }, index) => fields.append(index ? "supporting" : "filename", name));
  sending(files, async (signal, bar) => {
    const job = await (await request(form.action, fields)).json();
    try {
      for (const [index, { url }] of job.uploads.entries()) {
        const before = bar.value;
        await upload(url, files[index], signal, (bytes) => (bar.value = before + bytes));
      }
    } catch (error) {
      request("/jobs", { csrf: fields.get("csrf"), do: "cancel", job: job.job_id }).catch(() => {});
      throw error;
    }
    location.assign(`/jobs/${job.job_id}`);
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

document.querySelectorAll("#upload").forEach((form) => takeFiles((file) => submit(form, file)));
document.querySelectorAll("#chat").forEach(converse);
