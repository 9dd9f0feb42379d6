// Written by `gitmem install opencode`, and removed by `gitmem uninstall opencode`.
// It turns OpenCode's events into calls of `gitmem hook`, and registers the MCP server.
import { execFile } from "node:child_process"
import fs from "node:fs"
import os from "node:os"
import path from "node:path"

const gitmem = {}

const TIMEOUT_MS = 10_000
const GATED_TOOLS = ["bash", "write", "edit", "apply_patch"]
const RECENT_MESSAGES = 50
const DATA = process.env.XDG_DATA_HOME || path.join(os.homedir(), ".local", "share")

// OpenCode keeps conversations in a database, and gitmem reads files. So the words and commands of
// each are copied to a file beside that database, for as long as the conversation exists.
const transcriptOf = (id) => path.join(DATA, "opencode", "gitmem", `${path.basename(id)}.jsonl`)

const inputOf = (args) => ({
  file_path: args?.filePath,
  command: args?.command ?? args?.patchText,
  todos: args?.todos,
})

const callOf = ({ tool, callID }, args) => ({
  tool_name: tool,
  tool_use_id: callID,
  tool_input: inputOf(args),
  workdir: args?.workdir,
})

function recordOf(info, part, window) {
  if (part.type === "step-finish") {
    const { input, output, cache } = part.tokens
    return { usage: { tokens: info.summary ? 0 : input + output + cache.read + cache.write, window } }
  }
  if (info.summary === true || part.synthetic || part.ignored) return
  if (part.type === "text" && (info.role === "user" || part.time?.end || info.time.completed))
    return { role: info.role, content: part.text }
  if (part.type === "tool" && part.state.status === "completed") {
    const content = [{ type: "tool_use", name: part.tool, input: inputOf(part.state.input) }]
    return { role: "assistant", content }
  }
}

export const Gitmem = async ({ client, directory }) => {
  const sessions = new Map()
  const pending = new Set()
  const [program, ...words] = gitmem.program

  // Whatever goes wrong here must not stop the person's work. `gitmem doctor` finds the cause.
  const safely = (work) => (input, output) => {
    const done = work(input, output).catch(() => {})
    pending.add(done)
    return done.finally(() => pending.delete(done))
  }

  async function answerTo(event, session, fields = {}) {
    const home = gitmem.home ? ["--home", gitmem.home] : []
    const args = [...words, "hook", event, "--client", "opencode", ...home]
    const printed = await new Promise((resolve) => {
      const options = { timeout: TIMEOUT_MS, windowsHide: true }
      const child = execFile(program, args, options, (_, stdout) => resolve(stdout))
      const { root, agent } = session
      const usual = { session_id: root, agent_id: agent, transcript_path: transcriptOf(root) }
      child.stdin.on("error", () => {}).end(JSON.stringify({ ...usual, cwd: directory, ...fields }))
    })
    const { hookSpecificOutput, systemMessage: message } = JSON.parse(printed || "{}")
    if (message) client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})
    return hookSpecificOutput ?? {}
  }

  const hook = async (...given) => (await answerTo(...given)).additionalContext ?? ""

  const judge = safely(async (call, { args }) =>
    answerTo("PreToolUse", await sessionOf(call.sessionID), callOf(call, args)),
  )

  // A subagent is a session too. It counts as part of the conversation that started it.
  function sessionOf(id) {
    const open = async () => {
      const parent = (await client.session.get({ path: { id } })).data?.parentID
      return parent ? { root: (await sessionOf(parent)).root, agent: id } : { root: id }
    }
    if (!sessions.has(id)) sessions.set(id, open())
    return sessions.get(id)
  }

  // The injection goes into the system prompt, which OpenCode builds anew for each request.
  function memoryOf(session) {
    const source = fs.existsSync(transcriptOf(session.root)) ? "resume" : "startup"
    const event = session.agent ? "SubagentStart" : "SessionStart"
    return (session.memory ??= hook(event, session, { source }))
  }

  async function copy(session) {
    if (session.agent) return
    const file = transcriptOf(session.root)
    const query = session.copied ? { limit: RECENT_MESSAGES } : {}
    const { data } = await client.session.messages({ path: { id: session.root }, query })
    if (!session.copied) {
      const earlier = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : ""
      session.copied = new Set(Array.from(earlier.matchAll(/^{"id":"(.+?)"/gm), (each) => each[1]))
    }
    let lines = ""
    for (const { info, parts } of data ?? []) {
      for (const part of parts) {
        const record = !session.copied.has(part.id) && recordOf(info, part, session.window)
        if (!record) continue
        const timestamp = new Date(info.time.created).toISOString()
        lines += `${JSON.stringify({ id: part.id, type: "opencode", timestamp, ...record })}\n`
        session.copied.add(part.id)
      }
    }
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 })
    fs.appendFileSync(file, lines, { mode: 0o600 })
  }

  async function copyAndHook(event, session, fields) {
    await copy(session).catch(() => {})
    return hook(event, session, fields)
  }

  return {
    config: safely(async (config) => {
      const command = [...gitmem.program, "mcp", "--client", "opencode"]
      const environment = gitmem.home ? { GITMEM_HOME: gitmem.home } : {}
      config.mcp ??= {}
      config.mcp.gitmem = { type: "local", command, environment, ...config.mcp.gitmem }
    }),

    "chat.message": safely(async ({ sessionID }, { message, parts }) => {
      const session = await sessionOf(sessionID)
      await memoryOf(session)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      const text = await copyAndHook("UserPromptSubmit", session, { prompt })
      if (!text || !parts.length) return
      const id = `${parts.at(-1).id}g`
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    }),

    "experimental.chat.system.transform": safely(async ({ sessionID, model }, { system }) => {
      if (!sessionID || system[0]?.startsWith("You are a title generator")) return
      const session = await sessionOf(sessionID)
      session.window = model?.limit?.context
      const text = await memoryOf(session)
      // Some servers take only one system message.
      if (text) system.push([system.pop(), text].filter(Boolean).join("\n\n"))
    }),

    // An error that is thrown here stops the call, and the agent is given its message.
    "tool.execute.before": async (call, given) => {
      const answer = GATED_TOOLS.includes(call.tool) ? await judge(call, given) : undefined
      if (answer?.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason)
    },

    "tool.execute.after": safely(async (call, result) => {
      const code = call.tool === "bash" ? result.metadata?.exit : undefined
      const ending = { exit_code: code, error: code ? result.output : undefined }
      const fields = { ...callOf(call, call.args), ...ending }
      const text = await copyAndHook("PostToolUse", await sessionOf(call.sessionID), fields)
      if (text && typeof result.output === "string") result.output += `\n\n${text}`
    }),

    "experimental.session.compacting": safely(async ({ sessionID }) => {
      const session = await sessionOf(sessionID)
      if (session.agent) return
      await copyAndHook("PreCompact", session)
      session.memory = hook("SessionStart", session, { source: "compact" })
    }),

    event: safely(async ({ event: { type, properties } }) => {
      if (type === "session.deleted") {
        sessions.delete(properties.info.id)
        fs.rmSync(transcriptOf(properties.info.id), { force: true })
      } else if (type === "session.idle") {
        const session = await sessionOf(properties.sessionID)
        if (!session.agent) await copyAndHook("Stop", session)
      }
    }),

    dispose: async () => {
      await Promise.all(pending)
      const end = async (session) => session.agent || hook("SessionEnd", session)
      await Promise.allSettled(Array.from(sessions.values(), (each) => each.then(end)))
    },
  }
}
