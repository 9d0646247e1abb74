// CPU time by kind of code, for one run or for several.
import {sumOf} from "../data.js";
import {show} from "../format.js";
import {figure} from "./figure.js";
import {stackedBars} from "./stacks.js";

// The tones of thread states where they mean much the same.
const CATEGORY_TONES = {user: "useful", user_code: "useful", mpi: "mpi", openmp: "omp_imbalance",
  pthread: "lock", maths: "series-4", memory: "series-2", string: "omp_overhead", io: "series-5",
  system: "mpi_idle"};

function categoryParts(rows) {
  return rows.map((row) =>
    ({label: row.title || row.name, tone: CATEGORY_TONES[row.category || row.key] || "idle"}));
}

export function categoriesPicture({rows}) {
  const values = rows.map(({coverage}) => coverage);
  return sumOf(values) > 0 && figure("Share of the sampled CPU time",
    stackedBars([{label: "Coverage", values}], categoryParts(rows), "share"));
}

export function comparedCategoriesPicture({rows, columns}) {
  const bars = columns.filter(({key}) => key.startsWith("cpu_s.")).map(({key}) => {
    const values = rows.map((row) => row[key]);
    const total = values.some((value) => value != null) ? sumOf(values) : null;
    return {label: key.split(".")[1], values, remark: show("seconds", total)};
  });
  return figure("Sampled CPU time", stackedBars(bars, categoryParts(rows), "seconds"));
}
