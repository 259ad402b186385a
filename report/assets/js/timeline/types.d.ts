// The timeline component, which the explorer and the report share. query/results/src/timeline.rs explains the picture.

interface TimeSpan {
  start_ns: number;
  end_ns: number;
}

interface TimelineItem extends TimeSpan {
  name: string;
}

interface PixelSummary {
  mostly: number[];
  rare: number[];
  count: number[];
  cover: number[];
}

interface TimelineTrack {
  items: TimelineItem[];
  summary: PixelSummary | null;
}

interface TimelineLane {
  label: string;
  first_row: number;
  rows: number;
  task: number;
  thread: number;
  last_task: number;
  band: TimelineTrack;
  calls: TimelineTrack;
}

interface MessageArrow {
  sender_task: number;
  sender_thread: number;
  send_ns: number;
  receiver_task: number;
  receiver_thread: number;
  receive_ns: number;
  bytes: number;
  tag: number;
}

interface TimelinePicture {
  from_ns: number;
  to_ns: number;
  width: number;
  lanes: TimelineLane[];
  names: string[];
  messages?: MessageArrow[] | null;
  critical_path?: (TimeSpan & { task: number })[] | null;
  iterations?: (TimeSpan & { iteration: number })[] | null;
}

/** Maps times to pixels. The lanes' names take what lies before `left`. */
interface TimelineScale {
  left: number;
  width: number;
  x(ns: number): number;
}

/** The colour of each name in the bands, and of each call. */
interface TimelineColours {
  band(name: string): string;
  call(name: string): string;
}

/** A colour is CSS, and may be a variable of theme.css. `name` is that of the legend's entry. */
interface Ink {
  colour: string;
  opacity?: number;
  name?: string;
}

/** What a timeline is drawn with. A text's `y` is its middle. */
interface Pen {
  box(x: number, y: number, width: number, height: number, ink: Ink): void;
  line(points: [number, number][], ink: Ink): void;
  text(text: string, x: number, y: number, ink: Ink): void;
  textWidth(text: string): number;
}
