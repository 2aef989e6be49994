// The list of conversations, and its search. Further pages come for as long as the end of the list is in sight.

import { finish } from "../live.js";
import { getHtml } from "../requests.js";

const TYPING_MS = 150;
const panel = document.querySelector("#conversations");
const [search, list, status] = ["input", "ul", "[role=status]"].map((part) => panel.querySelector(part));
const { root } = document.body.dataset;
const here = document.querySelector(".chat").dataset.chat;
const end = new IntersectionObserver((changes) => changes.at(-1).isIntersecting && before && load(before));
let before; // where the next page starts, if there is one
let latest; // the answer to any other request is out of date
let typing;

export function startConversations() {
  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(load, TYPING_MS);
  });
  list.addEventListener("click", () => panel.hidePopover());
  document.addEventListener("chat:sent", () => load());
  load();
}

async function load(from = "") {
  end.disconnect();
  const q = search.value.trim();
  const request = (latest = getHtml(`${root}conversations?${new URLSearchParams({ q, before: from })}`));
  const { page, notice } = await request;
  if (request !== latest) return;
  if (notice) return (status.textContent = notice);
  if (!from) list.replaceChildren();
  const listed = new Set([...list.children].map((item) => item.dataset.chat));
  for (const item of page.querySelectorAll("li")) if (!listed.has(item.dataset.chat)) list.append(placed(item));
  before = page.querySelector("ul").dataset.before;
  const nothing = q ? "Nothing was found." : "Your conversations will be listed here.";
  status.textContent = before ? "Looking further back…" : list.children.length ? "" : nothing;
  end.observe(status);
}

function placed(item) {
  const link = item.querySelector("a");
  link.setAttribute("href", root + link.getAttribute("href"));
  if (item.dataset.chat === here) link.ariaCurrent = "page";
  finish(item);
  return item;
}
