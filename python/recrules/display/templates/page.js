// Draws a screenful of the table at a time. Names reach the document only as text nodes.
const ROWS = 50, EVENTS = 10, CONTEXT = 2;
const byId = (id) => document.getElementById(id);

const packed = atob(byId("data").textContent);
const bytes = new Uint8Array(packed.length);
for (let at = 0; at < bytes.length; at++) bytes[at] = packed.charCodeAt(at);
const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
const { names, rules, statuses } = data;

function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

const soft = (...children) => make("span", { class: "rr-soft" }, ...children);
const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const FORMS = {
  count: number,
  ratio: (value) => value.toFixed(2),
  share: (value) => `${value % 1 ? Math.min(Math.max(100 * value, 0.1), 99.9).toFixed(1) : 100 * value}%`,
};

function name(text, width, style) {
  const tail = Math.floor(width / 3), long = text.length > width;
  const shown = long ? `${text.slice(0, width - tail - 1)}…${text.slice(-tail)}` : text;
  return make("code", { class: style, title: long ? text : undefined }, shown);
}

// The table

const STATUSES = { broken: "rr-bad", unseen: "rr-bad", "no news": "", undecided: "", holds: "rr-good", "not triggered": "" };
const all = rules.map((_, row) => row);
const numberOf = (row) => (data.numbers ? data.numbers[row] : row);
const view = { order: all, rows: all, start: 0, chosen: null };

// Events in time order. `sizes` groups them into itemsets.
function side(events, limit, sizes = events.map(() => 1)) {
  const parts = [];
  let at = 0;
  for (const size of sizes) {
    if (at) parts.push(soft(` ${data.then} `));
    if (at >= limit) return [...parts, soft(`${number(events.length - at)}\u00a0more`)];
    const items = events.slice(at, (at += size)).flatMap((event) => [" ", name(names[event], 14 * limit, "rr-event")]).slice(1);
    parts.push(...(size > 1 ? [soft("{"), ...items, soft("}")] : items));
  }
  return parts;
}

function ruleCell(row, limit = EVENTS) {
  const [kind, premise, consequent, sizes] = rules[row];
  const arrow = kind in data.words && make("span", { class: "rr-arrow", "data-kind": kind }, data.words[kind][0]);
  return [...side(premise, limit, sizes), " ", arrow, " ", ...side(consequent, limit)];
}

const alphabetical = [];
const collate = new Intl.Collator("en", { numeric: true }).compare;
[...names.keys()].sort((a, b) => collate(names[a], names[b])).forEach((event, place) => (alphabetical[event] = place));
const compareSides = (a, b) => {
  const at = a.findIndex((event, at) => event !== b[at]);
  return at < 0 || at >= b.length ? a.length - b.length : alphabetical[a[at]] - alphabetical[b[at]];
};
const statusRank = (row) => Object.keys(STATUSES).indexOf(statuses[row]);

const columns = [
  { title: "#", hint: "The order of the result", style: "rr-number rr-soft", compare: (a, b) => a - b,
    cell: (row) => String(numberOf(row) ?? "") },
  statuses && { title: "status", compare: (a, b) => statusRank(a) - statusRank(b),
    cell: (row) => make("span", { class: `rr-badge ${STATUSES[statuses[row]]}` }, statuses[row]) },
  { title: data.noun, style: "wide", cell: ruleCell,
    compare: (a, b) => compareSides(rules[a][1], rules[b][1]) || compareSides(rules[a][2], rules[b][2]) },
  ...data.columns.map(([title, form, hint, values]) => ({
    title, hint, style: "rr-number", descending: true,
    cell: (row) => (values[row] === null ? "-" : FORMS[form](values[row])),
    compare: (a, b) => (values[a] ?? -1) - (values[b] ?? -1),
  })),
].filter(Boolean);

function sort(column, header) {
  const was = header.getAttribute("aria-sort"), descending = was ? was === "ascending" : column.descending;
  for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  view.order = all.toSorted(descending ? (a, b) => column.compare(b, a) : column.compare);
  filter();
}

// Each term is looked for once in each name, and then a rule is a few lookups.
function filter() {
  const terms = [...byId("search").value.toLowerCase().matchAll(/(-(?=\S))?(?:"([^"]*)"?|(\S+))/g)];
  const tests = terms.map(([, without, phrase, word]) => {
    const text = phrase ?? word, hits = names.map((each) => each.toLowerCase().includes(text));
    const hit = (event) => hits[event];
    return (row) => {
      const [kind, premise, consequent] = rules[row];
      return !without === (premise.some(hit) || consequent.some(hit) || kind === text || statuses?.[row] === text);
    };
  });
  if (view.chosen) tests.push(view.chosen);
  view.rows = view.order.filter((row) => tests.every((test) => test(row)));
  draw(0);
}

function draw(start) {
  const shown = view.rows.slice(start, start + ROWS), total = view.rows.length;
  view.start = start;
  byId("table").tBodies[0].replaceChildren(...shown.map(tableRow));
  byId("count").value = total ? `${number(start + 1)}–${number(start + shown.length)} of ${number(total)}` : `No ${data.noun}s`;
  byId("previous").disabled = !start;
  byId("next").disabled = start + ROWS >= total;
  if (byId("rules").getBoundingClientRect().top < 0) byId("rules").scrollIntoView();
}

function tableRow(row) {
  const toggle = () => {
    const open = element.ariaExpanded === "true";
    element.ariaExpanded = String(!open);
    if (open) element.nextSibling.remove();
    else element.after(make("tr", { class: "evidence" }, make("td", { colspan: columns.length }, evidence(row))));
  };
  const element = make("tr", {
    class: "row", tabindex: 0, "aria-expanded": false,
    onclick: ({ isTrusted }) => void ((!isTrusted || getSelection().isCollapsed) && toggle()),
    onkeydown: (key) => void (key.key === "Enter" && toggle()),
    onmouseenter: () => light(numberOf(row)),
    onmouseleave: () => light(null),
  }, columns.map((column) => make("td", { class: column.style }, column.cell(row))));
  return element;
}

// Evidence

function evidence(row) {
  const [kind, ...sides] = rules[row], isRule = kind in data.words;
  const spelled = sides.map((events) => events.map((event) => `“${names[event]}”`).join(" then "));
  const sentence = isRule
    ? make("p", { class: "sentence" }, data.words[kind][1].replaceAll("{}", () => spelled.shift()))
    : make("p", {}, ruleCell(row, Infinity));
  if (!data.evidence) return [sentence, isRule && soft("These rules are not tied to any data, so there is no evidence to show.")];

  const [[, triggering, places, violating, undecided], violations, example] = data.evidence[row];
  const tally = isRule
    ? `Triggered in ${counted(triggering, "sequence")}, and broken in ${violating ? number(violating) : "none"}.`
    : `Occurs in ${counted(triggering, "sequence")}.`;
  const summary = (data.summaries?.[row] ?? tally) + (undecided ? ` Undecided: ${counted(undecided, "trigger")}.` : "");
  const broken = make("div", {});
  const show = (at) => broken.replaceChildren(...exhibit(row, violations[at], isRule ? "breaks it" : "holds it"));
  if (violations.length) show(0);
  const options = violations.map(([sequence, at]) => make("option", {}, `sequence ${data.sequences[sequence][0]}, position ${at}`));
  const picker = places > 1 && make("p", {},
    soft(`${places > violations.length ? `The first ${violations.length} of ` : ""}${counted(places, isRule ? "violation" : "occurrence")}: `),
    make("select", { "aria-label": "Which to show", onchange: ({ target }) => show(target.selectedIndex) }, options));
  const beside = [violations.length && broken, example && make("div", {}, exhibit(row, example, "obeys"))];
  return [sentence, make("p", {}, soft(summary)), picker, make("div", { class: "rr-beside" }, beside)];
}

function exhibit(row, [sequence, position, matched, reached, missing], verb) {
  const [kind, , consequent] = rules[row], [id, steps] = data.sequences[sequence];
  const marks = new Map([...matched.map((at) => [at, "premise"]), ...reached.map((at) => [at, "consequent"])]);
  marks.set(position, kind === "unseen" ? "unseen" : "trigger");
  if (kind === "pattern") for (const at of matched) marks.set(at, "match");
  const [, , file, line] = steps.find(([at]) => at === position);
  const hasLines = steps.some((step) => step[3] !== line);

  const stepRow = ([at, event, itsFile, itsLine]) => make("tr", { "data-mark": marks.get(at) },
    make("td", { class: "rr-number rr-soft" }, String(at)),
    make("td", {}, name(names[event], 300)),
    make("td", { class: "rr-number rr-mark" }, marks.get(at)),
    make("td", { class: "rr-number rr-soft" }, itsFile !== file ? name(`${data.files[itsFile]}:${itsLine}`, 30) : hasLines && `line ${itsLine}`));
  // A gap opens if the page holds all of its steps.
  const gap = (count, held) => {
    if (count === 1 && held.length) return stepRow(held[0]);
    const text = `⋮ ${counted(count, "event")}`, open = () => element.replaceWith(...held.map(stepRow));
    const element = make("tr", {}, make("td", {}), make("td", { colspan: 3 }, count === held.length ? make("button", { onclick: open }, text) : soft(text)));
    return element;
  };
  const rows = [];
  let next = 0, skipped = [];
  for (const step of steps) {
    const [at] = step;
    if (at && step !== steps.at(-1) && !marks.has(at) && Math.abs(at - position) > CONTEXT) {
      skipped.push(step);
      continue;
    }
    rows.push(at > next && gap(at - next, skipped), stepRow(step));
    [next, skipped] = [at + 1, []];
  }
  if (missing !== null && kind !== "pattern") {
    const back = kind.endsWith("before"), nearest = reached.at(back ? 0 : -1) ?? position;
    const [start, end] = kind.startsWith("paired") ? [back ? "no earlier" : "no later", "is left for"] : ["no", back ? "comes before" : "follows"];
    rows[back ? "unshift" : "push"](make("tr", { "data-mark": "missing" },
      make("td", { class: "rr-number rr-mark" }, "✕"),
      make("td", { class: "rr-mark", colspan: 3 }, `${start} `, name(names[consequent[missing]], 300), ` ${end} position ${nearest}`)));
  }
  const source = data.files[file] && make("div", { class: "rr-source" }, name(`${data.files[file]}:${line}`, 200));
  const heading = make("div", {}, "Sequence ", make("b", {}, name(id, 48)), ` ${verb}`, source);
  return [heading, make("table", { class: "rr-steps" }, make("tbody", {}, rows))];
}

// The graph

const arrows = [...document.querySelectorAll("[data-rules]")].map((shape) => [shape, new Set(shape.dataset.rules.split(" ").map(Number))]);

function light(rule) {
  for (const [shape, held] of arrows) shape.classList.toggle("lit", held.has(rule));
}

function choose(test, text) {
  view.chosen = test;
  Object.assign(byId("chosen"), { hidden: !test, textContent: `✕ ${text}` });
  byId("search").value = "";
  filter();
  byId("search").scrollIntoView({ block: "nearest" });
}

for (const [shape, held] of arrows) {
  shape.onclick = () => {
    choose((row) => held.has(numberOf(row)), "one arrow");
    document.querySelector(".row").click();
  };
}
for (const shape of document.querySelectorAll("[data-event]")) {
  const event = Number(shape.dataset.event);
  shape.onclick = () => choose((row) => rules[row][1].includes(event) || rules[row][2].includes(event), names[event]);
}
byId("enlarge")?.addEventListener("click", ({ target }) => {
  target.ariaPressed = String(document.querySelector("main").classList.toggle("enlarged"));
});

for (const column of columns) {
  const header = make("th", { class: column.style, title: column.hint }, make("button", { onclick: () => sort(column, header) }, column.title));
  byId("table").tHead.rows[0].append(header);
}
byId("search").oninput = filter;
byId("chosen").onclick = () => choose(null);
byId("previous").onclick = () => draw(view.start - ROWS);
byId("next").onclick = () => draw(view.start + ROWS);
filter();
byId("rules").ariaBusy = "false";
