// Which sections have a picture, for each command and by the section's key.
import {report} from "../data.js";
import {machinePicture} from "./machine.js";
import {statesPicture} from "./states.js";
import {timelinePicture} from "./timeline.js";
import {trafficPicture} from "./traffic.js";

const PICTURES = {
  report: {
    ranks: statesPicture,
    threads: statesPicture,
    timeline: timelinePicture,
    traffic: trafficPicture,
    pus: machinePicture,
  },
  scaling: {},
  compare: {},
};

export function pictureOf(section) {
  const draw = PICTURES[report.command][section.key];
  return draw ? draw(section) : null;
}
