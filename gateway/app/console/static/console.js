// What a person does on any page: press a button, answer a prompt.

import { copy } from "./copy.js";
import { guardDrafts } from "./drafts.js";
import { editCall } from "./edit.js";
import { follow, refreshParts } from "./live.js";
import { post, tell } from "./requests.js";

const dialog = document.querySelector("dialog");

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
  const button = event.target.closest("button");
  const data = button?.dataset;
  if (!data || event.detail > 1) return; // the second half of a double click
  if ("cancel" in data) dialog.close();
  if (data.copy) await copy(button);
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
    if (prompt && !(await editCall(prompt.value))) ask(prompt);
  }
});

guardDrafts();
follow();
refreshParts();
