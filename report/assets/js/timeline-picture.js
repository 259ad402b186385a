// Makes of embedded stretches the picture that the explorer gets from its server, by the rules of query/src/timeline.

/** A name is rare if it is in fewer than one of this many summed pixels. */
const RARITY = 20;

/** @typedef {{from_ns: number, to_ns: number, width: number}} PixelAxis */
/** @typedef {{cover: Map<string, number>, count: number}} PixelSum each name's fraction of it, and how many begin in it */

/**
 * @param {{label: string, band: TimelineItem[], calls: TimelineItem[]}[]} threads
 * @param {PixelAxis} axis
 * @param {boolean} isExact bins are all summary, however wide
 * @returns {TimelinePicture}
 */
export function pictureOf(threads, axis, isExact) {
  const names = [...new Set(threads.flatMap(({ band, calls }) => [...band, ...calls]).map(({ name }) => name))];
  const [bands, calls] = /** @type {const} */ (["band", "calls"]).map((part) =>
    tracksOf(
      threads.map((thread) => thread[part]),
      axis,
      isExact,
      names,
    ),
  );
  const lanes = threads.map(({ label }, row) => {
    const place = { first_row: row, rows: 1, task: row + 1, thread: 1, last_task: row + 1 };
    return { label, ...place, band: bands[row], calls: calls[row] };
  });
  return { ...axis, lanes, names };
}

/**
 * @param {TimelineItem[][]} lanes
 * @param {PixelAxis} axis
 * @param {boolean} isExact
 * @param {string[]} names
 * @returns {TimelineTrack[]}
 */
function tracksOf(lanes, axis, isExact, names) {
  const pixelNs = (axis.to_ns - axis.from_ns) / axis.width;
  const isKept = (/** @type {TimeSpan} */ span) => isExact && span.end_ns - span.start_ns >= pixelNs;
  const inSight = lanes.map((items) =>
    items.filter((item) => item.end_ns > axis.from_ns && item.start_ns < axis.to_ns),
  );
  const sums = inSight.map((items) =>
    pixelSums(
      items.filter((item) => !isKept(item)),
      axis,
    ),
  );
  const rareNames = isExact ? rareNamesIn(sums.flat()) : [];
  const numbers = new Map(names.map((name, number) => [name, number]));
  const numberOf = (/** @type {string | undefined} */ name) => (name === undefined ? -1 : (numbers.get(name) ?? -1));
  const summary = (/** @type {PixelSum[]} */ pixels) => ({
    mostly: pixels.map(({ cover }) => numberOf([...cover].sort((a, b) => b[1] - a[1])[0]?.[0])),
    rare: pixels.map(({ cover }) => numberOf(rareNames.find((name) => cover.has(name)))),
    count: pixels.map(({ count }) => count),
    cover: pixels.map(({ cover }) => Math.min(100, 100 * [...cover.values()].reduce((sum, part) => sum + part, 0))),
  });
  return inSight.map((items, lane) => ({ items: items.filter(isKept), summary: summary(sums[lane]) }));
}

/**
 * @param {TimelineItem[]} items
 * @param {PixelAxis} axis
 */
function pixelSums(items, { from_ns, to_ns, width }) {
  /** @type {PixelSum[]} */
  const pixels = Array.from({ length: width }, () => ({ cover: new Map(), count: 0 }));
  const position = (/** @type {number} */ ns) =>
    Math.max(0, Math.min(width, ((ns - from_ns) / (to_ns - from_ns)) * width));
  for (const { name, start_ns, end_ns } of items) {
    const [left, right] = [position(start_ns), position(end_ns)];
    const first = Math.min(Math.floor(left), width - 1);
    pixels[first].count += 1;
    for (let pixel = first; pixel < right; pixel++) {
      const { cover } = pixels[pixel];
      cover.set(name, (cover.get(name) ?? 0) + Math.min(right, pixel + 1) - Math.max(left, pixel));
    }
  }
  return pixels;
}

/**
 * The rarest first.
 * @param {PixelSum[]} pixels
 */
function rareNamesIn(pixels) {
  const summed = pixels.filter(({ cover }) => cover.size > 0);
  /** @type {Map<string, number>} */
  const pixelsByName = new Map();
  for (const { cover } of summed)
    for (const name of cover.keys()) pixelsByName.set(name, (pixelsByName.get(name) ?? 0) + 1);
  const rare = [...pixelsByName].filter(([, count]) => count * RARITY < summed.length);
  return rare.sort((a, b) => a[1] - b[1]).map(([name]) => name);
}
