#!/bin/sh
# Stands in for the binary where install scripts are switched off, and link.cjs has not replaced it.

case $(uname -sm) in
"Linux x86_64") package=notyet-linux-x64 ;;
"Linux aarch64") package=notyet-linux-arm64 ;;
"Darwin x86_64") package=notyet-darwin-x64 ;;
"Darwin arm64") package=notyet-darwin-arm64 ;;
*) package=none ;;
esac

launcher=$(readlink -f "$0")
for modules in "${launcher%/*}/../node_modules" "${launcher%/*}/../.."; do
    if [ -x "$modules/$package/bin/notyet" ]; then
        exec "$modules/$package/bin/notyet" "$@"
    fi
done
echo "notyet: no binary for this platform. Install again, with scripts and optional dependencies." >&2
exit 1
