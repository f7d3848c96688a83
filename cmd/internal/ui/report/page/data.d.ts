// The JSON encoding of report.PageData. The Go types document each field.

/** A field is null if it is unbounded, or if no app has a value. */
interface Distribution {
  mean: number | null;
  p95: number | null;
  max: number | null;
}

interface QueueMetrics {
  granted: number;
  warned: number;
  killed: number;
  released: number;
  checkpoints: number;
  futile_kills: number;
  allocated_gbs: number;
  work_done_gbs: number;
  work_lost_gbs: number;
  checkpoint_overhead_gbs: number;
  starved_gbs: number;
  apps_finished: number;
  apps_unfinished: number;
  apps_failed: number;
  apps_rejected: number;
  wait_s: Distribution;
  job_s: Distribution;
}

interface Queue extends QueueMetrics {
  path: string;
  used: number[];
  pending: number[];
  guarantee: number[];
  /** Preemption marks, as flattened pairs of a bucket index and a count. */
  warnings: number[];
  /** Kills, in the same encoding. */
  kills: number[];
}

interface Table {
  columns: string[];
  rows: unknown[][];
  /** The dictionary of each dictionary-encoded column. */
  words: Record<string, string[]>;
}

type Wait = [startTime: number, endTime: number, reason: string];

interface App {
  name: string;
  queue: string;
  user: string;
  state: string;
  diagnosis: string;
  submit_s: number;
  start_s: number | null;
  finish_s: number | null;
  /** 0 if the app has no observed times. */
  observed_job_s: number;
  waited_s: number;
  waits: Wait[];
  killed: number;
  work_lost_gbs: number;
}

interface ClusterNode {
  name: string;
  rack: string;
  label: string;
  memory_gb: number;
  use: number;
  launches: number;
  kills: number;
  down_s: number;
}

interface HeatmapRow {
  first: string;
  last: string;
  use: number[];
  down: number[];
}

interface Fault {
  from_s: number;
  to_s: number | null;
  text: string;
}

interface SequenceStep {
  at_s: number;
  from: number;
  to: number;
  message: string;
  text: string;
  lost: boolean;
}

interface SequenceDiagram {
  /** The outcome of the preemption. */
  ending: string;
  container: string;
  /** The participants. */
  lanes: { role: string; name: string }[];
  steps: SequenceStep[];
  /** Whether the messages were recorded, and not inferred from events. */
  recorded: boolean;
}

interface AppExplanation {
  app: string;
  reason: string;
  /** The tested fix, as --set flags. */
  fix?: string[];
  headline: string;
  sections: { title: string; lines: string[] }[];
}

interface LiveState {
  speed: string;
  paused: boolean;
  /** Whether the run has ended. */
  over: boolean;
  topics: string[];
  /** Missing before the run has started and after it has ended. */
  load?: { achieved_speed: number; overload?: string; roles: RoleLoad[] };
}

interface RoleLoad {
  role: string;
  handled: number;
  max_mailbox_depth: number;
  latency_ms: { p50: number; p99: number };
  lateness_ms: { p50: number; p99: number };
}

interface PageData {
  name: string;
  seed: string;
  /** Empty for a run of release 0.1.0. */
  scheduling_mode: string;
  outcome: string;
  /** The loop of a livelock, or why no app finished. */
  diagnosis: string;
  end_s: number;
  totals: QueueMetrics & { messages_dropped: number; utilization: number; job_time_error?: number };
  violations: { invariant: string; at_s: number; text: string }[];
  /** The bucket width of the next four series. */
  step_s: number;
  capacity: number[];
  running: number[];
  pending_apps: number[];
  running_apps: number[];
  queue_count: number;
  queue_step_s: number;
  queues: Queue[];
  app_count: number;
  apps: Table;
  node_count: number;
  node_step_s: number;
  /** The node heatmap. */
  bands: HeatmapRow[];
  nodes: Table;
  fault_count: number;
  faults: Fault[];
  dropped: Record<string, number>;
  preemptions: SequenceDiagram[];
  explanations?: { apps: AppExplanation[]; missing: string };
  live?: LiveState;
}

/** PageData with its tables decoded, and the visible time range in seconds. */
interface Run extends Omit<PageData, "apps" | "nodes"> {
  apps: App[];
  nodes: ClusterNode[];
  visibleStart: number;
  visibleEnd: number;
}

/** Falsy values are skipped. */
type ElementChild = Node | string | false | null | undefined;

type Attributes = Record<string, string | number>;

/** Falsy values are skipped. */
type TooltipLine = string | false | undefined;
