// Keeps a report up to date, by fetching the page again while somebody looks at it.

const REFRESH_MS = 2000;

/** Only what differs is replaced, so the rest keeps its focus, its selection and its scroll. */
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  const alike = shown.cloneNode().isEqualNode(fresh.cloneNode()) && shown.childNodes.length === fresh.childNodes.length;
  if (!alike) return shown.replaceWith(fresh);
  [...fresh.childNodes].forEach((child, index) => update(shown.childNodes[index], child));
}

async function refresh() {
  const response = await fetch(location.href);
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of ["main > header", ".report"]) {
    const fresh = page.querySelector(part);
    if (fresh) update(document.querySelector(part), fresh);
  }
}

while (true) {
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  if (!document.hidden) await refresh().catch(() => {}); // the page's stream tells of a gateway that is away
}
