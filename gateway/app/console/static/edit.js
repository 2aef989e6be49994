// The form in which a reviewer edits a call. The gateway draws it from the tool's schema, and checks what is typed.

import { post } from "./requests.js";

/** Opens the form for a prompt's `value`. False if that is no edit of a call. */
export async function editCall(value) {
  const address = `${document.body.dataset.root}edit`;
  const { form } = value.startsWith("edit:") ? await post(address, { value }) : {};
  if (!form) return false;
  document.body.insertAdjacentHTML("beforeend", form);
  const dialog = document.body.lastElementChild;
  const controls = [...dialog.querySelectorAll("[data-name]")];
  const initial = new Map(controls.map((control) => [control, valueOf(control)]));

  dialog.addEventListener("close", () => dialog.remove());
  dialog.querySelector("[data-close]").addEventListener("click", () => dialog.close());
  dialog.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (dialog.ariaBusy) return;
    // A control normalises line ends, so only what was changed is sent, and the rest stays as it is stored.
    const changed = controls.filter((control) => valueOf(control) !== initial.get(control));
    const typed = Object.fromEntries(changed.map((control) => [control.dataset.name, valueOf(control)]));
    dialog.ariaBusy = "true";
    const { notice, faults } = await post(address, { value, typed });
    dialog.ariaBusy = null;
    if (notice || faults) showFaults(dialog, controls, new Map(Object.entries(faults ?? { "": notice })));
    else dialog.close();
  });
  dialog.showModal();
  return true;
}

function valueOf(control) {
  return control.type === "checkbox" ? String(control.checked) : control.value;
}

function showFaults(dialog, controls, faults) {
  for (const control of controls) {
    const fault = faults.get(control.dataset.name);
    control.ariaInvalid = fault ? "true" : null;
    dialog.querySelector(`#${control.id}-fault`).textContent = fault ?? "";
  }
  dialog.querySelector("[data-whole]").textContent = faults.get("") ?? "";
  const first = dialog.querySelector("[aria-invalid]");
  first?.focus();
  (first?.closest(".field") ?? dialog.querySelector("[data-whole]")).scrollIntoView({ block: "center" });
}
