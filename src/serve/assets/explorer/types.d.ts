// The answers of the routes below /api/timeline. query/results/src/timeline.rs explains their fields.

interface RunPicture extends TimelinePicture {
  run_id: string;
  name: string;
  duration_ns: number;
  ideal_runtime_ns: number | null;
  rows: number;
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
  interval: (TimeSpan & Counted & { state: string }) | null;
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
