// Keeps the page up to date, loads the probes' logs, and sends what the buttons ask for.

const period = 2000;
const element = (id) => document.getElementById(id);
const dialog = element("token-dialog");

// Updating. The page is changed in place, so scroll, focus, selection and open folds all stay.

const alike = (a, b) => a.nodeName === b.nodeName && a.id === b.id;

function morphAttributes(old, fresh) {
  for (const name of old.getAttributeNames())
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
}

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  morphAttributes(old, fresh);
  if (old.dataset.load) return;
  // The old nodes that are left over go first, so that those which stay need not move.
  const spare = [...old.childNodes];
  const wanted = [...fresh.childNodes].map((node) => {
    const at = spare.findIndex((other) => alike(other, node));
    if (at < 0) return node;
    const [kept] = spare.splice(at, 1);
    morph(kept, node);
    return kept;
  });
  for (const node of spare) node.remove();
  let next = old.firstChild;
  for (const node of wanted)
    if (node === next) next = next.nextSibling;
    else old.insertBefore(node, next);
}

/** Drops the white space between elements that have a name, which would pair up wrongly. */
function tidy(root) {
  for (const parent of new Set([...root.querySelectorAll("[id]")].map((n) => n.parentNode)))
    for (const node of [...parent.childNodes])
      if (node.nodeType === Node.TEXT_NODE && !node.data.trim()) node.remove();
  return root;
}

let latest = 0;
async function update() {
  const mine = ++latest;
  try {
    const reply = await fetch(location.href, { signal: AbortSignal.timeout(10 * period) });
    if (!reply.headers.get("Content-Type").startsWith("text/html") || reply.status >= 500)
      throw new Error(reply.statusText);
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (mine !== latest) return;
    morph(tidy(document.querySelector("main")), tidy(fresh.querySelector("main")));
    document.title = fresh.title;
    element("offline").hidden = true;
  } catch {
    element("offline").hidden = false;
  }
}

async function keepUpdating() {
  if (!document.hidden) await update();
  setTimeout(keepUpdating, period);
}
setTimeout(keepUpdating, period);

// Logs.

document.addEventListener("toggle", async ({ target }) => {
  const log = target.open && target.querySelector("[data-load]");
  if (!log) return;
  try {
    log.textContent = (await (await fetch(log.dataset.load)).text()) || "Nothing was printed.";
  } catch {
    log.textContent = "The daemon does not answer.";
  }
}, true);

// Buttons. The token goes in a header and never in a cookie, so no other site can use it.

const token = () => sessionStorage.getItem("token");
let waiting = null; // the button that was pressed before logging in

function setToken(value) {
  if (value) sessionStorage.setItem("token", value);
  else sessionStorage.removeItem("token");
  element("login").textContent = value ? "Log out" : "Log in";
}

function askForToken(button) {
  waiting = button;
  element("token").value = element("token-error").textContent = "";
  dialog.showModal();
}

async function post(url, secret) {
  try {
    const headers = { Authorization: `Bearer ${secret}` };
    const reply = await fetch(url, { method: "POST", headers });
    return { status: reply.status, error: reply.ok ? "" : (await reply.json()).error };
  } catch {
    return { status: 0, error: "the daemon does not answer" };
  }
}

let fading;
function say(text) {
  element("message").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => (element("message").textContent = ""), 8000);
}

async function press(button) {
  if (!token()) return askForToken(button);
  const { status, error } = await post(button.dataset.post, token());
  if (status === 401) {
    setToken(null);
    return askForToken(button);
  }
  say(error ? `Not done: ${error}.` : button.dataset.done);
  await update();
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-post]");
  if (button) press(button);
  const mark = target.closest("a.mark");
  if (mark) element(mark.getAttribute("href").slice(1)).open = true;
});

dialog.addEventListener("submit", async (event) => {
  event.preventDefault();
  const secret = element("token").value.trim();
  const { status, error } = await post(new URL("../api/v1/login", import.meta.url), secret);
  if (error) {
    element("token-error").textContent = status === 401 ? "That is not the token." : `${error}.`;
    return;
  }
  setToken(secret);
  dialog.close();
  if (waiting) press(waiting);
});

element("token-close").addEventListener("click", () => dialog.close());
element("login").addEventListener("click", () => (token() ? setToken(null) : askForToken(null)));
element("login").hidden = false;
setToken(token());
