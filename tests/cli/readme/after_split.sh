# shellcheck shell=sh
# What the guide types after `scripts/demo --split --gitea`.

show 'git autoforge status 4'
show 'git autoforge replan 4 --manual' 3
show_on_terminal 'git autoforge status --offline'
show 'git autoforge replan --abort'
show 'git autoforge split --undo issue-1 --yes'
show_on_terminal 'git autoforge status'
show_on_terminal 'git autoforge findings 2'
show 'git autoforge findings 2 --defer R3-F2 --follow-up'
show "git autoforge findings 2 --dismiss R3-F1 --reason 'All our users are in the US.'"
