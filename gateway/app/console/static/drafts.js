// What a person has written and not sent. It stays in this browser until they sign out, or someone else signs in.

const ofConsole = `seedgate ${new URL(document.body.dataset.root, location).pathname} `;
const ofVisitor = `${ofConsole}${encodeURIComponent(document.body.dataset.visitor)} `;
const ofPage = `${ofVisitor}${location.pathname} `;

/** A browser may refuse its storage, or have no room in it. The page then works without. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

function keys(prefix) {
  return (withStorage(Object.keys) ?? []).filter((key) => key.startsWith(prefix));
}

export function keep(name, value) {
  withStorage((storage) => storage.setItem(ofPage + name, JSON.stringify(value)));
}

export function drop(name) {
  withStorage((storage) => storage.removeItem(ofPage + name));
}

/** All that this page has kept under names that start with `prefix`. */
export function kept(prefix) {
  return keys(ofPage + prefix).map((key) => JSON.parse(localStorage.getItem(key)));
}

export function guardDrafts() {
  const remove = (key) => localStorage.removeItem(key);
  keys(ofConsole).filter((key) => !key.startsWith(ofVisitor)).forEach(remove);
  document.querySelector("form[action$=logout]")?.addEventListener("submit", () => keys(ofConsole).forEach(remove));
}
