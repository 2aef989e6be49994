// Requests to the gateway. None throws: a failure becomes a `notice`, like any other refusal.

const TOAST_MS = 8000;
const toast = document.querySelector("#toast");
let toastTimer;

export function tell(text) {
  toast.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), TOAST_MS);
}

export function post(address, body) {
  const headers = { "Content-Type": "application/json" };
  return request(address, { method: "POST", headers, body: JSON.stringify(body) }, JSON.parse);
}

export function upload(address, file) {
  return request(address, { method: "POST", body: file }, JSON.parse);
}

export function getHtml(address) {
  return request(address, {}, (html) => ({ page: new DOMParser().parseFromString(html, "text/html") }));
}

async function request(address, options, parse) {
  try {
    const response = await fetch(address, options);
    if (response.status === 401) {
      location.reload(); // which shows the sign-in page
      return { notice: "You are signed out." };
    }
    const text = await response.text();
    if (response.ok) return parse(text);
    const isSentence = text && response.headers.get("Content-Type")?.startsWith("text/plain"); // a proxy sends a page
    return { notice: isSentence ? text : `The gateway answered with the error ${response.status}.` };
  } catch {
    return { notice: "The gateway cannot be reached. Try again when it is back." };
  }
}
