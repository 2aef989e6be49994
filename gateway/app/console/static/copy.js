// The Copy buttons of code and of answers.

const CONFIRM_MS = 1500;

export function addCopyButtons(within) {
  for (const code of within.querySelectorAll(".prose pre")) {
    const frame = Object.assign(document.createElement("div"), { className: "code" });
    const button = Object.assign(document.createElement("button"), { type: "button", ariaLabel: "Copy code" });
    button.dataset.copy = "pre";
    code.replaceWith(frame);
    frame.append(code, button);
  }
}

/** `data-copy` selects what to copy, from the nearest frame around the button. The stylesheet gives the label. */
export async function copy(button) {
  const source = button.closest(".code, .entry").querySelector(button.dataset.copy);
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(source.innerText);
  } else {
    getSelection().selectAllChildren(source); // a page over plain HTTP has no clipboard
    document.execCommand("copy");
  }
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), CONFIRM_MS);
}
