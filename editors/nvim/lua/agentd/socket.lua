-- Where the daemon listens. This follows protocol/src/paths.ts, and a test holds the two together.
local uv = vim.uv or vim.loop

local M = {}

local longest_socket_folder = 78

local function variable(name)
  local value = os.getenv(name)
  return value ~= "" and value or nil
end

--- Absolute and tidy, with links left as they are.
local function resolve(path)
  local parts = {}
  for part in (path:sub(1, 1) == "/" and path or uv.cwd() .. "/" .. path):gmatch("[^/]+") do
    if part == ".." then
      table.remove(parts)
    elseif part ~= "." then
      table.insert(parts, part)
    end
  end
  return "/" .. table.concat(parts, "/")
end

local function state_folder()
  local base = variable("XDG_STATE_HOME")
  if not (base and base:sub(1, 1) == "/") then
    base = (variable("HOME") or uv.os_homedir()) .. "/.local/state"
  end
  return resolve(variable("AGENTD_HOME") or base .. "/agentd")
end

local function hash(text)
  local value = 0
  for index = 1, #text do
    value = (value * 31 + text:byte(index)) % 2 ^ 47
  end
  return ("%.0f"):format(value)
end

---@return string
function M.path()
  if variable("AGENTD_SOCKET") and not variable("AGENTD_HOME") then
    return resolve(variable("AGENTD_SOCKET"))
  end
  local state = state_folder()
  local folder = state .. "/run"
  if #folder > longest_socket_folder then
    folder = ("/tmp/agentd-%d-%s"):format(uv.getuid(), hash(state))
  end
  return folder .. "/agentd.sock"
end

--- Another user's socket would be handed this user's environment and prompts.
function M.is_foreign(path)
  local entry = uv.fs_lstat(path)
  return entry ~= nil and entry.uid ~= uv.getuid()
end

return M
