catalog: claude-code
description: The built-in tools of Claude Code, as `apc hook claude-code` presents them.

# Claude Code adds arguments often, so every schema is open. The hook adds `real_path` where links lead elsewhere.
# No tool has `writes` or `reads`: labels never lapse, so one edit after a fetch would mark a source file for good.

x-text: &text {type: string}
x-texts: &texts {type: array, items: {type: string}}
x-file: &file
  args: {required: [file_path], properties: {file_path: *text, real_path: *texts}, additionalProperties: true}
  resource: ["file:{file_path|path}", "file:{real_path|path}"]
x-search: &search
  required: [pattern]
  properties: {pattern: *text, path: *text, real_path: *texts}
  additionalProperties: true
x-shows-a-secret: &secret has(facts.secrets) and len(facts.secrets) > 0
x-reads: &reads {props: [], class: read, cases: [{when: *secret, props: [sensitive_data]}]}
x-acts-on-a-secret: &on-a-secret {when: *secret, props: [sensitive_data, state_change_or_egress]}
x-edit: &edit {<<: *file, props: [state_change_or_egress], class: edit, cases: [*on-a-secret]}
x-internal: &internal {props: [], class: internal, resource: []}
x-publish: &publish {props: [state_change_or_egress], class: publish}
x-web: &web {class: web, props: [untrusted_input, state_change_or_egress]}
x-action: &action {properties: {action: *text}, additionalProperties: true}

tools:
  Read: {<<: [*file, *reads]}
  Grep:
    <<: *reads
    args: *search
    resource: ["file:{path=.|tree}", "file:{real_path|tree}"]
  # It gives names and no content, so it does not take on the risks of `file:`.
  Glob:
    props: []
    class: list
    args: *search
    resource: ["names:{path=.|tree}", "names:{real_path|tree}"]
  LS:
    props: []
    class: list
    args: {properties: {path: *text, real_path: *texts}, additionalProperties: true}
    resource: ["names:{path=.|tree}", "names:{real_path|tree}"]
  LSP:
    <<: *reads
    args: {required: [filePath], properties: {filePath: *text, real_path: *texts}, additionalProperties: true}
    resource: ["file:{filePath|path}", "file:{real_path|path}"]

  Write: *edit
  Edit: *edit
  MultiEdit: *edit
  NotebookEdit:
    <<: *edit
    args: {required: [notebook_path], properties: {notebook_path: *text, real_path: *texts}, additionalProperties: true}
    resource: ["file:{notebook_path|path}", "file:{real_path|path}"]

  # For a manifest that lists commands word by word. The catalog `hook` has `shell`, which goes by their effects.
  Bash:
    props: [state_change_or_egress]
    class: run
    cases: [*on-a-secret]
    args:
      required: [command]
      properties:
        {command: *text, description: {}, timeout: {}, dangerouslyDisableSandbox: {}, allowed_domains: *texts}
      additionalProperties: true
    ignore_args: [description, timeout]
    resource: ["cmd:{command|shell}", "sandbox:{allowed_domains}"]
  Monitor:
    props: [state_change_or_egress]
    class: run
    cases:
      - {when: has(ws) and not has(command), class: web, props: [untrusted_input, state_change_or_egress]}
      - *on-a-secret
    args: {properties: {command: *text, ws: {type: object}, description: {}}, additionalProperties: true}
    ignore_args: [description]
    resource: ["cmd:{command|shell}", "host:{ws.url|host}"]
  # apc cannot read its commands, so each could do anything.
  PowerShell: {props: [untrusted_input, sensitive_data, state_change_or_egress], class: run}

  # A URL or a query carries data out.
  WebFetch:
    props: [untrusted_input, state_change_or_egress]
    class: web
    args: {required: [url], properties: {url: *text}, additionalProperties: true}
    resource: "host:{url|host}"
  WebSearch: {props: [untrusted_input, state_change_or_egress], class: web, resource: "web:search"}
  ListMcpResourcesTool: &outside {props: [untrusted_input], class: mcp}
  ReadMcpResourceDirTool: {props: [untrusted_input, state_change_or_egress], class: mcp}
  ReadMcpResourceTool: {props: [untrusted_input, sensitive_data, state_change_or_egress], class: mcp}
  # It gives the result of an MCP tool's task.
  McpTaskCheck: {props: [untrusted_input, sensitive_data], class: mcp}
  ReadNotifications: *outside

  # These reach other people, other machines or later sessions. Some also upload files, or read what others wrote.
  Artifact:
    <<: *publish
    cases:
      - {when: *secret, props: [untrusted_input, sensitive_data, state_change_or_egress]}
      - {when: has(out_dir), props: [untrusted_input, state_change_or_egress]}
      - {<<: *web, when: 'has(action) and action in ["list", "read", "list_types", "list_assets", "status", "watch"]'}
      - when: 'has(action) and action not in ["publish", "upload_asset", "delete_asset", "pin", "unpin", "unwatch"]'
        props: [untrusted_input, state_change_or_egress]
    args: {properties: {action: *text, out_dir: *text}, additionalProperties: true}
  Projects:
    props: [untrusted_input, sensitive_data, state_change_or_egress]
    class: publish
  RemoteTrigger:
    <<: *publish
    cases:
      - when: 'has(action) and action in ["list", "get", "list_runs", "get_run_log"]'
        class: read
        props: [untrusted_input]
    args: *action
  SendUserFile: {<<: *publish, cases: [*on-a-secret]}
  CronCreate: *publish
  ProposeSkills: *publish
  PushNotification: *publish
  SendMessage: *publish
  ShareOnboardingGuide: *publish

  ExitWorktree:
    <<: *internal
    cases: [{when: 'has(action) and action != "keep"', class: discard, props: [state_change_or_egress]}]
    args: *action

  # A sub-agent's calls come to the hook one by one, unless it runs on another machine.
  Agent: &delegate
    props: []
    class: delegate
    cases: [{when: 'has(isolation) and isolation != "worktree"', class: publish, props: [state_change_or_egress]}]
    args: {properties: {isolation: *text}, additionalProperties: true}
    resource: []
  Task: *delegate
  Workflow: {props: [state_change_or_egress], class: delegate}

  AskUserQuestion: *internal
  BashOutput: *internal
  CronDelete: *internal
  CronList: *internal
  EnterPlanMode: *internal
  EnterWorktree: *internal
  ExitPlanMode: *internal
  KillShell: *internal
  KillBash: *internal
  ListAgents: *internal
  OfferChromeSetup: *internal
  ProposeGoal: *internal
  RefreshMcpTools: *internal
  ReportFindings: *internal
  ScheduleWakeup: *internal
  ShowOnboardingRolePicker: *internal
  Skill: *internal
  SlashCommand: *internal
  StructuredOutput: *internal
  TaskCreate: *internal
  TaskGet: *internal
  TaskList: *internal
  TaskOutput: *internal
  TaskStop: *internal
  TaskUpdate: *internal
  TeamCreate: *internal
  TeamDelete: *internal
  TodoWrite: *internal
  ToolSearch: *internal
  WaitForMcpServers: *internal
  # The editor's own warnings about the project's files.
  mcp__ide__getDiagnostics: *internal
