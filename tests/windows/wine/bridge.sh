#!/bin/bash
# The Linux half of bridge.c: runs the program $1 as the files in the folder $2 ask.
program=$1
request=$2
# .ci/wine saves LINUX_PATH there, since tests clear their environment.
# shellcheck source=/dev/null
. "$request/../../environment"

# Wine's drive Z: is our root. A path runs to the next quote, or to the end of the word.
to_linux() {
    local -n words=$1
    local at path pattern="Z:[\\/][^'\"]*"
    for at in "${!words[@]}"; do
        while [[ ${words[at]} =~ $pattern ]]; do
            path=${BASH_REMATCH[0]:2}
            words[at]=${words[at]/"${BASH_REMATCH[0]}"/"${path//\\//}"}
        done
    done
}

mapfile -d '' arguments <"$request/arguments"
mapfile -d '' variables <"$request/variables"
mapfile -d '' place <"$request/place"
to_linux arguments
to_linux variables
to_linux place

# A test's own scripts are in the folder bin, beside its HOME.
path=$LINUX_PATH
for variable in "${variables[@]}"; do
    [[ $variable == HOME=* ]] && path=${variable#HOME=}/../bin:$path
done

# A test that ends the Windows half cannot reach this one, so .ci/wine ends what is left.
echo $$ >"$request/process"
cd "${place[0]}" &&
    env -i "${variables[@]}" PATH="$path" "$program" "${arguments[@]}" \
        <"$request/in" >"$request/out" 2>"$request/err"
echo $? >"$request/ended"
mv "$request/ended" "$request/status"
