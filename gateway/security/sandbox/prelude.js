// What a forged tool's code finds around it. Nothing here is a defence: the parent checks each request again.
(() => {
  "use strict";
  const { parse, stringify } = JSON;
  const { load, store, wait } = Atomics;
  const [IDLE, ASKED] = [0, 1];
  const LONGEST_REQUEST = 1 << 20;
  const LONGEST_ANSWER = 8 << 20;

  // mini-racer's own calls to Python are all asynchronous, and `digest()` is not. So requests go through shared memory.
  const mailbox = new SharedArrayBuffer(8 + 2 * LONGEST_ANSWER);
  const head = new Int32Array(mailbox, 0, 2);
  const letters = new Uint16Array(mailbox, 8);

  function ask(api, request) {
    const line = stringify({ api, request });
    if (line.length > LONGEST_REQUEST) throw new RangeError(`too much was passed to ${api}`);
    for (let at = 0; at < line.length; at++) letters[at] = line.charCodeAt(at);
    head[1] = line.length;
    store(head, 0, ASKED);
    while (load(head, 0) !== IDLE) wait(head, 0, ASKED, 0.2);
    let text = "";
    for (let at = 0; at < head[1]; at += 8192) {
      text += String.fromCharCode.apply(null, letters.subarray(at, Math.min(at + 8192, head[1])));
    }
    const answer = parse(text);
    if ("error" in answer) throw new Error(answer.error);
    return answer.value;
  }

  async function fetch(url, { method, headers, body } = {}) {
    const { status, text, ...page } = ask("fetch", { url: String(url), method, headers, body });
    return {
      status,
      ok: status >= 200 && status < 300,
      url: page.url,
      headers: { get: (name) => page.headers[name.toLowerCase()] ?? null },
      text: async () => text,
      json: async () => parse(text),
    };
  }

  function digester(algorithm, key) {
    let text = "";
    return {
      update(more) {
        if (typeof more !== "string") throw new TypeError("update takes a string");
        text += more;
        return this;
      },
      digest: (encoding = "hex") => ask("crypto", { algorithm, key, text, encoding }),
    };
  }

  const APIS = {
    fetch: { fetch },
    "fs.readFile": { fs: { readFile: async (path) => ask("fs.readFile", { path }) } },
    crypto: {
      crypto: {
        randomUUID: () => ask("crypto", {}),
        createHash: (algorithm) => digester(String(algorithm)),
        createHmac: (algorithm, key) => digester(String(algorithm), String(key)),
      },
    },
  };

  for (const name of ["eval", "Function", "WebAssembly", "SharedArrayBuffer", "Atomics"]) delete globalThis[name];
  globalThis.setTimeout = globalThis.clearTimeout = undefined; // these two cannot be deleted

  let outcome = stringify({ error: "it returned a promise that never settles" });

  async function start(define, written) {
    try {
      const job = parse(written);
      for (const api of job.apis) Object.assign(globalThis, APIS[api]);
      const entry = define();
      if (!entry) throw new TypeError("the code must define a function `execute(input)`");
      const value = stringify(job.input === null ? null : await entry(job.input)) ?? "null";
      if (value.length > job.longest) {
        throw new RangeError(`the result has ${value.length} characters, and the limit is ${job.longest}`);
      }
      outcome = `{"value":${value}}`;
    } catch (error) {
      outcome = stringify({ error: "it threw something that is not text" });
      outcome = stringify({ error: String(error).slice(0, 500) });
    }
  }

  return { mailbox, start, outcome: () => outcome };
})();
