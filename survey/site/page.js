const PAGE = 200;
const CLASSES = ["family", "platform", "origin"];
const byId = (id) => document.getElementById(id);
const fields = byId("controls").elements;
const collator = new Intl.Collator("en", { numeric: true });
let limit = PAGE;

function offer(name, choices) {
  fields[name].replaceChildren(...choices.map(([value, label]) => new Option(label, value)));
}

function chosenRows() {
  const words = fields.search.value.toLowerCase().split(/\s+/);
  const rows = data.rows.filter(
    (row) =>
      CLASSES.every((key) => !fields[key].value || row.values[key] === fields[key].value) &&
      (!fields.has.value || fields.has.value in row.values) &&
      words.every((word) => row.words.includes(word)),
  );
  const key = fields.sort.value.replace(/^-/, "");
  if (!columns.has(key)) return rows;
  const sign = fields.sort.value.startsWith("-") ? -1 : 1;
  const compare = columns.get(key).numeric ? (a, b) => a - b : collator.compare;
  const known = rows.filter((row) => key in row.values);
  known.sort((a, b) => sign * compare(a.values[key], b.values[key]));
  return known.concat(rows.filter((row) => !(key in row.values)));
}

function showDetails(row) {
  const lines = data.columns
    .filter(({ key }) => key in row.values && key !== "name")
    .map(({ key, heading }) => {
      const cells = row.figures[key]?.map((text) => html("td", {}, text));
      return html("tr", {}, html("th", {}, heading), cells ?? html("td", { colspan: 3 }, textOf(row, key)));
    });
  byId("details").replaceChildren(
    html("h2", {}, row.values.name),
    row.link ? html("p", {}, html("a", { href: row.link }, row.link)) : "",
    html("table", {}, lines),
    html("p", {}, html("button", { onclick: () => byId("details").close() }, "Close")),
  );
  byId("details").showModal();
  byId("details").scrollTop = 0;
}

function headingOf({ key, heading, numeric }) {
  const order = { [key]: "ascending", [`-${key}`]: "descending" }[fields.sort.value];
  const sort = order === "ascending" ? `-${key}` : key;
  const button = html("button", { id: `sort-${key}`, onclick: () => change({ sort }) }, heading);
  return html("th", { class: numeric && "numeric", "aria-sort": order }, button);
}

function cellOf(row, { key, numeric }) {
  const text = key === "name" ? row.name : textOf(row, key);
  if (key === "name") return html("td", {}, html("button", { onclick: () => showDetails(row) }, text));
  const [, provenance, source] = row.figures[key] ?? [];
  const style = numeric ? "numeric" : text.length < 24 && "short";
  const attributes = { class: style, title: provenance && `${provenance}: ${source}` };
  return html("td", attributes, text, provenance && html("sup", {}, data.marks[provenance]));
}

function draw() {
  const [rows, focused] = [chosenRows(), document.activeElement.id];
  const shown = data.sets[fields.columns.value]
    .filter((key) => rows.some((row) => key in row.values))
    .map((key) => columns.get(key));
  const lines = rows.slice(0, limit).map((row) => html("tr", {}, shown.map((each) => cellOf(row, each))));
  byId("rows").replaceChildren(
    html("thead", {}, html("tr", {}, shown.map(headingOf))),
    html("tbody", {}, lines),
  );
  byId("count").textContent = `${rows.length} of ${data.rows.length} rows`;
  byId("more").hidden = rows.length <= limit;
  byId("scatter").replaceChildren(...scatter(rows, fields.x.value, fields.y.value, showDetails));
  byId("map").replaceChildren(...familyMap(rows, change));
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

// The choices are kept in the address, so that a view can be passed on as a link.
function change(choices) {
  for (const [name, value] of Object.entries(choices)) {
    const field = fields.namedItem(name);
    if (field && (!field.options || [...field.options].some((each) => each.value === value))) {
      field.value = value;
    }
  }
  const state = [...new FormData(byId("controls"))].filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(state)}`);
  limit = PAGE;
  draw();
}

function followAddress() {
  change(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
}

for (const row of data.rows) {
  row.words = Object.keys(row.values).map((key) => textOf(row, key)).join(" ").toLowerCase();
}
for (const key of CLASSES) {
  const names = [...new Set(data.rows.map((row) => row.values[key]).filter(Boolean))].sort();
  offer(key, [["", "all"], ...names.map((name) => [name, name])]);
}
const figures = data.columns.filter(({ key }) => data.rows.some((row) => key in row.figures));
offer("has", [["", "anything"], ...figures.map(({ key, heading }) => [key, heading])]);
offer("columns", Object.keys(data.sets).map((name) => [name, name]));
offer("y", Object.entries(data.rates).filter(([key]) => columns.has(key)));
offer("x", Object.entries(data.costs).filter(([key]) => columns.has(key)));
byId("controls").addEventListener("input", () => change({}));
byId("controls").addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", () => {
  limit *= 2;
  draw();
});
addEventListener("hashchange", followAddress);
followAddress();
