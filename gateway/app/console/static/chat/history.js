// Scrolling: it follows the answer until the reader scrolls up, and then keeps their place.

import { connect, finish } from "../live.js";
import { getHtml, tell } from "../requests.js";

const NEAR_END_PX = 40;
const PAGES_TO_REVEAL = 20;
const scroller = document.querySelector("#history");
const list = scroller.querySelector("[data-list]");
const toEnd = document.querySelector("#to-end");
let follows = true;
let lastTop = 0;

export function startHistory() {
  const resized = new ResizeObserver(() => follows && scrollToEnd());
  for (const box of [scroller, scroller.firstElementChild]) resized.observe(box);
  scroller.addEventListener("scroll", () => {
    // Only a move upwards is the reader's: text that has just grown also puts the end out of sight.
    setFollowing(isAtEnd() || (follows && scroller.scrollTop >= lastTop));
    lastTop = scroller.scrollTop;
  });
  scroller.addEventListener("click", (event) => {
    const link = event.target.closest(".earlier, .asked");
    if (!link) return;
    event.preventDefault();
    if (link.hash) reveal(link.hash);
    else showEarlier();
  });
  toEnd.addEventListener("click", scrollToEnd);
  addEventListener("hashchange", () => reveal(location.hash));
  if (location.hash) reveal(location.hash);
}

export function scrollToEnd() {
  setFollowing(true);
  scroller.scrollTop = scroller.scrollHeight;
}

function isAtEnd() {
  return scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX;
}

function setFollowing(value) {
  follows = value;
  toEnd.hidden = value;
}

/** Gives whether there were any. */
async function showEarlier() {
  const link = scroller.querySelector(".earlier");
  if (!link) return false;
  const { page, notice } = await getHtml(link.href);
  if (notice) tell(notice);
  if (!page || !link.isConnected) return false;
  const fromEnd = scroller.scrollHeight - scroller.scrollTop;
  const entries = page.querySelectorAll("#history [data-list] > *");
  const earlier = [...entries].filter((entry) => !entryOf(entry.dataset.key));
  earlier.forEach(finish);
  const reading = list.firstElementChild;
  list.prepend(...earlier);
  if (link === document.activeElement) reading?.focus({ preventScroll: true });
  link.replaceWith(page.querySelector(".earlier") ?? "");
  scroller.scrollTop = scroller.scrollHeight - fromEnd;
  document.body.dataset.stream = page.body.dataset.stream;
  connect();
  return true;
}

async function reveal(hash) {
  const key = decodeURIComponent(hash.slice(1));
  for (let pages = 0; !entryOf(key); pages++) {
    if (pages === PAGES_TO_REVEAL) return tell("That message is further back. Use “Show earlier messages”.");
    if (!(await showEarlier())) return;
  }
  const entry = entryOf(key);
  entry.scrollIntoView({ block: "center" });
  setFollowing(isAtEnd());
  entry.focus({ preventScroll: true });
  entry.animate({ background: ["var(--waiting-wash)", "transparent"] }, { duration: 2000, easing: "ease-in" });
}

function entryOf(key) {
  return list.querySelector(`[data-key="${CSS.escape(key)}"]`);
}
