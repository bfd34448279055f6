-- The test's side of Neovim: it runs the Lua that arrives on stdin, and stands in for the user's menus and messages.
vim.opt.runtimepath:prepend(os.getenv("AGENTD_PLUGIN"))

_G.messages = {}
vim.notify = function(text)
  table.insert(messages, text)
end

vim.ui.select = function(entries, options, done)
  local labels = vim.tbl_map(options.format_item, entries)
  _G.menu = { title = options.prompt, labels = labels }
  _G.choose = function(label)
    local index = vim.fn.index(labels, label) + 1
    assert(index > 0, "the menu has no " .. label)
    _G.menu = nil
    done(entries[index])
  end
end

local unfinished = ""
vim.fn.stdioopen({
  on_stdin = function(channel, lines)
    lines[1] = unfinished .. lines[1]
    unfinished = table.remove(lines)
    for _, line in ipairs(lines) do
      local ok, value = pcall(assert(loadstring(vim.json.decode(line))))
      vim.fn.chansend(channel, vim.fn.json_encode({ ok = ok, value = value }) .. "\n")
    end
  end,
})

require("agentd").setup()
