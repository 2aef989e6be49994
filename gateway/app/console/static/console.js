// What a person does: send a message, press a button, answer a prompt.

import { editCall } from "./edit.js";
import { follow, refreshParts, scrollToEnd } from "./live.js";

const TOAST_MS = 8000;
const toast = document.querySelector("#toast");
const dialog = document.querySelector("dialog");
const composer = document.querySelector("#composer");
let toastTimer;

function tell(text) {
  toast.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), TOAST_MS);
}

/** Gives the gateway's answer. A failure becomes a `notice`, like any other refusal. */
async function post(address, body) {
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(address, { method: "POST", headers, body: JSON.stringify(body) });
    if (response.status === 401) {
      location.reload(); // which shows the sign-in page
      return { notice: "You are signed out." };
    }
    return response.ok ? await response.json() : { notice: await response.text() };
  } catch {
    return { notice: "The gateway cannot be reached. Try again when it is back." };
  }
}

let unconfirmed = {};

/** A message that is sent again after a failure keeps its id, so it counts once even if the first try got through. */
async function say(text) {
  const id = unconfirmed.text === text ? unconfirmed.id : crypto.getRandomValues(new Uint32Array(3)).join("-");
  scrollToEnd();
  const { notice } = await post(location.pathname, { id, text });
  unconfirmed = notice ? { id, text } : {};
  if (notice) tell(notice);
  return !notice;
}

function press(value, text) {
  return post(`${document.body.dataset.root}press`, { value, text });
}

/** A refused answer stays in the dialog, with the reason, to be mended. */
function ask({ title, label, value, initial }) {
  const [form, box, fault] = ["form", "textarea", ".fault"].map((part) => dialog.querySelector(part));
  dialog.querySelector("h2").textContent = title;
  dialog.querySelector("label").textContent = label;
  box.value = initial;
  fault.textContent = "";
  form.onsubmit = async (event) => {
    event.preventDefault();
    const { notice } = await press(value, box.value);
    if (notice) fault.textContent = notice;
    else dialog.close();
  };
  dialog.showModal();
}

document.addEventListener("click", async (event) => {
  const data = event.target.closest("button")?.dataset;
  if (!data || event.detail > 1) return; // the second half of a double click
  if ("cancel" in data) dialog.close();
  if (data.say) await say(data.say);
  if (data.stop) {
    const { notice } = await post(data.stop, {});
    if (notice) tell(notice);
  }
  if (data.post) {
    const { notice } = await post(data.post, {});
    if (notice) tell(notice);
    else location.reload();
  }
  if (data.press) {
    const { notice, prompt } = await press(data.press);
    if (notice) tell(notice);
    if (prompt && !(await editCall(prompt.value, post))) ask(prompt);
  }
});

if (composer) {
  const box = composer.querySelector("textarea");
  const hasKeyboard = matchMedia("(pointer: fine)").matches;
  if (hasKeyboard) box.focus();
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (box.value.trim()) composer.requestSubmit();
  });
  composer.addEventListener("submit", async (event) => {
    event.preventDefault();
    const text = box.value.trim();
    box.value = "";
    if (text && !(await say(text))) box.value ||= text;
  });
}

follow();
refreshParts();
