-- A thread's tab: its terminal while it runs, and otherwise the end of its conversation.
local config = require("agentd.config")
local daemon = require("agentd.daemon")
local tab_name = require("agentd.tab_name")
local threads = require("agentd.threads")
local ui = require("agentd.ui")

local M = {}

local function buffer_of(key)
  for _, win in ipairs(vim.api.nvim_list_wins()) do
    local buf = vim.api.nvim_win_get_buf(win)
    if vim.b[buf].agentd_thread == key then
      return buf
    end
  end
end

local function claim(buf, key)
  vim.b[buf].agentd_thread = key
  vim.bo[buf].bufhidden = "wipe"
  -- Older versions ignore 'bufhidden' for a terminal, which would stay attached unseen.
  vim.api.nvim_create_autocmd("BufHidden", {
    buffer = buf,
    callback = vim.schedule_wrap(function()
      if vim.api.nvim_buf_is_valid(buf) and #vim.fn.win_findbuf(buf) == 0 then
        vim.api.nvim_buf_delete(buf, { force = true })
      end
    end),
  })
  vim.keymap.set("n", "m", "<Cmd>Agentd menu<CR>", { buffer = buf, nowait = true, desc = "Thread menu" })
end

--- A buffer can be a terminal only once, so each change of view takes a new one.
local function replace(old, thread)
  local buf = vim.api.nvim_create_buf(true, false)
  claim(buf, thread.key)
  for _, win in ipairs(vim.fn.win_findbuf(old)) do
    vim.api.nvim_win_set_buf(win, buf)
  end
  return buf
end

local function show_text(buf, lines)
  -- Not "nofile", which session files leave out.
  ui.make_transient(buf, "nowrite")
  ui.set_lines(buf, lines)
end

local function transcript(items, thread)
  local lines = {}
  for _, item in ipairs(items) do
    local text = item.kind == "user" and "> " .. item.text:gsub("\n", "\n> ")
      or item.kind == "tool" and ("- %s (%s)"):format(item.title, item.status)
      or item.kind ~= "thought" and item.text
    if text then
      vim.list_extend(lines, vim.split(text .. "\n", "\n", { plain = true }))
    end
  end
  local why_not = threads.lacks(thread, "resume")
  local next_step = why_not and "It cannot be resumed: " .. ui.one_line(why_not) or "Press r to resume it."
  table.insert(lines, ("[%s] %s"):format(threads.status(thread), next_step))
  return lines
end

local function show_conversation(old, thread)
  local buf = replace(old, thread)
  show_text(buf, {})
  tab_name.set(buf, thread)
  vim.bo[buf].syntax = "markdown"
  vim.keymap.set("n", "r", "<Cmd>Agentd resume<CR>", { buffer = buf, desc = "Resume the thread" })
  local function fill(items)
    if vim.api.nvim_buf_is_valid(buf) then
      ui.set_lines(buf, transcript(items, thread))
      for _, win in ipairs(vim.fn.win_findbuf(buf)) do
        vim.api.nvim_win_set_cursor(win, { vim.api.nvim_buf_line_count(buf), 0 })
      end
    end
  end
  daemon.request("conversation/read", { thread = thread.key }, function(page)
    fill(page.items)
  end, function(err)
    fill({ { kind = "error", text = err.message } })
  end)
end

--- After a failure the terminal stays, with agentctl's explanation in it.
local function attach_ended(buf, code)
  if vim.v.exiting ~= vim.NIL or not vim.api.nvim_buf_is_valid(buf) then
    return
  end
  vim.b[buf].agentd_attached = false
  daemon.with_thread(vim.b[buf].agentd_thread, function(thread)
    if not vim.api.nvim_buf_is_valid(buf) then
      return
    elseif not threads.is_live(thread) then
      show_conversation(buf, thread)
    elseif code == 0 then
      vim.api.nvim_buf_delete(buf, { force = true })
    end
  end)
end

local function show_terminal(old, thread)
  if vim.fn.executable(config.agentctl) == 0 then
    ui.warn(("Cannot run %s. Put it on PATH, or set the `agentctl` option."):format(config.agentctl))
    return show_conversation(old, thread)
  end
  local buf = replace(old, thread)
  vim.api.nvim_win_call(vim.fn.win_findbuf(buf)[1], function()
    vim.cmd("setlocal nonumber norelativenumber signcolumn=no")
    vim.fn.termopen({ config.agentctl, "attach", thread.key }, {
      on_exit = function(_, code)
        attach_ended(buf, code)
      end,
    })
  end)
  vim.b[buf].agentd_attached = true
  tab_name.set(buf, thread)
end

--- Goes to the thread's tab, making one if need be. Only a suspended thread is woken by that.
function M.open(thread)
  local buf = buffer_of(thread.key)
  if buf then
    vim.fn.win_gotoid(vim.fn.win_findbuf(buf)[1])
  else
    vim.cmd("tabnew")
    buf = vim.api.nvim_get_current_buf()
    vim.bo[buf].bufhidden = "wipe"
  end
  if not vim.b[buf].agentd_attached then
    (thread.capabilities.attach and show_terminal or show_conversation)(buf, thread)
  end
  -- Only here, where the user asked for it: keys meant for Neovim must not reach an agent's dialog.
  if vim.b.agentd_attached then
    vim.cmd("startinsert")
  end
end

--- Fills a buffer that was opened by name. It starts no agent.
function M.restore(buf)
  local key = tab_name.key(buf)
  claim(buf, key)
  show_text(buf, { "Connecting…" })
  local function is_waiting()
    return buffer_of(key) == buf
  end
  daemon.with_thread(key, function(thread)
    if is_waiting() then
      (threads.is_live(thread) and show_terminal or show_conversation)(buf, thread)
    end
  end, function(err)
    if is_waiting() then
      show_text(buf, vim.split(err.message, "\n"))
    end
  end)
end

local function follow(thread)
  local buf = buffer_of(thread.key)
  if not buf then
    return
  elseif thread.continuedAs and vim.b[buf].agentd_attached then
    -- After /clear the terminal belongs to the new thread.
    vim.b[buf].agentd_thread = thread.continuedAs
    daemon.with_thread(thread.continuedAs, follow)
  elseif threads.is_live(thread) and vim.bo[buf].buftype ~= "terminal" then
    show_terminal(buf, thread)
  else
    tab_name.set(buf, thread)
  end
end

daemon.on_event(function(event)
  if event.type == "thread.updated" then
    follow(event.thread)
  elseif event.type == "snapshot" then
    vim.tbl_map(follow, event.threads)
  elseif event.type == "thread.deleted" and buffer_of(event.key) then
    vim.api.nvim_buf_delete(buffer_of(event.key), { force = true })
  end
end)

return M
