// Loaded into each OpenCode that the hub starts, for what its settings cannot express.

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

export const Zero = async () => {
  const { gated, waits, waitMs, lent } = JSON.parse(process.env.ZERO_OPENCODE)
  for (const name of lent) delete process.env[name]
  return {
    config: async (config) => {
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
    "tool.execute.before": async (input, output) => {
      if (input.tool === "bash" && new RegExp(waits).test(output.args.command)) {
        output.args.timeout = waitMs
      }
    },
  }
}
