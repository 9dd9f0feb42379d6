// The server renders every view. This sends actions, and keeps the view current without a reload.
// It never builds HTML from a string: messages and entries enter the page as text.

const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const content = () => $("#content");
const here = () => location.pathname + location.search;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Messages

function toast(reply, id = "toast-reply") {
  if (!reply.message) return;
  const box = element("div", { id, className: `toast ${reply.tone}` });
  const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
  const notes = (reply.notes ?? []).map((note) => element("p", { className: "dim" }, ...withCode(note)));
  box.append(element("div", { className: "grow" }, element("p", {}, ...withCode(reply.message)), ...notes));
  if (reply.tone === "error") box.role = "alert";
  if (reply.link) box.append(element("a", { className: "button small", href: reply.link.url }, reply.link.label));
  if (reply.onShow) box.append(element("button", { className: "button small", onclick: reply.onShow }, "Show it"));
  if (reply.undo) {
    const onclick = () => act(reply.undo.url, { ...reply.undo, all: "yes" });
    box.append(element("button", { className: "button small undo", onclick }, "Undo"));
  }
  if (reply.tone !== "busy") {
    box.append(element("button", { className: "tool", ariaLabel: "Dismiss", onclick: () => box.remove() }, "×"));
  }
  const earlier = document.getElementById(id);
  if (!earlier) $("#toasts").append(box);
  else if (reply.tone !== "busy" || earlier.textContent !== box.textContent) earlier.replaceWith(box);
  const expire = () => (box.matches(":hover, :focus-within") ? setTimeout(expire, 2000) : box.remove());
  if (reply.tone === "ok" && !notes.length) setTimeout(expire, reply.undo || reply.link ? 15000 : 4000);
}

// Showing a view

let latest = 0;
let asked = 0;
let shown = here();
let shownAt = Date.now();

// What a person has typed, opened or selected exists nowhere else, so no refresh may replace it.
const isBusy = () => Boolean($(".editor, [name=rev]:checked, details.lost[open], .filters input:focus, .patterns", content()));
const places = new Map();

// A view on which a person decides something holds still, and only says that there is news.
function tellOfNews(next) {
  const hasMore = Boolean(next.dataset.more);
  if (!hasMore && next.dataset.holds === content().dataset.holds) return $("#toast-news")?.remove();
  const message = hasMore ? "More has arrived since this list was shown." : "This has changed since it was shown.";
  if ($("#toast-news p")?.textContent !== message) toast({ tone: "news", message, onShow: () => show(shown) }, "toast-news");
}

// With `within`, a list gains nothing that it did not have.
async function show(url, { history: how = "replaceState", unasked = false, returning = false, within = false } = {}) {
  // A refresh gives way to whatever a person asked for, whichever began first.
  if (unasked && asked) return;
  const ticket = unasked ? latest : ++latest;
  if (!unasked) asked += 1;
  const { holds, listing } = content().dataset;
  const headers = holds && listing && (within || unasked) ? { "Gitmem-Listing": listing } : {};
  const { response, fresh } = await load(url, headers).finally(() => unasked || (asked -= 1));
  if (ticket !== latest) return;
  const next = $("#content", fresh);
  if (!next) throw new Error("not a view");
  if (unasked && isHeld()) {
    if (holds) tellOfNews(next);
    for (const id of ["scopes", "tabs"]) refill(id, fresh);
    content().dataset.seen = next.dataset.token;
    return;
  }
  const focused = document.activeElement;
  const row = focused.closest("[data-row]");
  const position = $$("[data-row]").indexOf(row);
  const address = new URL(response.url);
  const moved = address.pathname + address.search !== shown;
  if (moved) places.set(shown, { top: scrollY });
  const editors = $$(".editor").filter((form) => !moved || isTyped(form)).map((form) => [form.parentElement, form]);
  for (const region of $$("[data-region]")) refill(region.id, fresh);
  Object.assign(content().dataset, next.dataset);
  delete content().dataset.seen;
  for (const [holder, form] of editors) (document.getElementById(holder.id) ?? $("#new") ?? content()).prepend(form);
  shownAt = Date.now();
  document.title = fresh.title;
  shown = address.pathname + address.search;
  if (shown !== here()) history[how](null, "", shown);
  tellOfNews(next);
  restoreTicks();
  restoreSelection();
  const place = returning && places.get(shown);
  if (moved) scrollTo(0, place ? place.top : 0);
  if (focused !== document.activeElement) {
    const rows = moved || !row ? [] : $$("[data-row]");
    const again = focused.isConnected ? focused : document.getElementById(focused.id || row?.id);
    (again ?? rows[Math.min(position, rows.length - 1)] ?? content()).focus({ preventScroll: true });
  }
}

async function load(url, headers) {
  const response = await fetch(url, { headers });
  return { response, fresh: new DOMParser().parseFromString(await response.text(), "text/html") };
}

function refill(id, fresh) {
  const [region, next] = [document.getElementById(id), fresh.getElementById(id)];
  if (region.innerHTML !== next.innerHTML) region.replaceChildren(...next.childNodes);
}

const inUse = () => !getSelection().isCollapsed || Boolean($("#confirm[open], main input[type=date]:focus"));

const isHeld = () => Boolean(content().dataset.holds) || isBusy() || inUse();

addEventListener("popstate", () => {
  if (here() === shown) return;
  $("#q").value = new URLSearchParams(location.search).get("q") ?? "";
  show(here(), { returning: true }).catch(() => location.reload());
});

addEventListener("beforeunload", (event) => {
  if ($$(".editor").some(isTyped)) event.preventDefault();
});

// Actions

async function post(url, body) {
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
    return await response.json();
  } catch {
    const notes = ["Run `gitmem ui`, open its link in another tab, and try again here."];
    return { tone: "error", message: "gitmem did not answer.", notes };
  }
}

let acting = false;

async function act(url, body, form) {
  if (acting) return;
  acting = true;
  document.body.ariaBusy = "true";
  try {
    const reply = await post(url, body);
    if (reply.tone !== "error") {
      form?.closest("dialog")?.close();
      if (form?.matches(".editor")) closeEditor(form);
      if (body.run && !url.endsWith("/cancel")) delete localStorage[`unticked-${body.run}`];
      if (reply.job) watch(reply.job);
      if (body.ticked) keepSelection([]);
      await show(reply.go ?? here(), { history: "pushState", within: !reply.go }).catch(() => {});
      if (reply.focus) document.getElementById(`e-${reply.focus}`)?.focus();
    }
    toast(reply);
  } finally {
    acting = false;
    document.body.ariaBusy = null;
  }
}

function confirmed(question) {
  const dialog = $("#confirm");
  $("p", dialog).textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.matches(".search")) {
    event.preventDefault();
    await search();
    $("[data-row]")?.focus();
  }
  if (form.method !== "post") return;
  event.preventDefault();
  const data = new FormData(form);
  const body = { ...Object.fromEntries(data), entry: data.getAll("entry") };
  // Only what is on the page is approved, also when all of it is ticked.
  if (form.matches(".choice")) delete body.all;
  if (form.matches(".editor")) {
    body.text = form.elements.text.value;
    for (const name of ["type", "when"]) if (body[name] === form.elements[name].defaultValue) delete body[name];
  }
  if (!form.dataset.confirm || (await confirmed(form.dataset.confirm))) act(form.action, body, form);
});

// Editing in place

const isTyped = (form) => [form.elements.text, form.elements.when].some((field) => field.value !== field.defaultValue);

function openEditor(holder, action) {
  if (!$(".editor", holder)) {
    const form = $("#editor").content.firstElementChild.cloneNode(true);
    form.action = `${content().dataset.actions}/${action}`;
    if (action === "edit") {
      const { id, base, type, text, when } = holder.dataset;
      $$("[data-new]", form).forEach((field) => field.remove());
      form.elements.text.defaultValue = JSON.parse(text);
      form.elements.type.defaultValue = type;
      form.elements.when.defaultValue = JSON.parse(when);
      // The save is merged against the revision that was on the page when editing began.
      for (const [name, value] of Object.entries({ id, base })) form.append(element("input", { type: "hidden", name, value }));
    }
    holder.append(form);
  }
  const text = $("textarea", holder);
  text.focus();
  text.setSelectionRange(text.value.length, text.value.length);
}

function closeEditor(form) {
  const holder = form.parentElement;
  form.remove();
  (holder.matches("[data-row]") ? holder : $("#add"))?.focus();
}

async function cancelEditor(form) {
  if (!isTyped(form) || (await confirmed("What you typed will be discarded."))) closeEditor(form);
}

function onEntry(button, action, more) {
  const { id, base } = button.closest("[data-id]").dataset;
  act(`${content().dataset.actions}/${action}`, { id, base, ...more });
}

const commands = {
  add: () => openEditor($("#new"), "add"),
  edit: (button) => openEditor(button.closest("[data-id]"), "edit"),
  pin: (button) => onEntry(button, "pin", { pin: button.ariaPressed === "true" ? "" : "yes" }),
  forget: (button) => onEntry(button, "forget"),
  cancel: (button) => cancelEditor(button.form),
  untick: () => keepSelection([]),
  close: (button) => button.closest("dialog").close(),
  menu: () => setMenu(!document.body.classList.contains("menu-open")),
  theme() {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const { dataset } = document.documentElement;
    dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
    localStorage.theme = dataset.theme === system ? "" : dataset.theme;
  },
};

function setMenu(open) {
  document.body.classList.toggle("menu-open", open);
  $(".menu").ariaExpanded = String(open);
  $(open ? "#scopes a" : ".menu").focus();
}

// The first click of a double-click changes the view, so the second would hit another button.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button, .button, .tool")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  { capture: true },
);

addEventListener("click", ({ target }) => {
  const button = target.closest("[data-do], [data-dialog]");
  if (button?.dataset.dialog) document.getElementById(button.dataset.dialog).showModal();
  else if (button) commands[button.dataset.do](button);
  else if (target === document.body && target.matches(".menu-open")) setMenu(false);
});

addEventListener("change", ({ target }) => {
  const { form } = target;
  if (target.id === "shortcuts") localStorage.shortcuts = target.checked ? "" : "off";
  if (target.matches(".filters select")) {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    show(form.action + (query.size ? `?${query}` : ""), { history: "pushState" }).catch(() => form.submit());
  }
  if (form?.id === "ticked") {
    const others = selection().filter((rev) => rev !== target.value);
    keepSelection(target.checked ? [...others, target.value] : others);
  }
  if (form?.matches(".choice")) {
    const boxes = $$("[name=entry]", form);
    if (target === form.elements.all) boxes.forEach((box) => (box.checked = target.checked));
    localStorage[ticksKey(form)] = JSON.stringify(boxes.filter((box) => !box.checked).map((box) => box.value));
    restoreTicks();
  }
});

// Only what was replayed can be armed.
addEventListener("input", ({ target }) => target.closest(".patterns") && $(".replay")?.remove());

// What was unticked in a held run is kept, by id, until the run is approved or rejected.

const ticksKey = (form) => `unticked-${form.dataset.ticks}`;

function restoreTicks() {
  const form = $(".choice");
  if (!form) return;
  const [{ all }, boxes] = [form.elements, $$("[name=entry]", form)];
  const unticked = new Set(JSON.parse(localStorage[ticksKey(form)] ?? "[]"));
  boxes.forEach((box) => (box.checked = !unticked.has(box.value)));
  const ticked = boxes.filter((box) => box.checked).length;
  all.checked = ticked === boxes.length;
  all.indeterminate = ticked > 0 && !all.checked;
  $("button", form).disabled = !ticked;
  $("button span", form).textContent = all.checked ? "Approve all" : `Approve ${ticked} of ${boxes.length}`;
}

restoreTicks();
addEventListener("pageshow", restoreTicks);
addEventListener("storage", restoreTicks);

// The revisions that were ticked in a timeline are kept, through its pages, until they are rolled back.

const selectionKey = () => `ticked-${content().dataset.scope}`;
const selection = () => JSON.parse(sessionStorage[selectionKey()] ?? "[]");

function keepSelection(revs) {
  sessionStorage[selectionKey()] = JSON.stringify(revs);
  restoreSelection();
}

function restoreSelection() {
  const form = $("#ticked");
  if (!form) return;
  const [revs, boxes] = [selection(), $$("[type=checkbox][name=rev]")];
  boxes.forEach((box) => (box.checked = revs.includes(box.value)));
  $$("[type=hidden]", form).forEach((field) => field.remove());
  for (const value of revs.filter((rev) => !boxes.some((box) => box.value === rev))) {
    form.append(element("input", { type: "hidden", name: "rev", value }));
  }
  $(".badge", form).textContent = revs.length;
  $(".badge", form).hidden = $("[data-do=untick]", form).hidden = !revs.length;
}

restoreSelection();
addEventListener("pageshow", restoreSelection);

// Search as you type

let pause;
let beforeSearch;

async function search() {
  clearTimeout(pause);
  const [words, { pathname }] = [$("#q").value, new URL($(".search").action)];
  const searching = location.pathname === pathname;
  if (!searching) beforeSearch = here();
  const url = words.trim() || !beforeSearch ? `${pathname}?${new URLSearchParams({ q: words })}` : beforeSearch;
  await show(url, { history: searching ? "replaceState" : "pushState", returning: url === beforeSearch }).catch(() => {});
}

// Esc returns to the view, and to the row, from which the search began.
let rowBeforeSearch;

async function leaveSearch() {
  const box = $("#q");
  if (beforeSearch && location.pathname === new URL($(".search").action).pathname) {
    box.value = "";
    await search();
  }
  (document.getElementById(rowBeforeSearch) ?? content()).focus({ preventScroll: true });
}

$("#q").addEventListener("input", () => {
  clearTimeout(pause);
  pause = setTimeout(search, 120);
});

// The keyboard

function step(by) {
  const rows = $$("[data-row]");
  const at = rows.indexOf(document.activeElement.closest("[data-row]"));
  const [top, bottom] = [$(".top").getBoundingClientRect().bottom, innerHeight];
  const isInView = (row) => row.getBoundingClientRect().bottom > top && row.getBoundingClientRect().top < bottom;
  // After scrolling, the keys go on from what is on the screen.
  const next = at >= 0 && isInView(rows[at]) ? rows[at + by] : (rows.find(isInView) ?? rows[0]);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

const TARGETS = { a: "#add", u: ".toast .undo", w: ".brand", "[": "[rel=prev]", "]": "[rel=next]", "?": "[data-dialog=keys]" };
const ON_ROW = { e: "[data-do=edit]", p: "[data-do=pin]", x: "[data-do=forget]" };

function shortcut({ key, target, ctrlKey, metaKey, altKey, repeat }) {
  const [editor, row] = [target.closest(".editor"), target.closest("[data-row]")];
  if (editor && key === "Escape") return () => cancelEditor(editor);
  if (editor && key === "Enter" && (ctrlKey || metaKey)) return () => editor.requestSubmit();
  if (key === "Escape" && document.body.matches(".menu-open")) return () => setMenu(false);
  if (target.id === "q" && key === "Escape") return leaveSearch;
  if (target.id === "q" && key === "ArrowDown") return () => step(1);
  if (editor || ctrlKey || metaKey || altKey || target.matches("input:not([type=checkbox]), select, textarea")) return null;
  if (key === "Enter") return target === row && (() => $("[data-open]", row)?.click());
  if (localStorage.shortcuts) return null;
  if (key === "/") return () => ((rowBeforeSearch = row?.id), $("#q").focus({ preventScroll: true }), $("#q").select());
  if (key === "j" || key === "k") return () => step(key === "j" ? 1 : -1);
  const found =
    (ON_ROW[key] && row && $(ON_ROW[key], row)) ||
    (TARGETS[key] && $(TARGETS[key])) ||
    $$("[data-key]").find((tab) => tab.dataset.key === key);
  return found && !repeat && (() => found.click());
}

addEventListener("keydown", (event) => {
  const run = !event.isComposing && !$("dialog[open]") && shortcut(event);
  if (!run) return;
  event.preventDefault();
  run();
});

$("#shortcuts").checked = !localStorage.shortcuts;

// Following the store

const watched = new Set(JSON.parse(sessionStorage.jobs ?? "[]"));
const nextCapture = new Map();
let timer;

function watch(job) {
  watched.add(job);
  sessionStorage.jobs = JSON.stringify([...watched]);
  schedule(50);
}

function schedule(delay) {
  clearTimeout(timer);
  timer = setTimeout(beat, delay);
}

async function beat() {
  try {
    if (!document.hidden && !acting) await follow();
    $("#toast-lost")?.remove();
  } catch {
    const notes = ["Run `gitmem ui` and open its link. This page then carries on."];
    if (!$("#toast-lost")) toast({ tone: "warn", message: "gitmem has stopped.", notes }, "toast-lost");
  }
  schedule(watched.size ? 250 : 1000);
}

async function follow() {
  const [{ dataset }, earlier] = [content(), [...watched]];
  const response = await fetch(`/pulse?${new URLSearchParams({ scope: dataset.scope })}`);
  const { token, edited, jobs } = await response.json();
  if (!response.ok) return;
  for (const scope of edited.filter((each) => Date.now() > (nextCapture.get(each) ?? 0))) {
    const reply = await post(`/${scope.replace(":", "/")}/do/capture`, {});
    // A store that cannot be written to stays edited, and is not asked again every second.
    if (reply.tone === "error" || !reply.message) nextCapture.set(scope, Date.now() + (reply.tone === "error" ? 60000 : 3000));
    toast(reply, "toast-capture");
  }
  // "5 min ago" grows old even when nothing changes.
  const aged = Date.now() - shownAt > 60000;
  const behind = isHeld() ? token !== (dataset.seen ?? dataset.token) : aged || token !== dataset.token;
  if (behind && !acting) await show(shown, { unasked: true });
  for (const job of jobs) {
    const message = job.kind === "sync" ? "Syncing…" : "Dreaming…";
    if (!job.reply) watched.add(job.id);
    if (watched.has(job.id)) toast(job.reply ?? { tone: "busy", message, notes: [job.progress].filter(Boolean), link: job.link }, `toast-${job.id}`);
    if (job.reply) watched.delete(job.id);
  }
  // A job that the server does not know belonged to an earlier launch.
  for (const id of earlier.filter((each) => !jobs.some((job) => job.id === each))) {
    watched.delete(id);
    document.getElementById(`toast-${id}`)?.remove();
  }
  sessionStorage.jobs = JSON.stringify([...watched]);
}

addEventListener("visibilitychange", () => schedule(0));
schedule(watched.size ? 0 : 500);
