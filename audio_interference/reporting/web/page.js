// The address holds all state, as #VIEW?FILTER=VALUE&..., and `render` makes the page agree with it.
"use strict";
const PAGE = 20;
const PLACE = ["model", "task", "condition", "decoding"];
const KINDS = { direction: ["right to wrong", "wrong to right"], cause: ["changed answer", "no answer", "truncation"] };
const CAUSES = {
  "changed answer": "",
  "no answer": " The wrong response gives no answer.",
  truncation: " The wrong response was cut at the token limit.",
};
const CONTEXT = 160; // characters that are shown before the first difference

const byId = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en");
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

function meanDetails({ model, tasks, condition, decoding, figures }) {
  return element("div", { className: "run" },
    element("h3", {}, `${model} on average over ${tasks} tasks, ${condition} (${decoding})`), ...figureRows(figures));
}

function runDetails(cell, isOnly) {
  const added = cell.added.length
    ? [element("p", {}, `This was added to the prompt of question ${cell.addedTo}, for example:`), element("pre", {}, cell.added.join("\n"))]
    : [element("p", {}, "No sentence was added to its prompt.")];
  const command = cell.command
    ? [element("p", {}, [`This command repeats it, from the folder that holds ${results}/.`, ...cell.commandNotes].join(" ")), element("pre", { className: "command" }, cell.command)]
    : [element("p", {}, "It has no run record, so its command is unknown.")];
  const headline = cell.figures.find(([name]) => ["disturbance", "influence_rate"].includes(name)) ?? cell.figures[0];
  return element("div", { className: "run" },
    element("h3", {}, `${cell.model} on ${cell.task}, ${cell.condition} (${cell.decoding})`),
    ...cell.cautions.map((caution) => element("p", { className: "caution" }, `Caution: ${caution}.`)),
    element("details", { open: isOnly },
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
function play(example) {
  const audio = byId("player").querySelector("audio");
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
  if ([clips, links].some((each) => Object.hasOwn(each, example.clip_fingerprint))) {
    notes.unshift(element("button", { type: "button", onclick: () => play(example) }, "Play the clip"));
    if (unshaped.includes(example.clip_fingerprint)) {
      notes.push(" The file plays as it is. The model heard it at this condition's length and level.");
    }
  } else if (!cell.command) {
    notes.push(" It cannot be played, since this run has no record of where its clips are.");
  } else if (absent.includes(example.clip_fingerprint)) {
    notes.push(" It cannot be played, since it had been moved, changed or deleted when this page was written.");
  } else {
    notes.push(" It cannot be played, since this page has room for only some of the clips.");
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
      `${cell.model} on ${cell.task}, ${cell.condition} (${cell.decoding}). The right answer is ${example.gold}.`,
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
  if (kept < total) sentences.push(`This page holds a sample of ${number(kept)}; influence_rate.py --details lists them all.`);
  if (matching < kept) sentences.push(`${number(matching)} ${matching === 1 ? "matches" : "match"} the search.`);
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
  const place = JSON.stringify(PLACE.map((name) => filters[name]));
  if (place !== listed.place) {
    const detailed = (filters.model && filters.condition && filters.decoding) || chosen.length === 1 ? chosen : [];
    const averaged = detailed.length > 1 ? means.filter((mean) => fits(mean, PLACE)) : [];
    byId("details").replaceChildren(...averaged.map(meanDetails), ...detailed.map((cell) => runDetails(cell, detailed.length === 1 && !filters.id)));
  }
  const words = (filters.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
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

// Navigation

function render() {
  const { view, filters } = readAddress();
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== `view-${view}`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  if (view === "flips") renderFlips(filters);
  return byId(`figure-${filters.name}`) ?? byId(`view-${view}`).querySelector("h2");
}

function arriveAt(target) {
  target.focus({ preventScroll: true });
  if (target.tagName === "FIGURE") target.scrollIntoView();
  else scrollTo(0, 0);
}

// A search is one step in the history, however many keys it took.
function setFilter(name, value) {
  const filters = { ...readAddress().filters, id: "", shown: "", q: byId("filter-q").value, [name]: value };
  const continues = name === "q" && history.state === "q";
  history[continues ? "replaceState" : "pushState"](name, "", addressOf("flips", filters));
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
  if (link.hash !== location.hash) history.pushState(null, "", link.hash);
  arriveAt(render());
});
addEventListener("popstate", render);

const first = render();
if (first.tagName === "FIGURE") addEventListener("load", () => arriveAt(first));
