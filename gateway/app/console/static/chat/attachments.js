// The files of the message that is being written: chosen, dropped or pasted. Each is uploaded at once.

import { tell, upload } from "../requests.js";

const template = document.querySelector("#attachment");
const dropSign = document.querySelector("#drop");

export class Attachments {
  #files = new Map(); // by the element that shows each. Only an uploaded one has a `key`
  #queue = Promise.resolve();
  #picker;
  #list;
  #onChange;

  constructor(form, onChange) {
    this.#picker = form.querySelector("[type=file]");
    this.#list = form.querySelector("#attachments");
    this.#onChange = onChange;
    form.querySelector("#attach").addEventListener("click", () => this.#picker.click());
    this.#picker.addEventListener("change", () => {
      this.#add(this.#picker.files);
      this.#picker.value = "";
    });
    onDropOrPaste((files) => this.#add(files));
  }

  get uploaded() {
    return [...this.#files.values()].filter((file) => file.key);
  }

  /** Waits for the uploads under way. A message is not sent without a file that it shows. */
  async areUploaded() {
    await this.#queue;
    const missing = [...this.#files.values()].find((file) => !file.key);
    if (missing) tell(`${missing.name} has not been uploaded. Retry, or remove it.`);
    return !missing;
  }

  restore(files) {
    files.forEach((file) => this.#show(file));
    this.#onChange();
  }

  clear() {
    this.#files.clear();
    this.#list.replaceChildren();
    this.#onChange();
  }

  #add(chosen) {
    const refusals = new Set();
    for (const blob of chosen) {
      const refusal = this.#refusal(blob);
      if (refusal) refusals.add(refusal);
      else this.#upload(blob, this.#show({ name: blob.name }));
    }
    if (refusals.size) tell([...refusals].join(" "));
  }

  #refusal({ name, size }) {
    const { mostFiles, mostMegabytes } = this.#picker.dataset;
    if (size > mostMegabytes * 1e6) return `${name} is larger than ${mostMegabytes} MB.`;
    if (!size) return `${name} is empty.`;
    return this.#files.size >= mostFiles ? `A message takes up to ${mostFiles} files.` : null;
  }

  #show(file) {
    const node = template.content.firstElementChild.cloneNode(true);
    node.querySelector("bdi").textContent = file.name;
    const remove = node.querySelector("[name=remove]");
    remove.ariaLabel = `Remove ${file.name}`;
    remove.onclick = () => {
      this.#files.delete(node);
      node.remove();
      this.#onChange();
    };
    showPicture(node, file);
    this.#files.set(node, file);
    this.#list.append(node);
    return node;
  }

  /** One at a time, so that they keep their order. */
  #upload(blob, node) {
    const [status, retry] = [node.querySelector("small"), node.querySelector("[name=retry]")];
    status.textContent = "Uploading…";
    retry.hidden = true;
    retry.onclick = () => this.#upload(blob, node);
    this.#queue = this.#queue.then(async () => {
      const file = this.#files.get(node);
      if (!file) return;
      const address = `${this.#picker.dataset.upload}?${new URLSearchParams({ name: file.name })}`;
      const { notice, key, picture } = await upload(address, blob);
      status.textContent = notice ? "Not uploaded" : "";
      retry.hidden = !notice;
      if (notice) return tell(notice);
      showPicture(node, Object.assign(file, { key, picture }));
      this.#onChange();
    });
  }
}

function showPicture(node, { key, picture }) {
  if (!picture) return;
  Object.assign(node.querySelector("img"), { src: `${document.body.dataset.root}uploads/${key}`, hidden: false });
}

function onDropOrPaste(take) {
  const hasFiles = (data) => data.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event.dataTransfer)) return;
    event.preventDefault();
    dropSign.hidden = false;
  });
  document.addEventListener("dragleave", () => (dropSign.hidden = true));
  document.addEventListener("drop", (event) => {
    dropSign.hidden = true;
    if (!hasFiles(event.dataTransfer)) return;
    event.preventDefault();
    take(event.dataTransfer.files);
  });
  document.addEventListener("paste", (event) => {
    const data = event.clipboardData;
    // A spreadsheet copies its cells as text and also as a picture. The text is what was meant.
    const isRichText = data.types.includes("text/html") && data.getData("text/plain");
    if (!hasFiles(data) || isRichText) return;
    event.preventDefault();
    take(data.files);
  });
}
