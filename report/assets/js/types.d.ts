// The data of plots, as src/html/chart.rs writes it, and what the plotting functions exchange.

type Unit = "efficiency" | "share" | "ns" | "count" | "bytes" | "bytes_per_second" | "ghz" | "ratio";
type Values = (number | null)[];
type Span = [number, number];
type Rows = (string | number | null)[][];

interface Curve {
  name: string;
  values: Values;
  low?: Values;
  high?: Values;
  projected?: Values;
  ideal?: boolean;
}

interface LinesChart {
  type: "lines";
  labels: string[];
  sizes: number[];
  xTitle: string;
  unit: Unit;
  logY: boolean;
  series: Curve[];
}

interface ColumnsChart {
  type: "columns";
  labels: string[];
  xTitle: string;
  unit: Unit;
  stacked: boolean;
  series: Curve[];
}

interface TimelineLayer {
  name: string;
  legend: { name: string; kind: string }[];
  lanes: string[];
}

interface TimelineChart {
  type: "timeline";
  zoom: string;
  edges: number[];
  lanes: string[];
  layers: TimelineLayer[];
  isExact: boolean;
}

interface ProfileChart {
  type: "profile";
  zoom: string;
  edges: number[];
  series: Curve[];
}

interface WindowsChart {
  type: "windows";
  zoom: string;
  span: Span;
  windows: Span[];
  series: Curve[];
}

interface MatrixChart {
  type: "matrix";
  ranks: number;
  block: number;
  cells: [sender: number, receiver: number, messages: number, bytes: number][];
}

interface TrendLine {
  name: string;
  unit: Unit;
  values: Values;
  low: Values;
  high: Values;
  changes: { point: number; before: number; after: number; change: number | null }[];
}

interface TrendsChart {
  type: "trends";
  zoom: string;
  times: string[];
  commits: string[];
  marks: { point: number; labels: string[]; accepted: boolean }[];
  trends: TrendLine[];
}

type Burst = [ipc: number, instructions: number, length: number];

interface ScatterChart {
  type: "scatter";
  clouds: { name: string; place: number | null; bursts: Burst[] }[];
}

interface LengthsChart {
  type: "lengths";
  rows: string[];
  cells: [row: number, shortest: number, end: number, time: number][];
}

type Chart =
  | LinesChart
  | ColumnsChart
  | TimelineChart
  | ProfileChart
  | WindowsChart
  | MatrixChart
  | TrendsChart
  | ScatterChart
  | LengthsChart;

/** What a card shows, for the files that it is saved as. */
interface Provenance {
  /** The names of its runs; none for a history. */
  runs: string[];
  /** The report's title, and the card's series or history. */
  subject: string;
  /** The part of the runs that was measured, unless it is the whole. */
  focus: string | undefined;
  /** What it leaves out. */
  omissions: string[];
}

interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

interface Tip {
  title: string;
  lines: { label: string; value?: string; colour?: string }[];
}

/** A part of a drawing that answers the pointer. */
interface Area extends Box {
  tip(x: number, y: number): Tip | null;
}

interface Drawing {
  root: SVGSVGElement;
  areas: Area[];
}

/** What a plot is drawn for: its width, the chosen option, and the zoomed part of its x axis. */
interface Viewport {
  width: number;
  option: number;
  range: Span;
}

interface Plot {
  draw(viewport: Viewport): Drawing;
  /** Its data for CSV, with a header. */
  rows(option: number): Rows;
  /** The names of the ways it can be drawn. */
  options?: string[];
  zoom?: Zoomable;
}

interface Zoomable {
  key: string;
  extent: Span;
  /** The shortest range that shows anything. */
  least: number;
  describe(range: Span): string;
}

interface LegendItem {
  name: string;
  colour: string;
  /** A marker's shape; a square of colour if absent. */
  shape?: number;
  dashed?: boolean;
}

/** What a pane shows. */
interface Place {
  view: string;
  run: string;
}
