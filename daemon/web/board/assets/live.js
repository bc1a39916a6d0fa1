// Keeps the page up to date. It is changed in place, so scroll, focus, selection and open folds
// all stay.

const period = 2000;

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

/** Goes on from the page of a report that was just sent to its one case, as soon as it has one. */
function followReport() {
  const next = document.querySelector("[data-next]");
  if (next && location.hash === "#sent") location.replace(next.dataset.next);
}
followReport();

let latest = 0;
export async function update() {
  const mine = ++latest;
  try {
    const reply = await fetch(location.href, { signal: AbortSignal.timeout(10 * period) });
    if (!reply.headers.get("Content-Type").startsWith("text/html") || reply.status >= 500)
      throw new Error(reply.statusText);
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (mine !== latest) return;
    morph(tidy(document.querySelector("main")), tidy(fresh.querySelector("main")));
    document.title = fresh.title;
    followReport();
    document.getElementById("offline").hidden = true;
  } catch {
    document.getElementById("offline").hidden = false;
  }
}

async function keepUpdating() {
  if (!document.hidden) await update();
  setTimeout(keepUpdating, period);
}
// A form for sending has nothing to update, and would lose its error.
if (!document.querySelector("[data-send]")) setTimeout(keepUpdating, period);
