local config = require("agentd.config")
local daemon = require("agentd.daemon")

local M = {}

--- Applies options, and begins to watch a running daemon for threads that need the user.
---@param options? table see `agentd.config`
function M.setup(options)
  for name, value in pairs(vim.tbl_deep_extend("force", config, options or {})) do
    config[name] = value
  end
  require("agentd.requests")
  daemon.watch()
end

--- For a status line: "1 waiting, 2 working", or "" when all is quiet.
---@return string
function M.status()
  local parts = {}
  for _, state in ipairs({ "waiting", "working" }) do
    local count = #daemon.threads_where(function(thread)
      return thread.state == state
    end)
    if count > 0 then
      table.insert(parts, count .. " " .. state)
    end
  end
  return table.concat(parts, ", ")
end

daemon.on_event(function(event)
  if event.previousState or not event.seq then
    vim.cmd("redrawstatus!")
  end
end)

return M
