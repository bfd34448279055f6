-- Brings a thread's permission requests and questions to the user.
local config = require("agentd.config")
local daemon = require("agentd.daemon")
local tab = require("agentd.tab")
local threads = require("agentd.threads")
local ui = require("agentd.ui")

local M = {}

--- By thread, the id of the request that the user has been told of, and of the one they have been asked about.
local told, asked = {}, {}
local menu_open = false
--- Whether any thread waits. It spares the editor's own events a search of all threads.
local pending = false
local ask_next

local function describe(thread)
  return ("%s asks: %s"):format(threads.label(thread), ui.one_line(thread.waitingFor.summary))
end

local function choices(thread)
  local request, can = thread.waitingFor, thread.capabilities
  -- Harmless first: many pickers take the first entry on a stray Enter.
  local entries = { { label = "Later", run = function() end } }
  local function offer(label, run)
    table.insert(entries, { label = label, run = run })
  end
  local function reply(method, params)
    return function()
      daemon.request(method, vim.tbl_extend("error", params, { thread = thread.key, request = request.id }))
    end
  end

  if can.approve then
    offer("Approve", reply("thread/approve", {}))
  end
  if can.approve and request.kind == "permission" and request.canAlways ~= false then
    offer("Approve always", reply("thread/approve", { always = true }))
  end
  if can.answer then
    for number, option in ipairs(request.options or {}) do
      offer(ui.one_line(option), reply("thread/answer", { text = tostring(number) }))
    end
    offer("Answer…", function()
      ui.ask({ prompt = "Answer: " }, function(text)
        reply("thread/answer", { text = text })()
      end)
    end)
  end
  if can.deny then
    offer("Deny", reply("thread/deny", {}))
  end
  offer("Open Thread", function()
    tab.open(thread)
  end)
  return entries
end

function M.respond(thread)
  asked[thread.key] = thread.waitingFor.id
  menu_open = true
  ui.menu(describe(thread), choices(thread), function()
    menu_open = false
    vim.schedule(ask_next)
  end)
end

local function waiting()
  return daemon.threads_where(function(thread)
    return thread.waitingFor ~= nil and not thread.external
  end)
end

function M.respond_to_any()
  daemon.request("thread/list", { scope = "live", state = "waiting", limit = 1 }, function(result)
    if #result.threads == 0 then
      return ui.inform("No thread is waiting for you.")
    end
    M.respond(result.threads[1])
  end)
end

local pause_ms = 1000
local pause = (vim.uv or vim.loop).new_timer()

--- Each key starts it over.
local function restart_pause()
  pause:start(pause_ms, 0, vim.schedule_wrap(ask_next))
end

--- A menu that opened while the user was typing would take their keys for an answer, in Normal mode too.
local function is_typing()
  local in_normal_mode = vim.tbl_contains({ "n", "nt" }, vim.api.nvim_get_mode().mode)
  return not in_normal_mode or pause:is_active() or vim.fn.getchar(1) ~= 0
end

local function may_prompt()
  return config.ask == "prompt" and not menu_open and not is_typing()
end

function ask_next()
  for _, thread in ipairs(pending and config.ask and waiting() or {}) do
    local id = thread.waitingFor.id
    -- In its own tab the agent does the asking.
    if asked[thread.key] ~= id and vim.b.agentd_thread ~= thread.key then
      if may_prompt() then
        return M.respond(thread)
      elseif told[thread.key] ~= id then
        told[thread.key] = id
        ui.warn(ui.shorten(describe(thread), vim.v.echospace))
      end
    end
  end
end

daemon.on_event(function(event)
  if event.type == "snapshot" or event.thread and (event.thread.waitingFor or event.previousState == "waiting") then
    pending = #waiting() > 0
    vim.schedule(ask_next)
  end
end)

vim.on_key(restart_pause)

vim.api.nvim_create_autocmd("BufEnter", {
  group = vim.api.nvim_create_augroup("agentd.requests", {}),
  callback = vim.schedule_wrap(ask_next),
})

return M
