// The box in which a message is written. Its text and files outlive a reload.

import { drop, keep, kept } from "../drafts.js";
import { Attachments } from "./attachments.js";
import { scrollToEnd } from "./history.js";
import { Outbox } from "./outbox.js";

const form = document.querySelector("#composer");
const box = form.querySelector("textarea");
const hasKeyboard = matchMedia("(pointer: fine)");
const attachments = new Attachments(form, saveDraft);
const outbox = new Outbox(putBack);

export function startComposer() {
  kept("draft").forEach(putBack);
  box.addEventListener("input", saveDraft);
  box.addEventListener("keydown", (event) => {
    const sends = event.ctrlKey || event.metaKey || (hasKeyboard.matches && !event.shiftKey);
    if (event.key !== "Enter" || event.isComposing || !sends) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  for (const suggestion of document.querySelectorAll("[data-say]")) {
    suggestion.addEventListener("click", (event) => event.detail > 1 || send(suggestion.dataset.say, []));
  }
  if (hasKeyboard.matches) box.focus();
}

async function submit() {
  box.focus(); // which keeps a phone's keyboard open
  if (!(await attachments.areUploaded())) return;
  const [text, files] = [box.value.trim(), attachments.uploaded];
  if (!text && !files.length) return;
  box.value = "";
  attachments.clear();
  send(text, files);
}

function send(text, files) {
  outbox.send(text, files);
  scrollToEnd();
}

function putBack({ text, files }) {
  box.value = [text, box.value].filter(Boolean).join("\n");
  attachments.restore(files);
}

function saveDraft() {
  const files = attachments.uploaded;
  if (box.value || files.length) keep("draft", { text: box.value, files });
  else drop("draft");
}
