if vim.g.loaded_agentd then
  return
end
vim.g.loaded_agentd = true

vim.api.nvim_create_user_command("Agentd", function(invocation)
  require("agentd.commands").run(invocation)
end, {
  nargs = "*",
  range = true,
  desc = "Coding agents under agentd",
  complete = function(lead, line)
    return require("agentd.commands").complete(lead, line)
  end,
})

-- A session file brings a thread's tab back by editing the name of its buffer.
vim.api.nvim_create_autocmd("BufReadCmd", {
  group = vim.api.nvim_create_augroup("agentd", {}),
  pattern = "agentd://*",
  callback = function(event)
    require("agentd.tab").restore(event.buf)
  end,
})
