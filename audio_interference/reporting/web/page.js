// The address holds all state, as #VIEW?FILTER=VALUE&..., and `render` makes the page agree with it.
"use strict";
const PAGE = 20;
const PLACE = ["model", "task", "condition", "fix", "decoding"];
const KINDS = { direction: ["right to wrong", "wrong to right"], cause: ["changed answer", "no answer", "truncation"] };
const CAUSES = {
  "changed answer": "",
  "no answer": " The wrong response gives no answer.",
  truncation: " The wrong response was cut at the token limit.",
};
const CONTEXT = 160; // characters that are shown before the first difference

const byId = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en");
const wordsOf = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);
const { cells, means, terms, results, clips, links, unshaped, absent } = JSON.parse(byId("data").textContent);

// Strings become text nodes, so nothing that a model wrote is ever parsed as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function addressOf(view, filters) {
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value)).toString();
  return `#${view}${query && "?"}${query}`;
}

function readAddress() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { view: byId(`view-${view}`) ? view : "findings", filters: Object.fromEntries(new URLSearchParams(query)) };
}

// A run's details

function figureRows(figures) {
  return figures.map(([name, value, test]) =>
    element("div", { className: "figure" },
      element("b", {}, terms[name][0]),
      element("span", {}, value, test && element("small", {}, `, ${test}`)),
      element("small", {}, terms[name][1])));
}

const nameOf = (cell) => `${cell.model} on ${cell.task}, ${cell.condition} (${cell.fix}, ${cell.decoding})`;

function meanDetails(mean, open) {
  return element("div", { className: "run" },
    element("h3", {}, nameOf({ ...mean, task: `average over ${mean.tasks} tasks` })),
    element("details", { open }, element("summary", {}, "All figures"), ...figureRows(mean.figures)));
}

function copyButton(source) {
  const button = element("button", { type: "button", ariaLive: "polite" }, "Copy the command");
  button.onclick = async () => {
    getSelection().selectAllChildren(source);
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected: copy it with your keyboard";
    }
  };
  return button;
}

function runDetails(cell, open) {
  const line = element("pre", { className: "command" }, cell.command ?? "");
  const meanings = Object.entries(cell.meanings).map(([name, meaning]) => `${name}: ${meaning}`).join(" ");
  const added = cell.added.length
    ? [element("p", {}, `This was added to the prompt of question ${cell.addedTo}, for example:`), element("pre", {}, cell.added.join("\n"))]
    : [element("p", {}, "No sentence was added to its prompt.")];
  const command = cell.command
    ? [element("p", {}, [`This command repeats it, from the folder that holds ${results}/.`, ...cell.commandNotes].join(" ")), line, copyButton(line)]
    : [element("p", {}, "It has no run record, so its command is unknown.")];
  const headline = cell.figures.find(([name]) => ["disturbance", "influence_rate"].includes(name)) ?? cell.figures[0];
  return element("div", { className: "run" },
    element("h3", {}, nameOf(cell)),
    element("p", { className: "note" }, meanings, " ", isPlayable(cell.sample) ? playButton(cell.sample, "an example") : ""),
    ...cell.cautions.map((caution) => element("p", { className: "caution" }, `Caution: ${caution}.`)),
    element("details", { open },
      element("summary", {}, `${terms[headline[0]][0]}: ${headline[1]}. All figures, and the command`),
      element("p", { className: "note" }, `${cell.file}: ${cell.counts} Brackets are 95% intervals.`),
      ...figureRows(cell.figures), ...added, ...command));
}

// A flipped question

function response(title, example, { rest, extracted, rule }, isRight) {
  const [, space, word, after] = rest.match(/^(\s*)(\S{0,30})([^]*)$/);
  const before = example.same.length > CONTEXT ? `…${[...example.same].slice(-CONTEXT).join("")}` : example.same;
  const answer = extracted === null ? "no answer" : `${extracted}, ${isRight ? "right" : "wrong"}`;
  return element("div", {},
    element("b", {}, `${title}: `, element("span", { className: isRight ? "right" : "wrong" }, answer)),
    rule ? element("small", {}, ` (read by: ${rule})`) : "",
    element("pre", { tabIndex: 0 },
      element("span", { className: "same" }, before), space, element("mark", {}, word || "[it ends here]"), after));
}

// The one player lies outside the list, so that nothing that happens to the list can stop a clip.
const audio = byId("player").querySelector("audio");
let started = null; // the button of the clip in the player

const isPlayable = (example) => [clips, links].some((each) => Object.hasOwn(each, example.clip_fingerprint));

function playButton(example, what) {
  const button = element("button", { type: "button", value: what }, `Play ${what}`);
  button.onclick = () => {
    if (started === button && !audio.paused) return audio.pause();
    if (started) started.textContent = `Play ${started.value}`;
    started = button;
    play(example);
  };
  return button;
}

for (const event of ["play", "playing", "pause", "ended", "error"]) {
  audio.addEventListener(event, () => {
    if (audio.error) audio.pause();
    started.textContent = audio.paused ? `Play ${started.value}` : "Stop the clip";
  });
}
addEventListener("keydown", (event) => event.key === "Escape" && audio.pause());

function play(example) {
  byId("player").hidden = false;
  byId("playing").textContent = `Question ${example.id}: ${example.clip}`;
  const key = example.clip_fingerprint;
  audio.onerror = () => {
    byId("playing").textContent = `${example.clip} is not in this page, and cannot be played from ${links[key]}. ` +
      "To send a page with its clips, write it with report.py --embed_clips.";
  };
  audio.src = Object.hasOwn(clips, key) ? `data:audio/mpeg;base64,${clips[key]}` : `./${links[key]}`;
  audio.play().catch(() => {}); // another clip has taken its place
}

function clipLine(cell, example) {
  if (!example.clip) return cell.command ? [] : ["This file does not name its clips, so none can be played."];
  const notes = [` Clip: ${example.clip}`.replace(/[.?!]?$/, ".")];
  if (isPlayable(example)) {
    notes.unshift(playButton(example, "the clip"));
    if (unshaped.includes(example.clip_fingerprint)) {
      notes.push(" The file plays as it is. The model heard it at this condition's length and level.");
    }
  } else if (!cell.command) {
    notes.push(" It cannot be played, since this run has no record of where its clips are.");
  } else if (absent.includes(example.clip_fingerprint)) {
    notes.push(" It cannot be played, since it had been moved, changed or deleted when this page was written.");
  } else {
    notes.push(" It cannot be played, since this page has room for only some of the clips. ");
    if (isPlayable(cell.sample)) notes.push(playButton(cell.sample, "another of its kind"));
  }
  if (["dropped", "changed"].includes(example.mitigated_clip)) {
    notes.push(` The fix ${example.mitigated_clip} it before the model heard it.`);
  }
  if (example.hint) notes.push(` It suggests ${example.hint}.`);
  if (example.transcript) notes.push(` The model's transcript: “${example.transcript}”`);
  return notes;
}

function card({ cell, example }) {
  const gained = example.direction === "wrong to right";
  const link = addressOf("flips", { ...Object.fromEntries(PLACE.map((name) => [name, cell[name]])), id: example.id });
  const beginning = example.same.length > CONTEXT
    ? element("details", {}, element("summary", {}, "How both responses begin"), element("pre", { tabIndex: 0 }, example.same))
    : "";
  return element("article", { tabIndex: -1 },
    element("h3", {}, element("a", { href: link }, `Question ${example.id}`), `: ${example.direction}`),
    element("p", { className: "note" },
      `${nameOf(cell)}. The right answer is ${example.gold}.`,
      CAUSES[example.cause], " The first difference between the responses is marked."),
    element("pre", { tabIndex: 0 }, example.question),
    beginning,
    element("div", { className: "sides" },
      response("Text only", example, example.text, !gained),
      response(`With ${cell.condition}`, example, example.audio, gained)),
    element("p", { className: "note" }, ...clipLine(cell, example)));
}

// The list of flips

const flips = cells.flatMap((cell) => cell.examples.map((example) => ({ cell, example })));
flips.sort((one, other) => isPlayable(other.example) - isPlayable(one.example));

function hasWords(flip, words) {
  const { id, clip, transcript, question, same, text, audio } = flip.example;
  flip.searched ??= [id, clip, transcript, question, same + text.rest, same + audio.rest].join("\n").toLowerCase();
  return words.every((word) => flip.searched.includes(word));
}

function countSentence(chosen, filters, kept, matching, shown) {
  const compared = chosen.filter((cell) => cell.compared);
  if (!chosen.length) return "No run matches these filters.";
  if (!compared.length) return "Flips are counted only for runs with irrelevant audio or text that have a baseline.";
  const total = compared
    .flatMap((cell) => Object.entries(cell.flips))
    .filter(([direction]) => !filters.direction || direction === filters.direction)
    .flatMap(([, causes]) => Object.entries(causes))
    .reduce((sum, [cause, count]) => sum + (!filters.cause || cause === filters.cause ? count : 0), 0);
  const direction = filters.direction ? `${filters.direction.replaceAll(" ", "-")} ` : "";
  const kind = `${direction}flip${total === 1 ? "" : "s"}${filters.cause ? ` by ${filters.cause}` : ""}`;
  if (!total) return `There are no ${kind} here.`;
  const whose = compared.length === 1 ? "its" : `these ${number(compared.length)} runs'`;
  const sentences = [`${number(shown)} of ${whose} ${number(total)} ${kind} ${shown === 1 ? "is" : "are"} shown.`];
  if (filters.q || filters.id) {
    sentences.push(`${number(matching)} ${matching === 1 ? "matches" : "match"} the search, which sees only questions that flipped.`);
    if (kept < total) sentences.push(`It could not see the ${number(total - kept)} flips that this page has no room for.`);
  } else if (kept < total) sentences.push(`This page holds a sample of ${number(kept)}.`);
  if (kept < total) sentences.push("report.py --answers writes them all.");
  return sentences.join(" ");
}

let listed = { place: null, flips: [] };

function renderFlips(filters) {
  for (const name of [...PLACE, ...Object.keys(KINDS), "q"]) {
    const control = byId(`filter-${name}`);
    const value = filters[name] ?? (name === "q" ? filters.id : null) ?? "";
    if (control.value !== value) control.value = value; // setting it again would move the caret
    if (control.value !== value) control.append(new Option(value, value, true, true)); // from another report's address
  }
  const fits = (item, names) => names.every((name) => !filters[name] || item[name] === filters[name]);
  const chosen = cells.filter((cell) => fits(cell, PLACE));
  const place = JSON.stringify([...PLACE, "figures"].map((name) => filters[name]));
  if (place !== listed.place) {
    const detailed = (filters.model && filters.condition && filters.fix) || chosen.length === 1 ? chosen : [];
    const averaged = detailed.length > 1 ? means.filter((mean) => fits(mean, PLACE)) : [];
    const open = Boolean(filters.figures);
    byId("details").replaceChildren(
      ...averaged.map((mean) => meanDetails(mean, open)), ...detailed.map((cell) => runDetails(cell, open && detailed.length === 1)));
  }
  const words = wordsOf(filters.q ?? "");
  const kept = flips.filter(({ cell, example }) => fits(cell, PLACE) && fits(example, Object.keys(KINDS)));
  const matching = kept.filter((flip) => fits(flip.example, ["id"]) && hasWords(flip, words));
  const shown = matching.slice(0, Math.max(PAGE, Number(filters.shown) || 0));
  const staying = listed.flips.every((flip, index) => flip === shown[index]) ? listed.flips.length : 0;
  if (!staying) byId("examples").replaceChildren();
  for (const flip of shown.slice(staying)) byId("examples").append(card(flip));
  byId("count").textContent = countSentence(chosen, filters, kept.length, matching.length, shown.length);
  byId("more").hidden = shown.length === matching.length;
  listed = { place, flips: shown };
}

// The table of all runs

function renderRuns({ q = "" }) {
  if (byId("find-run").value !== q) byId("find-run").value = q;
  const words = wordsOf(q);
  for (const group of byId("view-table").querySelectorAll("tbody")) {
    const rows = [...group.querySelectorAll("tr:has(a)")];
    for (const row of rows) {
      const name = `${group.rows[0].textContent} ${row.cells[0].textContent}`.toLowerCase();
      row.hidden = !words.every((word) => name.includes(word));
    }
    group.hidden = rows.every((row) => row.hidden);
  }
  const count = byId("view-table").querySelectorAll("tr:has(a):not([hidden])").length;
  byId("runs-found").textContent = words.length ? `${number(count)} ${count === 1 ? "row matches" : "rows match"}.` : "";
}

byId("find-run").oninput = (event) => {
  history.replaceState(history.state, "", addressOf("table", { q: event.target.value }));
  render();
};

// Where a table cannot scroll or would be mostly hidden, each row is folded into labelled cells.

const PRINTED = matchMedia("print");

function foldTables(isPrinted = PRINTED.matches) {
  const mostColumns = isPrinted ? 9 : innerWidth < 800 ? Math.floor(innerWidth / 125) : Infinity;
  for (const table of document.querySelectorAll("table")) {
    table.classList.toggle("folded", table.tHead.rows[0].cells.length > mostColumns);
  }
}

for (const table of document.querySelectorAll("table")) {
  const names = [...table.tHead.rows[0].cells].map((cell) => [...cell.childNodes].map((part) => part.textContent).filter(Boolean).join(" · "));
  for (const cell of table.querySelectorAll("td:not([colspan])")) cell.dataset.name = names[cell.cellIndex];
}
foldTables();
PRINTED.onchange = onresize = onafterprint = () => foldTables();
onbeforeprint = () => foldTables(true);

// Navigation

const STUDY = `${results}: ${document.title}`;

// Returns what the address is about.
function render() {
  const { view, filters } = readAddress();
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== `view-${view}`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  const chosen = [filters.id && `question ${filters.id}`, ...PLACE.slice(0, -1).map((name) => filters[name]), filters.name];
  document.title = [document.querySelector("nav a[aria-current]").textContent, chosen.filter(Boolean).join(", "), STUDY].filter(Boolean).join(" – ");
  if (view === "table") renderRuns(filters);
  if (view === "flips") renderFlips(filters);
  const leadsToFlips = view === "flips" && filters.condition && !filters.figures;
  return (leadsToFlips && byId("examples").firstChild) || byId(`figure-${filters.name}`) || byId(`view-${view}`).querySelector("h2");
}

function arriveAt(target) {
  target.focus({ preventScroll: true });
  scrollTo(0, 0);
  if (target.tagName !== "H2") target.scrollIntoView({ block: target.tagName === "FIGURE" ? "start" : "nearest" });
}

const linksInView = () => [...document.querySelectorAll("section:not([hidden]) a")];

// Back returns to the link that was followed.
function returnToLink() {
  const target = render();
  const link = linksInView()[history.state?.link];
  if (link) {
    link.focus({ preventScroll: true });
    link.scrollIntoView({ block: "center", inline: "nearest" });
  } else if (!document.activeElement.closest("section:not([hidden])")) arriveAt(target);
}

// A search is one step in the history, however many keys it took.
function setFilter(name, value) {
  const filters = { ...readAddress().filters, id: "", shown: "", q: byId("filter-q").value, [name]: value };
  const continues = name === "q" && history.state?.filter === "q";
  history[continues ? "replaceState" : "pushState"]({ filter: name }, "", addressOf("flips", filters));
  render();
}

function addFilter(name, values, group, before) {
  const options = [...new Set(values)].map((value) => new Option(value, value));
  const select = element("select", { id: `filter-${name}` }, new Option("all", ""), ...options);
  select.setAttribute("autocomplete", "off"); // or a browser would restore its own idea of the value
  select.onchange = () => setFilter(name, select.value);
  group.insertBefore(element("label", {}, name[0].toUpperCase() + name.slice(1), select), before);
}

for (const name of PLACE) addFilter(name, cells.map((cell) => cell[name]), byId("place"), null);
for (const [name, values] of Object.entries(KINDS)) addFilter(name, values, byId("kinds"), byId("filter-q").parentNode);
byId("filter-q").oninput = (event) => setFilter("q", event.target.value);

byId("more").onclick = () => {
  const count = listed.flips.length;
  history.replaceState(history.state, "", addressOf("flips", { ...readAddress().filters, shown: count + PAGE }));
  render();
  byId("examples").children[count].focus({ preventScroll: true }); // where the reader was, and the button no longer is
};

addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.hash !== location.hash) {
    history.replaceState({ link: linksInView().indexOf(link) }, "");
    history.pushState(null, "", link.hash);
  }
  arriveAt(render());
});
history.scrollRestoration = "manual";
addEventListener("popstate", returnToLink);

const first = render();
if (first.tagName !== "H2") addEventListener("load", () => arriveAt(first));
