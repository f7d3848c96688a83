# shellcheck shell=bash
# Reads a target for kill, and waits for the end of standard input. It then kills the target and, on Linux, every
# process that has inherited the environment entry $1.
trap '' HUP INT TERM
read -r target
read -r _
[ -z "$target" ] || kill -KILL -- "$target"

# A process can fork between the search and the signal, so the search is repeated.
for _ in {1..100}; do
  paths=$(grep -lsxzF -e "$1" /proc/[0-9]*/environ)
  [ -n "$paths" ] || break
  for path in $paths; do
    kill -KILL "${path//[^0-9]/}"
  done
done
