// Where each lane, call and summary of a picture goes, and what lies under the pointer.

const LANE_GAP = 2;
const DEEPEST = 12;
const MIN_STRIP = 4;
const MAX_STRIP = 16;

/**
 * @typedef {object} PlacedLane
 * @property {TimelineLane} lane
 * @property {number} top
 * @property {number} height
 * @property {number} strip the height of the band, and of each level of calls below it
 * @property {{item: TimelineItem, level: number}[]} calls the band is level 0
 * @property {Uint8Array} summaryLevels for each pixel, the level below the calls that cover it
 */

/**
 * @param {TimelinePicture} picture
 * @param {number} room the height to aim for
 * @returns {PlacedLane[]}
 */
export function placeLanes(picture, room) {
  const nested = picture.lanes.map((lane) => nest(picture, lane));
  const levels = nested.reduce((sum, lane) => sum + lane.levels, 0);
  const strip = Math.max(MIN_STRIP, Math.min(MAX_STRIP, Math.floor((room - LANE_GAP * nested.length) / levels)));
  let bottom = 0;
  return nested.map(({ levels, ...placed }) => {
    const top = bottom + LANE_GAP;
    bottom = top + levels * strip;
    return { ...placed, top, height: bottom - top, strip };
  });
}

/**
 * @param {TimelinePicture} picture
 * @param {TimelineLane} lane
 */
function nest(picture, lane) {
  const summaryLevels = new Uint8Array(picture.width).fill(1);
  /** @type {number[]} */
  const openUntil = [];
  const calls = lane.calls.items.map((item) => {
    while (openUntil.length > 0 && openUntil[openUntil.length - 1] <= item.start_ns) openUntil.pop();
    const level = Math.min(openUntil.push(item.end_ns), DEEPEST);
    const [first, end] = [pixelOf(picture, item.start_ns), pixelOf(picture, item.end_ns)];
    // What is short in a pixel at its edge is more likely its neighbour than its child.
    summaryLevels.fill(level + 1, Math.max(0, Math.ceil(first)), Math.max(0, Math.floor(end)));
    return { item, level };
  });
  let deepest = calls.reduce((most, { level }) => Math.max(most, level), 0);
  lane.calls.summary?.mostly.forEach((name, pixel) => {
    if (name >= 0) deepest = Math.max(deepest, summaryLevels[pixel]);
  });
  return { lane, calls, summaryLevels, levels: deepest + 1 };
}

/**
 * @param {TimelinePicture} picture
 * @param {number} ns
 */
const pixelOf = ({ from_ns, to_ns, width }, ns) => ((ns - from_ns) / (to_ns - from_ns)) * width;

/**
 * @typedef {object} Hit
 * @property {TimelineLane} lane
 * @property {boolean} isCall
 * @property {TimelineItem} [item]
 * @property {{mostly: string, rare?: string, count: number, cover: number}} [summary]
 */

/**
 * @param {TimelinePicture} picture
 * @param {PlacedLane[]} lanes
 * @param {number} ns
 * @param {number} y
 * @returns {Hit | undefined}
 */
export function hitAt(picture, lanes, ns, y) {
  const placed = lanes.find(({ top, height }) => y < top + height);
  if (!placed) return undefined;
  const { lane } = placed;
  const level = Math.max(0, Math.floor((y - placed.top) / placed.strip));
  const isCall = level > 0;
  const items = isCall ? placed.calls.filter((call) => call.level === level).map((call) => call.item) : lane.band.items;
  const item = items.findLast((item) => item.start_ns <= ns && ns < item.end_ns);
  const pixel = Math.floor(pixelOf(picture, ns));
  const { summary } = isCall ? lane.calls : lane.band;
  const isSummed = summary && summary.mostly[pixel] >= 0 && (!isCall || placed.summaryLevels[pixel] === level);
  if (item || !isSummed) return { lane, isCall, item };
  const [mostly, rare] = [picture.names[summary.mostly[pixel]], picture.names[summary.rare[pixel]]];
  return { lane, isCall, summary: { mostly, rare, count: summary.count[pixel], cover: summary.cover[pixel] } };
}

/**
 * The lane that holds a thread.
 * @param {PlacedLane[]} lanes
 * @param {number} task
 * @param {number} thread
 */
export function laneOf(lanes, task, thread) {
  const placed = lanes.findLast(({ lane }) => lane.task < task || (lane.task === task && lane.thread <= thread));
  if (!placed || task > placed.lane.last_task) return undefined;
  return placed.lane.rows > 1 || placed.lane.thread === thread ? placed : undefined;
}
