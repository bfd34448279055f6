-- A tab's buffer is named agentd://KEY/ICON TITLE, so a restored tab looks the same before the daemon has answered.
local threads = require("agentd.threads")

local M = {}

--- Tab lines show what follows the last slash, and :edit would expand the others.
local lookalikes = { ["/"] = "∕", ["\\"] = "∖", ["$"] = "﹩", ["`"] = "'" }

local function name_of(thread)
  local key = thread.key:gsub("[^%w:_.-]", function(byte)
    return ("=%02x"):format(byte:byte())
  end)
  return ("agentd://%s/%s"):format(key, (threads.label(thread):gsub("[/\\$`]", lookalikes)))
end

local function wipe_named(name)
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_get_name(buf) == name then
      vim.api.nvim_buf_delete(buf, { force = true })
    end
  end
end

function M.set(buf, thread)
  local old, name = vim.api.nvim_buf_get_name(buf), name_of(thread)
  if old == name then
    return
  end
  wipe_named(name)
  vim.api.nvim_buf_set_name(buf, name)
  -- Renaming leaves a buffer behind under the old name.
  if old ~= "" then
    wipe_named(old)
  end
  vim.cmd("redrawtabline")
end

--- The key of the thread that a buffer is named after.
function M.key(buf)
  local escaped = vim.api.nvim_buf_get_name(buf):match("^agentd://([^/]*)")
  return (escaped:gsub("=(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end))
end

return M
