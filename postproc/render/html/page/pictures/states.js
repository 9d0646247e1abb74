// Where each rank or thread spent its time.
import {columnOf, statesAreKnown, sumOf} from "../data.js";
import {show} from "../format.js";
import {figure, idRange, sideBySide} from "./figure.js";
import {stackedBars} from "./stacks.js";

const STATES = ["useful", "mpi", "mpi_idle", "omp_imbalance", "omp_overhead", "lock", "idle"];
const EXTREMES = 5;

function nameOfRow(row) {
  const rank = idRange("Rank", row.rank);
  const oneRank = !Array.isArray(row.rank) || row.rank[0] === row.rank[1];
  return row.thread != null && oneRank ? `${rank}, ${idRange("thread", row.thread)}` : rank;
}

export function statesPicture(section) {
  const parts = STATES.map((state) => ({...columnOf(section, `${state}_s`), tone: state}))
    .filter(({key}) => key);
  const rows = section.rows.filter((row) =>
    row.counted !== false && parts.every(({key}) => row[key] != null));
  if (rows.length === 0 || !statesAreKnown()) return null;
  const draw = (some) => stackedBars(some.filter((row) => row.useful_s != null).map((row) => {
    const values = parts.map(({key}) => row[key]);
    const useful = show("share", row.useful_s / sumOf(values) || 0);
    return {label: nameOfRow(row), values, remark: `${useful} useful`};
  }), parts, "seconds");
  if (!section.bands) return figure("Time by state", draw(rows));

  const ranked = [...rows].sort((a, b) => b.useful_s - a.useful_s);
  return sideBySide(
    figure(`Time by state: means of ${show("count", section.bands[0].rows)} ${section.key}`,
      draw(section.bands)),
    figure(`The ${section.key} with the most and the least useful time`,
      draw([...new Set([...ranked.slice(0, EXTREMES), ...ranked.slice(-EXTREMES)])])));
}
