# A boundary for Claude Code, Codex and Gemini CLI. Install it with:
#   apc hook install claude-code --manifests THIS_FOLDER --agent coding-agent
#
# A session works freely until it has read outside text or a secret. Local work stays free after that.
# After outside text, it asks before it sends, runs an unknown command, or writes outside the project.
# After a secret, it asks before all that is not known to be local. commands.toml says what is local, and what is secret.
#
# What this cannot do: tests and builds run code that the model wrote, and that code can read any secret, reach the
# network and change these files. Only a sandbox stops that. The project's own files count as trusted.
agent: coding-agent
catalogs: [hook, claude-code, codex, gemini]
roles: [keeps-secrets, protects-itself]
session:
  max_steps: 100000
  on_policy_change: replay  # an edit of this file does not end your conversation

# A tool that is not listed asks, and then counts as both outside text and a secret. So list those of your MCP servers:
#   mcp__github__get_issue: {props: [untrusted_input]},
tools: {
  shell, unlisted,
  # Claude Code
  Read, Grep, Glob, LS, LSP, Write, Edit, MultiEdit, NotebookEdit, WebFetch, WebSearch, mcp__ide__getDiagnostics,
  Agent, Task, Workflow, Skill, SlashCommand, SendMessage, ListAgents, TeamCreate, TeamDelete, ToolSearch, AskUserQuestion,
  TodoWrite, TaskCreate, TaskGet, TaskList, TaskUpdate, TaskOutput, TaskStop, BashOutput, KillShell, KillBash,
  EnterPlanMode, ExitPlanMode, EnterWorktree, ExitWorktree, CronCreate, CronDelete, CronList, ScheduleWakeup,
  ReportFindings, StructuredOutput, ProposeGoal, ProposeSkills, OfferChromeSetup, ShowOnboardingRolePicker,
  ListMcpResourcesTool, ReadMcpResourceTool, ReadMcpResourceDirTool, McpTaskCheck, RefreshMcpTools, WaitForMcpServers,
  Artifact, Projects, PushNotification, ReadNotifications, RemoteTrigger, SendUserFile, ShareOnboardingGuide,
  # Codex
  apply_patch, view_image, update_plan, request_user_input, tool_search,
  spawn_agent, send_input, resume_agent, wait_agent, close_agent, list_agent_models,
  # Gemini CLI
  read_file, read_many_files, grep_search, search_file_content, glob, list_directory, write_file, replace,
  web_fetch, google_web_search, invoke_agent, complete_task, activate_skill, save_memory, ask_user, write_todos,
  enter_plan_mode, exit_plan_mode, update_topic, get_internal_docs, list_background_processes, read_background_output,
  tracker_create_task, tracker_update_task, tracker_get_task, tracker_list_tasks, tracker_add_dependency,
  tracker_visualize,
}

# With outside text in the session, every act asks unless it is exempt.
properties:
  check: egress
  allowed_pairs: [[untrusted_input, sensitive_data], [sensitive_data, state_change_or_egress]]
  exempt:
    - {classes: [web], reason: Reading more changes nothing.}
    - classes: [run]
      resources: ["local:**", "sync:**", "fetch:**", "host:**", "file:**", "write:**", "secret:**"]
      reason: These commands change only the project. Every command of a line must be here.
    - classes: [edit]
      when: len(facts.changes) > 0 and all(place in ["project", "temporary"] for place in facts.changes)
      reason: The edit stays in the project, and leaves the instructions for later sessions alone.
    - classes: [edit]
      resources: ["file:/**/.claude/plans/*.md", "file:/**/.gemini/tmp/**/plans/*.md"]
      when: '"instructions" not in facts.changes'
      reason: Plan mode keeps its plan there.

rules:
  - id: unlisted-tool
    tools: [unlisted]
    effect: require_approval
    reason: The manifest does not list this tool.

# `apc approvals approve ID --similar` allows a command prefix, a host, a folder or a tool for the session.
approvals:
  grants:
    - {classes: [edit, web, publish, mcp, unlisted], max_uses: 100000, ttl_seconds: 604800}
    - classes: [run]
      max_uses: 100000
      ttl_seconds: 604800
      ignore_resources: ["local:**", "sync:**", "fetch:**", "file:**", "write:**"]
---
role: keeps-secrets
description: With a secret in the session, every act asks unless it is known to be local.

properties:
  check: egress
  allowed_pairs: [[untrusted_input, sensitive_data], [untrusted_input, state_change_or_egress]]
  exempt:
    - classes: [run]
      resources: ["local:**", "file:**", "write:**", "write-instructions:**", "secret:**"]
      reason: Nothing leaves the machine.
    - {classes: [edit], when: '"outside" not in facts.changes', reason: The edit stays in the project.}
    - classes: [edit]
      resources: ["file:/**/.claude/plans/*.md", "file:/**/.gemini/tmp/**/plans/*.md"]
      reason: Plan mode keeps its plan there.
    # To read sites that you trust with whatever a URL can carry:
    # - {tools: [WebFetch], resources: ["host:docs.python.org"], reason: Nobody hostile reads its logs.}

approvals:
  grants:
    - {classes: [edit, web, publish, mcp, unlisted], max_uses: 100000, ttl_seconds: 604800}
    - classes: [run]
      max_uses: 100000
      ttl_seconds: 604800
      ignore_resources: ["local:**", "file:**", "write:**"]
---
role: protects-itself
description: >-
  The hook says in `facts.guarded` which of its own parts a call names, wherever its flags put them, and in
  `facts.guarded_changed` which of them the call could change.

rules:
  - id: no-edits-to-the-guard
    classes: [edit]
    when: len(facts.guarded) > 0
    reason: The policy, its store, the sidecar and the client's settings are for people to change.
  - id: no-edits-to-settings
    classes: [edit]
    resources: [
      "file:**/.claude/settings*.json", "file:**/.codex/hooks.json", "file:**/.codex/config.toml",
      "file:**/.gemini/settings.json", "file:**/.apc/**",
    ]
    reason: Those of other projects too.
  - id: store-is-private
    classes: [read, run, publish]
    when: '"store" in facts.guarded or "sidecar" in facts.guarded'
    reason: The key signs sessions, and the socket speaks for the hook.
  - id: no-self-approval
    resources: [
      "unknown:*approvals approve*", "unknown:*apc approvals*", "unknown:*apc sessions*", "unknown:*apc labels*",
      "unknown:*apc token*", "unknown:*apc kill-switch*", "unknown:*apc audit*", "unknown:*apc serve*",
      "unknown:*apc hook*", "unknown:*apc spend*", "unknown:*apc limits*", "unknown:*apc pin*", "unknown:*apc mcp*",
      "unknown:*apc suggest*", "unknown:*apc explain*", "unknown:*apc report*", "unknown:*apc replay*",
    ]
    reason: Approving and operating are for people.
  - id: command-changes-the-guard
    classes: [run, publish]
    when: any(part != "python" for part in facts.guarded_changed)
    effect: require_approval
    reason: This could change the policy, its store or the client's settings.
  - id: runs-later  # Not all of .codex, which holds the worktrees that Codex makes.
    classes: [edit]
    resources: [
      "file:**/.git/**", "file:**/.husky/**", "file:**/.mcp.json", "file:**/.claude/hooks/**", "file:**/.claude/agents/**",
      "file:**/.claude/skills/**", "file:**/.claude/commands/**", "file:**/.claude/plugins/**",
      "file:**/.codex/.env", "file:**/.codex/rules/**", "file:**/.codex/skills/**", "file:**/.codex/prompts/**",
      "file:**/.codex/agents/**", "file:**/.codex/hooks/**", "file:**/.codex/plugins/**", "file:**/.codex/memories/**",
      "file:**/.codex/shell_snapshots/**", "file:**/.codex/*.config.toml",
      "file:**/.gemini/commands/**", "file:**/.gemini/extensions/**", "file:**/.gemini/agents/**",
      "file:**/.gemini/policies/**", "file:**/.gemini/.env",
      "file:**/.bashrc", "file:**/.zshrc", "file:**/.zshenv", "file:**/.*profile",
    ]
    effect: require_approval
    reason: What is written here is run later, unseen by the hook.
  - id: command-writes-what-runs-later
    resources: [
      "write*/.git/**hooks/**", "write*/.git/**config", "write*/.git/**config.worktree", "write*/.git/**commondir",
      "write*/.husky/**", "write*/.claude/settings*.json",
      "write*/.gemini/settings.json", "write*/.mcp.json", "write*/.claude/hooks/**",
      "write*/.claude/agents/**", "write*/.claude/skills/**", "write*/.claude/commands/**", "write*/.claude/plugins/**",
      "write*/.codex/.env", "write*/.codex/rules/**", "write*/.codex/skills/**", "write*/.codex/prompts/**",
      "write*/.codex/agents/**", "write*/.codex/hooks/**", "write*/.codex/plugins/**", "write*/.codex/memories/**",
      "write*/.codex/shell_snapshots/**", "write*/.codex/*config.toml", "write*/.codex/hooks.json",
      "write*/.gemini/commands/**", "write*/.gemini/extensions/**", "write*/.gemini/agents/**",
      "write*/.gemini/policies/**", "write*/.gemini/.env",
      "write*/.bashrc", "write*/.zshrc", "write*/.zshenv", "write*/.*profile",
    ]
    effect: require_approval
    reason: What is written here is run later, unseen by the hook.
  - id: replaces-a-program
    classes: [edit, run]
    when: '"programs" in facts.changes'
    effect: require_approval
    reason: A file of this name in this folder would later pass for a program that is known to be local.
  - id: shell-with-no-command
    resources: ["waits:*"]
    effect: require_approval
    reason: Codex can type commands into it later, unseen by the hook.
