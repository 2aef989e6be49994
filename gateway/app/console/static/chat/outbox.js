// Messages on their way. Each shows at once, and is kept until the gateway has it.

import { drop, keep, kept } from "../drafts.js";
import { post } from "../requests.js";

const shelf = document.querySelector("#unsent");
const template = document.querySelector("#unsent-message");

export class Outbox {
  #queue = Promise.resolve();
  #onEdit;

  /** `onEdit` gets a failed message that its writer takes back. */
  constructor(onEdit) {
    this.#onEdit = onEdit;
    for (const message of kept("unsent").sort((one, other) => one.at - other.at)) {
      mark(this.#show(message), "failed", "This may not have been sent.");
    }
    document.addEventListener("live:update", settle);
  }

  send(text, files) {
    const id = crypto.getRandomValues(new Uint32Array(3)).join("-");
    const message = { id, text, files, at: Date.now() };
    keep(`unsent ${id}`, message);
    this.#post(message, this.#show(message));
  }

  #show(message) {
    const node = template.content.firstElementChild.cloneNode(true);
    node.dataset.id = message.id;
    node.querySelector(".said").textContent = message.text;
    node.querySelector("small").textContent = message.files.map((file) => file.name).join(", ");
    node.querySelector("[name=retry]").onclick = () => this.#post(message, node);
    node.querySelector("[name=edit]").onclick = () => {
      drop(`unsent ${message.id}`);
      node.remove();
      this.#onEdit(message);
    };
    shelf.append(node);
    return node;
  }

  /** One at a time, so that they arrive in order. The id makes a retry count once, even if the first try got through. */
  #post({ id, text, files }, node) {
    mark(node, "sending");
    this.#queue = this.#queue.then(async () => {
      const { notice } = await post(location.pathname, { id, text, files: files.map((file) => file.key) });
      if (notice) return mark(node, "failed", `Not sent. ${notice}`);
      drop(`unsent ${id}`);
      mark(node, "sent");
      document.dispatchEvent(new Event("chat:sent"));
    });
  }
}

function mark(node, state, failure = "") {
  node.dataset.state = state;
  node.querySelector(".failure").hidden = !failure;
  node.querySelector(".failure span").textContent = failure;
  settle();
}

/** A message gives way to its copy in the history, whether that or the gateway's answer comes first. */
function settle() {
  for (const node of [...shelf.children]) {
    const hasArrived = document.querySelector(`.entry.mine[data-key$="${node.dataset.id}"]`) !== null;
    node.hidden = hasArrived && node.dataset.state !== "failed";
    if (hasArrived && node.dataset.state === "sent") node.remove();
  }
}
