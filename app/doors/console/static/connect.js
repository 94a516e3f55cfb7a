// Puts a pasted key into the configurations. It is never sent to the server.

import { request } from "./console.js";

const setups = document.querySelector("#setups");
const { placeholder } = setups.dataset;
const texts = [...setups.querySelectorAll("pre")].map((element) => [element, element.textContent]);
const links = [...setups.querySelectorAll("a.button")].map((element) => [element, element.href]);

/** Cursor's link has the configuration in base64. */
function linkWith(link, key) {
  const refilled = (encoded) => encodeURIComponent(btoa(atob(decodeURIComponent(encoded)).replace(placeholder, key)));
  return link.replace(placeholder, key).replace(/([?&]config=)([^&]+)/, (_, name, encoded) => name + refilled(encoded));
}

document.querySelector("#secret")?.addEventListener("input", ({ target }) => {
  const pasted = target.value.trim();
  const key = /^apo_[\w-]+$/.test(pasted) ? pasted : "";
  document.querySelector("#mismatch").hidden = !pasted || Boolean(key && key.endsWith(target.dataset.ending));
  for (const [element, text] of texts) element.textContent = text.replace(placeholder, key || placeholder);
  for (const [element, link] of links) element.href = linkWith(link, key || placeholder);
  for (const part of setups.querySelectorAll("[data-complete]")) part.hidden = !key;
  for (const part of setups.querySelectorAll("[data-incomplete]")) part.hidden = Boolean(key);
});

// In place, since a key that was just made or pasted is nowhere but on this page.
document.querySelector("#expose")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  try {
    await request(form.action, new FormData(form));
    const textContent = "This pipeline is now active and exposed.";
    const done = Object.assign(document.createElement("p"), { className: "notice success", textContent, tabIndex: -1 });
    form.replaceWith(done);
    done.focus();
  } catch (error) {
    form.querySelector("p").textContent = error.message;
  }
});
