# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_notyet_global_optspecs
    string join \n h/help V/version
end

function __fish_notyet_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_notyet_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_notyet_using_subcommand
    set -l cmd (__fish_notyet_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c notyet -n "__fish_notyet_needs_command" -s h -l help -d 'Print help'
complete -c notyet -n "__fish_notyet_needs_command" -s V -l version -d 'Print version'
complete -c notyet -n "__fish_notyet_needs_command" -f -a "init" -d 'Write notyet.toml for the project\'s stack, and register the hooks'
complete -c notyet -n "__fish_notyet_needs_command" -f -a "hook" -d 'Answer one hook event on stdin (the host runs this)'
complete -c notyet -n "__fish_notyet_needs_command" -f -a "check" -d 'Run the checks; in an agent\'s shell, give the verdict that a stop would'
complete -c notyet -n "__fish_notyet_needs_command" -f -a "status" -d 'Show the latest outcome, the goal and what is open'
complete -c notyet -n "__fish_notyet_needs_command" -f -a "log" -d 'Show the timeline of attempts, or one check\'s last output'
complete -c notyet -n "__fish_notyet_needs_command" -f -a "restore" -d 'Undo the agent\'s change to files, keeping your own uncommitted edits'
complete -c notyet -n "__fish_notyet_needs_command" -f -a "accept" -d 'Accept the open findings (person only)'
complete -c notyet -n "__fish_notyet_needs_command" -f -a "goal" -d 'Set, show or clear a goal (person only)'
complete -c notyet -n "__fish_notyet_needs_command" -f -a "pause" -d 'Switch the gate off for one session (person only)'
complete -c notyet -n "__fish_notyet_needs_command" -f -a "resume" -d 'Switch the gate on again (person only)'
complete -c notyet -n "__fish_notyet_needs_command" -f -a "doctor" -d 'Prove that the gate works here, or name the fix'
complete -c notyet -n "__fish_notyet_needs_command" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c notyet -n "__fish_notyet_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c notyet -n "__fish_notyet_using_subcommand init" -l host -d 'A host to register with; may be repeated [default: claude, or with --remove, all]' -r -f -a "claude\t''
codex\t''
gemini\t''
copilot\t''"
complete -c notyet -n "__fish_notyet_using_subcommand init" -l dry-run -d 'Show what would be written, and write nothing'
complete -c notyet -n "__fish_notyet_using_subcommand init" -l remove -d 'Take the hooks out again; notyet.toml is kept'
complete -c notyet -n "__fish_notyet_using_subcommand init" -s h -l help -d 'Print help'
complete -c notyet -n "__fish_notyet_using_subcommand hook" -l host -d 'The host that this registration is for; an event that shows its host wins' -r -f -a "claude\t''
codex\t''
gemini\t''
copilot\t''"
complete -c notyet -n "__fish_notyet_using_subcommand hook" -s h -l help -d 'Print help'
complete -c notyet -n "__fish_notyet_using_subcommand check" -l base -d 'Compare with the merge base of REF, and take the policy and acceptances from there' -r
complete -c notyet -n "__fish_notyet_using_subcommand check" -l goal -d 'Add the checks of this goal: a name, or an ad hoc goal\'s words in quotes' -r
complete -c notyet -n "__fish_notyet_using_subcommand check" -l guards -d 'With `warn`, guards do not fail the run, and the work tree\'s policy is used' -r -f -a "block\t''
warn\t''"
complete -c notyet -n "__fish_notyet_using_subcommand check" -l format -r -f -a "text\t''
json\t''
github\t''"
complete -c notyet -n "__fish_notyet_using_subcommand check" -s h -l help -d 'Print help'
complete -c notyet -n "__fish_notyet_using_subcommand status" -l format -r -f -a "text\t''
json\t''"
complete -c notyet -n "__fish_notyet_using_subcommand status" -l session -d 'The session to act on [default: the caller\'s, else the checkout\'s most recent]' -r
complete -c notyet -n "__fish_notyet_using_subcommand status" -s h -l help -d 'Print help'
complete -c notyet -n "__fish_notyet_using_subcommand log" -l session -d 'The session to act on [default: the caller\'s, else the checkout\'s most recent]' -r
complete -c notyet -n "__fish_notyet_using_subcommand log" -s f -l follow -d 'Keep showing attempts as they happen, in any session'
complete -c notyet -n "__fish_notyet_using_subcommand log" -s h -l help -d 'Print help'
complete -c notyet -n "__fish_notyet_using_subcommand restore" -l session -d 'The session to act on [default: the caller\'s, else the checkout\'s most recent]' -r
complete -c notyet -n "__fish_notyet_using_subcommand restore" -s h -l help -d 'Print help'
complete -c notyet -n "__fish_notyet_using_subcommand accept" -l session -d 'The session to act on [default: the caller\'s, else the checkout\'s most recent]' -r
complete -c notyet -n "__fish_notyet_using_subcommand accept" -l save -d 'Record the failures in notyet.accepted.toml, for the whole team'
complete -c notyet -n "__fish_notyet_using_subcommand accept" -s h -l help -d 'Print help'
complete -c notyet -n "__fish_notyet_using_subcommand goal" -l session -d 'The session to act on [default: the caller\'s, else the checkout\'s most recent]' -r
complete -c notyet -n "__fish_notyet_using_subcommand goal" -s h -l help -d 'Print help'
complete -c notyet -n "__fish_notyet_using_subcommand pause" -l session -d 'The session to act on [default: the caller\'s, else the checkout\'s most recent]' -r
complete -c notyet -n "__fish_notyet_using_subcommand pause" -s h -l help -d 'Print help'
complete -c notyet -n "__fish_notyet_using_subcommand resume" -l session -d 'The session to act on [default: the caller\'s, else the checkout\'s most recent]' -r
complete -c notyet -n "__fish_notyet_using_subcommand resume" -s h -l help -d 'Print help'
complete -c notyet -n "__fish_notyet_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c notyet -n "__fish_notyet_using_subcommand completions" -s h -l help -d 'Print help'
complete -c notyet -n "__fish_notyet_using_subcommand help; and not __fish_seen_subcommand_from init hook check status log restore accept goal pause resume doctor completions help" -f -a "init" -d 'Write notyet.toml for the project\'s stack, and register the hooks'
complete -c notyet -n "__fish_notyet_using_subcommand help; and not __fish_seen_subcommand_from init hook check status log restore accept goal pause resume doctor completions help" -f -a "hook" -d 'Answer one hook event on stdin (the host runs this)'
complete -c notyet -n "__fish_notyet_using_subcommand help; and not __fish_seen_subcommand_from init hook check status log restore accept goal pause resume doctor completions help" -f -a "check" -d 'Run the checks; in an agent\'s shell, give the verdict that a stop would'
complete -c notyet -n "__fish_notyet_using_subcommand help; and not __fish_seen_subcommand_from init hook check status log restore accept goal pause resume doctor completions help" -f -a "status" -d 'Show the latest outcome, the goal and what is open'
complete -c notyet -n "__fish_notyet_using_subcommand help; and not __fish_seen_subcommand_from init hook check status log restore accept goal pause resume doctor completions help" -f -a "log" -d 'Show the timeline of attempts, or one check\'s last output'
complete -c notyet -n "__fish_notyet_using_subcommand help; and not __fish_seen_subcommand_from init hook check status log restore accept goal pause resume doctor completions help" -f -a "restore" -d 'Undo the agent\'s change to files, keeping your own uncommitted edits'
complete -c notyet -n "__fish_notyet_using_subcommand help; and not __fish_seen_subcommand_from init hook check status log restore accept goal pause resume doctor completions help" -f -a "accept" -d 'Accept the open findings (person only)'
complete -c notyet -n "__fish_notyet_using_subcommand help; and not __fish_seen_subcommand_from init hook check status log restore accept goal pause resume doctor completions help" -f -a "goal" -d 'Set, show or clear a goal (person only)'
complete -c notyet -n "__fish_notyet_using_subcommand help; and not __fish_seen_subcommand_from init hook check status log restore accept goal pause resume doctor completions help" -f -a "pause" -d 'Switch the gate off for one session (person only)'
complete -c notyet -n "__fish_notyet_using_subcommand help; and not __fish_seen_subcommand_from init hook check status log restore accept goal pause resume doctor completions help" -f -a "resume" -d 'Switch the gate on again (person only)'
complete -c notyet -n "__fish_notyet_using_subcommand help; and not __fish_seen_subcommand_from init hook check status log restore accept goal pause resume doctor completions help" -f -a "doctor" -d 'Prove that the gate works here, or name the fix'
complete -c notyet -n "__fish_notyet_using_subcommand help; and not __fish_seen_subcommand_from init hook check status log restore accept goal pause resume doctor completions help" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c notyet -n "__fish_notyet_using_subcommand help; and not __fish_seen_subcommand_from init hook check status log restore accept goal pause resume doctor completions help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
