// Text from the results reaches the page only as text nodes and attributes, never as markup.

const CASES_AT_ONCE = 50;
const ROWS_AT_ONCE = 40;
const SHARED = "in larger graphs";

const index = JSON.parse(document.getElementById("index").textContent);
const caseBlocks = document.querySelectorAll("script.cases");
const form = document.getElementById("filters");
const rows = document.getElementById("rows");
const ops = index.ops.map(([name, tallies], position) => ({ name, position, tallies: tallies.map(unpackTally) }));

// Data

function unpackTally([column, precision, dtype, outcome, fresh, shared, count]) {
  return { column, precision, dtype, outcome, fresh, shared, count };
}

function unpackCase([column, precision, dtype, outcome, fresh, shared, name, id, message, reason, rerun, bundle]) {
  return { column, precision, dtype, outcome, fresh, shared, count: 1, name, id, message, reason, rerun, bundle };
}

function casesOf(op) {
  return (op.cases ??= JSON.parse(caseBlocks[op.position].textContent).map(unpackCase));
}

const total = (items) => items.reduce((sum, item) => sum + item.count, 0);
const passes = (item) => item.outcome === "pass";
const inColumn = (items, column) => items.filter((item) => item.column === column);
const severity = (item) => Object.keys(index.statuses).indexOf(index.statusOf[item.outcome]);
const passed = (items) => `${total(items.filter(passes))}/${total(items)}`;

function statusOf(items) {
  const found = new Set(items.map((item) => index.statusOf[item.outcome]));
  if (found.size === 2 && found.has("pass") && found.has("unsupported")) return "partial";
  return Object.keys(index.statuses).find((status) => found.has(status));
}

// A failure in a larger graph may be another op's, so an op's own cases decide wherever it has any.
function deciding(items) {
  const own = items.filter((item) => !item.shared);
  return own.length ? own : items;
}

// Filters

function readView() {
  const view = Object.fromEntries(new FormData(form));
  const query = view.search.trim().toLowerCase();
  const namesAnOp = ops.some((op) => op.name.toLowerCase().includes(query));
  return {
    ...view,
    opQuery: namesAnOp ? query : "",
    caseQuery: namesAnOp ? "" : query,
    columns: view.column ? [view.column] : index.columns,
    dtypes: view.dtype ? [view.dtype] : index.dtypes,
  };
}

function inScope(items, view) {
  return items.filter((item) => ["column", "precision", "dtype"].every((key) => !view[key] || item[key] === view[key]));
}

function mentions(item, query) {
  return [item.name, item.id, item.message, item.reason].some((text) => text?.toLowerCase().includes(query));
}

function isShown(op, view) {
  const tallies = inScope(op.tallies, view);
  if (!op.name.toLowerCase().includes(view.opQuery)) return false;
  // An op that was asked for by name stays, to say that it was not run in this dtype.
  if (!tallies.length) return Boolean(view.opQuery) && !view.show;
  if (view.caseQuery && !inScope(casesOf(op), view).some((item) => mentions(item, view.caseQuery))) return false;
  if (view.show === "new") return tallies.some((item) => item.fresh);
  if (view.show === "failing") return !tallies.every(passes);
  return !view.show || view.columns.some((column) => statusOf(deciding(inColumn(tallies, column))) === view.show);
}

// Pieces

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function symbol(status) {
  return element("span", `mark ${status}`, index.statuses[status]);
}

function mark(items, label) {
  const status = statusOf(items);
  const node = status ? symbol(status) : element("span", "mark");
  node.classList.toggle("fresh", items.some((item) => item.fresh));
  node.title = status ? `${label}: ${status}, ${passed(items)} pass` : `${label}: not run`;
  node.role = "img";
  return node;
}

function lazyDetails(className, summary, content) {
  const node = element("details", className, summary);
  node.addEventListener("toggle", () => node.append(content()), { once: true });
  return node;
}

// The table

function verdict(items) {
  const decisive = deciding(items);
  const status = statusOf(decisive);
  if (!status) return element("span", "verdict", "not run");
  const starred = decisive[0].shared || items.some((item) => item.shared && !passes(item));
  const word = element("b", "", status, starred && "*");
  return element("span", `verdict ${status}`, word, status !== "unsupported" && element("small", "", passed(decisive)));
}

function opCell(items, column, view) {
  const byDtype = Map.groupBy(items, (item) => item.dtype);
  const marks = view.dtypes.map((dtype) => {
    const node = mark(deciding(byDtype.get(dtype) ?? []), `${dtype} on ${column}`);
    node.dataset.dtype = dtype;
    return node;
  });
  return element("span", "cell", verdict(items), ...marks);
}

function opRow(op, view) {
  const tallies = inScope(op.tallies, view);
  const name = Object.assign(element("span", "name", op.name), { title: op.name });
  const cells = view.columns.map((column) => opCell(inColumn(tallies, column), column, view));
  const summary = element("summary", "row", name, ...cells);
  let clickedDtype;
  summary.addEventListener("click", (event) => (clickedDtype = event.target.dataset.dtype));
  return lazyDetails("op", summary, () => inside(op, view, clickedDtype));
}

function headRow(view) {
  const labels = () => view.dtypes.map((dtype) => element("span", "dtype", dtype));
  const cells = view.columns.map((column) => element("span", "cell", element("span", "verdict", column), ...labels()));
  return [element("span", "name", "Op"), ...cells];
}

// An open op

function inside(op, view, clickedDtype) {
  const groups = Map.groupBy(inScope(casesOf(op), view), (item) => (item.shared ? SHARED : item.dtype));
  const isWanted = (item) => (!view.caseQuery || mentions(item, view.caseQuery)) && (view.show !== "new" || item.fresh);
  const names = [...index.dtypes, SHARED].filter((name) => groups.get(name)?.some(isWanted));
  const nodes = names.map((name) => {
    const cases = groups.get(name);
    const node = lazyDetails("group", groupRow(name, cases, view), () => caseList(cases.filter(isWanted)));
    node.open = names.length === 1 || name === clickedDtype;
    return node;
  });
  return element("div", "inside", ...nodes);
}

function groupRow(name, cases, view) {
  const cells = view.columns.map((column) => {
    const byPrecision = Map.groupBy(inColumn(cases, column), (item) => item.precision);
    const parts = index.precisions.filter((precision) => byPrecision.has(precision)).map((precision) => {
      const items = byPrecision.get(precision);
      return element("span", "", mark(items, precision), ` ${precision} ${statusOf(items)} ${passed(items)}`);
    });
    return element("span", "cell", ...parts);
  });
  return element("summary", "row", element("span", "name", name), ...cells);
}

function caseList(cases) {
  const waiting = cases.toSorted((a, b) => b.fresh - a.fresh || severity(a) - severity(b));
  const more = element("button", "more");
  const list = element("div", "", more);
  const showMore = () => {
    more.before(...waiting.splice(0, CASES_AT_ONCE).map(caseEntry));
    more.textContent = `Show more (${waiting.length} left)`;
    more.hidden = !waiting.length;
  };
  more.addEventListener("click", showMore);
  showMore();
  return list;
}

function caseEntry(item) {
  const target = element("span", "quiet", `${item.column} ${item.precision}`);
  const title = element("p", "", mark([item], item.column), element("b", "", item.outcome), target);
  title.append(element("code", "", item.id ?? item.name));
  if (passes(item)) return element("div", "case", title);
  return element(
    "div",
    `case failure ${index.statusOf[item.outcome]}`,
    title,
    item.message && element("pre", "", item.message),
    item.fresh ? element("p", "new", "Not a known failure") : element("p", "quiet", `Known: ${item.reason ?? "no reason given"}`),
    item.bundle && element("p", "quiet", "Bundle:", element("code", "", item.bundle)),
    item.rerun && rerunLine(item.rerun),
  );
}

function rerunLine(command) {
  const copy = element("button", "", "Copy");
  copy.addEventListener("click", () => navigator.clipboard.writeText(command).then(() => (copy.textContent = "Copied")));
  // Browsers offer no clipboard to a page served over plain HTTP. A click on the command selects it.
  copy.hidden = !navigator.clipboard;
  return element("div", "rerun", element("code", "", command), copy);
}

// The cards

function shares(column, view) {
  const scope = { ...view, column };
  const statuses = ops.map((op) => statusOf(deciding(inScope(op.tallies, scope))));
  const byStatus = Map.groupBy(statuses, (status) => status);
  const bar = element("div", "bar");
  const counts = element("p", "counts", element("span", "quiet", `${view.dtype} ${view.precision} ops:`));
  for (const status of Object.keys(index.statuses).reverse().filter((status) => byStatus.has(status))) {
    const count = byStatus.get(status).length;
    bar.appendChild(element("span", status)).style.flex = count;
    counts.append(element("span", "", symbol(status), element("b", "", ` ${count} `), status));
  }
  return [bar, counts];
}

// Drawing

let nextRows;

// The first screen is drawn at once and the rest between frames, so that typing is never held up.
function drawRows(waiting, view) {
  rows.append(...waiting.splice(0, ROWS_AT_ONCE).map((op) => opRow(op, view)));
  rows.ariaBusy = String(waiting.length > 0);
  if (waiting.length) nextRows = setTimeout(drawRows, 20, waiting, view);
}

function draw() {
  const view = readView();
  const shown = ops.filter((op) => isShown(op, view));
  const board = document.getElementById("board");
  board.style.setProperty("--columns", view.columns.length);
  board.style.setProperty("--dtypes", view.dtypes.length);
  document.getElementById("head").replaceChildren(...headRow(view));
  document.querySelectorAll(".shares").forEach((node, at) => node.replaceChildren(...shares(index.columns[at], view)));
  form.elements.count.value = `${shown.length} of ${ops.length} ops${view.caseQuery && " have such a case"}`;
  clearTimeout(nextRows);
  rows.replaceChildren();
  drawRows([...shown], view);
  if (shown.length === 1) rows.firstChild.open = true;
}

// The filters are kept in the address, so that a view can be linked to.
function saveAndDraw() {
  history.replaceState(null, "", `#${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`);
  draw();
}

function loadAndDraw() {
  const saved = new URLSearchParams(location.hash.slice(1));
  for (const field of form.querySelectorAll("[name]")) {
    field.value = saved.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  draw();
}

for (const [name, values] of Object.entries({ dtype: index.dtypes, column: index.columns, precision: index.precisions })) {
  form.elements[name].append(...values.map((value) => new Option(value, value)));
}
form.addEventListener("input", saveAndDraw);
form.addEventListener("submit", (event) => event.preventDefault());
document.getElementById("show-new")?.addEventListener("click", () => (location.hash = "show=new"));
addEventListener("hashchange", loadAndDraw);
loadAndDraw();
