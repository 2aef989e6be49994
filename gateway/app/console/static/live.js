// Keeps the page as the gateway says it should be. All HTML comes from the gateway, which has escaped it.

import { addCopyButtons } from "./copy.js";
import { morph } from "./morph.js";

const RETRY_MS = 2000;
const REFRESH_MS = 500;
const STEADY_MS = 600;
const SHUT_OUT = [401, 403];
const offline = document.querySelector("#offline");
const title = document.title;
const timeZone = knownZone();
let stream;
let failures = 0;

export function follow() {
  finish(document);
  connect();
  // A browser opens only six connections to one host, so a tab that nobody sees gives its own up.
  document.addEventListener("visibilitychange", connect);
}

/** A part that is still under way names the address that has its next state. */
export async function refreshParts() {
  const part = document.querySelector("[data-refresh]");
  if (!part) return;
  const response = await fetch(part.dataset.refresh).catch(() => null);
  if (response?.ok) part.replaceWith(build(await response.text()));
  setTimeout(refreshParts, REFRESH_MS);
}

export function connect() {
  stream?.close();
  if (document.hidden) return;
  stream = new EventSource(document.body.dataset.stream);
  stream.onmessage = (event) => show(JSON.parse(event.data));
  stream.onerror = async () => {
    stream.close(); // by itself, it would give up for good after a proxy's error page
    const page = await fetch(location.href, { method: "HEAD" }).catch(() => null);
    if (SHUT_OUT.includes(page?.status)) return location.reload(); // the gateway then shows why, or the sign-in page
    offline.hidden = Boolean(page?.ok) && ++failures < 2;
    setTimeout(connect, RETRY_MS);
  };
}

function show({ lists, pending, working }) {
  offline.hidden = true;
  failures = 0;
  for (const list of document.querySelectorAll("[data-list]")) arrange(list, lists[list.dataset.list]);
  for (const count of document.querySelectorAll("[data-count]")) count.textContent = pending;
  for (const each of document.querySelectorAll("[data-above]")) each.hidden = pending <= Number(each.dataset.above);
  for (const sign of document.querySelectorAll("[data-working]")) sign.hidden = !working;
  document.title = pending ? `(${pending}) ${title}` : title;
  document.dispatchEvent(new Event("live:update"));
}

/** An entry that has not changed is left alone, and one that is being written grows in place. */
function arrange(list, entries) {
  const focused = list.contains(document.activeElement) && document.activeElement.closest(".entry");
  const shown = new Map([...list.children].map((node) => [node.dataset.key, node]));
  const nodes = entries.map(({ key, version, html }) => {
    const node = shown.get(key);
    if (node?.dataset.version === String(version)) return node;
    if (!node?.ariaBusy) return build(html);
    morph(node, build(html));
    return node;
  });
  const kept = new Set(nodes);
  const gone = [...shown.values()].filter((node) => !kept.has(node));
  if (gone.some((node) => node.querySelector("[data-press]"))) steady(list);
  for (const node of gone) node.remove();
  nodes.forEach((node, index) => {
    if (list.children[index] !== node) list.insertBefore(node, list.children[index] ?? null);
  });
  if (gone.includes(focused)) {
    const successor = nodes[[...shown.values()].indexOf(focused)] ?? document.querySelector("main");
    successor.focus({ preventScroll: true });
  }
}

function steady(list) {
  list.classList.add("shifted");
  setTimeout(() => list.classList.remove("shifted"), STEADY_MS);
}

function build(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  finish(template.content);
  return template.content.firstElementChild;
}

/** Adds what only a browser can to the gateway's HTML. */
export function finish(within) {
  showTimes(within);
  addCopyButtons(within);
}

function showTimes(within) {
  for (const time of within.querySelectorAll("time:empty")) {
    const moment = new Date(time.dateTime);
    const today = moment.toLocaleDateString([], { timeZone }) === new Date().toLocaleDateString([], { timeZone });
    time.textContent = moment.toLocaleString([], { timeZone, dateStyle: today ? undefined : "medium", timeStyle: "short" });
    time.title = `Time zone: ${timeZone}`;
  }
}

/** The gateway's, as on every other page and on cards. A browser may not know a zone that is newer than itself. */
function knownZone() {
  try {
    return new Intl.DateTimeFormat([], { timeZone: document.body.dataset.zone }).resolvedOptions().timeZone;
  } catch {
    return "UTC";
  }
}
