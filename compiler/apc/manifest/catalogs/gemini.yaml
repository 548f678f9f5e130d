catalog: gemini
description: The built-in tools of Gemini CLI, as `apc hook gemini` presents them.

# Gemini CLI adds arguments often, so every schema is open. The hook adds `real_path` where links, or the client's
# own corrections of a path, lead elsewhere.

x-text: &text {type: string}
x-real-path: &real {type: array, items: {type: string}}
x-file: &file
  args: {required: [file_path], properties: {file_path: *text, real_path: *real}, additionalProperties: true}
  resource: ["file:{file_path|path}", "file:{real_path|path}"]
x-folder: &folder {properties: {dir_path: *text, real_path: *real}, additionalProperties: true}
x-shows-a-secret: &secret has(facts.secrets) and len(facts.secrets) > 0
x-reads: &reads {props: [], class: read, cases: [{when: *secret, props: [sensitive_data]}]}
x-acts: &acts
  props: [state_change_or_egress]
  cases: [{when: *secret, props: [sensitive_data, state_change_or_egress]}]
x-internal: &internal {props: [], class: internal, resource: []}

tools:
  read_file: {<<: [*file, *reads]}
  grep_search: &search {<<: *reads, args: *folder, resource: ["file:{dir_path=.|tree}", "file:{real_path|tree}"]}
  search_file_content: *search
  # These give names and no content, so they do not take on the risks of `file:`.
  glob: &list {props: [], class: list, args: *folder, resource: ["names:{dir_path=.|tree}", "names:{real_path|tree}"]}
  list_directory: *list
  # Its globs could match any file.
  read_many_files: {props: [sensitive_data], class: read}

  write_file: {<<: [*file, *acts], class: edit}
  replace: {<<: [*file, *acts], class: edit}

  # For a manifest that lists commands word by word. The catalog `hook` has `shell`, which goes by their effects.
  run_shell_command:
    <<: *acts
    class: run
    args: {required: [command], properties: {command: *text, description: {}}, additionalProperties: true}
    ignore_args: [description]
    resource: "cmd:{command|shell}"

  # A URL or a query carries data out. The URLs of `web_fetch` stand anywhere in its prompt.
  web_fetch: {props: [untrusted_input, state_change_or_egress], class: web, resource: "web:fetch"}
  google_web_search: {props: [untrusted_input, state_change_or_egress], class: web, resource: "web:search"}
  list_mcp_resources: {props: [untrusted_input], class: mcp}
  read_mcp_resource: {props: [untrusted_input, sensitive_data, state_change_or_egress], class: mcp}

  # It writes to GEMINI.md, which later sessions read.
  save_memory: {props: [state_change_or_egress], class: publish}
  # A local sub-agent's calls come to the hook one by one. Any other may be on another machine.
  invoke_agent:
    props: [untrusted_input, state_change_or_egress]
    class: publish
    cases: [{when: 'agent_name in ["codebase_investigator", "cli_help", "generalist"]', class: delegate, props: []}]
    args: {required: [agent_name], properties: {agent_name: *text}, additionalProperties: true}
    resource: "agent:{agent_name}"

  activate_skill: *internal
  ask_user: *internal
  complete_task: *internal
  enter_plan_mode: *internal
  exit_plan_mode: *internal
  get_internal_docs: *internal
  list_background_processes: *internal
  read_background_output: *internal
  tracker_add_dependency: *internal
  tracker_create_task: *internal
  tracker_get_task: *internal
  tracker_list_tasks: *internal
  tracker_update_task: *internal
  tracker_visualize: *internal
  update_topic: *internal
  write_todos: *internal
