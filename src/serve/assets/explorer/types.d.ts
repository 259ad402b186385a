// The answers of /api/timeline and its neighbours. query/results/src/timeline.rs explains their fields.

interface Span {
  start_ns: number;
  end_ns: number;
}

interface TimelineItem extends Span {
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
  run_id: string;
  name: string;
  duration_ns: number;
  ideal_runtime_ns: number | null;
  from_ns: number;
  to_ns: number;
  width: number;
  rows: number;
  lanes: TimelineLane[];
  names: string[];
  messages: MessageArrow[] | null;
  critical_path: (Span & { task: number })[] | null;
  iterations: (Span & { iteration: number })[] | null;
}

interface Counted {
  instructions: number | null;
  cycles: number | null;
}

interface CallSpan extends TimelineItem {
  task: number;
  thread: number;
  row: number;
  kind: string;
  bytes: number | null;
  received_bytes: number | null;
}

interface Moment {
  interval: (Span & Counted & { state: string }) | null;
  calls: CallSpan[];
  messages: MessageArrow[];
  callers: string[];
  counters: Counted;
}

interface StretchResults {
  definitions: { name: string; label: string; group: string; parent: string | null; unit: string }[];
  metrics: { metric: string; value: number | null; note?: string }[];
  metrics_sql: string;
  profile: { sql: string; rows: { name: string; time_ns: number }[] };
}
