// What each kind of finding rests on. A citation names a section, the keys of its cells,
// and for a table how to find their row. The place {finding: N} brings them forward below the
// finding's own words, and marks those that it quotes. A share that no cell holds is marked in the
// finding's calculation. A citation that `isRepeated` is shown at the finding's other sections too.
import {addressOf, withPlace} from "./address.js";
import {columnOf, groupBy, isShown, largest, recordOf, report, rowsOf, sectionOf} from "./data.js";
import {fill, html, prose} from "./dom.js";
import {showCell} from "./format.js";
import {isAtPlaceOf} from "./links.js";

const FIGURE = /((?<![\w.,])\d[\d,]*(?:\.\d+)?(?:%|×| (?:[mµn]?s|[KMGTP]iB|B)\b))/;

export const NOTHING_CITED = {columns: [], marked: []};

const firstRow = (rows) => rows[0];
const rowAtPlace = (rows, finding) => rows.find((row) => isAtPlaceOf(finding, row));
const rowWithMost = (key) => (rows) => {
  const most = largest(rows.map((row) => row[key]));
  return rows.find((row) => row[key] === most);
};
const rowNamedIn = (key) => (rows, {evidence}) => rows.find((row) => evidence.includes(row[key]));
const rowOfThread = (rows, {evidence}) =>
  rows.find(({rank, thread}) => evidence.includes(`Thread ${thread} of rank ${rank} `));

function cite(key, columns, findRow = firstRow) {
  return {key, columns: columns.split(" "), findRow};
}

const CORE_WAITS = [cite("thread_placement", "runnable_s", rowOfThread),
  cite("thread_placement", "binding", rowOfThread)];
const BUILD_FLAGS = [cite("sources", "coverage missing", rowNamedIn("source"))];
const USEFUL_SHARE = [cite("efficiency", "parallel"), cite("states", "useful")];
const MEMORY_LINE = cite("memory_lines", "share", rowAtPlace);
const BLOCKED_CALL = cite("blocked", "share", rowAtPlace);
const SYSTEM_CALL = cite("system_calls", "share", rowAtPlace);

const CITATIONS = {
  incomplete: [cite("last_calls", "where for_s"), cite("run", "missing_ranks"),
    {...cite("memory", "limit_bytes limit_share out_of_memory"), isRepeated: true}],
  rank_imbalance: [cite("late_ranks", "outside_mpi_s", rowWithMost("outside_mpi_s")),
    cite("wait_causes", "most_work_s mean_work_s"), cite("late_functions", "extra_s", rowAtPlace),
    cite("wait_sites", "waiting_s")],
  serialisation: [cite("wait_causes", "turns"), cite("wait_sites", "waiting_s", rowAtPlace),
    cite("wait_callers", "waiting_s", rowAtPlace)],
  network: [cite("wait_causes", "transfer"), cite("mpi_sites", "share transfer_s", rowAtPlace),
    cite("mpi_callers", "share", rowAtPlace)],
  mpi_io: [cite("files", "mpi_io_share", rowWithMost("mpi_io_s")),
    cite("mpi_sites", "share", rowAtPlace), cite("mpi", "time_s", rowNamedIn("function"))],
  polling: [cite("system", "polling_s")],
  thread_imbalance: [cite("wait_causes", "uneven_threads"),
    cite("regions", "imbalance", rowAtPlace), cite("imbalanced_functions", "excess_s", rowAtPlace)],
  locks: [cite("wait_causes", "locks"), cite("regions", "locks", rowAtPlace), BLOCKED_CALL],
  openmp_overhead: [cite("wait_causes", "openmp_overhead"),
    cite("regions", "overhead starts mean_s", rowAtPlace)],
  serial_code: [cite("wait_causes", "serial_code")],
  file_io: [cite("files", "share cause", rowNamedIn("name")), BLOCKED_CALL, SYSTEM_CALL,
    cite("threads", "off_cpu_s", rowOfThread)],
  off_cpu: [BLOCKED_CALL, cite("states", "useful_off_cpu")],
  system_calls: [SYSTEM_CALL],
  page_faults: [cite("page_faults", "first_touch_s repeated_s mapping_s share"), MEMORY_LINE],
  allocator: [cite("page_faults", "allocator_s share"), MEMORY_LINE],
  memory_growth: [cite("memory", "growth_bytes_per_s peak_bytes"), MEMORY_LINE],
  child_processes: [cite("children", "cpu_s share")],
  gpu_wait: [cite("gpu", "share"), cite("gpu_waits", "time_s", rowAtPlace)],
  slow_library: [cite("libraries", "coverage", rowNamedIn("module")),
    cite("functions", "coverage", rowAtPlace)],
  vectorise_loop: [cite("loops", "coverage busiest_thread_s expected_gain", rowAtPlace)],
  memory_bound: [cite("loops", "coverage footprint_bytes data_in", rowAtPlace)],
  optimisation: BUILD_FLAGS,
  target: BUILD_FLAGS,
  debug_information: BUILD_FLAGS,
  shared_core: CORE_WAITS,
  oversubscribed: CORE_WAITS,
  displaced: CORE_WAITS,
  cpu_quota: CORE_WAITS,
  unbound: [cite("thread_placement", "binding migrations", rowOfThread)],
  spans_numa: [cite("placement", "remote_share"), cite("thread_placement", "binding")],
  healthy: USEFUL_SHARE,
  scattered_losses: USEFUL_SHARE,
  too_short: [cite("run", "elapsed_s"), cite("free_cores", "elapsed_s")],
  uneven_pauses: [cite("mpi", "max_rank_s", rowNamedIn("function"))],
  own_cost: [cite("run", "own_cost_s")],
};

function figuresIn(text) {
  return (text || "").split(FIGURE).filter((_, i) => i % 2);
}

// Gives {section, row, columns, marked, merit, isRepeated}, or null if the page lacks the figures.
// A number is marked only if the finding has it too. The best has the finding's first figure, and
// the next best another of them.
function exhibitOf({key, columns: keys, findRow, isRepeated}, finding) {
  const section = sectionOf(key);
  const row = section && isShown(section) && findRow(section.rows, finding);
  const columns = row ? keys.filter((own) => row[own]).map((own) => columnOf(section, own)) : [];
  const figures = [finding.evidence, finding.calculation].flatMap(figuresIn);
  const textOf = (column) => showCell(column, row[column.key]);
  const quoted = columns.filter((column) =>
    (column.kind === "text" ? finding.evidence : figures).includes(textOf(column)));
  const marked = columns.filter((column) =>
    quoted.includes(column) || column.kind === "text" || figures.length === 0);
  const hasFirst = quoted.some((column) => column.kind === "text" || textOf(column) === figures[0]);
  const merit = 4 * hasFirst + 2 * (quoted.length > 0) + (section?.view === finding.view);
  return columns.length > 0 ? {section, row, columns, marked, merit, isRepeated} : null;
}

// The best comes first, and each section once.
function exhibitsOf(finding) {
  const exhibits = (CITATIONS[finding.kind] || []).map((citation) => exhibitOf(citation, finding))
    .filter(Boolean).sort((a, b) => b.merit - a.merit);
  const section = report.sections.find((other) => other.view === finding.view && isShown(other));
  if (exhibits.length === 0) return section ? [{...NOTHING_CITED, section}] : [];
  return [...groupBy(exhibits, (exhibit) => exhibit.section).values()].map(([best]) => best);
}

function findingAt(place) {
  return report.command === "report" ? rowsOf("findings")[place.finding - 1] : undefined;
}

// What a section marks at its place: {row, columns, marked}.
export function citedCells(section, place) {
  const finding = findingAt(place);
  return (finding && exhibitsOf(finding).find((own) => own.section === section)) || NOTHING_CITED;
}

function linkToExhibit(finding, {key}, label) {
  const place = {finding: rowsOf("findings").indexOf(finding) + 1};
  return html("a", {href: addressOf(key, new Map([[key, place]]))}, label);
}

// The first is called Evidence, and the others by their sections.
export function evidenceLinks(finding) {
  return rowsOf("findings").includes(finding) && exhibitsOf(finding).map(({section}, i) =>
    linkToExhibit(finding, section, i === 0 ? "Evidence" : section.title));
}

function repeatedView(finding, {section, row, columns, marked}) {
  return html("p", {}, linkToExhibit(finding, section, section.title), ". ",
    columns.map((column) => {
      const text = showCell(column, row[column.key]);
      return [`${column.label}: `,
        marked.includes(column) ? html("mark", {class: "cited"}, text) : text, ". "];
    }));
}

function calculationView({calculation}, {row, marked}) {
  const share = figuresIn(calculation).at(-1);
  return share && !marked.some((column) => showCell(column, row[column.key]) === share) &&
    html("p", {class: "calculation"}, calculation.slice(0, -share.length),
      html("mark", {class: "cited"}, share));
}

function quotation(section, place) {
  const finding = findingAt(place);
  const cited = citedCells(section, place);
  const {columns, marked} = cited;
  const isFromAnotherRun = recordOf("free_cores").busy_node &&
    columns.some((column) => !marked.includes(column) && !column.help.includes("free cores"));
  return [
    html("h4", {}, finding.title),
    html("p", {}, finding.evidence.split(FIGURE).map((part, i) =>
      (i % 2 ? html("mark", {}, part) : prose(part)))),
    calculationView(finding, cited),
    exhibitsOf(finding).filter((other) => other.isRepeated && other.section !== section)
      .map((other) => repeatedView(finding, other)),
    html("p", {class: "help"},
      section.shape !== "record" && columns.map(({label, help}) => `${label}: ${help}. `),
      isFromAnotherRun && "The table is as measured, and findings are for free cores. ",
      html("a", {href: "#findings"}, "Back to the findings")),
  ];
}

// Empty unless a finding's link led to the section.
export function quotationView(section) {
  const element = html("div", {class: "quotation"});
  return withPlace(element, (place) =>
    fill(element, findingAt(place) && quotation(section, place)));
}
