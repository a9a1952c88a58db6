// Loaded into each OpenCode that the hub starts, for what its settings cannot express.

import { createInterface } from "node:readline"

// Turns "allow everything" into "ask". Narrower rules and denials stay as the person wrote them.
function gate(rules, gated) {
  const given = Object.entries(typeof rules === "string" ? { "*": rules } : (rules ?? {}))
  const asking = (rule) => (rule === "allow" ? "ask" : rule)
  const narrowed = given.flatMap(([name, rule]) => {
    if (name === "*" && rule === "allow") return []
    if (!gated.includes(name)) return [[name, rule]]
    if (typeof rule === "string") return [[name, asking(rule)]]
    return [[name, { "*": "ask", ...rule, ...("*" in rule && { "*": asking(rule["*"]) }) }]]
  })
  return Object.fromEntries(narrowed)
}

// The last rule that matches wins, so the profile's denials go last.
function deny(rules, denied) {
  const given = Object.entries(typeof rules === "string" ? { "*": rules } : (rules ?? {}))
  const kept = given.filter(([name]) => !denied.includes(name))
  return Object.fromEntries([...kept, ...denied.map((name) => [name, "deny"])])
}

// An untrusted folder's settings are not loaded, but what they forbid still holds.
function keepDenials(config, denials) {
  const spelled = (rule) => (typeof rule === "string" ? { "*": rule } : rule)
  for (const [name, patterns] of Object.entries(denials)) {
    const { [name]: own, ...others } = spelled(config.permission) ?? {}
    config.permission = { ...others, [name]: deny(own, Object.keys(patterns)) }
  }
}

function applyProfile(config, { denied, ownServersOnly, tuning, options }) {
  if (denied.length) {
    config.permission = deny(config.permission, denied)
    for (const agent of Object.values(config.agent ?? {})) {
      if (agent?.permission) agent.permission = deny(agent.permission, denied)
    }
  }
  for (const name of ownServersOnly ? Object.keys(config.mcp ?? {}) : []) {
    if (name !== "zero") delete config.mcp[name]
  }
  if (!Object.keys({ ...tuning, ...options }).length) return
  config.agent ??= {}
  for (const name of [config.default_agent ?? "build", "plan"]) {
    const own = config.agent[name] ?? {}
    config.agent[name] = { ...own, ...tuning, options: { ...own.options, ...options } }
  }
}

const waiting = new Map()
let answers

// Before a call, the hub answers with what the profile has against it, or "" if it may go on.
// Given a call's output, it answers with as much of that as the model may see.
// Given a session, it answers with why that may make no more model calls, or "".
function askHub(question) {
  answers ??= createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, answer } = JSON.parse(line)
    waiting.get(id)?.(answer)
    waiting.delete(id)
  })
  const id = crypto.randomUUID()
  return new Promise((resolve) => {
    waiting.set(id, resolve)
    process.stdout.write(`\nzero-profile ${JSON.stringify({ id, ...question })}\n`)
  })
}

export const Zero = async () => {
  const { gated, waits, waitMs, redirects, lent, profile, folderDenials, guardsCommands } =
    JSON.parse(process.env.ZERO_OPENCODE)
  for (const name of lent) delete process.env[name]
  return {
    config: async (config) => {
      keepDenials(config, folderDenials)
      applyProfile(config, profile)
      if (!gated.length) return
      const own = gate(config.permission, gated)
      // The last rule that matches wins, so ours go first.
      const ours = gated.filter((name) => !(name in own)).map((name) => [name, "ask"])
      config.permission = { ...Object.fromEntries(ours), ...own }
      for (const agent of Object.values(config.agent ?? {})) {
        if (agent?.permission) agent.permission = gate(agent.permission, gated)
      }
    },
    // With the password, an agent could answer its own permission prompts.
    "shell.env": async (_, output) => {
      output.env.OPENCODE_SERVER_PASSWORD = ""
    },
    // An abort would come too late to keep the next model call within the budget.
    "chat.params": async (input) => {
      const objection = await askHub({ session: input.sessionID })
      if (objection) throw new Error(objection)
    },
    "tool.execute.after": async (input, output) => {
      if (profile.judged && input.tool === "grep") {
        output.output = await askHub({ tool: input.tool, args: input.args, output: output.output })
      }
    },
    "tool.execute.before": async (input, output) => {
      const judged = profile.judged || (guardsCommands && input.tool === "bash")
      const objection = judged && (await askHub({ tool: input.tool, args: output.args }))
      if (objection) throw new Error(objection)
      if (input.tool !== "bash") return
      const { command } = output.args
      if (new RegExp(waits).test(command)) output.args.timeout = waitMs
      if (gated.length && command.replace(new RegExp(redirects.noFile, "g"), "$1").includes(">")) {
        output.args.command = redirects.mark + command
      }
    },
  }
}
