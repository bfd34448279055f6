/** Each script hands the words so far to agentctl, which answers with lines of `word<TAB>meaning`, or `:files` or `:directories`. */

const bash = `_agentctl() {
  local words line IFS=$' \\t\\n'
  # Bash splits words at colons, which every thread key has, so split the line afresh.
  line=\${COMP_LINE:0:COMP_POINT}
  read -ra words <<< "$line"
  [[ $line == *' ' ]] && words+=('')
  local typed=\${words[\${#words[@]}-1]}
  COMPREPLY=()
  while IFS=$'\\t' read -r line _; do
    case $line in
      :files) compopt -o default 2>/dev/null ;;
      :directories) compopt -o dirnames 2>/dev/null ;;
      *) line=\${line:\${#typed}-\${#2}}; COMPREPLY+=("$(printf %q "$line")") ;;
    esac
  done < <(agentctl completion bash -- "\${words[@]:1}" 2>/dev/null)
}
complete -F _agentctl agentctl`;

const zsh = `#compdef agentctl
_agentctl() {
  local line
  local -a described
  for line in "\${(@f)$(agentctl completion zsh -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)}"; do
    case $line in
      :files) _files; return ;;
      :directories) _files -/; return ;;
      ?*) described+=("\${\${line%%$'\\t'*}//:/\\\\:}:\${line#*$'\\t'}") ;;
    esac
  done
  _describe -V agentctl described
}
if [[ $funcstack[1] == _agentctl ]]; then _agentctl; else compdef _agentctl agentctl; fi`;

const fish = `function __agentctl
  set -l typed (commandline -ct)
  for line in (agentctl completion fish -- (commandline -opc)[2..] "$typed" 2>/dev/null)
    switch $line
      case :files
        __fish_complete_path "$typed"
      case :directories
        __fish_complete_directories "$typed"
      case '*'
        printf '%s\\n' $line
    end
  end
end
complete -c agentctl -f -k -a '(__agentctl)'`;

export const scripts = { bash, zsh, fish };
