// What the page reads of the methods' answers. docs/reference/methods.md describes them in full.

type Fields = Record<string, unknown>;
type Child = Node | string | number | false | null | undefined | Child[];
type Topic = "work" | "log" | "approvals" | "agents" | "devices" | "licenses" | "knowledge";
/** `parts` are those of the address after the view's name. */
type View = (parts: string[], query: URLSearchParams) => Child;

interface Column<Row> {
  name: string;
  show: (row: Row) => Child;
  /** With this the column can be sorted. */
  value?: (row: Row) => unknown;
  class?: string;
}

interface Me {
  user: string;
  role: string;
  capabilities: string[];
  agent: string | null;
  workdir: string;
}
interface Artifact {
  name?: string;
  path?: string;
  text?: string;
}
interface Stage {
  key: string;
  status: string;
  started_at: number;
  finished_at?: number;
  verdict?: string | null;
  method: string | null;
  agent: string | null;
  role?: string;
  group?: string;
  tool?: string;
  task_id?: string;
  decision_id?: string;
  request_id?: string;
  reused_from?: unknown;
  error?: string;
  result_text?: string;
  result?: unknown;
}
interface Role {
  role: string;
  status: string;
  verdict: string | null;
  tools: string[];
  figures: Fields;
  violations: number;
  waived: number;
  reused: boolean;
  estimate?: boolean;
  reason?: string;
}
interface RunSummary {
  run_id: string;
  template: string;
  user: string;
  status: string;
  verdict: string;
  judged?: boolean;
  params: Fields;
  metrics?: Fields;
  started_at: number;
  finished_at: number | null;
  workdir: string;
  error?: string;
  not_run?: string[];
  covered?: Record<string, Record<string, string[]>>;
  not_covered?: string[];
  sweep_id?: string;
  over?: Fields;
}
interface SweepRow {
  params: Fields;
  run_id: string | null;
  status: string;
  verdict: string;
  metrics: Fields;
  error?: string;
  not_run?: string[];
  not_covered?: string[];
  stopped_by?: { stage: string; metric: string; value: number; best_value: number };
}
interface Sweep extends Run {
  over: Fields;
  rows: SweepRow[];
  best: SweepRow | null;
  best_by: string | null;
  unbeaten: string[];
}
interface Run extends RunSummary {
  stages: Stage[];
  artifacts: Artifact[];
  table?: Role[];
}
interface SlackChange {
  view: string;
  effect: string;
  wns_before: number | null;
  wns_after: number | null;
  tns_before: number | null;
  tns_after: number | null;
  wns_delta: number | null;
  tns_delta: number | null;
}
interface Call {
  request_id: string;
  task_id: string;
  method: string;
  status: string;
  changed: boolean;
  error_code?: string;
  measured?: Fields;
}
interface Decision {
  decision_id: string;
  ts: number;
  user: string;
  agent: string;
  run_id: string | null;
  stage: string;
  action: string;
  rationale: string;
  status: string;
  note: string;
  effect: string | null;
  metrics: Fields;
  measured: Fields;
  disputed: string[];
  slack: SlackChange[];
  calls: Call[];
  calls_total: number;
}
interface Regression extends SlackChange {
  decision_id: string;
  agent: string;
  action: string;
  method: string;
  made_good: boolean;
  measured_by: string;
  constraints_changed: boolean;
  shared: boolean;
}
interface Trace {
  run: Run | Sweep | null;
  decisions: Decision[];
  regressions: Regression[];
}
interface Task {
  task_id: string;
  status: string;
  method: string;
  owner: string;
  instance_id: string | null;
  submitted_at: number;
  finished_at?: number;
  progress?: string | null;
  error?: string;
  error_code?: string;
  result?: { data: unknown; text: string };
}
interface LogPage {
  text: string;
  offset: number;
  next_offset: number;
  size: number;
  eof: boolean;
  matches?: number[];
}
interface Instance {
  instance_id: string;
  tool: string;
  state: string;
  owner: string;
  uptime_s: number;
  place?: string;
  simulated?: boolean;
}
interface Lease {
  owner: string;
  tool?: string;
  waited_sec: number;
}
interface Pool {
  seats: number | null;
  in_use: number;
  outside: number | null;
  holders: Lease[];
  queue: Lease[];
  problem?: string;
}
interface Device {
  agentId: string;
  name?: string;
  userId: string;
  status: string;
  since: number | null;
}
interface Agent {
  name: string;
  title: string;
  description: string;
  enabled: boolean;
}
interface Approval {
  approval_id: string;
  owner: string;
  kind: string;
  subject: string;
  title: string;
  hash: string;
  status: string;
  requested_at: number;
  decided_by: string | null;
  decided_at: number | null;
  message: string | null;
  shown?: Fields;
}
interface Lesson {
  id: string;
  ts?: number;
  symptom: string;
  root_cause?: string;
  resolution: string;
  tags?: string[];
  status: string;
  reuse_count: number;
  run_id?: string | null;
}
interface AuditLine {
  seq: number;
  ts: number;
  user: string;
  agent: string;
  method: string;
  status: string;
  run_id: string;
  event?: string;
  via?: string;
  task_id?: string;
  error_code?: string;
  elapsed_ms?: number;
  arguments?: Fields;
}
interface Schema {
  type?: string | string[];
  items?: Schema;
  enum?: unknown[];
  required?: boolean;
  default?: unknown;
  description?: string;
}
interface Template {
  name: string;
  description: string;
  param_schemas: Record<string, Schema>;
}
interface Survivor {
  source: string;
  change: string;
  hint: string | null;
}
interface VerifiedStage {
  name: string;
  section: string;
  status: string;
  verdict?: string;
  fail_count?: number;
  journal?: string;
  approval_id?: string;
  metrics?: Fields;
  survivors?: Survivor[];
}
interface Verification {
  dut: string;
  status: string;
  verdict: string;
  stop_reason: string | null;
  turns: number;
  tool_calls: number;
  time_begin: number;
  stages: VerifiedStage[];
  bugs: Fields[];
}

interface VerificationSummary {
  workspace: string;
  dut: string;
  status: string;
  verdict: string;
  stop_reason: string | null;
  stages_passed: number;
  stages_skipped: number;
  stages_total: number;
  changed_at: number;
}

interface Answers {
  api_agent_disable: Agent;
  api_agent_enable: Agent;
  api_approval_decide: Approval;
  api_approval_list: Approval[];
  api_approval_status: Approval;
  api_audit_query: AuditLine[];
  api_decision_query: Decision[];
  api_device_list: { agents: Device[] };
  api_file_get: { content: string; size: number; eof: boolean };
  api_flow_cancel: Run;
  api_flow_list: RunSummary[];
  api_flow_start: { run_id: string };
  api_flow_status: Run;
  api_flow_trace: Trace;
  api_knowledge_list: Lesson[];
  api_knowledge_query: Lesson[];
  api_knowledge_review: Lesson;
  api_license_status: Record<string, Pool>;
  api_list_agents: Agent[];
  api_list_flow_templates: Template[];
  api_list_instances: Instance[];
  api_list_tasks: Task[];
  api_task_cancel: unknown;
  api_task_log: LogPage;
  api_task_status: Task;
  api_verify_list: VerificationSummary[];
  api_web_sign_out: unknown;
  api_whoami: Me;
}
