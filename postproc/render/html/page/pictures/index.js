// Which sections have a picture, for each command and by the section's key.
import {report} from "../data.js";
import {categoriesPicture, comparedCategoriesPicture} from "./categories.js";
import {differencesPicture} from "./differences.js";
import {differenceFlamesPicture, flamesPicture} from "./flames/panel.js";
import {
  dailyHoursPicture, historyPicture, lateNodesPicture, runHoursPicture, summedHoursPicture,
  totalHoursPicture,
} from "./jobs.js";
import {
  comparedCoveragePicture, comparedLoopSpeedupsPicture, loopProfilesPicture, loopSpeedupsPicture,
} from "./loops.js";
import {machinePicture} from "./machine.js";
import {memoryLinesPicture, memoryPicture} from "./memory.js";
import {rooflinePicture} from "./roofline.js";
import {scalingPicture} from "./scaling.js";
import {statesPicture} from "./states.js";
import {
  comparedUsefulTimePicture, filesPicture, usefulTimeByRankPicture, usefulTimePicture,
} from "./system.js";
import {timelinePicture} from "./timeline.js";
import {trafficPicture} from "./traffic.js";

const PICTURES = {
  report: {
    ranks: statesPicture,
    threads: statesPicture,
    useful_time: usefulTimePicture,
    system_ranks: usefulTimeByRankPicture,
    files: filesPicture,
    timeline: timelinePicture,
    memory: memoryPicture,
    memory_lines: memoryLinesPicture,
    traffic: trafficPicture,
    flames: flamesPicture,
    pus: machinePicture,
    categories: categoriesPicture,
    loop_bounds: rooflinePicture,
    loop_metrics: loopSpeedupsPicture,
    loop_profiles: loopProfilesPicture,
  },
  scaling: {points: scalingPicture},
  compare: {
    elapsed: differencesPicture,
    benchmarks: differencesPicture,
    symbols: differencesPicture,
    libraries: differencesPicture,
    flames: differenceFlamesPicture,
    useful_time: comparedUsefulTimePicture,
    categories: comparedCategoriesPicture,
    loop_coverage: comparedCoveragePicture,
    loop_curves: comparedLoopSpeedupsPicture,
    loop_profiles: loopProfilesPicture,
  },
  jobs: {
    totals: totalHoursPicture,
    jobs: runHoursPicture,
    findings: summedHoursPicture,
    users: summedHoursPicture,
    accounts: summedHoursPicture,
    programs: summedHoursPicture,
    slurm_jobs: summedHoursPicture,
    days: dailyHoursPicture,
    history: historyPicture,
    late_nodes: lateNodesPicture,
  },
};

// A picture that fails must not take the tables with it.
export function pictureOf(section) {
  const draw = (PICTURES[report.command] || {})[section.key];
  try {
    return draw ? draw(section) : null;
  } catch (error) {
    window.reportError(error);
    return null;
  }
}
