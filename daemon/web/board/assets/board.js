// Loads the probes' logs, and sends what the buttons and the forms ask for.

import { update } from "./live.js";

const element = (id) => document.getElementById(id);
const dialog = element("token-dialog");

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

// Logging in. The token goes in a header and never in a cookie, so no other site can use it. It is
// kept for all of the browser's tabs.

const token = () => localStorage.getItem("token");
let afterLogin = null;

const showLogin = () => (element("login").textContent = token() ? "Log out" : "Log in");

function setToken(value) {
  if (value) localStorage.setItem("token", value);
  else localStorage.removeItem("token");
  showLogin();
}

function askForToken(then) {
  afterLogin = then;
  element("token").value = element("token-error").textContent = "";
  dialog.showModal();
}

async function post(url, secret, body) {
  try {
    const headers = { Authorization: `Bearer ${secret}` };
    const reply = await fetch(url, { method: "POST", headers, body });
    return { ...(await reply.json()), status: reply.status };
  } catch {
    return { status: 0, error: "the daemon does not answer" };
  }
}

let isSending = false;

/** Posts with the token, which it asks for if need be, and hands the reply to `then`. */
async function send(url, body, then) {
  if (isSending) return;
  const again = () => send(url, body, then);
  if (!token()) return askForToken(again);
  isSending = true;
  try {
    const reply = await post(url, token(), body);
    if (reply.status !== 401) return await then(reply);
    setToken(null);
    askForToken(again);
  } finally {
    isSending = false;
  }
}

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
  afterLogin?.();
  afterLogin = null;
});

element("token-close").addEventListener("click", () => dialog.close());
element("login").addEventListener("click", () => (token() ? setToken(null) : askForToken(null)));
element("login").hidden = false;
addEventListener("storage", showLogin);
showLogin();

// Buttons.

let fading;
function say(text) {
  element("message").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => (element("message").textContent = ""), 8000);
}

document.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("[data-post]");
  // `detail` counts the clicks of a double click.
  if (button && detail < 2)
    send(button.dataset.post, null, ({ error }) => {
      say(error ? `Not done: ${error}.` : button.dataset.done);
      return update();
    });
  const mark = target.closest("a.mark");
  if (mark) element(mark.getAttribute("href").slice(1)).open = true;
});

// Forms.

// Without its empty fields, the address of a search is short enough to share.
element("search")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value.trim()) formData.delete(name);
});

/**
 * People paste a command with a prompt, with the file's name, or as a whole RUN line. The daemon
 * wants the tool and its arguments alone, with `@@` for the file.
 */
function withMarker(command, name) {
  const line = command
    .replace(/^([$%] |[;#/ ]*RUN: *)(not +(--crash +)?)?/, "")
    .replace(/^\S*\//, "")
    .replace(/ +(\||[12&]?>).*/, "")
    .replace("<source>", "%s")
    .replace(/ <(?=\S)/, " < ");
  if (line.includes("@@")) return line;
  const words = line.split(/ +/).filter((word) => word !== "<");
  const isInput = (word, i) => words[i - 1] !== "-o" &&
    (word === name || /^(%s|[^-]\S*\.(ll|bc|mir))$/.test(word));
  return (words.some(isInput) ? words.map((w, i) => (isInput(w, i) ? "@@" : w)) : [...words, "@@"])
    .join(" ");
}

function queryOf(form, file) {
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form))
    if (value.trim()) query.set(name, value.trim().replace(/^#(?=\d+$)/, ""));
  if (element("command")) {
    // The daemon takes only plain names, and tells a language by the extension.
    query.set("name", file?.name.replace(/[^\w.+-]/g, "_").slice(-100).replace(/^\W/, "_") ?? "pasted");
    if (query.has("command")) query.set("command", withMarker(query.get("command"), file?.name));
  }
  return query;
}

function objectionTo(form, file, text) {
  const most = Number(form.dataset.mostBytes);
  if (file && text.trim()) return "there is both a file and a text; clear one of them";
  if (!file && !text.trim()) return "there is nothing to send; paste a text or choose a file";
  if ((file ?? new Blob([text])).size > most) return `it is over the limit of ${most} bytes`;
  return "";
}

element("send")?.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const [file] = element("file").files;
  const text = element("text").value;
  const refuse = (why) => (element("send-error").textContent = why && `${why}.`);
  if (refuse(objectionTo(form, file, text))) return;
  send(`${form.dataset.send}?${queryOf(form, file)}`, file ?? text, ({ error, report }) => {
    if (error) return refuse(error);
    // The button stays off while the next page loads, so that nothing is sent twice.
    element("submit").disabled = true;
    location.assign(`reports/${report}#sent`);
  });
});
addEventListener("pageshow", () => element("submit")?.removeAttribute("disabled"));
